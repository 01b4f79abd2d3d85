{{- $data := dict "policy.yaml" (printf "%s\n" (toYaml (.Values.policy | default dict))) }}
{{- with .Values.tls.clientCA }}{{ $_ := set $data "client-ca.crt" . }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ingress-guard.metadata" (list . "-policy" (dict "ingress-guard/policy-of" (include "ingress-guard.fullname" .))) | nindent 2 }}
  annotations:
    {{- /* When this changes, the old replicas let through a policy whose keys they do not know. */}}
    ingress-guard/image: {{ include "ingress-guard.image" . | quote }}
data:
  {{- toYaml $data | nindent 2 }}
  {{- /* As JSON strings, which keep a file's bytes whatever its line ends and indentation. */}}
  {{- range $name, $content := .Values.schemaFiles }}
  {{ quote $name }}: {{ toJson $content }}
  {{- end }}
