{{/*
Every template begins with this. It replaces .Values by a copy in which each section is there, and from which unknown
keys, nulls and empty strings are gone. So a key that was unset reads as one that --reuse-values never brought.
An unknown key is an error in a strict section. The others are listed in .UnknownValues.
*/}}
{{- define "kuberhealthy.readValues" }}
{{- if not (hasKey . "UnknownValues") }}
{{- $schema := .Files.Get "files/schema.json" | fromJson }}
{{- $values := deepCopy .Values }}
{{- include "kuberhealthy.readRetiredMonitor" $values.prometheus }}
{{- /* This chart's defaults have strictValues. Without that key, --reuse-values has put v2's defaults in their place. */}}
{{- $_ := set . "HasV2Defaults" (and .Release.IsUpgrade (not (hasKey $values "strictValues"))) }}
{{- $walk := dict "definitions" $schema.definitions "ignored" list "refused" list }}
{{- include "kuberhealthy.tidy" (dict "walk" $walk "schema" $schema "value" $values "path" "" "strict" $values.strictValues) }}
{{- with $walk.refused }}
{{- fail (printf "these keys are unknown, so correct or remove them: %s" (sortAlpha . | join ", ")) }}
{{- end }}
{{- include "kuberhealthy.readRetiredImages" (dict "files" .Files "checks" $values.check) }}
{{- $_ := set . "Values" $values }}
{{- $_ := set . "UnknownValues" (sortAlpha $walk.ignored) }}
{{- end }}
{{- end }}

{{/* Early charts of v2 had serviceMonitor: false, which its last one takes while Prometheus is off. */}}
{{- define "kuberhealthy.readRetiredMonitor" }}
{{- if and (kindIs "map" .) (kindIs "bool" .serviceMonitor) }}
{{- if and .enabled .serviceMonitor }}{{ fail "prometheus.serviceMonitor is a map: set prometheus.serviceMonitor.enabled" }}{{ end }}
{{- $_ := unset . "serviceMonitor" }}
{{- end }}
{{- end }}

{{/*
Takes files and checks. Old values and --reuse-values carry a retired image, often with a mirror as its registry. Only
another repository or tag shows that the user chose an image. That image gets its missing parts from the retired one.
*/}}
{{- define "kuberhealthy.readRetiredImages" }}
{{- range $name, $retired := .files.Get "files/retired-images.yaml" | fromYaml }}
{{- $check := get $.checks $name | default dict }}
{{- with $check.image }}
{{- $_ := merge . $retired }}
{{- /* Earlier charts of v2 had the repository's owner in the registry. */}}
{{- if and (has .repository (list $retired.repository (base $retired.repository))) (eq (toString .tag) $retired.tag) }}
{{- $_ := unset $check "image" }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes walk and schema. Merges that schema, and those that it refers to, into whole. */}}
{{- define "kuberhealthy.resolve" }}
{{- $_ := merge .whole (omit .schema "$ref" "allOf" | deepCopy) }}
{{- $parts := .schema.allOf | default list }}
{{- with get .schema "$ref" }}{{ $parts = list (get $.walk.definitions (base .)) }}{{ end }}
{{- range $parts }}{{ include "kuberhealthy.resolve" (dict "walk" $.walk "schema" . "whole" $.whole) }}{{ end }}
{{- end }}

{{/* Takes walk, schema, path, strict and value, which it changes in place. A map that the schema says nothing of stays whole. */}}
{{- define "kuberhealthy.tidy" }}
{{- $schema := dict }}
{{- include "kuberhealthy.resolve" (dict "walk" .walk "schema" .schema "whole" $schema) }}
{{- $strict := or .strict $schema.strict }}
{{- if and (kindIs "slice" .value) $schema.items }}
  {{- range $index, $item := .value }}
    {{- include "kuberhealthy.tidy" (dict "walk" $.walk "schema" $schema.items "value" $item "path" (printf "%s[%d]" $.path $index) "strict" $strict) }}
  {{- end }}
{{- else if and (kindIs "map" .value) (or $schema.properties $schema.additionalProperties) }}
  {{- $known := $schema.properties | default dict }}
  {{- range $key, $value := .value }}
    {{- $path := printf "%s.%s" $.path $key | trimPrefix "." }}
    {{- if not (or (hasKey $known $key) $schema.additionalProperties) }}
      {{- $fate := ternary "ignored" "refused" (not $strict) }}
      {{- $_ := set $.walk $fate (append (get $.walk $fate) $path) }}
      {{- $_ := unset $.value $key }}
    {{- else if or (kindIs "invalid" $value) (and (not $schema.additionalProperties) (has (toJson $value) (list "\"\"" "[]" "{}"))) }}
      {{- $_ := unset $.value $key }}
    {{- else if not (hasKey $known $key) }}
      {{- include "kuberhealthy.tidy" (dict "walk" $.walk "schema" $schema.additionalProperties "value" $value "path" $path "strict" $strict) }}
    {{- end }}
  {{- end }}
  {{- range $key, $part := $known }}
    {{- if and $part.properties (not (hasKey $.value $key)) }}{{ $_ := set $.value $key dict }}{{ end }}
    {{- if kindIs "map" (get $.value $key) | or (kindIs "slice" (get $.value $key)) }}
      {{- $path := printf "%s.%s" $.path $key | trimPrefix "." }}
      {{- include "kuberhealthy.tidy" (dict "walk" $.walk "schema" $part "value" (get $.value $key) "path" $path "strict" $strict) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
