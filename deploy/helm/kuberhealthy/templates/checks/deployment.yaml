{{- with .Values.check.deployment }}
{{- if .enabled }}
{{- $rules := list "apps deployments create,delete,get,list,patch" "core services create,delete,list" "core pods list" }}
{{- if not $.Values.builtinChecks }}
{{- $all := "create,delete,get,list,patch,update,watch" }}
{{- $rules = list (print "apps deployments " $all) (print "core services " $all) "core pods get,list,watch" }}
{{- end }}
{{- include "kuberhealthy.check" (dict "root" $ "name" "deployment" "check" . "builtin" "deployment"
  "account" "deployment-sa" "container" "deployment" "gracePeriod" 60) }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "deployment-sa") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "deployment-service-role" "binding" "deployment-check-rb"
  "account" "deployment-sa" "rules" $rules) }}
{{- end }}
{{- end }}
