{{- /* `helm upgrade --reuse-values` from an earlier release has no such key. */}}
{{- if (.Values.reports | default dict).enabled }}
{{- $release := include "ingress-guard.fullname" . }}
{{- /* A CronJob's name has at most 52 characters. */}}
{{- $name := printf "%s-reports" ($release | trunc 44 | trimSuffix "-") }}
{{- $labels := include "ingress-guard.labelsOf" (list . "reports") | fromYaml }}
{{- $metadata := dict "name" $name "labels" $labels }}
{{- $namespaced := merge (dict "namespace" .Release.Namespace) $metadata | toYaml | nindent 2 }}
{{- $subject := dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- $namespaced }}
spec:
  schedule: {{ .Values.reports.schedule | default "*/15 * * * *" | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels:
            {{- toYaml $labels | nindent 12 }}
        spec:
          serviceAccountName: {{ $name }}
          automountServiceAccountToken: true
          enableServiceLinks: false
          restartPolicy: Never
          {{- include "ingress-guard.podSettings" . | nindent 10 }}
          containers:
            - name: scan
              {{- include "ingress-guard.containerSettings" (list . .Values.reports.resources) | nindent 14 }}
              args: [scan, --all-namespaces, --publish, --summary, --policy=/etc/ingress-guard/policy/policy.yaml]
              volumeMounts:
                - name: policy
                  mountPath: /etc/ingress-guard/policy
                  readOnly: true
          volumes:
            - name: policy
              configMap:
                name: {{ $release }}-policy
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $namespaced }}
automountServiceAccountToken: false
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- include "ingress-guard.readRules" (list . "scan") | nindent 2 }}
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [list]
  - apiGroups: [openreports.io]
    resources: [reports]
    verbs: [create]
  - apiGroups: [openreports.io]
    resources: [reports]
    resourceNames: [ingress-guard]
    verbs: [list, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects: [{{ toJson $subject }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $namespaced }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $release }}-holds]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $namespaced }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects: [{{ toJson $subject }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-view
  labels:
    {{- merge (dict "rbac.authorization.k8s.io/aggregate-to-view" "true") $labels | toYaml | nindent 4 }}
rules:
  - apiGroups: [openreports.io]
    resources: [reports]
    verbs: [get, list, watch]
{{- end }}
{{- end }}
