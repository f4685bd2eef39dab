# A fork's pull request gets a read-only token, also when someone reviews it. This workflow then posts for it, from the default branch.
name: review-gate for forks
{%- if it.takes_forks_tests() %}
# This trigger is safe here: nothing of the pull request is checked out or run.
{%- else %}
# This trigger is safe here: nothing of the pull request is checked out, downloaded or run.
{%- endif %}
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [review-gate{% if it.takes_forks_tests() %}, review-gate tests{% endif %}]
    types: [completed]
permissions: {}
jobs:
  evaluate:
    # A review's run may name this repository for a fork too. It then lists no pull request with its commit.
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') &&
      github.event.workflow_run.conclusion != 'skipped' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      (startsWith(github.event.workflow_run.event, 'pull_request_review') &&
      !contains(github.event.workflow_run.pull_requests.*.head.sha, github.event.workflow_run.head_sha)))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the history
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the comment
      issues: write # archived findings, on merge
    steps:
      - uses: [[ it.action("") ]]
{%- if let Some(bot) = it.bot() %}
        with:
          wait: 600 # seconds, for [[ bot.title ]] to finish
{%- endif %}
{%- if it.takes_forks_tests() %}

  # The fork's own code wrote this result, so it is taken only for the gate `tests` and that run's commit.
  tests:
    if: >-
      github.event.workflow_run.name == 'review-gate tests' && github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.conclusion == 'success' || github.event.workflow_run.conclusion == 'failure') &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
{% include "permissions.yml" %}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: tests
          merge-multiple: true
          path: result
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: [[ it.action("") ]]
        with:
          gate: tests
          commit: ${{ github.event.workflow_run.head_sha }}
          answer: result/tests.json
{%- if it.has_reviewer() %}
          dispatch-review: review-gate.yml
{%- endif %}
{%- endif %}
