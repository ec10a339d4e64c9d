# Made by scripts/manifests from deploy/crds/optional/healthchecks.yaml. Change that, not this.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: healthchecks.kuberhealthy.github.io
spec:
  group: kuberhealthy.github.io
  scope: Namespaced
  names:
    kind: HealthCheck
    listKind: HealthCheckList
    plural: healthchecks
    singular: healthcheck
    shortNames: [hc]
  versions:
    - name: v2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: OK, type: string, jsonPath: .status.ok}
        - {name: Interval, type: string, jsonPath: .spec.runInterval}
        - {name: Failures, type: integer, jsonPath: .status.consecutiveFailures}
        - {name: Error, type: string, jsonPath: ".status.errors[0]", priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A pod that Kuberhealthy runs at an interval, or once. Its result is in its status.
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
                singleRunOnly:
                  description: Run once, and then only when asked to.
                  type: boolean
                podSpec:
                  description: The checker pod, as `metadata` (labels and annotations) and `spec` (a PodSpec).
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
              type: object
              properties:
                ok:
                  description: Whether the last run passed. It is absent until there is a result.
                  type: boolean
                errors:
                  description: Why the last run failed.
                  type: array
                  items: {type: string}
                consecutiveFailures: {description: Failures since the last pass., type: integer, format: int64}
                runDuration: {description: How long the last run took in nanoseconds., type: integer, format: int64}
                namespace: {description: The namespace of the check., type: string}
                currentUUID: {description: The run that has yet to report. Empty between runs., type: string}
                lastRunUnix: {description: When the latest run began., type: integer, format: int64}
                successCount: {description: Runs that passed., type: integer, format: int64}
                failureCount: {description: Runs that failed., type: integer, format: int64}
                lastOKUnix: {description: When a run last passed., type: integer, format: int64}
                lastFailureUnix: {description: When a run last failed., type: integer, format: int64}
                additionalMetadata: {description: Free text that is shown at /json., type: string}
                record: {description: Kuberhealthy's claim and history of runs as JSON., type: string}
