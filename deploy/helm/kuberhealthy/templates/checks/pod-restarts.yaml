{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.podRestarts }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "pod-restarts" }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- $everywhere := .allNamespaces | default false }}
{{- $rules := $needs.rules }}
{{- if not $builtin }}
{{- $rules = list "core pods create,delete,get,list,watch" "core events list" }}
{{- end }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "pod-restarts" "check" . "builtin" "pod-restarts"
  "account" "pod-restart-sa" "fields" (ternary dict $needs.fields $everywhere)) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "pod-restart-sa") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "pod-restart-role" "binding" "pod-restart-rb"
  "account" "pod-restart-sa" "rules" $rules "clusterWide" (ternary "check.podRestarts.allNamespaces" "" $everywhere)) }}
{{- end }}
{{- end }}
