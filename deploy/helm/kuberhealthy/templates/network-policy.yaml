{{- include "kuberhealthy.readValues" . }}
{{- $name := include "kuberhealthy.name" . }}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ include "kuberhealthy.namespace" $ | quote }}
spec:
  podSelector:
    matchLabels: {app: {{ $name }}}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  {{- with .egress }}
  egress: {{ toJson . }}
  {{- end }}
  ingress:
    - ports:
        - {protocol: TCP, port: 8080}
        {{- if $.Values.tls.secretName }}
        - {protocol: TCP, port: 8443}
        {{- end }}
        {{- range .extraPorts }}
        - {protocol: TCP, port: {{ int . }}}
        {{- end }}
      from:
        # Replicas relay reports to each other.
        - podSelector:
            matchLabels: {app: {{ $name }}}
        # The pods of khchecks and khjobs, those of HealthChecks, and those that node-network makes.
        {{- range list "kuberhealthy-run-id" "kh-run-uuid" "kuberhealthy.io/made-by-check" }}
        - namespaceSelector: {}
          podSelector:
            matchExpressions: [{key: {{ . }}, operator: Exists}]
        {{- end }}
        {{- range .scrapers }}
        - {{ toJson . }}
        {{- else }}
        {{- range list "app.kubernetes.io/name" "app" }}
        - namespaceSelector: {}
          podSelector:
            matchExpressions: [{key: {{ . }}, operator: In, values: [prometheus, prometheus-agent]}]
        {{- end }}
        {{- end }}
        {{- range .extraPeers }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- end }}
