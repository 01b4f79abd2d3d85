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

{{/* Takes the root context and a component. No common label replaces one of the chart's own. */}}
{{- define "ingress-guard.labelsOf" -}}
{{- $root := first . }}
{{- $chart := printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- $labels := include "ingress-guard.releaseLabels" $root | fromYaml }}
{{- $_ := set $labels "app.kubernetes.io/component" (last .) }}
{{- $_ = set $labels "app.kubernetes.io/version" $root.Chart.AppVersion }}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- $_ = set $labels "helm.sh/chart" $chart }}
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

{{/* RBAC rules for all that a decision reads. Takes the root context and the verbs. */}}
{{- define "ingress-guard.readRules" -}}
{{- $verbs := last . -}}
- apiGroups: [networking.k8s.io]
  resources: [ingresses, ingressclasses]
  verbs: {{ $verbs }}
{{- range $group, $resources := include "ingress-guard.otherResources" (first .) | fromJson }}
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
