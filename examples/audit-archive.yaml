# Chart values that keep 100 days of audit logs on a volume. See docs/audit.md.
audit:
  stored: true
  log: /audit/audit.log
podSecurityContext:
  fsGroup: 65532
extraVolumes:
  - {name: audit, emptyDir: {}}
  # Create this claim first. All replicas write to it, so it must be ReadWriteMany.
  - {name: archive, persistentVolumeClaim: {claimName: audit-archive}}
extraVolumeMounts:
  - {name: audit, mountPath: /audit}
extraContainers:
  - name: archive
    image: busybox:1.37
    # It outlives the webhook until the pod's grace period ends, and so gets the last records too.
    command:
      - sh
      - -c
      - |
        trap '' TERM
        part=$(date +%s)
        while sleep 2; do
          [ -e /audit/piece ] || { [ -s /audit/audit.log ] && mv /audit/audit.log /audit/piece; } || continue
          sleep 2  # The webhook moves to a new file within a second.
          # Nothing can be read behind a write that failed, so a new file is begun.
          gzip </audit/piece >>"/archive/$(date -u +%F)-$(uname -n)-$part.log.gz" && rm /audit/piece || part=$(date +%s)
          find /archive -name '*.log.gz' -mtime +100 -delete
        done
    volumeMounts:
      - {name: audit, mountPath: /audit}
      - {name: archive, mountPath: /archive}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
