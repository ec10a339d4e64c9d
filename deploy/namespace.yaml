apiVersion: v1
kind: Namespace
metadata:
  name: kuberhealthy
  labels:
    # A warning only: checks that already live in this namespace may need more than "restricted" allows.
    pod-security.kubernetes.io/warn: restricted
