apiVersion: v2
name: ingress-guard
description: An admission webhook that guards a shared ingress proxy
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.21.0-0"
keywords: [ingress, admission, webhook, multi-tenancy]
