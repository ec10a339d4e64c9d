{{- include "kuberhealthy.readValues" . }}
{{- if and .Values.healthChecks.enabled (dig "installCRD" .HasV2Defaults .Values.healthChecks) }}
{{- $crd := .Files.Get "files/healthchecks.yaml" | fromYaml }}
{{- /* Deleting a CRD deletes every object of its kind, so an uninstall leaves it. */}}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
{{- end }}
