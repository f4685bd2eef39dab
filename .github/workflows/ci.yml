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
      # The scripts take act from conda-forge, and the runner has no conda.
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - run: sudo apt-get update && sudo apt-get install --yes bubblewrap
      # act, the agent programs and the sandbox use namespaces of their own.
      - run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
  minimum:
    name: the oldest supported Rust
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          cargo "+$version" test --locked
  install:
    name: install
    strategy:
      fail-fast: false
      matrix:
        from: [crate, git]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # git cannot push from a shallow clone
          persist-credentials: false
      - run: .github/install.sh "$FROM"
        env:
          FROM: ${{ matrix.from }}
  setup:
    name: setup action
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # actionlint does not know `$/setup` yet.
      - uses: ./setup # zizmor: ignore[self-repository]
      - run: .github/smoke.sh
        shell: bash
  independent:
    name: independent checks
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - run: |
          micromamba create --yes --prefix "$RUNNER_TEMP/lint" --override-channels --channel conda-forge \
            actionlint=1.7.12 shellcheck
          pipx install zizmor==1.33.1
          PATH="$PATH:$RUNNER_TEMP/lint/bin" scripts/independent/run.sh
  image:
    name: image
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: docker build --tag review-gate . && .github/smoke.sh review-gate
      - run: |
          docker save --output "$RUNNER_TEMP/image.tar" review-gate
          scripts/image/run.sh "docker-archive:$RUNNER_TEMP/image.tar"
