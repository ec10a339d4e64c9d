{{- with .Values.check.cronJob }}
{{- if .enabled }}
{{- $account := "cronjob-khcheck" }}
{{- $role := printf "%s-%s" (include "kuberhealthy.name" $) $account }}
{{- $everywhere := .allNamespaces | default false }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "cronjob" "check" . "builtin" "cronjob" "account" $account
  "fields" (ternary dict (dict "NAMESPACE" "metadata.namespace") $everywhere)) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $account) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $role "binding" $role "account" $account
  "rules" (list "batch cronjobs get,list") "clusterWide" (ternary "check.cronJob.allNamespaces" "" $everywhere)) }}
{{- end }}
{{- end }}
