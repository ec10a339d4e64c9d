---
# Made by scripts/manifests from deploy/crds/khstates.yaml. Change that, not this.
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
