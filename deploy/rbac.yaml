apiVersion: v1
kind: ServiceAccount
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kuberhealthy
rules:
  # Checker pods run in the namespace of their check. The master is chosen from the operator's own pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  # Events say when a check starts or stops failing, and why a job does not run.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [comcast.github.io]
    resources: [khchecks]
    verbs: [get, list, watch]
  - apiGroups: [comcast.github.io]
    resources: [khjobs]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [comcast.github.io]
    resources: [khstates]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kuberhealthy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kuberhealthy
subjects:
  - kind: ServiceAccount
    name: kuberhealthy
    namespace: kuberhealthy
---
# Only used with KH_LEADER_ELECTION_ENABLED=true.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kuberhealthy
subjects:
  - kind: ServiceAccount
    name: kuberhealthy
    namespace: kuberhealthy
