# Other repositories call this, with the workflow that `review-gate init --calls` writes.
# It runs as theirs: with their events, their configuration, their token, and the secrets that they pass.
name: review-gate, shared
on:
  workflow_call:
    inputs:
      pr:
        description: The pull request's number, for a run that is started by hand
        type: string
        required: false
{%- if !it.reviewers().secrets().is_empty() %}
    secrets:
{%- for name in it.reviewers().secrets() %}
      [[ name ]]: { required: false }
{%- endfor %}
{%- endif %}
permissions: {}
jobs:
{% include "jobs.yml" %}
