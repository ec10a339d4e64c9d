{{- with .Values.check.podRestarts }}
{{- if .enabled }}
{{- $everywhere := .allNamespaces | default false }}
{{- $rules := list "core pods,events list" }}
{{- if not $.Values.builtinChecks }}
{{- $rules = list "core pods create,delete,get,list,watch" "core events list" }}
{{- end }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "pod-restarts" "check" . "builtin" "pod-restarts"
  "account" "pod-restart-sa" "fields" (ternary dict (dict "POD_NAMESPACE" "metadata.namespace") $everywhere)) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "pod-restart-sa") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "pod-restart-role" "binding" "pod-restart-rb"
  "account" "pod-restart-sa" "rules" $rules "clusterWide" (ternary "check.podRestarts.allNamespaces" "" $everywhere)) }}
{{- end }}
{{- end }}
