hosts:
  - {names: [pay.example.com], namespaces: [pay]}
  - {names: ["**.example.com"], namespaces: [auth], paths: [/oauth2]}
schemas:
  - name: no-test
    message: names may not start with test
    schema: {properties: {metadata: {properties: {name: {not: {pattern: ^test}}}}}}
defaults:
  ingressClassName: nginx
overrides:
  - match: {namespaces: [legacy]}
    rules: {snippets: {mode: warn}}
    reason: moving out
