/// `/api/*`, which starts runs and reads logs and Events at the API server, with the caller's permissions.
