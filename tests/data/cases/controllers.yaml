# What the controllers' source says that they do, as docs/annotations.md describes it.
# The format is that of corrections.yaml.
---
name: more connections than nginx can count
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {nginx.ingress.kubernetes.io/limit-connections: '100000'}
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
expect: {allowed: false}
---
name: the most that it can
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/limit-connections: '65535'}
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
expect: {allowed: true, silent: true}
---
name: a burst of zero
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {nginx.ingress.kubernetes.io/limit-rps: '5', nginx.ingress.kubernetes.io/limit-burst-multiplier: '0'}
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
expect: {allowed: false}
---
name: ciphers that select none
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {nginx.ingress.kubernetes.io/ssl-ciphers: TLS_AES_256_GCM_SHA384}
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
expect: {allowed: false}
---
name: a header's name that overflows a hash bucket
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {nginx.ingress.kubernetes.io/auth-url: 'http://auth.example.com/check', nginx.ingress.kubernetes.io/auth-response-headers: X-Example-Authenticated-User-Preferred-Username}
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
expect: {allowed: false, denied: breaks-controller}
---
name: a rule with no http is rendered too
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {nginx.ingress.kubernetes.io/proxy-busy-buffers-size: 64k}
  spec:
    ingressClassName: nginx
    rules:
    - {host: blog.example.com}
expect: {allowed: false, denied: breaks-controller}
---
name: a variable that exists only under a setting
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {nginx.ingress.kubernetes.io/rewrite-target: /$block_ua}
  spec:
    ingressClassName: nginx
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /a
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false}
---
name: a rewrite to the path itself makes no regex
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: root
    annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {}
  spec:
    ingressClassName: nginx
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /a
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
        - path: /a/
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
expect: {allowed: false, denied: breaks-controller}
---
name: a trust store under passthrough
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: alb}
  spec: {controller: ingress.k8s.aws/alb}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {alb.ingress.kubernetes.io/certificate-arn: 'arn:aws:acm:eu-west-1:111111111111:certificate/a', alb.ingress.kubernetes.io/group.name: main, alb.ingress.kubernetes.io/mutual-authentication: '[{"port":443,"mode":"passthrough","trustStore":"a"}]'}
  spec:
    ingressClassName: alb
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
expect: {allowed: false}
---
name: members of a group differ on the front load balancer
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: alb}
  spec: {controller: ingress.k8s.aws/alb}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: shop
    name: web
    annotations: {alb.ingress.kubernetes.io/group.name: main, alb.ingress.kubernetes.io/enable-frontend-nlb: 'true', alb.ingress.kubernetes.io/frontend-nlb-scheme: internal}
  spec:
    ingressClassName: alb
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
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {alb.ingress.kubernetes.io/group.name: main, alb.ingress.kubernetes.io/enable-frontend-nlb: 'true', alb.ingress.kubernetes.io/frontend-nlb-scheme: internet-facing}
  spec:
    ingressClassName: alb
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
expect: {allowed: false, denied: breaks-controller}
---
name: EKS Auto Mode ignores group.name, so its members cannot disagree
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: auto}
  spec: {controller: eks.amazonaws.com/alb}
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: alb}
  spec: {controller: ingress.k8s.aws/alb}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: shop
    name: web
    annotations: {alb.ingress.kubernetes.io/group.name: main, alb.ingress.kubernetes.io/load-balancer-name: old}
  spec:
    ingressClassName: alb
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
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {alb.ingress.kubernetes.io/group.name: main, alb.ingress.kubernetes.io/load-balancer-name: new}
  spec:
    ingressClassName: auto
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
expect: {allowed: true}
---
name: a class with parameters may be one group
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: auto}
  spec:
    controller: eks.amazonaws.com/alb
    parameters: {apiGroup: eks.amazonaws.com, kind: IngressClassParams, name: shared}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: shop
    name: web
    annotations: {}
  spec:
    ingressClassName: auto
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
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: blog
    name: web
    annotations: {alb.ingress.kubernetes.io/group.order: '-1000', alb.ingress.kubernetes.io/conditions.web: '[{"field": "host-header", "hostHeaderConfig": {"values":
        ["shop.example.co?"]}}]'}
  spec:
    ingressClassName: auto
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
expect: {allowed: false, denied: host-ownership}
---
name: cert-manager's solver route for an IP address
user: system:serviceaccount:cert-manager:cert-manager
policy:
  kinds: [ingress, gateway-api, traefik]
object:
  apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    namespace: blog
    name: cm-acme-http-solver-a
    labels: {acme.cert-manager.io/http01-solver: 'true'}
    ownerReferences:
    - {apiVersion: acme.cert-manager.io/v1, kind: Challenge, name: a, uid: '1'}
  spec:
    parentRefs:
    - {name: main, namespace: edge}
    rules:
    - matches:
      - path: {type: Exact, value: /.well-known/acme-challenge/abc}
      backendRefs:
      - {name: solver, port: 8089}
expect: {allowed: true}
---
name: cert-manager reads alt-names on a ListenerSet
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: shop
    name: web
    annotations: {}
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
  apiVersion: gateway.networking.k8s.io/v1
  kind: ListenerSet
  metadata:
    namespace: blog
    name: web
    annotations: {cert-manager.io/cluster-issuer: acme, cert-manager.io/alt-names: shop.example.com}
  spec:
    parentRef: {name: main, namespace: edge}
    listeners:
    - name: https
      hostname: blog.example.com
      port: 443
      protocol: HTTPS
      tls:
        mode: Terminate
        certificateRefs:
        - {name: web}
expect: {allowed: false, denied: host-ownership}
---
name: external-dns finds a host in a match's comment
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    namespace: shop
    name: web
    annotations: {}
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
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata:
    namespace: blog
    name: web
    annotations: {external-dns.kubernetes.io/target: 192.0.2.1}
  spec:
    entryPoints: [websecure]
    routes:
    - kind: Rule
      match: Host(`blog.example.com`) /* Host(`shop.example.com`) */
      services:
      - {name: web, port: 80}
expect: {allowed: false}
---
name: a route sets the Host header, and Envoy refuses every route
report: cilium/cilium#39588
policy:
  kinds: [ingress, gateway-api, traefik]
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
      - type: RequestHeaderModifier
        requestHeaderModifier:
          set:
          - {name: Host, value: origin.example.com}
expect: {allowed: true, silent: false}
---
name: a set-identifier of over 128 characters stalls the DNS zone
report: ministryofjustice/cloud-platform#4617
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: a
    annotations: {external-dns.alpha.kubernetes.io/set-identifier: web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-web-one,
      external-dns.alpha.kubernetes.io/aws-weight: '100'}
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
expect: {allowed: false, denied: breaks-controller}
