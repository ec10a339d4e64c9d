{{- define "kuberhealthy.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kuberhealthy.namespace" -}}
{{ .Values.namespace | default .Release.Namespace }}
{{- end }}

{{/* Election by name looks for app=kuberhealthy, so any other name needs a Lease. Empty means no. */}}
{{- define "kuberhealthy.usesLease" -}}
{{- $byVariable := get (.Values.deployment.env | default dict) "KH_LEADER_ELECTION_ENABLED" | toString | lower | eq "true" }}
{{- if or .Values.leaseElection.enabled $byVariable (ne (include "kuberhealthy.name" .) "kuberhealthy") }}yes{{ end }}
{{- end }}

{{/* Helm reads numbers as floats, and would print a million as 1e+06. */}}
{{- define "kuberhealthy.text" -}}
{{- if kindIs "float64" . }}{{ toJson . }}{{ else if not (kindIs "invalid" .) }}{{ . }}{{ end }}
{{- end }}

{{/* A blank quantity is left out, as in v2's chart. */}}
{{- define "kuberhealthy.resources" -}}
{{- $resources := dict }}
{{- range $side, $quantities := . }}
{{- $kept := dict }}
{{- range $name, $quantity := $quantities }}
{{- if include "kuberhealthy.text" $quantity }}{{ $_ := set $kept $name $quantity }}{{ end }}
{{- end }}
{{- $_ := set $resources $side $kept }}
{{- end }}
{{- toYaml $resources }}
{{- end }}

{{/* Takes root and image. */}}
{{- define "kuberhealthy.reference" -}}
{{- $registry := .root.Values.imageRegistry | default .image.registry }}
{{- if $registry }}{{ $registry }}/{{ end }}{{ .image.repository }}:{{ include "kuberhealthy.text" .image.tag }}
{{- end }}

{{- define "kuberhealthy.image" -}}
{{- if .Values.imageURL }}
{{- .Values.imageURL }}
{{- else if and .Values.image.repository .Values.image.tag }}
{{- include "kuberhealthy.reference" (dict "root" . "image" .Values.image) }}
{{- else }}
{{- fail "no image is published: build and push one, then set imageURL, or image.repository and image.tag" }}
{{- end }}
{{- end }}

{{/* Takes root and keys, those of securityContext that are wanted. A user or group may be in quotes. */}}
{{- define "kuberhealthy.security" -}}
{{- $wanted := dict }}
{{- range $key, $value := .root.Values.securityContext }}
{{- if has $key $.keys }}{{ $_ := set $wanted $key (ternary (int64 $value) $value (kindIs "string" $value)) }}{{ end }}
{{- end }}
{{- toYaml $wanted }}
{{- end }}

{{- define "kuberhealthy.containerSecurity" -}}
{{- include "kuberhealthy.security" (dict "root" . "keys" (list "runAsNonRoot" "runAsUser" "allowPrivilegeEscalation"
  "readOnlyRootFilesystem" "seccompProfile" "capabilities")) }}
{{- end }}

{{/* Takes fields (name to field path) and values (name to text). A value overrules a field. */}}
{{- define "kuberhealthy.env" -}}
{{- $env := list }}
{{- range $name, $path := .fields }}
{{- if not (hasKey $.values $name) }}
{{- $env = append $env (dict "name" $name "valueFrom" (dict "fieldRef" (dict "fieldPath" $path))) }}
{{- end }}
{{- end }}
{{- range $name, $value := .values }}
{{- $env = append $env (dict "name" $name "value" (include "kuberhealthy.text" $value)) }}
{{- end }}
{{- toYaml $env }}
{{- end }}

{{/* Takes root and name. */}}
{{- define "kuberhealthy.account" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ include "kuberhealthy.namespace" .root | quote }}
{{- end }}

{{- define "kuberhealthy.role" }}
{{- $namespace := include "kuberhealthy.namespace" .root }}
{{- $kind := ternary "ClusterRole" "Role" (not (empty .clusterWide)) }}
{{- if and .clusterWide .root.Values.singleNamespace }}
{{- fail (printf "singleNamespace allows no ClusterRole, but %s needs one: set it to false" .clusterWide) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .role }}
  {{- if not .clusterWide }}
  namespace: {{ $namespace | quote }}
  {{- end }}
rules:
  {{- range .rules }}
  {{- $rule := splitList " " . }}
  - apiGroups: {{ index $rule 0 | replace "core" "" | splitList "," | toJson }}
    resources: {{ index $rule 1 | splitList "," | toJson }}
    verbs: {{ index $rule 2 | splitList "," | toJson }}
  {{- end }}
{{- end }}

{{/* A role and its binding. Takes root, role, binding, account, clusterWide, and rules as "group resources verbs". */}}
{{- define "kuberhealthy.grant" }}
{{- $namespace := include "kuberhealthy.namespace" .root }}
{{- $kind := ternary "ClusterRole" "Role" (not (empty .clusterWide)) }}
{{- include "kuberhealthy.role" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .binding }}
  {{- if not .clusterWide }}
  namespace: {{ $namespace | quote }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .role }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ $namespace | quote }}
{{- end }}
