{{- /* Values that are each valid but together would block Ingress writes. Renders nothing. */}}
{{- with .Values }}
{{- if and .hostNetwork (has 10250 (list (int .ports.webhook) (int .ports.admin))) }}
{{- fail "hostNetwork cannot be used with port 10250, which the kubelet holds: set ports.webhook and ports.admin to ports that are free on the nodes" }}
{{- end }}
{{- if has (int .ports.admin) (list (int .ports.webhook) (int .service.port)) }}
{{- fail "ports.admin must differ from ports.webhook and service.port" }}
{{- end }}
{{- if eq .tls.mode "existingSecret" }}
{{- if not .tls.existingSecret.name }}
{{- fail "tls.mode existingSecret needs tls.existingSecret.name" }}
{{- end }}
{{- if not (or .tls.existingSecret.caBundle .webhook.annotations) }}
{{- fail "the API server could not trust the certificate: set tls.existingSecret.caBundle, or name a CA injector in webhook.annotations" }}
{{- end }}
{{- end }}
{{- $files := .schemaFiles | default dict }}
{{- range list "policy.yaml" "client-ca.crt" }}
{{- if hasKey $files . }}
{{- fail (printf "schemaFiles cannot hold %s: the chart uses that name" .) }}
{{- end }}
{{- end }}
{{- range (.policy | default dict).schemas }}
{{- if and .file (not (isAbs .file)) (not (hasKey $files (clean .file))) }}
{{- fail (printf "schema %s reads %s, which is not in schemaFiles: add --set-file 'schemaFiles.%s=PATH'" .name .file (base .file | replace "." "\\.")) }}
{{- end }}
{{- end }}
{{- end }}
