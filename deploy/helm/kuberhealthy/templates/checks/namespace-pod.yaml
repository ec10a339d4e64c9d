{{- with .Values.check.namespacePod }}
{{- if .enabled }}
{{- $account := "namespace-pod-khcheck" }}
{{- $role := printf "%s-%s" (include "kuberhealthy.name" $) $account }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "namespace-pod" "check" . "builtin" "namespace-pod" "account" $account
  "env" (dict "KH_IMAGE" (include "kuberhealthy.image" $))) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $account) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $role "binding" $role "account" $account
  "rules" (list "core namespaces list" "core pods create,delete") "clusterWide" "check.namespacePod.enabled") }}
{{- end }}
{{- end }}
