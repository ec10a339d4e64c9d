{{- with .Values.check.nodeNetwork }}
{{- if .enabled }}
{{- $name := "node-network-khcheck" }}
{{- $nodeRole := printf "%s-%s" (include "kuberhealthy.name" $) $name }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "node-network" "check" . "builtin" "node-network" "account" $name) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" $name) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $name "binding" $name "account" $name
  "rules" (list "apps daemonsets create,delete,list" "core pods list")) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" $nodeRole "binding" $nodeRole "account" $name
  "rules" (list "core nodes list") "clusterWide" "check.nodeNetwork.enabled") }}
{{- end }}
{{- end }}
