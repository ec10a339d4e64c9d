# A built-in check: the API server's certificate verifies, and has two weeks left.
apiVersion: comcast.github.io/v1
kind: KuberhealthyCheck
metadata:
  name: api-certificate
  namespace: kuberhealthy
spec:
  runInterval: 1h
  timeout: 1m
  podSpec:
    securityContext:
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
    containers:
      - name: check
        # The operator's image, as you named it.
        image: localhost/kuberhealthy:dev
        args: [check, ssl-expiry]
        env:
          - {name: DOMAIN_NAME, value: kubernetes.default.svc}
          - {name: PORT, value: "443"}
          - {name: DAYS, value: "14"}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
