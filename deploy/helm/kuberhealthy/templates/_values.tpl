{{/*
Every template begins with this. It replaces .Values by a copy in which each section is there, and from which unknown
keys, nulls and empty strings are gone. So a key that was unset reads as one that --reuse-values never brought.
The unknown keys are listed in .UnknownValues.
*/}}
{{- define "kuberhealthy.readValues" }}
{{- if not (hasKey . "UnknownValues") }}
{{- $schema := .Files.Get "files/schema.json" | fromJson }}
{{- $values := deepCopy .Values }}
{{- include "kuberhealthy.readRetiredMonitor" $values.prometheus }}
{{- /* This chart's defaults have that key, so --reuse-values has put an older chart's in their place. */}}
{{- $_ := set . "HasOldDefaults" (and .Release.IsUpgrade (not (hasKey $values "strictValues"))) }}
{{- $walk := dict "definitions" $schema.definitions "unknown" list }}
{{- include "kuberhealthy.tidy" (dict "walk" $walk "schema" $schema "value" $values "path" "") }}
{{- if and $values.strictValues $walk.unknown }}
{{- fail (printf "strictValues refuses these unknown keys: %s" (sortAlpha $walk.unknown | join ", ")) }}
{{- end }}
{{- $_ := set . "Values" $values }}
{{- $_ := set . "UnknownValues" (sortAlpha $walk.unknown) }}
{{- end }}
{{- end }}

{{/* Early charts of v2 had serviceMonitor: false, which its last one takes while Prometheus is off. */}}
{{- define "kuberhealthy.readRetiredMonitor" }}
{{- if and (kindIs "map" .) (kindIs "bool" .serviceMonitor) }}
{{- if and .enabled .serviceMonitor }}{{ fail "prometheus.serviceMonitor is a map: set prometheus.serviceMonitor.enabled" }}{{ end }}
{{- $_ := unset . "serviceMonitor" }}
{{- end }}
{{- end }}

{{/* Takes walk and schema. Merges that schema, and those that it refers to, into whole. */}}
{{- define "kuberhealthy.resolve" }}
{{- $_ := merge .whole (omit .schema "$ref" "allOf" | deepCopy) }}
{{- $parts := .schema.allOf | default list }}
{{- with get .schema "$ref" }}{{ $parts = list (get $.walk.definitions (base .)) }}{{ end }}
{{- range $parts }}{{ include "kuberhealthy.resolve" (dict "walk" $.walk "schema" . "whole" $.whole) }}{{ end }}
{{- end }}

{{/* Takes walk, schema, path and value, which it changes in place. A map that the schema says nothing of stays whole. */}}
{{- define "kuberhealthy.tidy" }}
{{- $schema := dict }}
{{- include "kuberhealthy.resolve" (dict "walk" .walk "schema" .schema "whole" $schema) }}
{{- if and (kindIs "slice" .value) $schema.items }}
  {{- range $index, $item := .value }}
    {{- include "kuberhealthy.tidy" (dict "walk" $.walk "schema" $schema.items "value" $item "path" (printf "%s[%d]" $.path $index)) }}
  {{- end }}
{{- else if and (kindIs "map" .value) (or $schema.properties $schema.additionalProperties) }}
  {{- $known := $schema.properties | default dict }}
  {{- range $key, $value := .value }}
    {{- $path := printf "%s.%s" $.path $key | trimPrefix "." }}
    {{- if not (or (hasKey $known $key) $schema.additionalProperties) }}
      {{- $_ := set $.walk "unknown" (append $.walk.unknown $path) }}
      {{- $_ := unset $.value $key }}
    {{- else if or (kindIs "invalid" $value) (and (not $schema.additionalProperties) (has (toJson $value) (list "\"\"" "[]" "{}"))) }}
      {{- $_ := unset $.value $key }}
    {{- else if not (hasKey $known $key) }}
      {{- include "kuberhealthy.tidy" (dict "walk" $.walk "schema" $schema.additionalProperties "value" $value "path" $path) }}
    {{- end }}
  {{- end }}
  {{- range $key, $part := $known }}
    {{- if and $part.properties (not (hasKey $.value $key)) }}{{ $_ := set $.value $key dict }}{{ end }}
    {{- if kindIs "map" (get $.value $key) | or (kindIs "slice" (get $.value $key)) }}
      {{- $path := printf "%s.%s" $.path $key | trimPrefix "." }}
      {{- include "kuberhealthy.tidy" (dict "walk" $.walk "schema" $part "value" (get $.value $key) "path" $path) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
