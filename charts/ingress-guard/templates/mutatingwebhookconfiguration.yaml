{{- if and (include "ingress-guard.hasDefaults" .) (include "ingress-guard.judgesIngresses" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "ingress-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  - {{ include "ingress-guard.webhook" (dict "root" . "phase" "mutate" "resources" (list "ingresses")) | indent 4 | trim }}
    sideEffects: None
    reinvocationPolicy: IfNeeded
{{- end }}
