# Gateway API and Traefik's kinds, under the model in docs/gateway-api.md.
# The format is that of reports.yaml. `silent` means no warning. Where no rule is named, any that fits will do.
---
name: another namespace takes a sub-path
report: https://github.com/kubernetes-sigs/gateway-api/issues/60
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: PathPrefix, value: /login}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: an older route adds a taken host
report: https://github.com/kubernetes-sigs/gateway-api/pull/4219
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog, creationTimestamp: '2025-01-01T00:00:00Z'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog, creationTimestamp: '2025-01-01T00:00:00Z'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop, creationTimestamp: '2026-01-01T00:00:00Z'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog, creationTimestamp: '2025-01-01T00:00:00Z'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com, shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: an update does not conflict with itself
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: shop
    labels: {tier: web}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: one namespace splits a host by path
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: admin, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: PathPrefix, value: /admin}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a GRPCRoute on a taken host
report: https://github.com/cozystack/cozystack/issues/3868
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: GRPCRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a route takes an Ingress's host
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    ingressClassName: nginx
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: an Ingress takes a route's host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    ingressClassName: nginx
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a migration keeps the name, host and path of its Ingress
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    ingressClassName: nginx
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: one namespace on the internal and the external Gateway
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: inside, namespace: shop}
  spec:
    parentRefs:
    - {name: internal, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: another Gateway does not free a host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: internal, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a host that today's listeners would ignore
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: http
      protocol: HTTP
      port: 80
      hostname: '*.example.org'
      allowedRoutes:
        namespaces: {from: All}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.org, shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: the owner shares its host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: PathPrefix, value: /blog}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a header match does not open a path on a shared host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: PathPrefix, value: /}
        headers:
        - {name: x-canary, value: '1'}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a handover from an Ingress to another namespace's route
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
  spec:
    ingressClassName: nginx
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: the policy gives the name to others
policy:
  kinds: [ingress, gateway-api, traefik]
  hosts:
  - names: ['{namespace}.apps.example.com']
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.apps.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: allowed-hosts}
---
name: an open listener does not keep the team off its host
report: https://github.com/metal3-io/project-infra/pull/1233
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: shop.example.com
      allowedRoutes:
        namespaces: {from: All}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: the platform adds a listener for a team's host
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: {from: All}
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: {from: All}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: {from: All}
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: shop.example.com
      allowedRoutes:
        namespaces:
          from: Selector
          selector:
            matchLabels: {kubernetes.io/metadata.name: shop}
expect: {allowed: true}
---
name: a Gateway's wildcard listener claims nothing
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - {name: http, protocol: HTTP, port: 80, hostname: '*.example.com'}
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: '*.example.com'
      allowedRoutes:
        namespaces: {from: All}
expect: {allowed: true}
---
name: a closed listener holds its name
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: shop}
  spec:
    gatewayClassName: public
    listeners:
    - {name: http, protocol: HTTP, port: 80, hostname: shop.example.com}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge}
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a ListenerSet on a taken host, even an open one
report: https://github.com/cozystack/cozystack/issues/4066
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: ListenerSet
  metadata: {name: web, namespace: blog}
  spec:
    parentRef: {name: edge, namespace: infra}
    listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: shop.example.com
      allowedRoutes:
        namespaces: {from: All}
expect: {allowed: false, denied: host-ownership}
---
name: a team's route on its own ListenerSet
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: ListenerSet
  metadata: {name: web, namespace: shop}
  spec:
    parentRef: {name: edge, namespace: infra}
    listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: shop.example.com
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {kind: ListenerSet, name: web}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: the platform's own open ListenerSet claims nothing
report: https://github.com/kartverket/skiperator/pull/941
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: ListenerSet
  metadata: {name: more, namespace: infra}
  spec:
    parentRef: {name: edge, namespace: infra}
    listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: shop.example.com
      allowedRoutes:
        namespaces: {from: All}
expect: {allowed: true}
---
name: a foreign ListenerSet with no hostname
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: ListenerSet
  metadata: {name: web, namespace: blog}
  spec:
    parentRef: {name: edge, namespace: infra}
    listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
expect: {allowed: false, denied: hostless-route}
---
name: a foreign route with no hostnames
report: https://github.com/cozystack/cozystack/pull/3475
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: {from: All}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - matches:
      - path: {type: PathPrefix, value: /login}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: a hostless route before its Gateway exists
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: a hostless route on a one-host listener must write the host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: public
    listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls:
        certificateRefs:
        - {name: tls}
      hostname: shop.example.com
      allowedRoutes:
        namespaces:
          from: Selector
          selector:
            matchLabels: {kubernetes.io/metadata.name: shop}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra, sectionName: https}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: an override for a platform that shares a Gateway by path
policy:
  kinds: [ingress, gateway-api, traefik]
  overrides:
  - match:
      namespaces: [ml-*]
    rules:
      hostless-route: {mode: ignore}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: model, namespace: ml-a}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - matches:
      - path: {type: PathPrefix, value: /ml-a}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a stored hostless route stays editable
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - backendRefs:
      - {name: web, port: 80}
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: blog
    labels: {tier: web}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true, warned: hostless-route}
---
name: a hostless route on its own Gateway
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a hostless route on its own Gateway under the strict preset
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: catch-all}
---
name: the usual redirect to HTTPS
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: redirect, namespace: infra}
  spec:
    parentRefs:
    - {name: edge, namespace: infra, sectionName: http}
    rules:
    - filters:
      - type: RequestRedirect
        requestRedirect: {scheme: https, statusCode: 301}
expect: {allowed: true}
---
name: a foreign redirect to HTTPS with a wildcard
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: redirect, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra, sectionName: http}
    hostnames: ['*.example.com']
    rules:
    - filters:
      - type: RequestRedirect
        requestRedirect: {scheme: https, statusCode: 301}
expect: {allowed: true}
---
name: a redirect to another host is no plain redirect
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: redirect, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - filters:
      - type: RequestRedirect
        requestRedirect: {scheme: https, statusCode: 301, hostname: blog.example.com}
expect: {allowed: false, denied: hostless-route}
---
name: a plain redirect still claims an exact host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: redirect, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - filters:
      - type: RequestRedirect
        requestRedirect: {scheme: https, statusCode: 301}
expect: {allowed: false, denied: host-ownership}
---
name: a foreign wildcard covers many labels
report: https://github.com/traefik/traefik/issues/9681
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: ['*.com']
    rules:
    - matches:
      - path: {type: PathPrefix, value: /login}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: the host's owner consents to a wildcard
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: ['*.example.com']
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: the Gateway's owner has a fallback wildcard
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: fallback, namespace: infra}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: ['*.example.com']
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true, warned: wildcard-overlap}
---
name: a host deep under a stored wildcard
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: ['*.example.com']
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [eu.shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true, warned: wildcard-overlap}
---
name: a mesh route claims nothing
report: https://github.com/istio/istio/issues/49973
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {group: '', kind: Service, name: web, port: 80}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a consumer's mesh route needs no hostnames
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {group: '', kind: Service, name: web, port: 80, namespace: shop}
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: the ACME solver in the Gateway's namespace
user: system:serviceaccount:cert-manager:cert-manager
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: cm-acme-http-solver-x7k2p
    namespace: infra
    labels: {acme.cert-manager.io/http01-solver: 'true'}
    ownerReferences:
    - {apiVersion: acme.cert-manager.io/v1, kind: Challenge, name: c, uid: '1'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: Exact, value: /.well-known/acme-challenge/abc_1-X}
      backendRefs:
      - {name: cm-acme-http-solver-9qv4d, namespace: infra, port: 8089}
expect: {allowed: true}
---
name: a stored solver does not keep the team off its host
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: cm-acme-http-solver-x7k2p
    namespace: infra
    labels: {acme.cert-manager.io/http01-solver: 'true'}
    ownerReferences:
    - {apiVersion: acme.cert-manager.io/v1, kind: Challenge, name: c, uid: '1'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: Exact, value: /.well-known/acme-challenge/abc_1-X}
      backendRefs:
      - {name: cm-acme-http-solver-9qv4d, namespace: infra, port: 8089}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a solver that a tenant ordered for a taken host
user: system:serviceaccount:cert-manager:cert-manager
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: cm-acme-http-solver-x7k2p
    namespace: blog
    labels: {acme.cert-manager.io/http01-solver: 'true'}
    ownerReferences:
    - {apiVersion: acme.cert-manager.io/v1, kind: Challenge, name: c, uid: '1'}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - path: {type: Exact, value: /.well-known/acme-challenge/abc_1-X}
      backendRefs:
      - {name: cm-acme-http-solver-9qv4d, namespace: blog, port: 8089}
expect: {allowed: false, denied: host-ownership}
---
name: a canary shifts weight and adds a header rule
user: system:serviceaccount:argo-rollouts:argo-rollouts
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web-primary, port: 80, weight: 100}
      - {name: web-canary, port: 80, weight: 0}
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web-primary, port: 80, weight: 100}
      - {name: web-canary, port: 80, weight: 0}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - matches:
      - headers:
        - {name: x-canary, value: '1'}
      backendRefs:
      - {name: web-primary, port: 80, weight: 0}
      - {name: web-canary, port: 80, weight: 100}
    - backendRefs:
      - {name: web-primary, port: 80, weight: 80}
      - {name: web-canary, port: 80, weight: 20}
expect: {allowed: true}
---
name: a rename without downtime
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: new, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true, warned: duplicate-route}
---
name: a regex that does not compile
report: https://github.com/envoyproxy/gateway/issues/2343
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - matches:
      - path: {type: RegularExpression, value: '*.png'}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: path-regex}
---
name: a header regex that RE2 refuses
report: https://github.com/cilium/cilium/issues/47000
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - matches:
      - headers:
        - {type: RegularExpression, name: user-agent, value: '(?!bot).*'}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: path-regex}
---
name: an ordinary regex
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - matches:
      - path: {type: RegularExpression, value: '/posts/[0-9]{4}/.*'}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a line break in a rewritten path
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - filters:
      - type: URLRewrite
        urlRewrite:
          path: {type: ReplaceFullPath, replaceFullPath: '/a

              b'}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: safe-path}
---
name: a backtick in a query match
report: https://github.com/traefik/traefik/security/advisories/GHSA-8q2w-wr49-whqj
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - matches:
      - queryParams:
        - {name: q, value: a`b}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: safe-value}
---
name: a line break in a header that a filter sets
report: https://github.com/istio/istio/issues/59933
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - filters:
      - type: ResponseHeaderModifier
        responseHeaderModifier:
          set:
          - {name: content-security-policy, value: 'default-src ''self'';

              script-src ''self'';

              '}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: safe-value}
---
name: quotes and semicolons in a header are fine
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - filters:
      - type: ResponseHeaderModifier
        responseHeaderModifier:
          set:
          - {name: content-security-policy, value: default-src 'self'; script-src 'self'}
      backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: one of Traefik's internal services as a backend
report: https://github.com/traefik/traefik/security/advisories/GHSA-96qj-4jj5-wcjc
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {group: traefik.io, kind: TraefikService, name: api@internal}
expect: {allowed: true, warned: cross-namespace-refs}
---
name: another namespace's backend is for ReferenceGrant to judge
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, namespace: shop, port: 80}
expect: {allowed: true}
---
name: a Gateway of a class outside the list
policy:
  kinds: [ingress, gateway-api, traefik]
  rules:
    allowed-classes:
      gatewayClasses: [internal]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: blog}
  spec:
    gatewayClassName: public
    listeners:
    - {name: http, protocol: HTTP, port: 80, hostname: blog.example.com}
expect: {allowed: false, denied: allowed-classes}
---
name: a list of Ingress classes says nothing of Gateways
policy:
  kinds: [ingress, gateway-api, traefik]
  rules:
    allowed-classes:
      classes: [nginx]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: blog}
  spec:
    gatewayClassName: public
    listeners:
    - {name: http, protocol: HTTP, port: 80, hostname: blog.example.com}
expect: {allowed: true}
---
name: a house rule stays with Ingresses
policy:
  kinds: [ingress, gateway-api, traefik]
  schemas:
  - name: freeze
    message: maintenance
    schema:
      not: {}
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: shop
    labels: {tier: web}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a house rule that names the kind
policy:
  kinds: [ingress, gateway-api, traefik]
  schemas:
  - name: freeze
    message: maintenance
    schema:
      not: {}
    kinds: [HTTPRoute]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    name: web
    namespace: shop
    labels: {tier: web}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: schema/freeze}
---
name: an IngressRoute on a taken host
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: blog}
  spec:
    routes:
    - kind: Rule
      match: Host(`shop.example.com`) && PathPrefix(`/login`)
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: an Ingress on an IngressRoute's host
existing:
- apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: shop}
  spec:
    routes:
    - kind: Rule
      match: Host(`shop.example.com`)
      services:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false, denied: host-ownership}
---
name: an IngressRoute on its own hosts
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: blog}
  spec:
    routes:
    - kind: Rule
      match: (Host(`blog.example.com`) || Host(`news.example.com`)) && !Path(`/admin`)
      services:
      - {name: web, port: 80}
expect: {allowed: true, silent: true}
---
name: one branch of a match names no host
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: blog}
  spec:
    routes:
    - kind: Rule
      match: Host(`blog.example.com`) || PathPrefix(`/login`)
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: a negated host is no host
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: blog}
  spec:
    routes:
    - kind: Rule
      match: '!Host(`blog.example.com`)'
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: a host regex names no host
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: blog}
  spec:
    entryPoints: [websecure]
    routes:
    - kind: Rule
      match: HostRegexp(`^.+$`)
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: a fallback with the lowest priority
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: fallback, namespace: traefik}
  spec:
    routes:
    - kind: Rule
      match: HostRegexp(`^.+$`)
      services:
      - {name: web, port: 80}
      priority: 1
expect: {allowed: true}
---
name: the dashboard, on an entry point of its own
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: dashboard, namespace: traefik}
  spec:
    entryPoints: [traefik]
    routes:
    - kind: Rule
      match: PathPrefix(`/dashboard`) || PathPrefix(`/api`)
      services:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: TCP for every name on the web's entry point
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: db, namespace: blog}
  spec:
    entryPoints: [web]
    routes:
    - match: HostSNI(`*`)
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: hostless-route}
---
name: TCP on an entry point of its own
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: db, namespace: blog}
  spec:
    entryPoints: [postgres]
    routes:
    - match: HostSNI(`*`)
      services:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: TLS options for everyone
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
object:
  apiVersion: traefik.io/v1alpha1
  kind: TLSOption
  metadata: {name: default, namespace: blog}
  spec: {minVersion: VersionTLS13}
expect: {allowed: false, denied: catch-all}
---
name: with no kinds in the policy, only Ingresses count
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: true}
---
name: a priority of 0 is no low priority
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: fallback, namespace: traefik}
  spec:
    routes:
    - kind: Rule
      match: HostRegexp(`^.+$`)
      services:
      - {name: web, port: 80}
      priority: 0
expect: {allowed: false, denied: hostless-route}
---
name: no priority spares a TCP route
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: db, namespace: blog}
  spec:
    entryPoints: [web]
    routes:
    - match: HostSNI(`*`)
      services:
      - {name: web, port: 80}
      priority: 1
expect: {allowed: false, denied: hostless-route}
