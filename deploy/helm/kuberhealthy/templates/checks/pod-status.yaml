{{- with .Values.check.podStatus }}
{{- if .enabled }}
{{- $everywhere := .allNamespaces | default false }}
{{- $rules := list (ternary "core pods list" "core namespaces,pods get,list,watch" $.Values.builtinChecks) }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "pod-status" "check" . "builtin" "pod-status"
  "account" "pod-status-sa" "env" (dict "SKIP_DURATION" "10m")
  "fields" (ternary dict (dict "TARGET_NAMESPACE" "metadata.namespace") $everywhere)) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "pod-status-sa") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "pod-status-role" "account" "pod-status-sa" "rules" $rules
  "binding" (ternary "pod-status-check-rb" "pod-status-rb" $everywhere)
  "clusterWide" (ternary "check.podStatus.allNamespaces" "" $everywhere)) }}
{{- end }}
{{- end }}
