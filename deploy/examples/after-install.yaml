# A job runs once and is shown under JobDetails. To run it again, delete it and apply it again.
apiVersion: comcast.github.io/v1
kind: KuberhealthyJob
metadata:
  name: after-install
  namespace: kuberhealthy
  annotations:
    # Without this it is deleted after maxKHJobAge, and a GitOps tool would then create and run it again.
    kuberhealthy.io/keep: "true"
spec:
  timeout: 2m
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
