{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.networkConnection }}
{{- if .enabled }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "network-connection-check" "check" .
  "builtin" "network-connection" "container" "deployment") }}
{{- end }}
{{- end }}
