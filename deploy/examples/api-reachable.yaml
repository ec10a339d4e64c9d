# Passes if a pod can find the API server by its Service's name and connect to it.
apiVersion: comcast.github.io/v1
kind: KuberhealthyCheck
metadata:
  name: api-reachable
  namespace: kuberhealthy
spec:
  runInterval: 1m
  timeout: 1m
  podSpec:
    automountServiceAccountToken: false
    securityContext:
      runAsNonRoot: true
      runAsUser: 999
      seccompProfile: {type: RuntimeDefault}
    containers:
      - name: check
        image: busybox:stable
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        command: [sh, -c]
        args:
          - |
            if nc -w 5 kubernetes.default.svc.cluster.local 443 </dev/null; then
              report='{"OK": true}'
            else
              report='{"OK": false, "Errors": ["cannot connect to kubernetes.default.svc.cluster.local:443"]}'
            fi
            wget -q -O- --header "kh-run-uuid: $KH_RUN_UUID" --post-data "$report" "$KH_REPORTING_URL"
