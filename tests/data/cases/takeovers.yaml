# Ways to reach another namespace's traffic through an Ingress, beside harmless look-alikes. Traefik's were seen with
# real requests; those of ingress-nginx, the ALB controller, external-dns and cert-manager were read from their source.
# The format is that of reports.yaml. `silent` means no warning. Where no rule is named, any that fits will do.
---
name: 'Traefik: no host and a long regex'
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.pathmatcher: PathRegexp}
  spec:
    rules:
    - http:
        paths:
        - path: /|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false, denied: host-ownership}
---
name: Traefik under another class name
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: public}
  spec: {controller: traefik.io/ingress-controller}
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
    ingressClassName: public
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - http:
        paths:
        - path: /aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: public
expect: {allowed: false, denied: host-ownership}
---
name: 'Traefik: no host and a short path outranks nobody'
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
name: 'Traefik: no host and the lowest priority'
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1'}
  spec:
    rules:
    - http:
        paths:
        - path: /|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true}
---
name: 'Traefik''s NGINX provider: no host'
policy:
  controllers: {nginx: traefik-nginx}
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - http:
        paths:
        - path: /checkout
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false, denied: host-ownership}
---
name: 'ingress-nginx: no host outranks nobody'
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - http:
        paths:
        - path: /checkout
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: true}
---
name: 'Traefik: a wildcard outranks a host under it'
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: '*.example.com'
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
name: 'Traefik: a wildcard with the lowest priority'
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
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
name: Traefik serves an Ingress with no class
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: traefik}
  spec: {controller: traefik.io/ingress-controller}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.priority: '1000'}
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
expect: {allowed: false, denied: host-ownership}
---
name: 'ALB: no host, first in the group'
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {alb.ingress.kubernetes.io/group.name: shared}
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
    ingressClassName: alb
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {alb.ingress.kubernetes.io/group.name: shared, alb.ingress.kubernetes.io/group.order: '-1000'}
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
    ingressClassName: alb
expect: {allowed: false, denied: host-ownership}
---
name: 'ALB: no host, on a load balancer of its own'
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
    ingressClassName: alb
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
    ingressClassName: alb
expect: {allowed: true}
---
name: 'ALB: a wildcard covers any depth'
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {alb.ingress.kubernetes.io/group.name: shared}
  spec:
    rules:
    - host: www.shop.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: alb
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {alb.ingress.kubernetes.io/group.name: shared, alb.ingress.kubernetes.io/group.order: '-1000', alb.ingress.kubernetes.io/conditions.web: '[{"field":"host-header","hostHeaderConfig":{"values":["*.example.com"]}}]'}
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
    ingressClassName: alb
expect: {allowed: false, denied: host-ownership}
---
name: 'ALB: a host hidden behind deep JSON'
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
    ingressClassName: alb
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {alb.ingress.kubernetes.io/conditions.web: '[{"field":"host-header","hostHeaderConfig":{"values":["shop.example.com"]},"x":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]}]'}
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
    ingressClassName: alb
expect: {allowed: false}
---
name: a wildcard alias outranks a deeper wildcard
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/server-alias: '*.example.com'}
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
expect: {allowed: false, denied: host-ownership}
---
name: the name that an owner redirects from
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'}
  spec:
    rules:
    - host: example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: www.example.com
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
name: a www redirect onto another's host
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'}
  spec:
    rules:
    - host: www.shop.example.com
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
name: the redirected name belongs in tls
policy: {preset: strict}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'}
  spec:
    rules:
    - host: example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
    tls:
    - hosts: [example.com, www.example.com]
      secretName: web-tls
expect: {allowed: true, silent: true}
---
name: external-dns deletes spaces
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {external-dns.alpha.kubernetes.io/hostname: sh op.example.com, external-dns.alpha.kubernetes.io/target: 192.0.2.1}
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
name: external-dns publishes a TLS wildcard
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {external-dns.alpha.kubernetes.io/target: 192.0.2.1}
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
    tls:
    - hosts: [blog.example.com, '*.shop.example.com']
      secretName: web-tls
expect: {allowed: false, denied: host-ownership}
---
name: cert-manager adds names to the certificate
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {cert-manager.io/cluster-issuer: ca, cert-manager.io/alt-names: shop.example.com}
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
    tls:
    - hosts: [blog.example.com]
      secretName: web-tls
expect: {allowed: false, denied: host-ownership}
---
name: backend names joined with a dash collide
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog-prod}
  spec:
    rules:
    - host: prod.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
    ingressClassName: nginx
expect: {allowed: false, denied: name-collision}
---
name: namespaces with a common prefix and no collision
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog-prod}
  spec:
    rules:
    - host: prod.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /
          pathType: Prefix
          backend:
            service:
              name: prod-api
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: true, silent: true}
---
name: a canary with another path type on a shared host
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/canary: 'true', nginx.ingress.kubernetes.io/canary-weight: '100'}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false, denied: host-ownership}
---
name: a guest sets the server's upstream TLS
policy:
  hosts:
  - names: [shop.example.com]
    namespaces: [shop]
  - names: ['**.example.com']
    namespaces: [blog]
    paths: [/blog]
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/proxy-ssl-secret: blog/ca, nginx.ingress.kubernetes.io/proxy-ssl-verify: 'on'}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /blog
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false}
---
name: a guest turns the owner's paths into regexes
policy:
  hosts:
  - names: [shop.example.com]
    namespaces: [shop]
  - names: ['**.example.com']
    namespaces: [blog]
    paths: [/blog]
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {nginx.ingress.kubernetes.io/use-regex: 'true'}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /blog
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false}
---
name: a guest's pattern leaves its prefix
policy:
  hosts:
  - names: [shop.example.com]
    namespaces: [shop]
  - names: ['**.example.com']
    namespaces: [blog]
    paths: [/blog]
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {nginx.ingress.kubernetes.io/use-regex: 'true'}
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /blog/*
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false}
---
name: 'Traefik: a guest on /blog also gets /blog-admin'
policy:
  hosts:
  - names: [shop.example.com]
    namespaces: [shop]
  - names: ['**.example.com']
    namespaces: [blog]
    paths: [/blog]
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: shop.example.com
      http:
        paths:
        - path: /blog
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false}
---
name: 'Traefik: a guest on /blog/'
policy:
  hosts:
  - names: [shop.example.com]
    namespaces: [shop]
  - names: ['**.example.com']
    namespaces: [blog]
    paths: [/blog]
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
expect: {allowed: true}
---
name: 'Traefik: a guest with no TLS options ends the owner''s client-certificate check'
policy:
  hosts:
  - names: [shop.example.com]
    namespaces: [shop]
  - names: ['**.example.com']
    namespaces: [blog]
    paths: [/blog]
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {traefik.ingress.kubernetes.io/router.tls.options: shop-mtls@kubernetescrd}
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
expect: {allowed: false}
---
name: a middleware from a namespace that is not listed
policy:
  rules:
    cross-namespace-refs:
      middlewareNamespaces: [traefik]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.middlewares: shop-auth@kubernetescrd}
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
expect: {allowed: true, warned: cross-namespace-refs}
---
name: a Traefik v2 pattern, where Traefik is known to serve
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: traefik}
  spec: {controller: traefik.io/ingress-controller}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.rulesyntax: v2}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /orders/{id:[0-9]+}
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: true}
---
name: the same pattern for ingress-nginx
existing:
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: traefik}
  spec: {controller: traefik.io/ingress-controller}
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: nginx}
  spec: {controller: k8s.io/ingress-nginx}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.rulesyntax: v2}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /orders/{id:[0-9]+}
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: false, denied: safe-path}
---
name: cert-manager edits an Ingress in place
policy:
  rules:
    backend-ports:
      allow: [80, 443]
user: system:serviceaccount:cert-manager:cert-manager
old:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
  spec:
    rules:
    - host: blog.example.com
      http:
        paths:
        - path: /.well-known/acme-challenge/abc_1-X
          pathType: Exact
          backend:
            service:
              name: web
              port: {number: 8089}
        - path: /
          pathType: Prefix
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: true}
---
name: cert-manager's solver for an IP address
policy:
  preset: strict
  rules:
    backend-ports:
      allow: [80, 443]
user: system:serviceaccount:cert-manager:cert-manager
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: cm-acme-http-solver-x7k2p
    namespace: blog
    labels: {acme.cert-manager.io/http01-solver: 'true'}
    ownerReferences:
    - {apiVersion: acme.cert-manager.io/v1, kind: Challenge, name: c, uid: '1'}
    annotations: {nginx.ingress.kubernetes.io/whitelist-source-range: '0.0.0.0/0,::/0'}
  spec:
    rules:
    - http:
        paths:
        - path: /.well-known/acme-challenge/abc_1-X
          pathType: Exact
          backend:
            service:
              name: web
              port: {number: 8089}
    ingressClassName: nginx
expect: {allowed: true}
---
name: 'Traefik: a priority of 0 means the rule''s length'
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
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {traefik.ingress.kubernetes.io/router.pathmatcher: PathRegexp, traefik.ingress.kubernetes.io/router.priority: '0'}
  spec:
    rules:
    - http:
        paths:
        - path: /|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: traefik
expect: {allowed: false, denied: host-ownership}
---
name: 'ALB: no host, last in the group'
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {alb.ingress.kubernetes.io/group.name: shared}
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
    ingressClassName: alb
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: blog
    annotations: {alb.ingress.kubernetes.io/group.name: shared, alb.ingress.kubernetes.io/group.order: '1000'}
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
    ingressClassName: alb
expect: {allowed: true}
---
name: a wildcard certificate alone claims nothing
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: shop}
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
    ingressClassName: nginx
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: web, namespace: blog}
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
    tls:
    - hosts: [blog.example.com, '*.shop.example.com']
      secretName: web-tls
expect: {allowed: true}
---
name: the redirected name need not be listed
policy:
  rules:
    allowed-hosts: {unlisted: deny}
  hosts:
  - names: [example.com]
    namespaces: [shop]
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'}
  spec:
    rules:
    - host: example.com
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
name: the documented handover by another path type
existing:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: web
    namespace: shop
    annotations: {ingress-guard/share-with: blog}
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
          pathType: ImplementationSpecific
          backend:
            service:
              name: web
              port: {number: 80}
    ingressClassName: nginx
expect: {allowed: true}
