apiVersion: v1
kind: Pod
metadata:
  name: {{ include "ingress-guard.fullname" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ingress-guard.labelsOf" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- include "ingress-guard.podSettings" . | nindent 2 }}
  containers:
    - name: probe
      {{- include "ingress-guard.containerSettings" (list . .Values.resources) | nindent 6 }}
      args:
        - probe
        - {{ include "ingress-guard.fullname" . }}.{{ .Release.Namespace }}.svc:{{ .Values.ports.admin }}
