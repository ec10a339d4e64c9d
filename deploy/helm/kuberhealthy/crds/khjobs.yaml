# Made by scripts/manifests from deploy/crds/khjobs.yaml. Change that, not this.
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
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .spec.phase}
        - {name: Timeout, type: string, jsonPath: .spec.timeout}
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
