{{- with $rule := .Values.prometheus.prometheusRule }}
{{- if and $.Values.prometheus.enabled (or .enabled $.Values.prometheus.enableAlerting) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kuberhealthy.name" $ }}
  namespace: {{ .namespace | default (include "kuberhealthy.namespace" $) | quote }}
  labels:
    {{- $labels := dict "prometheus" $.Values.prometheus.name "release" .release "role" "alert-rules" }}
    {{- mergeOverwrite $labels (.additionalLabels | default dict) | toYaml | nindent 4 }}
spec:
  groups:
    - name: ./kuberhealthy.rules
      rules:
        {{- range $key, $alert := $.Files.Get "files/alerts.yaml" | fromYaml }}
        {{- if or (not (hasKey $rule.extraAlerts $key)) (get $rule.extraAlerts $key) }}
        {{- with $rule.rules.additionalLabels }}{{ $_ := set $alert "labels" . }}{{ end }}
        {{- $_ := mergeOverwrite $alert.annotations ($rule.rules.additionalAnnotations | default dict) }}
        {{- list $alert | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
