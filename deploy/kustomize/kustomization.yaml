# A base. No image is published, so name yours in an overlay:
#   images:
#     - {name: localhost/kuberhealthy, newName: registry.example.com/kuberhealthy, newTag: "1"}
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kuberhealthy.yaml
