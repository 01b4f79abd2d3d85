# Copy into .gitlab-ci.yml. Set the CI/CD variables INGRESS_GUARD_GIT (the URL you clone
# ingress-guard from) and INGRESS_GUARD_REV (the commit that your cluster runs).
ingress-guard:
  image: rust:1.95
  cache:
    key: ingress-guard-$INGRESS_GUARD_REV
    paths: [.tools]
  script:
    - cargo install --locked --root .tools --git "$INGRESS_GUARD_GIT" --rev "$INGRESS_GUARD_REV" ingress-guard
    # What is on the target branch counts as stored, so a finding blames the change and not the owner.
    - git fetch --depth 1 origin "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
    - mkdir .target && git archive FETCH_HEAD manifests | tar -x -C .target
    - .tools/bin/ingress-guard check --policy policy.yaml --existing .target/manifests --deleted .target/manifests manifests/
