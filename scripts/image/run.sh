#!/usr/bin/env bash
# Builds the image as a release does, and runs in it all that the release, the smoke test and the action run: run.sh [IMAGE]
# IMAGE is one that is built already, by any name that `buildah pull` takes, such as docker-archive:image.tar.
# The variables RUST_IMAGE, GIT_IMAGE and PROFILE replace the Dockerfile's arguments.
set -euo pipefail
cd "$(dirname "$0")/../.."

# The scripts run unchanged. Their `docker` is buildah.
PATH=$PWD/scripts/image/bin:$PATH
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
BUILT_IMAGE=${1:-} VERSION=$version GH_TOKEN=none GITHUB_ACTOR=nobody GITHUB_REPOSITORY=example/review-gate \
    GITHUB_SERVER_URL=https://github.com scripts/release.sh image local
image=ghcr.io/example/review-gate:v$version-local
.github/smoke.sh "$image"

CONTAINER=$(buildah from --quiet --pull-never "$image")
trap 'buildah rm "$CONTAINER" >/dev/null' EXIT
export CONTAINER
# The action, against the fake GitHub on loopback. The tests share that container.
cargo test --locked --test it -- --ignored --test-threads 1 real::image::
