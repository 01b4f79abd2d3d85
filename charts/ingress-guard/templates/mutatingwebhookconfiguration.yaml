{{- /*
It exists even while it has no rules, so that it has its caBundle by the time that a policy first has defaults.
*/ -}}
{{- $webhook := dict "root" . "phase" "mutate" "resources" (list "ingresses") }}
{{- if include "ingress-guard.addsMutatingWebhook" . }}{{ $_ := set $webhook "failurePolicy" "Ignore" }}{{ end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "ingress-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  - {{ include "ingress-guard.webhook" $webhook | indent 4 | trim }}
    sideEffects: None
    reinvocationPolicy: IfNeeded
