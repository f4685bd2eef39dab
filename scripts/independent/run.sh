#!/usr/bin/env bash
# Holds the program against what others wrote: GitHub's schemas, its sample events, and two linters.
# Needs node, actionlint, zizmor and shellcheck.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

npm ci --prefix scripts/independent --ignore-scripts --no-audit --no-fund
FAKE_GITHUB_LOG=$scratch/traffic cargo test --quiet --test it -- action:: archive:: decisions:: panel:: any_size
program=$PWD/target/debug/review-gate
node scripts/independent/api.mjs "$scratch/traffic"
node scripts/independent/events.mjs "$program" "$scratch"

git init --quiet "$scratch/user"
"$program" -C "$scratch/user" init --forks >/dev/null
workflows=$scratch/user/.github/workflows
awk -v folder="$workflows" '/^```/ { file = /yaml/ ? folder "/documented-" ++count ".yml" : ""; next } file { print > file }' \
    README.md docs/*.md
actionlint .github/workflows/*.yml "$workflows"/*.yml
zizmor --offline action.yml .github/workflows/*.yml "$workflows"/*.yml
shellcheck .ci/run scripts/*.sh scripts/*/*.sh
echo "The independent checks pass."
