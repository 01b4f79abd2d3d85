{{- if eq .Values.tls.mode "certManager" }}
{{- $name := include "ingress-guard.fullname" . }}
{{- $issuer := .Values.tls.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "ingress-guard.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ $name }}-tls
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- $issuer | default (dict "kind" "Issuer" "name" (printf "%s-root" $name)) | toYaml | nindent 4 }}
{{- if not $issuer }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "ingress-guard.metadata" (list . "-root") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-root
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "ingress-guard.metadata" (list . "-root") | nindent 2 }}
spec:
  isCA: true
  commonName: ingress-guard CA
  secretName: {{ $name }}-root
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    # The injector replaces caBundle before the pods see a new certificate, so the key must carry over.
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: {{ $name }}-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "ingress-guard.metadata" (list . "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
