# Each step's logic is in scripts/release.sh. See "Releasing" in CONTRIBUTING.md.
name: release
on:
  workflow_dispatch:
    inputs:
      version:
        description: The version in Cargo.toml, such as 1.2.3
        required: true
permissions: {}
concurrency:
  group: release
defaults:
  run:
    shell: bash
env:
  VERSION: ${{ inputs.version }}
  GH_TOKEN: ${{ github.token }}
jobs:
  draft:
    name: draft
    runs-on: ubuntu-latest
    permissions:
      contents: write # the draft release
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: scripts/release.sh draft
  binary:
    name: binary
    needs: draft
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: write # the release's files
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: scripts/release.sh binary "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
  image:
    name: image
    needs: draft
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, arch: amd64 }
          - { runner: ubuntu-24.04-arm, arch: arm64 }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read # the source
      packages: write # the image
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: scripts/release.sh image "$ARCH"
        env:
          ARCH: ${{ matrix.arch }}
  publish:
    name: publish
    needs: [binary, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write # the tag and the release
      packages: write # the image for both architectures
      id-token: write # signs the provenance
      attestations: write # stores it
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - id: image
        run: scripts/release.sh manifest
      # In a private repository, GitHub stores provenance only on Enterprise Cloud.
      - if: ${{ !github.event.repository.private || vars.ATTEST == 'true' }}
        uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
      - run: scripts/release.sh publish "$DIGEST"
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
