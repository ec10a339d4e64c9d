{{- include "kuberhealthy.readValues" . }}
{{- with $rule := .Values.prometheus.prometheusRule }}
{{- if and $.Values.prometheus.enabled (or .enabled $.Values.prometheus.enableAlerting) }}
{{- $extras := .rules | default dict }}
{{- $labelNames := list "check" "namespace" "exported_namespace" "severity" "category" }}
{{- range get ($.Values.deployment.env | default dict) "KH_PROM_LABEL_ALLOWLIST" | toString | nospace | splitList "," | compact }}
{{- $name := regexReplaceAll "^([0-9])" (regexReplaceAll "[^A-Za-z0-9]" . "_") "_${1}" }}
{{- if not (has $name (list "status" "error")) }}{{ $labelNames = append $labelNames $name }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kuberhealthy.name" $ }}
  namespace: {{ .namespace | default (include "kuberhealthy.namespace" $) | quote }}
  labels:
    {{- $labels := dict "prometheus" $.Values.prometheus.name "release" .release "role" "alert-rules" }}
    {{- mergeOverwrite $labels (.additionalLabels | default dict) | include "kuberhealthy.texts" | nindent 4 }}
spec:
  groups:
    - name: ./kuberhealthy.rules
      rules:
        {{- range $key, $alert := $.Files.Get "files/alerts.yaml" | fromYaml }}
        {{- if or (has $key (list "kuberhealthyError" "clusterUnhealthy")) (get $rule.extraAlerts $key) }}
        {{- $labels := deepCopy ($extras.additionalLabels | default dict) }}
        {{- if contains "CHECK" $alert.expr }}
        {{- $_ := set $alert "expr" (replace "CHECK" (uniq $labelNames | join ", ") $alert.expr) }}
        {{- /* A check's own label wins over one that is given to every alert. */}}
        {{- range $name, $value := $labels }}
        {{- if has $name (without $labelNames "check" "namespace" "exported_namespace") }}
        {{- $_ := set $labels $name (printf "{{ if $labels.%s }}{{ $labels.%s }}{{ else }}%s{{ end }}" $name $name $value) }}
        {{- end }}
        {{- end }}
        {{- /* Where the scrape has put the operator's namespace in the check's place. */}}
        {{- $labels = merge $labels (dict "namespace" "{{ or $labels.exported_namespace $labels.namespace }}") }}
        {{- end }}
        {{- with $labels }}{{ $_ := set $alert "labels" . }}{{ end }}
        {{- $_ := mergeOverwrite $alert.annotations ($extras.additionalAnnotations | default dict) }}
        {{- list $alert | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
