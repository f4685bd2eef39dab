#!/usr/bin/env bash
# Installs this commit as a user would, and runs the smoke test on it: install.sh crate|git [OPTION of cargo install]...
set -euo pipefail
cd "$(dirname "$0")/.."
from=${1:-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

case $from in
crate)
    cargo package --locked --no-verify --target-dir "$scratch"
    tar -xzf "$scratch"/package/review-gate-*.crate -C "$scratch"
    source=(--path "$scratch"/review-gate-*)
    ;;
git)
    # A checkout in CI is on no branch, so the commit gets a repository of its own.
    git init --quiet --bare --initial-branch=main "$scratch/source.git"
    git push --quiet "$scratch/source.git" HEAD:refs/heads/main
    source=(--git "file://$scratch/source.git")
    ;;
*)
    echo "usage: install.sh crate|git [OPTION of cargo install]..." >&2
    exit 2
    ;;
esac

cargo install --locked --root "$scratch/installed" "${source[@]}" "${@:2}"
PATH=$scratch/installed/bin:$PATH .github/smoke.sh
echo "It installs from $from, and passes the smoke test."
