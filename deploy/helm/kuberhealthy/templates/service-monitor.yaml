{{- include "kuberhealthy.readValues" . }}
{{- $name := include "kuberhealthy.name" . }}
{{- with .Values.prometheus.serviceMonitor }}
{{- if and $.Values.prometheus.enabled .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | default (include "kuberhealthy.namespace" $) | quote }}
  labels:
    {{- $labels := dict "app" $name "prometheus" $.Values.prometheus.name "release" .release }}
    {{- mergeOverwrite $labels (.additionalLabels | default dict) | include "kuberhealthy.texts" | nindent 4 }}
spec:
  jobLabel: component
  selector:
    matchLabels:
      app: {{ $name }}
  namespaceSelector:
    matchNames: [{{ include "kuberhealthy.namespace" $ | quote }}]
  {{- with .targetLabels }}
  targetLabels: {{ toJson . }}
  {{- end }}
  endpoints:
    - port: http
      {{- range $key, $value := .endpoints }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}
