{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.cronJob }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "cronjob" }}
{{- $account := "cronjob-khcheck" }}
{{- $role := printf "%s-%s" (include "kuberhealthy.name" $) $account }}
{{- $everywhere := .allNamespaces | default false }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "cronjob" "check" . "builtin" "cronjob" "account" $account
  "fields" (ternary dict $needs.fields $everywhere)) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $account) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $role "account" $account
  "rules" $needs.rules "clusterWide" (ternary "check.cronJob.allNamespaces" "" $everywhere)) }}
{{- end }}
{{- end }}
