{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.namespacePod }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "namespace-pod" }}
{{- $account := "namespace-pod-khcheck" }}
{{- $role := printf "%s-%s" (include "kuberhealthy.name" $) $account }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "namespace-pod" "check" . "builtin" "namespace-pod" "account" $account
  "env" (dict "KH_IMAGE" (include "kuberhealthy.image" $))) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $account) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $role "account" $account
  "rules" $needs.clusterRules "clusterWide" "check.namespacePod.enabled") }}
{{- end }}
{{- end }}
