/// HTTP for any purpose, with no knowledge of Kubernetes: URLs here, requests in `client/`, and listening in `server/`.
