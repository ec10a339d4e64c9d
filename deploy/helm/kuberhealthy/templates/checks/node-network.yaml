{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.nodeNetwork }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "node-network" }}
{{- $name := "node-network-khcheck" }}
{{- $nodeRole := printf "%s-%s" (include "kuberhealthy.name" $) $name }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "node-network" "check" . "builtin" "node-network" "account" $name) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $name) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $name "account" $name
  "rules" $needs.rules) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $nodeRole "account" $name
  "rules" $needs.clusterRules "clusterWide" "check.nodeNetwork.enabled") }}
{{- end }}
{{- end }}
