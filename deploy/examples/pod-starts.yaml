# The smallest check: it passes if a pod can be scheduled, start and report.
apiVersion: comcast.github.io/v1
kind: KuberhealthyCheck
metadata:
  name: pod-starts
  namespace: kuberhealthy
spec:
  runInterval: 30s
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
            report='{"OK": true}'
            wget -q -O- --header "kh-run-uuid: $KH_RUN_UUID" --post-data "$report" "$KH_REPORTING_URL"
