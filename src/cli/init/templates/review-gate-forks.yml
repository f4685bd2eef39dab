# A fork's pull request gets a read-only token. This workflow then posts for it, from the default branch.
name: review-gate for forks
# This trigger is safe here: nothing of the pull request is checked out, downloaded or run.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [review-gate]
    types: [completed]
permissions: {}
jobs:
  evaluate:
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') &&
      github.event.workflow_run.conclusion != 'skipped' &&
      github.event.workflow_run.head_repository.full_name != github.repository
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
