/// Finds the API server and the credentials for it, as kubectl does: a service account, a kubeconfig or an exec
/// plug-in. Begin with access.h.
