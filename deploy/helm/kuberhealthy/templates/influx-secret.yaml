{{- include "kuberhealthy.readValues" . }}
{{- with .Values.influx }}
{{- if and .enabled (or .password .token) }}
{{- if .existingSecret }}{{ fail "set influx.existingSecret, or influx.password or influx.token, not both" }}{{ end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "kuberhealthy.name" $ }}-influx
  namespace: {{ include "kuberhealthy.namespace" $ | quote }}
data:
  password: {{ .password | default "" | b64enc | quote }}
  token: {{ .token | default "" | b64enc | quote }}
{{- end }}
{{- end }}
