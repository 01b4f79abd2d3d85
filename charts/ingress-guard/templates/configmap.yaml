{{- $data := dict "policy.yaml" (printf "%s\n" (toYaml (.Values.policy | default dict))) }}
{{- with .Values.tls.clientCA }}{{ $_ := set $data "client-ca.crt" . }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ingress-guard.metadata" (list . "-policy") | nindent 2 }}
data:
  {{- toYaml $data | nindent 2 }}
  {{- /* As JSON strings, which keep a file's bytes whatever its line ends and indentation. */}}
  {{- range $name, $content := .Values.schemaFiles }}
  {{ quote $name }}: {{ toJson $content }}
  {{- end }}
