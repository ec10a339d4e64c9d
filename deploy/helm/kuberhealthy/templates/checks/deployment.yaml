{{- include "kuberhealthy.readValues" . }}
{{- with .Values.check.deployment }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "deployment" }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- $rules := $needs.rules }}
{{- if not $builtin }}
{{- $all := "create,delete,get,list,patch,update,watch" }}
{{- $rules = list (print "apps deployments " $all) (print "core services " $all) "core pods get,list,watch" }}
{{- end }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" "deployment" "check" . "builtin" "deployment"
  "account" "deployment-sa" "container" "deployment" "gracePeriod" 60) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "deployment-sa") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "deployment-service-role" "binding" "deployment-check-rb"
  "account" "deployment-sa" "rules" $rules) }}
{{- end }}
{{- end }}
