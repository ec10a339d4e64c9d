{{/*
One khcheck. Takes root, name, and check (its values). Optional: builtin (its name for `kuberhealthy check`), account,
container, fields and env (variables that extraEnvs overrules), and gracePeriod.
*/}}
{{- define "kuberhealthy.check" }}
{{- $values := .root.Values }}
{{- $builtin := and (or $values.builtinChecks (not .check.image)) .builtin }}
{{- $env := deepCopy (.env | default dict) }}
{{- range $name, $value := .check.extraEnvs }}{{ $_ := set $env $name $value }}{{ end }}
---
apiVersion: comcast.github.io/v1
kind: KuberhealthyCheck
metadata:
  name: {{ .name }}
  namespace: {{ include "kuberhealthy.namespace" .root | quote }}
spec:
  runInterval: {{ .check.runInterval }}
  timeout: {{ .check.timeout }}
  {{- with .check.extraLabels }}
  extraLabels: {{ toJson . }}
  {{- end }}
  {{- with .check.extraAnnotations }}
  extraAnnotations: {{ toJson . }}
  {{- end }}
  podSpec:
    {{- if .account }}
    serviceAccountName: {{ .account }}
    {{- else if $builtin }}
    automountServiceAccountToken: false
    {{- end }}
    {{- with .gracePeriod }}
    terminationGracePeriodSeconds: {{ . }}
    {{- end }}
    {{- if $values.securityContext.enabled }}
    securityContext:
      {{- include "kuberhealthy.security" (dict "root" .root "keys" (list "runAsUser" "fsGroup" "seccompProfile")) | nindent 6 }}
    {{- end }}
    {{- with $values.imagePullSecrets }}
    imagePullSecrets: {{ toJson . }}
    {{- end }}
    {{- with .check.nodeSelector }}
    nodeSelector: {{ toJson . }}
    {{- end }}
    {{- with .check.tolerations }}
    tolerations: {{ toJson . }}
    {{- end }}
    containers:
      - name: {{ .container | default "main" }}
        {{- if $builtin }}
        image: {{ include "kuberhealthy.image" .root | quote }}
        imagePullPolicy: {{ $values.deployment.imagePullPolicy }}
        args: [check, {{ .builtin }}]
        {{- else }}
        image: {{ include "kuberhealthy.reference" (dict "root" .root "image" .check.image) | quote }}
        imagePullPolicy: IfNotPresent
        {{- end }}
        env:
          {{- include "kuberhealthy.env" (dict "fields" .fields "values" $env) | nindent 10 }}
        resources:
          {{- include "kuberhealthy.resources" .check.resources | nindent 10 }}
        {{- if $values.securityContext.enabled }}
        securityContext:
          {{- include "kuberhealthy.containerSecurity" .root | nindent 10 }}
        {{- end }}
{{- end }}
