{{- include "kuberhealthy.readValues" . }}
{{- with $check := .Values.check.storage }}
{{- if .enabled }}
{{- $needs := get ($.Files.Get "files/builtin-checks.yaml" | fromYaml) "storage" }}
{{- $builtin := include "kuberhealthy.isBuiltin" (dict "root" $ "check" .) }}
{{- /* v2's values carry this withdrawn image for upstream's check. The built-in check needs none. */}}
{{- range $name, $value := .extraEnvs }}
{{- if and $builtin (eq (toString $value) "bitnami/nginx:1.19") }}{{ $_ := unset $check.extraEnvs $name }}{{ end }}
{{- end }}
{{- range $class := .storageClass }}
{{- $env := dict }}
{{- if $class }}
{{- $env = dict "CHECK_STORAGE_PVC_STORAGE_CLASS_NAME" $class "CHECK_STORAGE_NAME" (print "storage-check-pvc-" $class)
  "CHECK_STORAGE_INIT_JOB_NAME" (print "storage-check-init-job-" $class)
  "CHECK_STORAGE_JOB_NAME" (print "storage-check-job-" $class) }}
{{- end }}
{{- include "kuberhealthy.stockCheck" (dict "root" $ "name" (print "storage-check-" ($class | default "default"))
  "check" $check "builtin" "storage" "account" "storage-khcheck" "env" $env) }}
{{- end }}
{{- $rules := $needs.rules }}
{{- $clusterRules := $needs.clusterRules }}
{{- if not $builtin }}
{{- $all := "create,delete,get,list,patch,update,watch" }}
{{- $rules = list (print "core persistentvolumeclaims " $all) (print "batch,extensions jobs " $all) "core pods get,list,watch" }}
{{- $clusterRules = list "core nodes get,list,watch" }}
{{- end }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "storage-khcheck") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "storage-khcheck-role" "binding" "storage-khcheck-rb"
  "account" "storage-khcheck" "rules" $rules) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "storage-khcheck-cr" "binding" "storage-khcheck-crb"
  "account" "storage-khcheck" "rules" $clusterRules "clusterWide" "check.storage.enabled") }}
{{- end }}
{{- end }}
