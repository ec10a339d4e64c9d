# Upstream's images that were once the defaults under `check`. The built-in check now runs in place of each.

# It lists an API that Kubernetes 1.25 removed, and so always passes.
cronJob: {registry: docker.io, repository: kuberhealthy/cronjob-checker, tag: v2.1.1}
# A "restricted" namespace refuses its pod.
namespacePod: {registry: docker.io, repository: kuberhealthy/namespace-pod-check, tag: v1.1.1}
# It always passes behind a mesh's sidecar, and with CONNECTION_TARGET_UNREACHABLE.
networkConnection: {registry: docker.io, repository: kuberhealthy/network-connection-check, tag: v0.2.0}
# It reads only the keys cpu and memory, so it passes a full quota of requests.cpu or limits.memory.
resourceQuota: {registry: docker.io, repository: kuberhealthy/resource-quota-check, tag: v1.3.1}
# Its Jobs ran bitnami/nginx:1.19, which has been withdrawn.
storage: {registry: docker.io, repository: chrishirsch/kuberhealthy-storage-check, tag: v0.0.1}
