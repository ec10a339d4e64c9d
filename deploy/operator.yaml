apiVersion: v1
kind: ConfigMap
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
data:
  kuberhealthy.yaml: |
    logLevel: info
    # Finished checker pods are kept for their logs.
    maxCompletedPodCount: 1
    maxErrorPodCount: 2
    maxCheckPodAge: 72h
    maxKHJobAge: 15m
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
  labels:
    app: kuberhealthy
spec:
  replicas: 2
  selector:
    matchLabels:
      app: kuberhealthy
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        # The master is chosen among the pods with this label.
        app: kuberhealthy
    spec:
      serviceAccountName: kuberhealthy
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app: kuberhealthy
      containers:
        - name: kuberhealthy
          # No image is published. Build the Dockerfile, push the image to your registry and name it here.
          image: localhost/kuberhealthy:dev
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/config
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: kuberhealthy
---
apiVersion: v1
kind: Service
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
  labels:
    app: kuberhealthy
spec:
  selector:
    app: kuberhealthy
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kuberhealthy
  namespace: kuberhealthy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: kuberhealthy
