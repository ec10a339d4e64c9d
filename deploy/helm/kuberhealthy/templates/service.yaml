{{- include "kuberhealthy.readValues" . }}
{{- $name := include "kuberhealthy.name" . }}
{{- $annotations := dict }}
{{- if and .Values.prometheus.enabled (not .Values.prometheus.serviceMonitor.enabled) }}
{{- $annotations = dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080" "prometheus.io/path" "/metrics" }}
{{- end }}
{{- range $key, $value := .Values.service.annotations }}{{ $_ := set $annotations $key $value }}{{ end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ include "kuberhealthy.namespace" . | quote }}
  labels:
    app: {{ $name }}
  {{- with $annotations }}
  annotations:
    {{- include "kuberhealthy.texts" . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type | default "ClusterIP" }}
  selector:
    app: {{ $name }}
  ports:
    - {name: http, port: {{ include "kuberhealthy.port" . }}, targetPort: http}
    {{- if .Values.tls.secretName }}
    - {name: https, port: {{ .Values.tls.externalPort | default 443 }}, targetPort: https}
    {{- end }}
