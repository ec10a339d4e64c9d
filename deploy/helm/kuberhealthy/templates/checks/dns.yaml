{{- include "kuberhealthy.readValues" . }}
{{- $fields := dict "NODE_NAME" "spec.nodeName" }}
{{- with .Values.check.dnsInternal }}
{{- if .enabled }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "dns-status-internal" "check" . "builtin" "dns"
  "account" "dns-internal-sa" "fields" $fields) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "dns-internal-sa") }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- $rules := list }}
{{- /* Upstream's check reads its node's age, and goes on if it may not. */}}
{{- if not (or $builtin $.Values.singleNamespace) }}
{{- $rules = append $rules "core nodes get" }}
{{- end }}
{{- if and $builtin (get (.extraEnvs | default dict) "DNS_POD_SELECTOR") }}
{{- $rules = concat $rules (list "discovery.k8s.io endpointslices list" "core endpoints list") }}
{{- end }}
{{- if $rules }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "dns-internal-service-cr" "binding" "dns-internal-service-crb"
  "account" "dns-internal-sa" "rules" $rules "clusterWide" "check.dnsInternal.extraEnvs.DNS_POD_SELECTOR") }}
{{- end }}
{{- end }}
{{- end }}
{{- with .Values.check.dnsExternal }}
{{- if .enabled }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "dns-status-external" "check" . "builtin" "dns" "fields" $fields) }}
{{- end }}
{{- end }}
