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

{{/* A map whose values are all text, as labels and annotations must be. */}}
{{- define "kuberhealthy.texts" -}}
{{- $texts := dict }}
{{- range $key, $value := . }}
{{- if not (kindIs "invalid" $value) }}{{ $_ := set $texts $key (include "kuberhealthy.text" $value) }}{{ end }}
{{- end }}
{{- toYaml $texts }}
{{- end }}

{{/* The same for a list, such as args. */}}
{{- define "kuberhealthy.words" -}}
{{- $words := list }}
{{- range . }}{{ $words = append $words (include "kuberhealthy.text" .) }}{{ end }}
{{- toJson $words }}
{{- end }}

{{- define "kuberhealthy.port" -}}
{{ .Values.service.externalPort | default 80 | int }}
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
{{- /* --reuse-values brings v2's default registry, even to a repository that names its own. */}}
{{- if and (eq (toString $registry) "docker.io") (regexMatch "^(localhost|[^/]*[.:][^/]*)/" .image.repository) }}{{ $registry = "" }}{{ end }}
{{- if $registry }}{{ $registry }}/{{ end }}{{ .image.repository }}:{{ include "kuberhealthy.text" .image.tag }}
{{- end }}

{{- define "kuberhealthy.image" -}}
{{- if .Values.imageURL }}
{{- .Values.imageURL }}
{{- else if and (.Values.image).repository (.Values.image).tag }}
{{- include "kuberhealthy.reference" (dict "root" . "image" .Values.image) }}
{{- else }}
{{- fail "no image is published: build and push one, then set imageURL, or image.repository and image.tag" }}
{{- end }}
{{- end }}

{{/* Takes root and keys, those of securityContext that are wanted. A user or group may be in quotes. */}}
{{- define "kuberhealthy.security" -}}
{{- $wanted := dict }}
{{- range $key, $value := .root.Values.securityContext }}
{{- if and (has $key $.keys) (ne (toJson $value) "{}") }}
{{- $_ := set $wanted $key (ternary (int64 $value) $value (kindIs "string" $value)) }}
{{- end }}
{{- end }}
{{- toYaml $wanted }}
{{- end }}

{{- define "kuberhealthy.containerSecurity" -}}
{{- include "kuberhealthy.security" (dict "root" . "keys" (list "runAsNonRoot" "runAsUser" "allowPrivilegeEscalation"
  "readOnlyRootFilesystem" "seccompProfile" "capabilities")) }}
{{- end }}

{{/* Takes fields (name to field path) and values (name to text, or to a valueFrom). A value overrules a field. */}}
{{- define "kuberhealthy.env" -}}
{{- $env := list }}
{{- range $name, $path := .fields }}
{{- if not (hasKey $.values $name) }}
{{- $env = append $env (dict "name" $name "valueFrom" (dict "fieldRef" (dict "fieldPath" $path))) }}
{{- end }}
{{- end }}
{{- range $name, $value := .values }}
{{- if kindIs "map" $value }}
{{- $env = append $env (set (pick $value "value" "valueFrom" | default (dict "valueFrom" $value)) "name" $name) }}
{{- else }}
{{- $env = append $env (dict "name" $name "value" (include "kuberhealthy.text" $value)) }}
{{- end }}
{{- end }}
{{- toYaml $env }}
{{- end }}
