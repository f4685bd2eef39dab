# The gate `tests`. It has a run of its own, which holds no model's review: the tests run the pull
# request's code, and that can replace any artifact of the run.
name: review-gate tests
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  workflow_dispatch:
    inputs:
      pr: { description: The pull request's number, required: true }
      commit: { description: The full sha of its head, required: true }
concurrency:
  group: review-gate-tests-${{ inputs.pr || github.event.pull_request.number }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}
permissions: {}
jobs:
  # This job runs the pull request's code. Give it no secret, environment, `id-token` or cache, and only
  # a runner that is thrown away.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    cache-mode: none
    permissions:
      contents: read # the code
      pull-requests: read # earlier results
      statuses: read # read with the pull request
      checks: read # likewise
    steps:
      - uses: [[ it.action("/setup") ]]
{% include "test-tools.yml" %}
      - name: Test
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ inputs.pr || github.event.pull_request.number }}
          COMMIT: ${{ inputs.commit || github.event.pull_request.head.sha }}
        run: exec review-gate review --pr "$PR" --gate tests --commit "$COMMIT" --output tests.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: tests
          path: tests.json
          if-no-files-found: ignore
          overwrite: true
          retention-days: 7

  # This job can write, so it runs nothing of the pull request. It takes the result only for this gate and commit.
  publish:
    needs: test
    if: ${{ !cancelled() && (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository) }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
{% include "permissions.yml" %}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: tests, merge-multiple: true }
      - uses: [[ it.action("") ]]
        with:
          pr: ${{ inputs.pr }}
          gate: tests
          commit: ${{ inputs.commit || github.event.pull_request.head.sha }}
          answer: tests.json
{%- if it.has_reviewer() %}
          dispatch-review: review-gate.yml
{%- endif %}
{%- if it.has_fixer() %}
          dispatch: review-gate-fix.yml
{%- endif %}
