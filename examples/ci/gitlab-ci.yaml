# Copy into .gitlab-ci.yml. Set the CI/CD variables INGRESS_GUARD_GIT (the URL you clone
# ingress-guard from) and INGRESS_GUARD_REV (the commit that your cluster runs).
ingress-guard:
  image: rust:1.95
  cache:
    key: ingress-guard-$INGRESS_GUARD_REV
    paths: [.tools]
  script:
    - cargo install --locked --root .tools --git "$INGRESS_GUARD_GIT" --rev "$INGRESS_GUARD_REV" ingress-guard
    - .tools/bin/ingress-guard check --policy policy.yaml manifests/
