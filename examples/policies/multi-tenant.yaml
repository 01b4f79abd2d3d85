# yaml-language-server: $schema=../../docs/policy.schema.json
# Many teams behind one controller. Each has its own subdomain, and other names are given out here.
version: 1
preset: strict
rules:
  allowed-hosts: {unlisted: deny}
  allowed-classes: {classes: [nginx, internal]}
  backend-ports: {deny: [9090, metrics]}
hosts:
  - names: ["**.{namespace}.apps.example.com", "{namespace}-preview.example.com"]
  - names: [example.com, "*.shop.example.com"]
    namespaces: [shop, "shop-*"]
  - names: [api.example.com]
    namespaces: [orders, billing]
    shared: true
  # The sign-in proxy answers /oauth2 on everyone's hosts.
  - names: ["**.example.com"]
    namespaces: [auth]
    paths: [/oauth2]
defaults:
  pathType: Prefix
  ingressClassName: internal
  annotations: {cert-manager.io/cluster-issuer: letsencrypt}
  tls: {secretName: "{name}-tls"}
overrides:
  - match:
      namespaceSelector: {matchLabels: {example.com/platform: "true"}}
    rules:
      snippets: {mode: audit}
      catch-all: {mode: audit}
    reason: the platform team runs the controller
