{{/* What all of the chart's pods share. */}}

{{- define "ingress-guard.podSettings" -}}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with $value }}
{{ $key }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root context and the container's resources. */}}
{{- define "ingress-guard.containerSettings" -}}
{{- $resources := last . }}
{{- with first . -}}
image: {{ include "ingress-guard.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
resources:
  {{- $resources | default dict | toYaml | nindent 2 }}
{{- end }}
{{- end }}
