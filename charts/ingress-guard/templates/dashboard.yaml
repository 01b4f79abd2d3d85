{{- if .Values.grafanaDashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ingress-guard.metadata" (list . "-dashboard" .Values.grafanaDashboard.labels) | nindent 2 }}
data:
  ingress-guard.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
