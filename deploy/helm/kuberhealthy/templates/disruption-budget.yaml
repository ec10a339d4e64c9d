{{- include "kuberhealthy.readValues" . }}
{{- with .Values.podDisruptionBudget }}
{{- if .enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "kuberhealthy.name" $ }}-pdb
  namespace: {{ include "kuberhealthy.namespace" $ | quote }}
spec:
  {{- if .maxUnavailable }}
  maxUnavailable: {{ .maxUnavailable }}
  {{- else }}
  minAvailable: {{ .minAvailable | default 1 }}
  {{- end }}
  selector:
    matchLabels:
      app: {{ include "kuberhealthy.name" $ }}
{{- end }}
{{- end }}
