# The preset `isolated` and the family `traefik-parts`, as docs/isolation.md describes them.
# The format is that of corrections.yaml.
---
name: an ordinary Ingress, with no TLS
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 8m, nginx.ingress.kubernetes.io/rewrite-target: /}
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
expect: {allowed: true}
---
name: an ordinary Ingress on a controller that is not known
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {cert-manager.io/cluster-issuer: acme, meta.helm.sh/release-name: x}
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
    ingressClassName: contour
    tls:
    - hosts: [blog.example.com]
      secretName: web-tls
expect: {allowed: true, silent: true}
---
name: an ordinary route, with core filters
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
      filters:
      - type: URLRewrite
        urlRewrite:
          path: {type: ReplacePrefixMatch, replacePrefixMatch: /}
expect: {allowed: true, silent: true}
---
name: an ordinary IngressRoute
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: (Host(`blog.example.com`) || Host(`www.blog.example.com`)) && !PathPrefix(`/admin`)
      services:
      - {name: web, port: 80}
expect: {allowed: true, silent: true}
---
name: a rule with no host, even the lowest
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1'}
  spec:
    rules:
    - http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false}
---
name: the platform's fallback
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: infra
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1'}
  spec:
    rules:
    - http:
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
name: the platform takes no tenant's host either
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: infra}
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
expect: {allowed: false, denied: host-ownership}
---
name: a child with no host
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: child, namespace: blog}
  spec:
    routes:
    - match: PathPrefix(`/`)
      services:
      - {name: web, port: 80}
    parentRefs:
    - {name: parent}
expect: {allowed: false, denied: isolation}
---
name: a negated host, even a free one
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`) && !Host(`free.example.org`)
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: isolation}
---
name: a tenant's redirect with no hostnames
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    rules:
    - filters:
      - type: RequestRedirect
        requestRedirect: {scheme: https}
expect: {allowed: false, denied: isolation}
---
name: a wildcard that the policy does not give
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: shop}
  spec:
    rules:
    - host: '*.shop.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false, denied: isolation}
---
name: one that it gives
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
  hosts:
  - names: ['*.shop.example.com', '**.shop.example.com']
    namespaces: [shop]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: shop}
  spec:
    rules:
    - host: '*.shop.example.com'
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true, silent: true}
---
name: a host under the platform's fallback wildcard
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: infra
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
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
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
    ingressClassName: traefik
expect: {allowed: true}
---
name: a tenant's Gateway for its own host
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: own, namespace: blog}
  spec:
    gatewayClassName: edge
    listeners:
    - {name: http, port: 80, protocol: HTTP, hostname: blog.example.com}
expect: {allowed: true, silent: true}
---
name: a tenant's open listener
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: own, namespace: blog}
  spec:
    gatewayClassName: edge
    listeners:
    - name: http
      port: 80
      protocol: HTTP
      hostname: shop.example.com
      allowedRoutes:
        namespaces: {from: All}
expect: {allowed: false}
---
name: the platform's Gateway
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: edge, namespace: infra}
  spec:
    gatewayClassName: edge
    listeners:
    - name: http
      port: 80
      protocol: HTTP
      hostname: '*.example.com'
      allowedRoutes:
        namespaces: {from: All}
expect: {allowed: true, silent: true}
---
name: a TLSOption named default
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: TLSOption
  metadata: {name: default, namespace: blog}
  spec: {minVersion: VersionTLS13}
expect: {allowed: false}
---
name: another tenant's backend
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80, namespace: shop}
expect: {allowed: false, denied: isolation}
---
name: the platform's backend
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80, namespace: auth}
expect: {allowed: true, silent: true}
---
name: the platform's middleware
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`)
      services:
      - {name: web, port: 80}
      middlewares:
      - {name: login, namespace: auth}
expect: {allowed: true}
---
name: a name that reads as a kin namespace's
existing:
- apiVersion: v1
  kind: Namespace
  metadata: {name: blog}
- apiVersion: v1
  kind: Namespace
  metadata: {name: blog-prod}
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop}
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: prod-web
              port: {number: 80}
    ingressClassName: contour
expect: {allowed: false, denied: isolation}
---
name: the same name with no such namespace
existing:
- apiVersion: v1
  kind: Namespace
  metadata: {name: blog}
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop}
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: prod-web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true, silent: true}
---
name: a namespace that reads as an entry point and another namespace
existing:
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop}
- apiVersion: v1
  kind: Namespace
  metadata: {name: websecure-shop}
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: websecure-shop}
  spec:
    rules:
    - host: shop-example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false, denied: isolation}
---
name: a namespace that only starts like an entry point
existing:
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop}
- apiVersion: v1
  kind: Namespace
  metadata: {name: web-frontend}
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: app, namespace: web-frontend}
  spec:
    rules:
    - host: app.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true, silent: true}
---
name: a later namespace's part collides with a stored one
existing:
- apiVersion: v1
  kind: Namespace
  metadata: {name: news}
- apiVersion: v1
  kind: Namespace
  metadata: {name: news-web}
- apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: web-headers, namespace: news}
  spec:
    stripPrefix:
      prefixes: [/x]
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: headers, namespace: news-web}
  spec:
    stripPrefix:
      prefixes: [/x]
expect: {allowed: false, denied: name-collision}
---
name: under baseline too, where parts are judged
existing:
- apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: headers, namespace: blog-prod}
  spec:
    stripPrefix:
      prefixes: [/x]
policy:
  kinds: [ingress, traefik, traefik-parts]
object:
  apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: prod-headers, namespace: blog}
  spec:
    stripPrefix:
      prefixes: [/x]
expect: {allowed: false, denied: name-collision}
---
name: a TraefikService has the name of an IngressRoute's backend
existing:
- apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: web, namespace: blog-prod}
  spec:
    routes:
    - match: Host(`owner.example.com`)
      services:
      - {name: web, port: 80}
policy:
  kinds: [ingress, traefik, traefik-parts]
object:
  apiVersion: traefik.io/v1alpha1
  kind: TraefikService
  metadata: {name: prod-web-468feac5baaa370f93f6, namespace: blog}
  spec:
    weighted:
      services:
      - {name: web, port: 80}
expect: {allowed: false, denied: name-collision}
---
name: a transport with an empty root stops the provider
policy:
  kinds: [ingress, traefik, traefik-parts]
object:
  apiVersion: traefik.io/v1alpha1
  kind: ServersTransport
  metadata: {name: x, namespace: blog}
  spec:
    rootCAs:
    - {}
expect: {allowed: false, denied: breaks-controller}
---
name: a port that Traefik cannot decode
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`)
      services:
      - {name: web, port: 2147483648}
expect: {allowed: false, denied: breaks-controller}
---
name: an ordinary middleware
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: m, namespace: blog}
  spec:
    headers: {stsSeconds: 63072000, frameDeny: true}
expect: {allowed: true, silent: true}
---
name: a size that Traefik allocates
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: m, namespace: blog}
  spec:
    forwardAuth: {address: 'http://auth.blog.svc/', maxResponseBodySize: 1099511627776}
expect: {allowed: false}
---
name: a chain
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata: {name: m, namespace: blog}
  spec:
    chain:
      middlewares:
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
      - {name: a}
expect: {allowed: false, denied: isolation}
---
name: a route whose lists multiply
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {namespace: infra, name: edge, sectionName: s0}
    - {namespace: infra, name: edge, sectionName: s1}
    - {namespace: infra, name: edge, sectionName: s2}
    - {namespace: infra, name: edge, sectionName: s3}
    - {namespace: infra, name: edge, sectionName: s4}
    - {namespace: infra, name: edge, sectionName: s5}
    - {namespace: infra, name: edge, sectionName: s6}
    - {namespace: infra, name: edge, sectionName: s7}
    - {namespace: infra, name: edge, sectionName: s8}
    - {namespace: infra, name: edge, sectionName: s9}
    - {namespace: infra, name: edge, sectionName: s10}
    - {namespace: infra, name: edge, sectionName: s11}
    - {namespace: infra, name: edge, sectionName: s12}
    - {namespace: infra, name: edge, sectionName: s13}
    - {namespace: infra, name: edge, sectionName: s14}
    - {namespace: infra, name: edge, sectionName: s15}
    - {namespace: infra, name: edge, sectionName: s16}
    - {namespace: infra, name: edge, sectionName: s17}
    - {namespace: infra, name: edge, sectionName: s18}
    - {namespace: infra, name: edge, sectionName: s19}
    - {namespace: infra, name: edge, sectionName: s20}
    - {namespace: infra, name: edge, sectionName: s21}
    - {namespace: infra, name: edge, sectionName: s22}
    - {namespace: infra, name: edge, sectionName: s23}
    - {namespace: infra, name: edge, sectionName: s24}
    - {namespace: infra, name: edge, sectionName: s25}
    - {namespace: infra, name: edge, sectionName: s26}
    - {namespace: infra, name: edge, sectionName: s27}
    - {namespace: infra, name: edge, sectionName: s28}
    - {namespace: infra, name: edge, sectionName: s29}
    - {namespace: infra, name: edge, sectionName: s30}
    - {namespace: infra, name: edge, sectionName: s31}
    hostnames: [blog.example.com]
    rules:
    - matches:
      - path: {value: /0/0}
      - path: {value: /0/1}
      - path: {value: /0/2}
      - path: {value: /0/3}
      - path: {value: /0/4}
      - path: {value: /0/5}
      - path: {value: /0/6}
      - path: {value: /0/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /1/0}
      - path: {value: /1/1}
      - path: {value: /1/2}
      - path: {value: /1/3}
      - path: {value: /1/4}
      - path: {value: /1/5}
      - path: {value: /1/6}
      - path: {value: /1/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /2/0}
      - path: {value: /2/1}
      - path: {value: /2/2}
      - path: {value: /2/3}
      - path: {value: /2/4}
      - path: {value: /2/5}
      - path: {value: /2/6}
      - path: {value: /2/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /3/0}
      - path: {value: /3/1}
      - path: {value: /3/2}
      - path: {value: /3/3}
      - path: {value: /3/4}
      - path: {value: /3/5}
      - path: {value: /3/6}
      - path: {value: /3/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /4/0}
      - path: {value: /4/1}
      - path: {value: /4/2}
      - path: {value: /4/3}
      - path: {value: /4/4}
      - path: {value: /4/5}
      - path: {value: /4/6}
      - path: {value: /4/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /5/0}
      - path: {value: /5/1}
      - path: {value: /5/2}
      - path: {value: /5/3}
      - path: {value: /5/4}
      - path: {value: /5/5}
      - path: {value: /5/6}
      - path: {value: /5/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /6/0}
      - path: {value: /6/1}
      - path: {value: /6/2}
      - path: {value: /6/3}
      - path: {value: /6/4}
      - path: {value: /6/5}
      - path: {value: /6/6}
      - path: {value: /6/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /7/0}
      - path: {value: /7/1}
      - path: {value: /7/2}
      - path: {value: /7/3}
      - path: {value: /7/4}
      - path: {value: /7/5}
      - path: {value: /7/6}
      - path: {value: /7/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /8/0}
      - path: {value: /8/1}
      - path: {value: /8/2}
      - path: {value: /8/3}
      - path: {value: /8/4}
      - path: {value: /8/5}
      - path: {value: /8/6}
      - path: {value: /8/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /9/0}
      - path: {value: /9/1}
      - path: {value: /9/2}
      - path: {value: /9/3}
      - path: {value: /9/4}
      - path: {value: /9/5}
      - path: {value: /9/6}
      - path: {value: /9/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /10/0}
      - path: {value: /10/1}
      - path: {value: /10/2}
      - path: {value: /10/3}
      - path: {value: /10/4}
      - path: {value: /10/5}
      - path: {value: /10/6}
      - path: {value: /10/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /11/0}
      - path: {value: /11/1}
      - path: {value: /11/2}
      - path: {value: /11/3}
      - path: {value: /11/4}
      - path: {value: /11/5}
      - path: {value: /11/6}
      - path: {value: /11/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /12/0}
      - path: {value: /12/1}
      - path: {value: /12/2}
      - path: {value: /12/3}
      - path: {value: /12/4}
      - path: {value: /12/5}
      - path: {value: /12/6}
      - path: {value: /12/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /13/0}
      - path: {value: /13/1}
      - path: {value: /13/2}
      - path: {value: /13/3}
      - path: {value: /13/4}
      - path: {value: /13/5}
      - path: {value: /13/6}
      - path: {value: /13/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /14/0}
      - path: {value: /14/1}
      - path: {value: /14/2}
      - path: {value: /14/3}
      - path: {value: /14/4}
      - path: {value: /14/5}
      - path: {value: /14/6}
      - path: {value: /14/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
    - matches:
      - path: {value: /15/0}
      - path: {value: /15/1}
      - path: {value: /15/2}
      - path: {value: /15/3}
      - path: {value: /15/4}
      - path: {value: /15/5}
      - path: {value: /15/6}
      - path: {value: /15/7}
      backendRefs:
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
      - {name: web, port: 80}
expect: {allowed: false}
---
name: a Traefik middleware as a filter
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
      filters:
      - type: ExtensionRef
        extensionRef: {group: traefik.io, kind: Middleware, name: a}
expect: {allowed: true, silent: true}
---
name: a route pulls in raw nginx configuration by a SnippetsFilter
report: nginx/nginx-gateway-fabric#3856
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web, namespace: a}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [app.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
      filters:
      - type: ExtensionRef
        extensionRef: {group: gateway.nginx.org, kind: SnippetsFilter, name: raw}
expect: {allowed: false, denied: isolation}
---
name: the platform allows that filter
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
  rules:
    isolation:
      allow: [SnippetsFilter]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs:
    - {name: edge, namespace: infra}
    hostnames: [blog.example.com]
    rules:
    - backendRefs:
      - {name: web, port: 80}
      filters:
      - type: ExtensionRef
        extensionRef: {group: gateway.nginx.org, kind: SnippetsFilter, name: a}
expect: {allowed: true, silent: true}
---
name: a larger buffer alone stops F5 NGINX from reloading
report: nginx/kubernetes-ingress#9715
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: nginx.org/ingress-controller}
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: a
    annotations: {nginx.org/proxy-buffer-size: 16k}
  spec:
    rules:
    - host: app.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false, denied: isolation}
---
name: the platform allows one of F5's keys
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
  rules:
    isolation:
      allow: [nginx.org/client-max-body-size]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {nginx.org/client-max-body-size: 8m}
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
    ingressClassName: f5
expect: {allowed: true, silent: true}
---
name: a leftover key that the serving controller does not read
policy:
  preset: isolated
  platformNamespaces: [infra, auth]
  controllers: {traefik: traefik}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: blog
    annotations: {ingress.kubernetes.io/proxy-body-size: 8m}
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
    ingressClassName: traefik
expect: {allowed: true}
---
name: what was stored stays editable
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: shop}
  spec:
    rules:
    - host: '*.shop.example.com'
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
  preset: isolated
  platformNamespaces: [infra, auth]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: x
    namespace: shop
    annotations: {example.com/a: b}
  spec:
    rules:
    - host: '*.shop.example.com'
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
name: a number in a route that its CRD takes and no controller can decode
policy:
  kinds: [ingress, gateway-api]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    hostnames: [blog.example.com]
    rules:
    - filters: [{type: CORS, cors: {maxAge: 2147483648}}]
expect: {allowed: false, denied: breaks-controller}
---
name: a deep host under the wildcard of a tenant's Gateway
policy:
  preset: isolated
  platformNamespaces: [infra]
  hosts: [{names: ['*.shop.example.com'], namespaces: [shop]}]
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: x, namespace: shop}
  spec:
    gatewayClassName: traefik
    listeners: [{name: web, protocol: HTTP, port: 80, hostname: '*.shop.example.com'}]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: [a.b.shop.example.com]
expect: {allowed: false, denied: wildcard-overlap}
---
name: a deep host under the wildcard of a tenant's redirect
policy:
  preset: isolated
  platformNamespaces: [infra]
  hosts: [{names: ['*.shop.example.com'], namespaces: [shop]}]
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: shop}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: ['*.shop.example.com']
    rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: [a.b.shop.example.com]
expect: {allowed: false, denied: wildcard-overlap}
---
name: a child of the platform's IngressRoute
policy:
  preset: isolated
  platformNamespaces: [infra]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes: [{match: Host(`blog.example.com`), services: [{name: web, port: 80}]}]
    parentRefs: [{name: login, namespace: infra}]
expect: {allowed: false, denied: isolation}
---
name: a TLS store, which Traefik does not read
policy:
  preset: isolated
  platformNamespaces: [infra]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes: [{match: Host(`blog.example.com`), services: [{name: web, port: 80}]}]
    tls: {store: {name: default, namespace: default}}
expect: {allowed: true}
---
name: one middleware many times
policy:
  preset: isolated
  platformNamespaces: [infra]
object:
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata: {name: x, namespace: blog}
  spec:
    routes:
    - match: Host(`blog.example.com`)
      services: [{name: web, port: 80}]
      middlewares:
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
      - {name: retry}
expect: {allowed: false, denied: isolation}
---
name: a host that a wider entry gives, under a wildcard that was given first
policy:
  preset: isolated
  platformNamespaces: [infra]
  hosts: [{names: ['*.shop.example.com'], namespaces: [shop]}, {names: ['**.example.com'], namespaces: [blog]}]
existing:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: shop}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: ['*.shop.example.com']
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: [a.b.shop.example.com]
expect: {allowed: false, denied: wildcard-overlap}
---
name: a stored backend of another tenant gains a filter
policy:
  preset: isolated
  platformNamespaces: [infra]
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: [blog.example.com]
    rules: [{backendRefs: [{name: web, namespace: shop, port: 80}]}]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: x, namespace: blog}
  spec:
    parentRefs: [{namespace: infra, name: edge}]
    hostnames: [blog.example.com]
    rules: [{backendRefs: [{name: web, namespace: shop, port: 80, filters: [{type: URLRewrite, urlRewrite: {hostname: a}}]}]}]
expect: {allowed: false, denied: isolation}
---
name: a stored listener with no hostname moves to another port
policy:
  preset: isolated
  platformNamespaces: [infra]
old:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: x, namespace: blog}
  spec:
    gatewayClassName: edge
    listeners: [{name: web, protocol: HTTP, port: 8080}]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: {name: x, namespace: blog}
  spec:
    gatewayClassName: edge
    listeners: [{name: web, protocol: HTTP, port: 80}]
expect: {allowed: false, denied: isolation}
---
name: a stored rule with no host gains an entry point
policy:
  preset: isolated
  platformNamespaces: [infra]
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog, annotations: {traefik.ingress.kubernetes.io/router.entrypoints: 'internal'}}
  spec:
    ingressClassName: traefik
    rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: x, namespace: blog, annotations: {traefik.ingress.kubernetes.io/router.entrypoints: 'internal,web'}}
  spec:
    ingressClassName: traefik
    rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
expect: {allowed: false, denied: isolation}
