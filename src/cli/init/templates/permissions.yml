    permissions:
      contents: read # the history
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the reviews and the comment
      issues: write # archived findings, on merge
{%- if it.args.tests %}
      actions: write # starts the next workflow
{%- else if it.has_fixer() %}
      actions: write # starts the fixer
{%- endif %}
