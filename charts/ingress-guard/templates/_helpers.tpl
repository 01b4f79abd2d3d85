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

{{/* Takes the root context, a component and, optionally, more labels. The chart's own win, and the common ones lose. */}}
{{- define "ingress-guard.labelsOf" -}}
{{- $root := first . }}
{{- $chart := printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- $labels := include "ingress-guard.releaseLabels" $root | fromYaml }}
{{- $_ := set $labels "app.kubernetes.io/component" (index . 1) }}
{{- $_ = set $labels "app.kubernetes.io/version" $root.Chart.AppVersion }}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- $_ = set $labels "helm.sh/chart" $chart }}
{{- range slice . 2 }}{{ $labels = merge $labels (. | default dict) }}{{ end }}
{{- merge $labels ($root.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{- define "ingress-guard.labels" -}}
{{ include "ingress-guard.labelsOf" (list . "webhook") }}
{{- end }}

{{/* Metadata of a namespaced object. Takes the root context, a name suffix and, optionally, more labels. */}}
{{- define "ingress-guard.metadata" -}}
{{- $root := first . -}}
name: {{ include "ingress-guard.fullname" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "ingress-guard.labelsOf" (concat (list $root "webhook") (slice . 2)) | nindent 2 }}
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

{{/* "true" if the API server can send only some objects of a kind, and otherwise empty. */}}
{{- define "ingress-guard.hasMatchConditions" -}}
{{- if semverCompare ">=1.28.0-0" .Capabilities.KubeVersion.Version }}true{{ end }}
{{- end }}

{{/* The policy's kinds beside Ingress, as rows of files/kinds.json, in JSON. */}}
{{- define "ingress-guard.otherKinds" -}}
{{- $families := without (include "ingress-guard.families" . | fromJsonArray) "ingress" }}
{{- $kinds := list }}
{{- range .Files.Get "files/kinds.json" | fromJsonArray }}
{{- if has .family $families }}{{ $kinds = append $kinds . }}{{ end }}
{{- end }}
{{- toJson $kinds }}
{{- end }}

{{/* The annotations without which an object of some of those kinds is not judged, in JSON. */}}
{{- define "ingress-guard.namingAnnotations" -}}
{{- $keys := list }}
{{- range include "ingress-guard.otherKinds" . | fromJsonArray }}{{ $keys = concat $keys .annotations }}{{ end }}
{{- toJson ($keys | default list) }}
{{- end }}

{{/*
Their resources by API group, as JSON. Takes the root context and a use: scan, watch, validate or deletes. A kind that is
judged only with certain annotations is sent only where the API server can tell, so that an outage stops no other.
*/}}
{{- define "ingress-guard.otherResources" -}}
{{- $use := last . }}
{{- $sendsSome := or (has $use (list "scan" "watch")) (include "ingress-guard.hasMatchConditions" (first .)) }}
{{- $groups := dict }}
{{- range include "ingress-guard.otherKinds" (first .) | fromJsonArray }}
{{- if and (or .watched (has $use (list "scan" "validate"))) (or $sendsSome (not .annotations)) }}
{{- $resources := append (get $groups .group | default list) .resource }}
{{- /* A write to the /status of a custom resource changes nothing else. */}}
{{- if and (eq $use "validate") (not .group) }}{{ $resources = append $resources (printf "%s/status" .resource) }}{{ end }}
{{- $_ := set $groups .group $resources }}
{{- end }}
{{- end }}
{{- toJson $groups }}
{{- end }}

{{/* RBAC rules for all that a decision reads. Takes the root context and a use: scan or watch. */}}
{{- define "ingress-guard.readRules" -}}
{{- $verbs := eq (last .) "scan" | ternary "[list]" "[get, list, watch]" -}}
- apiGroups: [networking.k8s.io]
  resources: [ingresses, ingressclasses]
  verbs: {{ $verbs }}
{{- range $group, $resources := include "ingress-guard.otherResources" . | fromJson }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $resources }}
  verbs: {{ $verbs }}
{{- end }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: {{ $verbs }}
{{- end }}

{{/* A duration such as 1m30s, in milliseconds. */}}
{{- define "ingress-guard.milliseconds" -}}
{{- $sum := 0 }}
{{- $units := dict "ms" 1 "s" 1000 "m" 60000 "h" 3600000 "d" 86400000 }}
{{- range regexFindAll "[0-9]+[a-z]+" . -1 }}
{{- $sum = add $sum (mul (regexFind "[0-9]+" . | atoi) (get $units (regexFind "[a-z]+" .))) }}
{{- end }}
{{- $sum }}
{{- end }}
