{{- /* The pods fill these. They have no data here, so that an upgrade never resets them. */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ingress-guard.metadata" (list . "-reservations") | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ingress-guard.metadata" (list . "-holds") | nindent 2 }}
{{- if eq .Values.tls.mode "selfManaged" }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "ingress-guard.metadata" (list . "-ca") | nindent 2 }}
type: Opaque
{{- end }}
