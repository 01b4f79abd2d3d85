apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "ingress-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- /* A write to /status can change annotations and labels too. */}}
  {{- $resources := list "ingresses" "ingresses/status" }}
  - {{ include "ingress-guard.webhook" (dict "root" . "phase" "validate" "resources" $resources) | indent 4 | trim }}
    sideEffects: NoneOnDryRun
    {{- /* On by default since 1.28, whose CEL has no optional fields yet: hence has(). */}}
    {{- if include "ingress-guard.hasMatchConditions" . }}
    matchConditions:
      - name: more-than-status
        expression: >-
          !has(request.subResource) || request.subResource != 'status'
          || (has(object.metadata.annotations) ? object.metadata.annotations : {})
          != (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})
          || (has(object.metadata.labels) ? object.metadata.labels : {})
          != (has(oldObject.metadata.labels) ? oldObject.metadata.labels : {})
      {{- with include "ingress-guard.hasAName" . }}{{ nindent 6 . }}{{ end }}
    {{- end }}
  {{- /* Only for the audit log, so an outage fails no delete. */}}
  {{- $deletes := dict "root" . "phase" "deletes" "resources" (list "ingresses") "failurePolicy" "Ignore" }}
  - {{ include "ingress-guard.webhook" $deletes | indent 4 | trim }}
    sideEffects: None
    {{- with and (include "ingress-guard.hasMatchConditions" .) (include "ingress-guard.hasAName" .) }}
    matchConditions:
      {{- nindent 6 . }}
    {{- end }}
  {{- /* Ignore, so that the policy can be repaired while no replica starts. */}}
  - {{ include "ingress-guard.webhookTarget" (dict "root" . "phase" "policy") | indent 4 | trim }}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: None
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
    objectSelector:
      matchLabels:
        ingress-guard/policy-of: {{ include "ingress-guard.fullname" . | quote }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [configmaps]
        scope: Namespaced
