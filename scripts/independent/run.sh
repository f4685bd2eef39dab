#!/usr/bin/env bash
# Holds the program against what others wrote: GitHub's schemas, its sample events, and two linters.
# Needs node, actionlint, zizmor and shellcheck.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

npm ci --prefix scripts/independent --ignore-scripts --no-audit --no-fund
FAKE_GITHUB_LOG=$scratch/traffic cargo test --quiet --test it -- action:: archive:: decisions:: panel:: posted:: hosted:: workflows:: doctor:: said:: exemptions:: people:: fixing::delivery:: fixing::applying:: threads:: figures::
program=$PWD/target/debug/review-gate
node scripts/independent/api.mjs "$scratch/traffic"
node scripts/independent/events.mjs "$program" "$scratch"

workflows=$scratch/.github/workflows
mkdir -p "$workflows"
choices() {
    "$program" init --help | sed -n "s/.*--$1 .*possible values: \(.*\)]/\1/p" | tr -d , | grep .
}
generate() {
    local user=$scratch/user$1
    git init --quiet "$user"
    "$program" -C "$user" init --forks ${1:+"$1"} >/dev/null
    "$program" -C "$user" init --shared --from="acme/review-gate@$(git rev-parse HEAD)" ${1:+"$1"} >/dev/null
    for file in "$user"/.github/workflows/*; do cp "$file" "$workflows/init$1-${file##*/}"; done
    rm "$user/.github/workflows/review-gate.yml"
    "$program" -C "$user" init --calls=acme/.github@v1 ${1:+"$1"} >/dev/null
    cp "$user/.github/workflows/review-gate.yml" "$workflows/caller$1.yml"
}
generate ""
generate --people
for option in reviewer source; do
    names=$(choices "$option")
    for name in $names; do generate "--$option=$name"; done
done
for way in --reviewer=claude --reviewer=codex --source=coderabbit; do
    git init --quiet "$scratch/fix$way"
    "$program" -C "$scratch/fix$way" init "$way" --fix >/dev/null
    for file in "$scratch/fix$way"/.github/workflows/*; do cp "$file" "$workflows/fix$way-${file##*/}"; done
done
git init --quiet "$scratch/server"
"$program" -C "$scratch/server" init --reviewer claude --enterprise-server >/dev/null
cp "$scratch/server/.github/workflows/review-gate.yml" "$workflows/init-enterprise-server.yml"
cp docs/examples/*.yml "$workflows"
# In a repository that uses actionlint, what `init` writes passes as it is.
linted=$scratch/linted
git init --quiet "$linted"
echo "lint: ; actionlint" >"$linted/Makefile"
"$program" -C "$linted" init --reviewer copilot --fallback claude --fix --forks --tests --people >/dev/null
(cd "$linted" && actionlint)
# GitHub added these words after actionlint's release.
actionlint -ignore 'unexpected key "cache-mode"' -ignore 'unknown permission scope "copilot-requests"' .github/workflows/*.yml "$workflows"/*.yml
zizmor --offline action.yml setup/action.yml .github/workflows/*.yml "$workflows"/*.yml
shellcheck .ci/run .github/*.sh setup/*.sh scripts/*.sh scripts/*/*.sh scripts/image/bin/docker
echo "The independent checks pass."
