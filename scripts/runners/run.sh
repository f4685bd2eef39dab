#!/usr/bin/env bash
# Runs `review-gate fix` under bubblewrap with pytest, vitest, Go, cargo and git-lfs. A script stands in for the model.
# Needs Linux with user namespaces, python3 with venv, npm, and their registries. The rest is installed if it is missing.
# Arguments go to the tests, which are runners.rs and sandbox.rs in tests/it/real.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix=$PWD/target/runners
PATH=$prefix/bin:$PATH
has() { command -v "$1" >/dev/null; }

missing=()
# Folders can be stacked since 0.11.
[[ $(bwrap --help 2>&1) == *--overlay* ]] || missing+=(bubblewrap)
has go || missing+=(go-nocgo)
has cargo-nextest || missing+=(cargo-nextest)
has git-lfs || missing+=(git-lfs)
if ((${#missing[@]})); then
    installer=$(command -v micromamba || command -v conda) || {
        echo "error: install ${missing[*]}, or micromamba to fetch them" >&2
        exit 1
    }
    verb=$([[ -d $prefix/conda-meta ]] && echo install || echo create)
    "$installer" "$verb" --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${missing[@]}"
fi
# Debian and Ubuntu have it, and conda-forge does not.
if ! has gotestsum; then
    as_root=$( ((EUID)) && echo sudo || echo env)
    "$as_root" apt-get update --quiet
    "$as_root" apt-get install --quiet --yes --no-install-recommends gotestsum
fi

# A bench keeps nothing, so each would compile Go's own library again.
go vet testing os
go build testing testing/internal/testdeps

RUNNERS_HOME=$HOME cargo test --locked --test it -- --ignored real::runners:: real::sandbox:: "$@"
