apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: good
  namespace: blog
spec:
  rules:
    - host: good.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: thief
  namespace: blog
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: "/login", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: same-route
  namespace: news
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: listed
  namespace: blog
spec:
  rules:
    - host: pay.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: stray-guest
  namespace: auth
spec:
  rules:
    - host: pay.example.com
      http:
        paths:
          - {path: "/admin", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: wildcard
  namespace: blog
spec:
  rules:
    - host: "*.example.org"
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: again
  namespace: blog
spec:
  rules:
    - host: blog.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: values
  namespace: blog
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: 60s
    nginx.ingress.kubernetes.io/proxy-body-sise: 8m
    nginx.ingress.kubernetes.io/auth-secret: shop/users
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/mirror-target: https://copy.example.org/
spec:
  rules:
    - host: values.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: paths
  namespace: blog
spec:
  rules:
    - host: paths.example.com
      http:
        paths:
          - {path: "/a;b[z-a]", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: snippet
  namespace: blog
  annotations:
    nginx.ingress.kubernetes.io/configuration-snippet: expires 1h;
spec:
  rules:
    - host: snippet.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: excused
  namespace: legacy
  annotations:
    nginx.ingress.kubernetes.io/configuration-snippet: expires 1h;
spec:
  rules:
    - host: legacy.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: test-name
  namespace: blog
spec:
  rules:
    - host: Upper.example.com
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: fallback
  namespace: blog
spec:
  rules:
    - host: ""
      http:
        paths:
          - {path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
