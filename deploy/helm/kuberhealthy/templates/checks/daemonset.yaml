{{- with .Values.check.daemonset }}
{{- if .enabled }}
{{- $account := .serviceAccountName | default "daemonset-khcheck" }}
{{- $env := dict }}
{{- $rules := list "apps daemonsets create,delete,list" "core pods list" }}
{{- if not $.Values.builtinChecks }}
{{- $env = dict "CHECK_POD_TIMEOUT" "10m" }}
{{- $rules = list "core,extensions,apps daemonsets,pods create,delete,deletecollection,get,list,patch,update,watch" }}
{{- end }}
{{- $nodeRole := printf "%s-daemonset-khcheck" (include "kuberhealthy.name" $) }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "daemonset" "check" . "builtin" "daemonset" "account" $account
  "env" $env "fields" (dict "POD_NAMESPACE" "metadata.namespace")) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "daemonset-khcheck") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "ds-admin" "binding" "daemonset-khcheck" "account" $account
  "rules" $rules) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $nodeRole "binding" $nodeRole "account" $account
  "rules" (list "core nodes list") "clusterWide" "check.daemonset.enabled") }}
{{- end }}
{{- end }}
