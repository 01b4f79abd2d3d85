preset: strict
defaults:
  ingressClassName: nginx
  annotations: {cert-manager.io/cluster-issuer: letsencrypt}
