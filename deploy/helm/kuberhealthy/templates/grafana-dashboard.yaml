{{- include "kuberhealthy.readValues" . }}
{{- with .Values.prometheus.grafanaDashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: grafana-kuberhealthy
  namespace: {{ .namespace | default (include "kuberhealthy.namespace" $) | quote }}
  labels:
    {{- mergeOverwrite (dict (.label | default "grafana_dashboard") (include "kuberhealthy.text" .labelValue)) (.additionalLabels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  grafana-kuberhealthy.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
