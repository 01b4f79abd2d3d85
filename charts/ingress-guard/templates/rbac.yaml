{{- if .Values.rbac.create }}
{{- $name := include "ingress-guard.fullname" . }}
{{- $selfManaged := eq .Values.tls.mode "selfManaged" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "ingress-guard.labels" . | nindent 4 }}
rules:
  {{- include "ingress-guard.readRules" (list . "watch") | nindent 2 }}
  {{- if $selfManaged }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, update, patch]
  {{- else }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "ingress-guard.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "ingress-guard.serviceAccountName" . }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "ingress-guard.metadata" (list . "") | nindent 2 }}
# A create that is limited by name permits server-side apply of that object, and no POST.
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-reservations, {{ $name }}-holds]
    verbs: [get, create, update, patch]
  {{- if $selfManaged }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-ca]
    verbs: [get, create, update, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "ingress-guard.metadata" (list . "") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "ingress-guard.serviceAccountName" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
