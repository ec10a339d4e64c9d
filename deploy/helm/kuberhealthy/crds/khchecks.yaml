---
# Made by scripts/manifests from deploy/crds/khchecks.yaml. Change that, not this.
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
