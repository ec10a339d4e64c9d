{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.sslHandshake }}
{{- if .enabled }}
{{- /* An account with no rights: its token comes with the cluster's authority. */}}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "ssl-handshake" "check" . "builtin" "ssl-handshake"
  "account" "ssl-handshake-khcheck") }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "ssl-handshake-khcheck") }}
{{- end }}
{{- end }}
