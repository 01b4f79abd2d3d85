# Sequences, passthroughs, guests and exceptions, each beside a look-alike. Those about traffic were seen with Traefik 3.7.1.
# The format is that of reports.yaml. `silent: true` means no warning, and `silent: false` at least one.
---
name: a child with no host and an entry point becomes a root when its parent fails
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
- apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: parent, namespace: blog}
  spec:
    routes:
    - {match: Host(`blog.example.com`)}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: child, namespace: blog}
  spec:
    routes:
    - match: PathPrefix(`/`)
      services:
      - {name: web, port: 80}
      priority: 1000
    parentRefs:
    - {name: parent}
    entryPoints: [websecure]
    tls: {}
expect: {allowed: false}
---
name: a child with no host under a parent that has one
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
- apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: parent, namespace: blog}
  spec:
    routes:
    - {match: Host(`blog.example.com`)}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: child, namespace: blog}
  spec:
    routes:
    - match: PathPrefix(`/`)
      services:
      - {name: web, port: 80}
      priority: 1000
    parentRefs:
    - {name: parent}
expect: {allowed: true}
---
name: a parent with no routes makes roots of its children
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
  metadata: {name: parent, namespace: blog}
  spec:
    routes: []
expect: {allowed: false}
---
name: any wildcard beats a passthrough host
existing:
- apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: web, namespace: shop}
  spec:
    routes:
    - match: HostSNI(`shop.example.com`)
      services:
      - {name: web, port: 80}
    tls: {passthrough: true}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1'}
  spec:
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false, denied: host-ownership}
---
name: a wildcard of the lowest priority over a host that Traefik terminates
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
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1'}
  spec:
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true, warned: wildcard-overlap}
---
name: a negated host of another namespace
existing:
- apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: web, namespace: shop}
  spec:
    routes:
    - match: HostSNI(`shop.example.com`)
      services:
      - {name: web, port: 80}
    tls: {passthrough: true}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`) && !Host(`shop.example.com`)
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a negated host with a dot, and TLS options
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
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`) && !Host(`shop.example.com.`)
      services:
      - {name: web, port: 80}
    tls:
      options: {name: missing}
expect: {allowed: false, denied: host-ownership}
---
name: a guest writes the host with a dot, and has TLS options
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
  hosts:
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: auth}
  spec:
    routes:
    - match: Host(`shop.example.com.`) && PathPrefix(`/oauth2/`)
      services:
      - {name: web, port: 80}
    tls:
      options: {name: missing}
expect: {allowed: false}
---
name: a negated host that nobody holds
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
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`) && !Host(`free.example.org`)
      services:
      - {name: web, port: 80}
expect: {allowed: true, silent: true}
---
name: one match twice stops Traefik's provider
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: HostSNI(`blog.example.com`)
      services:
      - {name: web, port: 80}
    - match: HostSNI(`blog.example.com`)
      services:
      - {name: web, port: 80}
      - {name: web, port: 443}
    tls: {}
expect: {allowed: false, denied: breaks-controller}
---
name: two TLSRoutes get one router
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: TLSRoute
  metadata: {name: web, namespace: blog-prod}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [owner.example.com]
    rules:
    - backendRefs:
      - {name: owner, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: TLSRoute
  metadata: {name: prod-web, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
expect: {allowed: false, denied: name-collision}
---
name: a backend that Traefik would never load holds no name
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: '-', port: 80, namespace: shop-pods}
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
      - {name: pods, port: 80}
expect: {allowed: true}
---
name: an old finding about one host excuses none about another
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: web, traefik.ingress.kubernetes.io/router.priority: '999'}
  spec:
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: websecure}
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
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: news}
  spec:
    rules:
    - host: news.example.com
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
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: websecure, traefik.ingress.kubernetes.io/router.priority: '999'}
  spec:
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false, denied: host-ownership}
---
name: a joint holder that is no longer invited adds a route
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop, creationTimestamp: '2026-01-01T00:00:00Z'}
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
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog, creationTimestamp: '2026-01-02T00:00:00Z'}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /blog/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: y, namespace: blog}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /login
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true, warned: sharing}
---
name: an owner whose new route loses to a stored rule with no host is told
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
  spec:
    rules:
    - http:
        paths:
        - path: /api/v1/checkout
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
  metadata: {name: next, namespace: shop}
  spec:
    routes:
    - match: Host(`shop.example.com`)
      services:
      - {name: web, port: 80}
expect: {allowed: true, silent: false}
---
name: a guest that comes before the owner, with a DNS target
policy:
  hosts:
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: auth
    annotations: {external-dns.alpha.kubernetes.io/target: other.example.net}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /oauth2/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false}
---
name: a guest that comes before the owner, and keeps to its prefix
policy:
  hosts:
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: auth}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /oauth2/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true, silent: true}
---
name: an exception for one host excuses nothing on another
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: legacy.example.com
      http:
        paths:
        - path: /a;b
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    - host: blog.example.com
      http:
        paths:
        - path: /
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
policy:
  overrides:
  - match:
      namespaces: [blog]
      hosts: [legacy.example.com]
    rules:
      safe-path: {mode: warn}
      host-ownership: {mode: warn}
      annotation-values: {mode: warn}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: legacy.example.com
      http:
        paths:
        - path: /a;b
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    - host: blog.example.com
      http:
        paths:
        - path: /a;b
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false, denied: safe-path}
---
name: nor a pattern beside that host
policy:
  overrides:
  - match:
      namespaces: [blog]
      hosts: [legacy.example.com]
    rules:
      safe-path: {mode: warn}
      host-ownership: {mode: warn}
      annotation-values: {mode: warn}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/server-alias: 'legacy.example.com, ~.*'}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false}
---
name: one Ingress for each entry point is no duplicate
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: plain
    namespace: shop
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: web}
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
  preset: strict
  rules:
    require-tls: {mode: ignore}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: secure
    namespace: shop
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: websecure}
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
expect: {allowed: true}
---
name: a pattern of Traefik 2 with a group
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {traefik.ingress.kubernetes.io/router.rulesyntax: v2}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /{lang:(en|de)}
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true}
---
name: an entry that is open to all does not make a guest more than that
policy:
  hosts:
  - names: ['**.example.com']
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: auth
    annotations: {external-dns.alpha.kubernetes.io/target: o.example.net}
  spec:
    ingressClassName: traefik
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /oauth2/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a Service that cannot exist holds no name in an IngressRoute
existing:
- apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: shop-pods}
  spec:
    routes:
    - match: Host(`b.example.com`)
      services:
      - {name: '-', port: 80}
      - {name: z, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: w, namespace: shop}
  spec:
    routes:
    - match: Host(`shop.example.com`)
      services:
      - {name: pods, port: 80}
      - {name: y, port: 80}
expect: {allowed: true}
---
name: another path matcher makes an old wildcard new
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '999', traefik.ingress.kubernetes.io/router.pathmatcher: Path}
  spec:
    ingressClassName: traefik
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /.*
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: w, namespace: shop}
  spec:
    ingressClassName: traefik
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
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '999', traefik.ingress.kubernetes.io/router.pathmatcher: PathRegexp}
  spec:
    ingressClassName: traefik
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /.*
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a negated wildcard over a host that only has a guest
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: g, namespace: auth}
  spec:
    ingressClassName: traefik
    rules:
    - host: b.blog.example.com
      http:
        paths:
        - path: /oauth2/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
  hosts:
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`) && !Host(`*.blog.example.com`)
      services:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a negated wildcard that is one's own
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: w
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1'}
  spec:
    ingressClassName: traefik
    rules:
    - host: '*.blog.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: g, namespace: shop}
  spec:
    ingressClassName: traefik
    rules:
    - host: b.blog.example.com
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
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`) && !Host(`*.blog.example.com`)
      services:
      - {name: web, port: 80}
expect: {allowed: true}
---
name: a negated host under another namespace's wildcard
existing:
- apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  metadata: {name: w, namespace: shop}
  spec:
    routes:
    - match: HostSNI(`*.shop.example.com`)
      services:
      - {name: web, port: 80}
    tls: {passthrough: true}
policy:
  kinds: [ingress, gateway-api, traefik]
  preset: strict
  rules:
    require-tls: {mode: ignore}
    wildcard-host: {mode: ignore}
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.org`) && !Host(`a.shop.example.com`)
      services:
      - {name: web, port: 80}
    tls: {}
expect: {allowed: false, denied: wildcard-overlap}
---
name: a renamed host keeps an old finding about a convention
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
  spec:
    ingressClassName: traefik
    rules:
    - host: a.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 9090}
policy:
  rules:
    backend-ports:
      deny: [9090]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
  spec:
    ingressClassName: traefik
    rules:
    - host: b.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 9090}
expect: {allowed: true}
---
name: a younger third holder does not hide the owner's TLS options
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: w
    namespace: b
    annotations: {traefik.ingress.kubernetes.io/router.tls.options: shop-mtls@kubernetescrd}
    creationTimestamp: '2023-11-14T22:13:40Z'
  spec:
    ingressClassName: traefik
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /b
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: w
    namespace: c
    annotations: {traefik.ingress.kubernetes.io/router.tls.options: shop-mtls@kubernetescrd}
    creationTimestamp: '2023-11-14T22:13:50Z'
  spec:
    ingressClassName: traefik
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /c
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: w
    namespace: shop
    annotations: {traefik.ingress.kubernetes.io/router.tls.options: shop-mtls@kubernetescrd, ingress-guard/share-with: 'b,c'}
    creationTimestamp: '2023-11-14T22:13:30Z'
  spec:
    ingressClassName: traefik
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
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: w
    namespace: b
    annotations: {traefik.ingress.kubernetes.io/router.tls.options: shop-mtls@kubernetescrd}
    creationTimestamp: '2023-11-14T22:13:40Z'
  spec:
    ingressClassName: traefik
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /b
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: w, namespace: b}
  spec:
    ingressClassName: traefik
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /b
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false, denied: host-ownership}
---
name: a wildcard for plain HTTP over a passthrough
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: TLSRoute
  metadata: {name: w, namespace: shop}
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
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1', traefik.ingress.kubernetes.io/router.entrypoints: web}
  spec:
    ingressClassName: traefik
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: true}
---
name: a guest for plain HTTP on a passthrough
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: TLSRoute
  metadata: {name: w, namespace: shop}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [shop.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
policy:
  kinds: [ingress, gateway-api, traefik]
  hosts:
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: auth
    annotations: {traefik.ingress.kubernetes.io/router.entrypoints: web}
  spec:
    ingressClassName: traefik
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /oauth2/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: true}
---
name: an older guest does not hide its namespace's wildcard
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: a, namespace: auth, creationTimestamp: '2023-11-14T22:13:21Z'}
  spec:
    ingressClassName: nginx
    rules:
    - host: '*.example.com'
      http:
        paths:
        - path: /oauth2/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: b, namespace: auth, creationTimestamp: '2023-11-14T22:13:22Z'}
  spec:
    ingressClassName: nginx
    rules:
    - host: '*.example.com'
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
  preset: strict
  rules:
    require-tls: {mode: ignore}
    wildcard-host: {mode: ignore}
  hosts:
  - names: ['**.example.com']
    namespaces: [auth]
    paths: [/oauth2]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
  spec:
    ingressClassName: nginx
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false, denied: wildcard-overlap}
