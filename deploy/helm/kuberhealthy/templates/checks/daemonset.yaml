{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.daemonset }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "daemonset" }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- $account := .serviceAccountName | default "daemonset-khcheck" }}
{{- $env := dict }}
{{- $rules := $needs.rules }}
{{- if not $builtin }}
{{- $env = dict "CHECK_POD_TIMEOUT" "10m" }}
{{- $rules = list "core,extensions,apps daemonsets,pods create,delete,deletecollection,get,list,patch,update,watch" }}
{{- end }}
{{- $nodeRole := printf "%s-daemonset-khcheck" (include "kuberhealthy.name" $) }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "daemonset" "check" . "builtin" "daemonset" "account" $account
  "env" $env "fields" (dict "POD_NAMESPACE" "metadata.namespace")) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "daemonset-khcheck") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "ds-admin" "binding" "daemonset-khcheck" "account" $account
  "rules" $rules) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $nodeRole "account" $account
  "rules" $needs.clusterRules "clusterWide" "check.daemonset.enabled") }}
{{- end }}
{{- end }}
