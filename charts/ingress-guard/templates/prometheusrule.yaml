{{- if .Values.prometheusRule.enabled }}
{{- /* The operator names a ServiceMonitor's job after the Service. */}}
{{- $selector := printf "job=%q,namespace=%q" (include "ingress-guard.fullname" .) .Release.Namespace }}
{{- $alerts := .Files.Get "files/alerts.yaml" }}
{{- if not (include "ingress-guard.hasMatchConditions" .) }}
{{- $alerts = replace "_kind_unguarded{" `_kind_unguarded{kind!="Service",` $alerts }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ingress-guard.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- $alerts | replace `job="ingress-guard"` $selector | fromYaml | toYaml | nindent 2 }}
{{- end }}
