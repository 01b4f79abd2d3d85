{{- define "ingress-guard.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "ingress-guard.fullname" -}}
{{- $name := include "ingress-guard.name" . }}
{{- $derived := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- default $derived .Values.fullnameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "ingress-guard.serviceAccountName" -}}
{{- default (include "ingress-guard.fullname" .) .Values.serviceAccount.name }}
{{- end }}

{{- define "ingress-guard.image" -}}
{{- with .Values.image }}
{{- if .digest }}{{ .repository }}@{{ .digest }}{{ else }}{{ .repository }}:{{ default $.Chart.AppVersion .tag }}{{ end }}
{{- end }}
{{- end }}

{{- define "ingress-guard.releaseLabels" -}}
app.kubernetes.io/name: {{ include "ingress-guard.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The component keeps the test pod out of the Service. */}}
{{- define "ingress-guard.selectorLabels" -}}
{{ include "ingress-guard.releaseLabels" . }}
app.kubernetes.io/component: webhook
{{- end }}

{{- define "ingress-guard.testLabels" -}}
{{ include "ingress-guard.releaseLabels" . }}
app.kubernetes.io/component: test
{{- end }}

{{- define "ingress-guard.labels" -}}
{{ include "ingress-guard.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Metadata of a namespaced object. Takes the root context, a name suffix and, optionally, more labels. */}}
{{- define "ingress-guard.metadata" -}}
{{- $root := first . -}}
name: {{ include "ingress-guard.fullname" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- $labels := include "ingress-guard.labels" $root | fromYaml }}
  {{- range slice . 2 }}{{ $labels = merge $labels (. | default dict) }}{{ end }}
  {{- toYaml $labels | nindent 2 }}
{{- end }}

{{/* "true" if the policy can produce a patch, and otherwise empty. */}}
{{- define "ingress-guard.hasDefaults" -}}
{{- $policy := .Values.policy | default dict }}
{{- $found := $policy.defaults }}
{{- range $policy.overrides }}{{ $found = or $found .defaults }}{{ end }}
{{- range $policy.schemas }}{{ $found = or $found .applyDefaults }}{{ end }}
{{- if $found }}true{{ end }}
{{- end }}

{{/* The policy's `kinds`, or its preset's, as JSON. */}}
{{- define "ingress-guard.families" -}}
{{- $policy := .Values.policy | default dict }}
{{- $ofPreset := eq ($policy.preset | default "") "isolated" | ternary (list "ingress" "gateway-api" "traefik" "traefik-parts") (list "ingress") }}
{{- toJson ($policy.kinds | default $ofPreset) }}
{{- end }}

{{/* "true" if the policy's `kinds` has Ingresses, and otherwise empty. */}}
{{- define "ingress-guard.judgesIngresses" -}}
{{- if has "ingress" (include "ingress-guard.families" . | fromJsonArray) }}true{{ end }}
{{- end }}

{{/* The resources of the other kinds in the policy's `kinds`, by API group, as JSON. */}}
{{- define "ingress-guard.otherResources" -}}
{{- $families := without (include "ingress-guard.families" . | fromJsonArray) "ingress" }}
{{- $groups := dict }}
{{- range .Files.Get "files/kinds.json" | fromJsonArray }}
{{- if has .family $families }}
{{- $_ := set $groups .group (append (get $groups .group | default list) .resource) }}
{{- end }}
{{- end }}
{{- toJson $groups }}
{{- end }}
