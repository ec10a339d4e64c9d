/// A Kubernetes client that knows nothing of Kuberhealthy. `Api` sends requests, in the order that `RequestQueue`
/// gives. `cache/` follows resources by watch, and `auth/` finds credentials.
