name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true
jobs:
  test:
    name: format, clippy and tests
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: .ci/run
  independent:
    name: independent checks
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/lint" --override-channels --channel conda-forge \
            actionlint=1.7.12 zizmor=1.23.1 shellcheck
          PATH="$PATH:$RUNNER_TEMP/lint/bin" scripts/independent/run.sh
  image:
    name: image
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: docker build --tag review-gate . && docker run --rm review-gate demo
