# Made by scripts/manifests from deploy/helm/kuberhealthy. Change that, not this.
# No image is published: replace localhost/kuberhealthy:dev with one that you have built and pushed.
apiVersion: v1
kind: Namespace
metadata:
  name: kuberhealthy
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: khchecks.comcast.github.io
spec:
  group: comcast.github.io
  scope: Namespaced
  names:
    kind: KuberhealthyCheck
    listKind: KuberhealthyCheckList
    plural: khchecks
    singular: khcheck
    shortNames: [khc]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Interval, type: string, jsonPath: .spec.runInterval}
        - {name: Timeout, type: string, jsonPath: .spec.timeout}
        - {name: Image, type: string, jsonPath: ".spec.podSpec.containers[0].image", priority: 1}
        - {name: Warning, type: string, jsonPath: ".status.warnings[0]", priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A pod that Kuberhealthy runs at an interval. Its result is in the khstate of the same name.
          type: object
          properties:
            spec:
              type: object
              required: [podSpec]
              properties:
                runInterval:
                  description: The time from one run to the next, as a Go duration such as 30s or 1h30m.
                  type: string
                timeout:
                  description: How long a run may take to report, as a Go duration such as 90s or 5m.
                  type: string
                podSpec:
                  description: The PodSpec of the checker pod. The API server validates it when the pod is created.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                extraLabels:
                  description: Labels to add to the checker pod.
                  type: object
                  additionalProperties: {type: string}
                extraAnnotations:
                  description: Annotations to add to the checker pod.
                  type: object
                  additionalProperties: {type: string}
            status:
              description: Written by Kuberhealthy's master, when it changes.
              type: object
              properties:
                state:
                  description: passing, failing, blocked, unconfirmed, pending, suspended or stale.
                  type: string
                warnings:
                  description: Values of the spec that were replaced by a default.
                  type: array
                  items: {type: string}
                conditions:
                  description: Healthy is True or False as the status page shows it, and Unknown where that does not.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: khjobs.comcast.github.io
spec:
  group: comcast.github.io
  scope: Namespaced
  names:
    kind: KuberhealthyJob
    listKind: KuberhealthyJobList
    plural: khjobs
    singular: khjob
    shortNames: [khj]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Phase, type: string, jsonPath: .spec.phase}
        - {name: Timeout, type: string, jsonPath: .spec.timeout}
        - {name: Warning, type: string, jsonPath: ".status.warnings[0]", priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A pod that Kuberhealthy runs once. Its result is in the khstate of the same name.
          type: object
          properties:
            spec:
              type: object
              required: [podSpec]
              properties:
                phase:
                  description: Leave it empty. Kuberhealthy sets it to Running, then to Completed.
                  type: string
                timeout:
                  description: How long a run may take to report, as a Go duration such as 90s or 5m.
                  type: string
                podSpec:
                  description: The PodSpec of the checker pod. The API server validates it when the pod is created.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                extraLabels:
                  description: Labels to add to the checker pod.
                  type: object
                  additionalProperties: {type: string}
                extraAnnotations:
                  description: Annotations to add to the checker pod.
                  type: object
                  additionalProperties: {type: string}
            status:
              description: Written by Kuberhealthy's master, when it changes.
              type: object
              properties:
                state:
                  description: passing, failing, unconfirmed, pending, suspended or stale.
                  type: string
                warnings:
                  description: Values of the spec that were replaced by a default.
                  type: array
                  items: {type: string}
                conditions:
                  description: Healthy is True or False as the status page shows it, and Unknown where that does not.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: khstates.comcast.github.io
spec:
  group: comcast.github.io
  scope: Namespaced
  names:
    kind: KuberhealthyState
    listKind: KuberhealthyStateList
    plural: khstates
    singular: khstate
    shortNames: [khs]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: OK, type: string, jsonPath: .spec.OK}
        - {name: Age LastRun, type: date, jsonPath: .spec.LastRun}
        - {name: Duration, type: string, jsonPath: .spec.RunDuration, priority: 1}
        - {name: Error, type: string, jsonPath: ".spec.Errors[0]", priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The latest result of the check or job of the same name. Kuberhealthy writes it.
          type: object
          properties:
            spec:
              type: object
              required: [OK, Errors, RunDuration, Namespace, Node, AuthoritativePod, uuid]
              properties:
                OK:
                  description: Whether the last run passed. It is true until there is a result.
                  type: boolean
                Errors:
                  description: Why the last run failed.
                  type: array
                  items: {type: string}
                RunDuration:
                  description: The time from the start of the last run to its report.
                  type: string
                Namespace:
                  description: The namespace of the check or job.
                  type: string
                Node:
                  description: The node that the checker pod ran on.
                  type: string
                LastRun:
                  description: When the last result was stored.
                  type: string
                  format: date-time
                  nullable: true
                AuthoritativePod:
                  description: The Kuberhealthy pod that stored the result. It is empty until there is one.
                  type: string
                uuid:
                  description: The identifier of the latest run.
                  type: string
                khWorkload:
                  description: KHCheck or KHJob, where Kuberhealthy v2 stored it.
                  type: string
                  nullable: true
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kuberhealthy-pdb
  namespace: "kuberhealthy"
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app: kuberhealthy
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kuberhealthy
  namespace: "kuberhealthy"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kuberhealthy
  namespace: "kuberhealthy"
data:
  kuberhealthy.yaml: |
    apiAccess: token
    listenAddress: :8080
    logLevel: info
    maxCheckPodAge: 72h
    maxCompletedPodCount: 4
    maxErrorPodCount: 4
    maxKHJobAge: 15m
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kuberhealthy
rules:
  - apiGroups: [""]
    resources: ["pods"]
    verbs: ["get","list","watch","create","patch","delete"]
  - apiGroups: [""]
    resources: ["events"]
    verbs: ["create","list"]
  - apiGroups: ["comcast.github.io"]
    resources: ["khchecks/status","khjobs/status"]
    verbs: ["patch"]
  - apiGroups: ["comcast.github.io"]
    resources: ["khchecks"]
    verbs: ["get","list","watch"]
  - apiGroups: ["comcast.github.io"]
    resources: ["khjobs"]
    verbs: ["get","list","watch","update","patch","delete"]
  - apiGroups: ["comcast.github.io"]
    resources: ["khstates"]
    verbs: ["get","list","watch","create","update","patch","delete"]
  - apiGroups: ["apps"]
    resources: ["daemonsets"]
    verbs: ["get","list","watch"]
  - apiGroups: [""]
    resources: ["namespaces","nodes","componentstatuses"]
    verbs: ["get","list","watch"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kuberhealthy-on-call
rules:
  - apiGroups: [""]
    resources: ["pods","events"]
    verbs: ["get","list","watch"]
  - apiGroups: [""]
    resources: ["pods/log"]
    verbs: ["get"]
  - apiGroups: ["comcast.github.io"]
    resources: ["khchecks"]
    verbs: ["get","list","watch","patch"]
  - apiGroups: ["comcast.github.io"]
    resources: ["khjobs","khstates"]
    verbs: ["get","list","watch"]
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
    namespace: "kuberhealthy"
---
apiVersion: v1
kind: Service
metadata:
  name: kuberhealthy
  namespace: "kuberhealthy"
  labels:
    app: kuberhealthy
spec:
  type: ClusterIP
  selector:
    app: kuberhealthy
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kuberhealthy
  namespace: "kuberhealthy"
  labels:
    app: kuberhealthy
spec:
  replicas: 2
  selector:
    matchLabels:
      app: kuberhealthy
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: kuberhealthy
    spec:
      serviceAccountName: kuberhealthy
      automountServiceAccountToken: true
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app: kuberhealthy
              topologyKey: kubernetes.io/hostname
            weight: 100
      containers:
        - name: kuberhealthy
          image: "localhost/kuberhealthy:dev"
          command: ["/app/kuberhealthy"]
          imagePullPolicy: "IfNotPresent"
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: CHECK_REAPER_RUN_INTERVAL
              value: 30s
            - name: TARGET_NAMESPACE
              value: ""
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 999
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: config-volume, mountPath: /etc/config/, readOnly: true}
      volumes:
        - name: config-volume
          configMap: {name: kuberhealthy}
