  evaluate:
{%- if let Some(bot) = it.bot() %}
    # Of all comments, statuses and checks, only commands and what [[ bot.title ]] says start a job.
    if: >-
{%- if let Some(status) = bot.status %}
      (github.event_name != 'status' || (github.event.context == '[[ status ]]' && github.event.state != 'pending')) &&
{%- endif %}
{%- if let Some(check) = bot.check %}
      (github.event_name != 'check_run' || github.event.check_run.name == '[[ check ]]') &&
{%- endif %}
{%- if it.bot_is_requested() %}
      (github.event.action != 'review_requested' || github.event.requested_reviewer.id == [[ bot.id ]]) &&
{%- endif %}
      (github.event_name != 'pull_request_review_comment' || github.event.action != 'created' ||
      contains(github.event.comment.body, '/review-gate')) &&
      (github.event_name != 'issue_comment' || (github.event.issue.pull_request && (
{%- if bot.speaks_in_comments %}
      github.event.comment.user.id == [[ bot.id ]] ||
{%- endif %}
      contains(github.event.comment.body, '/review-gate') || contains(github.event.changes.body.from, '/review-gate'))))
{%- else if it.args.chooses_reviewer() %}
    # A comment with no command starts no job, and neither does a person's review with no verdict.
    if: >-
      (github.event_name != 'issue_comment' || (github.event.issue.pull_request &&
      (contains(github.event.comment.body, '/review-gate') || contains(github.event.changes.body.from, '/review-gate')))) &&
      (github.event_name != 'pull_request_review_comment' || contains(github.event.comment.body, '/review-gate') ||
      (github.event.action != 'created' &&
      (contains(github.event.comment.body, 'review-gate') || contains(github.event.changes.body.from, 'review-gate')))) &&
      (github.event_name != 'pull_request_review' || github.event.action == 'dismissed' ||
      github.event.review.state == 'approved' || github.event.review.state == 'changes_requested' ||
      contains(github.event.review.body, 'review-gate') || contains(github.event.changes.body.from, 'review-gate'))
{%- else %}
    # A comment with no command starts no job.
    if: >-
      github.event_name != 'issue_comment' || (github.event.issue.pull_request &&
      (contains(github.event.comment.body, '/review-gate') || contains(github.event.changes.body.from, '/review-gate')))
{%- endif %}
    runs-on: ubuntu-latest
    timeout-minutes: 30
{% include "permissions.yml" %}
{%- if it.has_reviewer() %}
    outputs:
      pr: ${{ steps.gate.outputs.pr }}
      head: ${{ steps.gate.outputs.head }}
      due: ${{ steps.gate.outputs.due }}
{%- endif %}
    steps:
      - uses: [[ it.action("") ]]
{%- if it.has_reviewer() %}
        id: gate
{%- endif %}
        with:
          pr: ${{ inputs.pr }}
{%- if it.args.tests %}
          dispatch-tests: review-gate-tests.yml
{%- endif %}
{%- if it.has_fixer() %}
          dispatch: review-gate-fix.yml
{%- endif %}
{%- if let Some(bot) = it.bot() %}
          # Seconds that a push's run waits for [[ bot.title ]], whose own events may start no run that can post.
{%- if it.has_fixer() %}
          wait: ${{ (github.event_name == 'workflow_dispatch' || github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository) && 600 || 0 }}
{%- else %}
          wait: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository && 600 || 0 }}
{%- endif %}
{%- endif %}
{%- if it.has_reviewer() %}
{%- let agents = it.reviewers() %}
          claim: true # two events on one head pay for one review

  # This job has the model's key, so it cannot write. Never check out the pull request here, or run anything from it.
  review:
    needs: evaluate
    if: ${{ !cancelled() && needs.evaluate.outputs.due != '' && needs.evaluate.outputs.due != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        gate: ${{ fromJSON(needs.evaluate.outputs.due) }}
    concurrency:
      group: review-gate-${{ needs.evaluate.outputs.pr }}-${{ matrix.gate }}
      cancel-in-progress: true # a new push ends the review of the old head
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read # the code
      pull-requests: read # earlier reviews, and decisions
      issues: read # the issues that the pull request closes
      statuses: read # what a hosted reviewer reports
      checks: read # likewise
{%- for (_, permission) in it.reviewers().token_logins() %}
      [[ permission ]]: write # the model. It writes nothing to the repository
{%- endfor %}
    steps:
{% include "install.yml" %}
      - name: Review
        timeout-minutes: 40
{% include "keys.yml" %}
          PR: ${{ needs.evaluate.outputs.pr }}
          GATE: ${{ matrix.gate }}
          COMMIT: ${{ needs.evaluate.outputs.head }}
        run: exec review-gate review --pr "$PR" --gate "$GATE" --commit "$COMMIT" --output answer.json
{%- if it.args.enterprise_server %}
      # Enterprise Server runs no later version of the artifact actions.
      - uses: actions/upload-artifact@c6a3b2bd78b3985e4b2f15397fec357f0fd808de # v3.2.2-node20
{%- else %}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
{%- endif %}
        if: always()
        with:
          name: answer-${{ matrix.gate }}
          path: answer.json
          if-no-files-found: ignore
{%- if !it.args.enterprise_server %}
          overwrite: true
{%- endif %}
          retention-days: 7

  # This job can write, so it has no model's key.
  publish:
    needs: [evaluate, review]
    if: always() && needs.evaluate.outputs.due != '' && needs.evaluate.outputs.due != '[]'
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        gate: ${{ fromJSON(needs.evaluate.outputs.due) }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
{% include "permissions.yml" %}
    steps:
{%- if it.args.enterprise_server %}
      - uses: actions/download-artifact@ad191675b41f6a5b46da9a048cb6893812da158b # v3.1.0-node20
        continue-on-error: true # there may be no answer
        with:
          name: answer-${{ matrix.gate }}
{%- else %}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: answer-${{ matrix.gate }} # unlike a name, it may match nothing
          merge-multiple: true
{%- endif %}
      # A missing answer is reported as a failure, unless a newer review cancelled this one.
      - uses: [[ it.action("") ]]
        if: hashFiles('answer.json') != '' || needs.review.result != 'cancelled'
        with:
          pr: ${{ needs.evaluate.outputs.pr }}
          gate: ${{ matrix.gate }}
          commit: ${{ needs.evaluate.outputs.head }}
          answer: answer.json
{%- if it.has_fixer() %}
          dispatch: review-gate-fix.yml
{%- endif %}
{%- endif %}
