{{/* What the validating and the mutating configuration share. */}}

{{- define "ingress-guard.webhookMetadata" -}}
{{- $name := include "ingress-guard.fullname" . }}
{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) }}
{{- if eq .Values.tls.mode "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $name) }}
{{- end -}}
name: {{ $name }}
labels:
  {{- include "ingress-guard.labels" . | nindent 2 }}
{{- with $annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* "true" if the mutating webhook has anything to do, and otherwise empty. */}}
{{- define "ingress-guard.mutates" -}}
{{- if and (include "ingress-guard.hasDefaults" .) (include "ingress-guard.judgesIngresses" .) }}true{{ end }}
{{- end }}

{{/*
"true" in an upgrade that brings defaults to a live release with no mutating configuration. The new one has no caBundle
for a moment, in which its calls must not fail writes. It is always empty in `helm template`, which sees no cluster.
*/}}
{{- define "ingress-guard.addsMutatingWebhook" -}}
{{- $hasBundle := and (eq .Values.tls.mode "existingSecret") .Values.tls.existingSecret.caBundle }}
{{- if and .Release.IsUpgrade (include "ingress-guard.mutates" .) (not $hasBundle) }}
{{- $version := "admissionregistration.k8s.io/v1" }}
{{- $name := include "ingress-guard.fullname" . }}
{{- $validating := lookup $version "ValidatingWebhookConfiguration" "" $name }}
{{- if and $validating (not (lookup $version "MutatingWebhookConfiguration" "" $name)) }}true{{ end }}
{{- end }}
{{- end }}

{{/* Takes root and phase, which is also the route. */}}
{{- define "ingress-guard.webhookTarget" -}}
{{- $values := .root.Values -}}
name: {{ .phase }}.ingress-guard.internal
admissionReviewVersions: [v1, v1beta1]
clientConfig:
  service:
    name: {{ include "ingress-guard.fullname" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
    port: {{ $values.service.port }}
    path: /{{ .phase }}
  {{- /* Even an empty caBundle would make an upgrade fight whoever fills it. */}}
  {{- if and (eq $values.tls.mode "existingSecret") $values.tls.existingSecret.caBundle }}
  caBundle: {{ b64enc $values.tls.existingSecret.caBundle }}
  {{- end }}
{{- end }}

{{/* Takes root, phase (also deletes), the resources of Ingresses and, optionally, a failurePolicy. */}}
{{- define "ingress-guard.webhook" -}}
{{- $values := .root.Values }}
{{- $forDeletes := eq .phase "deletes" }}
{{- $operations := $forDeletes | ternary "[DELETE]" "[CREATE, UPDATE]" -}}
{{ include "ingress-guard.webhookTarget" . }}
failurePolicy: {{ .failurePolicy | default $values.webhook.failurePolicy }}
timeoutSeconds: {{ $forDeletes | ternary (min 2 $values.webhook.timeoutSeconds) $values.webhook.timeoutSeconds }}
matchPolicy: Equivalent
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ append ($values.webhook.excludeNamespaces | default list) .root.Release.Namespace | uniq | toJson }}
{{- if or (ne .phase "mutate") (include "ingress-guard.mutates" .root) }}
rules:
  {{- if include "ingress-guard.judgesIngresses" .root }}
  - apiGroups: [networking.k8s.io]
    apiVersions: [v1, v1beta1]
    operations: {{ $operations }}
    resources: {{ toJson .resources }}
    scope: Namespaced
  - apiGroups: [extensions]
    apiVersions: [v1beta1]
    operations: {{ $operations }}
    resources: {{ toJson .resources }}
    scope: Namespaced
  {{- end }}
  {{- if ne .phase "mutate" }}
  {{- range $group, $resources := include "ingress-guard.otherResources" (list .root .phase) | fromJson }}
  - apiGroups: [{{ quote $group }}]
    apiVersions: ["*"]
    operations: {{ $operations }}
    resources: {{ toJson $resources }}
    scope: Namespaced
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The match condition that keeps ordinary Services away, if the policy needs one. */}}
{{- define "ingress-guard.hasAName" -}}
{{- with include "ingress-guard.namingAnnotations" . | fromJsonArray -}}
- name: has-a-name
  expression: >-
    request.kind.kind != 'Service' || [object, oldObject].exists(one,
    one != null && has(one.metadata.annotations) && {{ toJson . }}.exists(key, key in one.metadata.annotations))
{{- end }}
{{- end }}
