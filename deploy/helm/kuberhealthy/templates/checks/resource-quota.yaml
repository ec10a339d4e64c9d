{{- with .Values.check.resourceQuota }}
{{- if .enabled }}
{{- $account := "resource-quota-khcheck" }}
{{- $role := printf "%s-%s" (include "kuberhealthy.name" $) $account }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "resource-quota" "check" . "builtin" "resource-quota" "account" $account) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $account) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $role "binding" $role "account" $account
  "rules" (list (ternary "core resourcequotas list" "core namespaces,resourcequotas list" $.Values.builtinChecks)) "clusterWide" "check.resourceQuota.enabled") }}
{{- end }}
{{- end }}
