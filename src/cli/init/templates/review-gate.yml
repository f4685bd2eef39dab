name: review-gate
# These triggers are safe here: nothing of the pull request is checked out or run.
on: # zizmor: ignore[dangerous-triggers]
  pull_request:
{%- if it.bot_is_requested() %}
    types:
      - opened
      - synchronize
      - reopened
      - edited
      - closed
      - ready_for_review
      - review_requested
{%- else if it.args.chooses_reviewer() %}
    types: [opened, synchronize, reopened, edited, closed, ready_for_review]
{%- else %}
    types: [opened, synchronize, reopened, edited, closed]
{%- endif %}
{%- if it.args.chooses_reviewer() %}
  pull_request_review:
    types: [submitted, edited, dismissed]
  pull_request_review_comment:
    types: [created, edited, deleted]
{%- endif %}
{%- if let Some(bot) = it.bot() %}
{%- if bot.status.is_some() %}
  status:
{%- endif %}
{%- if bot.check.is_some() %}
  check_run:
    types: [completed]
{%- endif %}
{%- endif %}
  issue_comment:
  merge_group:
  workflow_dispatch:
    inputs:
      pr: { description: The pull request's number, required: true }
permissions: {}
jobs:
{%- if let Some(called) = it.called_workflow() %}
  gate:
    uses: [[ called ]]
    # The most that any of its jobs needs. Each of them takes only its own part.
{% include "permissions.yml" %}
{%- for (_, permission) in it.reviewers().token_logins() %}
      [[ permission ]]: write # the model. It writes nothing to the repository
{%- endfor %}
    with:
      pr: ${{ inputs.pr }}
{%- if !it.reviewers().secrets().is_empty() %}
    secrets:
{%- for name in it.reviewers().secrets() %}
      [[ name ]]: ${{ secrets.[[ name ]] }} # zizmor: ignore[secrets-outside-env]
{%- endfor %}
{%- endif %}
{%- else %}
{% include "jobs.yml" %}
{%- endif %}
