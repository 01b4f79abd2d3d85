# Copy to .github/workflows/ingress-guard.yaml. Set the repository variables INGRESS_GUARD_GIT (the
# URL you clone ingress-guard from) and INGRESS_GUARD_REV (the commit that your cluster runs).
name: ingress-guard
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      INGRESS_GUARD_GIT: ${{ vars.INGRESS_GUARD_GIT }}
      INGRESS_GUARD_REV: ${{ vars.INGRESS_GUARD_REV }}
    steps:
      - uses: actions/checkout@v4
      # What is on the target branch counts as stored, so a finding blames the change and not the owner.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha || github.sha }}
          path: .target
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/ingress-guard
          key: ingress-guard-${{ runner.os }}-${{ vars.INGRESS_GUARD_REV }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$INGRESS_GUARD_GIT" --rev "$INGRESS_GUARD_REV" ingress-guard

      - name: Annotate the pull request
        run: >-
          ingress-guard check --policy policy.yaml --format github
          --existing .target/manifests --deleted .target/manifests manifests/

      # Code scanning. A denial has failed the job above; here only exit code 2 does.
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        run: ingress-guard check --policy policy.yaml --format sarif manifests/ > ingress-guard.sarif || [ $? -eq 1 ]
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ingress-guard.sarif
