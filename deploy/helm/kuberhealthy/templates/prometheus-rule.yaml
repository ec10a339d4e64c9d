{{- with $rule := .Values.prometheus.prometheusRule }}
{{- if and $.Values.prometheus.enabled (or .enabled $.Values.prometheus.enableAlerting) }}
{{- $extras := .rules | default dict }}
{{- $switches := .extraAlerts | default dict }}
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
        {{- if or (has $key (list "kuberhealthyError" "clusterUnhealthy")) (get $switches $key) }}
        {{- with $extras.additionalLabels }}{{ $_ := set $alert "labels" . }}{{ end }}
        {{- $_ := mergeOverwrite $alert.annotations ($extras.additionalAnnotations | default dict) }}
        {{- list $alert | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
