{{- with $check := .Values.check.storage }}
{{- if .enabled }}
{{- range $class := .storageClass }}
{{- $env := dict }}
{{- if $class }}
{{- $env = dict "CHECK_STORAGE_PVC_STORAGE_CLASS_NAME" $class "CHECK_STORAGE_NAME" (print "storage-check-pvc-" $class)
  "CHECK_STORAGE_INIT_JOB_NAME" (print "storage-check-init-job-" $class)
  "CHECK_STORAGE_JOB_NAME" (print "storage-check-job-" $class) }}
{{- end }}
{{- include "kuberhealthy.check" (dict "root" $ "name" (print "storage-check-" ($class | default "default"))
  "check" $check "account" "storage-khcheck" "env" $env) }}
{{- end }}
{{- $all := "create,delete,get,list,patch,update,watch" }}
{{- include "kuberhealthy.account" (dict "root" $ "name" "storage-khcheck") }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "storage-khcheck-role" "binding" "storage-khcheck-rb"
  "account" "storage-khcheck"
  "rules" (list (print "core persistentvolumeclaims " $all) (print "batch,extensions jobs " $all) "core pods get,list,watch")) }}
{{- include "kuberhealthy.grant" (dict "root" $ "role" "storage-khcheck-cr" "binding" "storage-khcheck-crb"
  "account" "storage-khcheck" "rules" (list "core nodes get,list,watch") "clusterWide" "check.storage.enabled") }}
{{- end }}
{{- end }}
