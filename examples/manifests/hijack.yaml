apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: blog
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: 60s
spec:
  ingressClassName: nginx
  rules:
    - host: www.shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web
                port:
                  number: 80
