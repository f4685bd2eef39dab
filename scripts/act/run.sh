#!/usr/bin/env bash
# Runs the workflows that `init` writes under nektos/act, against the fake GitHub on loopback and no other network.
# Needs Linux with user namespaces, ip, node, and act or else micromamba or conda.
# Arguments go to the tests, which are generated.rs, fixer.rs, people.rs, scene.rs and test_gate.rs in tests/it/real. --nocapture shows act's log.
set -euo pipefail
cd "$(dirname "$0")/../.."

version=0.2.87
prefix=$PWD/target/act-$version
PATH=$prefix/bin:$PATH
if ! command -v act >/dev/null; then
    installer=$(command -v micromamba || command -v conda) || {
        echo "error: install act, or micromamba to fetch it" >&2
        exit 1
    }
    "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "act=$version"
fi

# Cargo may have crates to download, and act calls out unless it cannot.
cargo test --quiet --locked --test it --no-run
ACT=$(command -v act) unshare --map-root-user --net bash -c \
    'ip link set lo up && exec cargo test --frozen --test it -- --ignored real::generated:: real::fixer:: real::people:: real::scene:: real::test_gate:: "$@"' - "$@"
