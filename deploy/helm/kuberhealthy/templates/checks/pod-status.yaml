{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.podStatus }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "pod-status" }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- $everywhere := .allNamespaces | default false }}
{{- $rules := ternary (list "core namespaces,pods get,list,watch") $needs.rules (empty $builtin) }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "pod-status" "check" . "builtin" "pod-status"
  "account" "pod-status-sa" "env" $needs.env
  "fields" (ternary dict $needs.fields $everywhere)) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "pod-status-sa") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "pod-status-role" "account" "pod-status-sa" "rules" $rules
  "binding" (ternary "pod-status-check-rb" "pod-status-rb" $everywhere)
  "clusterWide" (ternary "check.podStatus.allNamespaces" "" $everywhere)) }}
{{- end }}
{{- end }}
