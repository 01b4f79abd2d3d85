{{- $name := include "ingress-guard.fullname" . }}
{{- $tls := .Values.tls }}
{{- $selfManaged := eq $tls.mode "selfManaged" }}
{{- $address := .Values.listenAddress }}
{{- if contains ":" $address }}{{ $address = printf "[%s]" $address }}{{ end }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- /* The policy reloads, but a new client CA takes a restart. */}}
{{- with $tls.clientCA }}{{ $_ := set $annotations "checksum/client-ca" (sha256sum .) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ingress-guard.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* On the host's network, an extra pod would need a spare node for its ports. */}}
      maxSurge: {{ .Values.hostNetwork | ternary 0 1 }}
      maxUnavailable: {{ .Values.hostNetwork | ternary 1 0 }}
  selector:
    matchLabels:
      {{- include "ingress-guard.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ingress-guard.labelsOf" (list . "webhook" .Values.podLabels) | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "ingress-guard.serviceAccountName" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- /* No admission call lasts more than 30 s. */}}
      terminationGracePeriodSeconds: {{ .Values.shutdownDelay | trimSuffix "s" | atoi | add 30 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- include "ingress-guard.podSettings" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ingress-guard.selectorLabels" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: ingress-guard
          {{- include "ingress-guard.containerSettings" (list . .Values.resources) | nindent 10 }}
          args:
            - serve
            - --in-cluster
            - --namespace={{ .Release.Namespace }}
            - --listen={{ $address }}:{{ .Values.ports.webhook }}
            - --admin-listen={{ $address }}:{{ .Values.ports.admin }}
            - --policy=/etc/ingress-guard/policy/policy.yaml
            - --webhook-config={{ $name }}
            {{- if $selfManaged }}
            - --tls-secret={{ $name }}-ca
            - --service={{ $name }}
            - --ca-lifetime={{ $tls.caLifetime }}
            {{- else }}
            - --tls-cert=/etc/ingress-guard/tls/tls.crt
            - --tls-key=/etc/ingress-guard/tls/tls.key
            {{- end }}
            {{- if $tls.clientCA }}
            - --client-ca=/etc/ingress-guard/policy/client-ca.crt
            {{- end }}
            - --reservations={{ $name }}-reservations
            - --reservation-ttl={{ .Values.reservationTtl }}
            - {{ printf "--audit-log=%s" .Values.audit.log | toYaml }}
            - --audit-failure={{ .Values.audit.onFailure }}
            {{- if .Values.audit.stored }}
            - --audit-stored
            {{- end }}
            - --shutdown-delay={{ .Values.shutdownDelay }}
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.extraArgs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: webhook
              containerPort: {{ .Values.ports.webhook }}
              protocol: TCP
            - name: admin
              containerPort: {{ .Values.ports.admin }}
              protocol: TCP
          readinessProbe:
            httpGet:
              path: /readyz
              port: admin
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: admin
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- /* No subPath: the kubelet would never update it. */}}
          volumeMounts:
            - name: policy
              mountPath: /etc/ingress-guard/policy
              readOnly: true
            {{- if not $selfManaged }}
            - name: tls
              mountPath: /etc/ingress-guard/tls
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: policy
          configMap:
            name: {{ $name }}-policy
        {{- if not $selfManaged }}
        - name: tls
          secret:
            secretName: {{ eq $tls.mode "certManager" | ternary (printf "%s-tls" $name) $tls.existingSecret.name | quote }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
