# One attempt at a fix. It has a run of its own, which reviews nothing: the tests run the pull request's
# code, and that can replace any artifact of the run. The gate's workflow starts it.
name: review-gate fix
on:
  workflow_dispatch:
    inputs:
      pr: { description: The pull request's number, required: true }
concurrency:
  group: review-gate-fix-${{ inputs.pr }}
permissions: {}
jobs:
  # This job can write, so it has no model's key.
  claim:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the history
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the attempt and the comment
      issues: write # archived findings, if it has merged meanwhile
    outputs:
      fix-due: ${{ steps.gate.outputs.fix-due }}
      apply-due: ${{ steps.gate.outputs.apply-due }}
    steps:
      - uses: [[ it.action("") ]]
        id: gate
        with:
          pr: ${{ inputs.pr }}
          claim-fix: true

  # This job has the model's key, so it cannot write. Never check out the pull request here, or run anything from it.
  propose:
    needs: claim
    if: needs.claim.outputs.fix-due == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 50
    permissions:
      contents: read # the code
      pull-requests: read # the findings
      statuses: read # what a hosted reviewer reports
      checks: read # likewise
{%- for (_, permission) in it.fixers().token_logins() %}
      [[ permission ]]: write # the model. It writes nothing to the repository
{%- endfor %}
    outputs:
      sha256: ${{ steps.digest.outputs.sha256 }}
    steps:
{%- let agents = it.fixers() %}
{% include "install.yml" %}
      - name: Propose
{% include "keys.yml" %}
          PR: ${{ inputs.pr }}
        run: exec review-gate fix --pr "$PR" --output fix.json
      # Unlike an artifact, an output cannot be changed by a later job.
      - id: digest
        if: always()
        run: |
          if [ -f fix.json ]; then echo "sha256=$(sha256sum fix.json | cut -d ' ' -f 1)" >>"$GITHUB_OUTPUT"; fi
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: fix
          path: fix.json
          if-no-files-found: ignore
          overwrite: true
          retention-days: 7

  # This job runs the pull request's code, and a model's. Give it no secret, environment, `id-token` or cache,
  # and only a runner that is thrown away.
  test:
    needs: propose
    runs-on: ubuntu-latest
    timeout-minutes: 50
    cache-mode: none
    permissions:
      contents: read # the code
      pull-requests: read # which commit that is
      statuses: read # read with the pull request
      checks: read # likewise
    steps:
      - uses: [[ it.action("/setup") ]]
      # For tags, submodules and LFS files. The tests also run without those.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        continue-on-error: true
        with:
          ref: refs/pull/${{ inputs.pr }}/head
          fetch-depth: 0
          submodules: recursive
          lfs: true
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: fix, merge-multiple: true }
{% include "test-tools.yml" %}
      - name: Test
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ inputs.pr }}
        run: exec review-gate test-fix fix.json --pr "$PR" --output tests.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: tests
          path: tests.json
          overwrite: true
          retention-days: 7

  # This job can push, so it has no model's key, and runs nothing of the pull request. It applies every rule again.
  deliver:
    needs: [claim, propose, test]
    if: always() && (needs.claim.outputs.fix-due == 'true' || needs.claim.outputs.apply-due == 'true')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the fix
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the attempt and the comment
      issues: write # archived findings, if it has merged meanwhile
      actions: write # starts the next review
    steps:
      # Unlike a name, a pattern may match nothing. Whatever is missing is reported as a failed attempt.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true
        with: { pattern: fix, merge-multiple: true }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true
        with: { pattern: tests, merge-multiple: true }
      # For your own workflows to start on the fix without an approval, add an App's token as `push-token`.
      - uses: [[ it.action("") ]]
        with:
          pr: ${{ inputs.pr }}
          fix: fix.json
          fix-sha256: ${{ needs.propose.outputs.sha256 }}
          fix-tests: tests.json
          dispatch: review-gate.yml
