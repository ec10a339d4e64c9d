{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.resourceQuota }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "resource-quota" }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- $account := "resource-quota-khcheck" }}
{{- $role := printf "%s-%s" (include "kuberhealthy.name" $) $account }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "resource-quota" "check" . "builtin" "resource-quota" "account" $account) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $account) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $role "account" $account
  "rules" (ternary (list "core namespaces,resourcequotas list") $needs.clusterRules (empty $builtin))
  "clusterWide" "check.resourceQuota.enabled") }}
{{- end }}
{{- end }}
