name: review-gate
# pull_request_target runs the default branch's workflow. Never check out the pull request here, or run anything from it.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, synchronize, reopened, edited, closed, ready_for_review]
  issue_comment:
    types: [created, edited, deleted]
  workflow_run:
    workflows: [review-gate reviews]
    types: [completed]
permissions: {}
jobs:
  evaluate:
    name: evaluate
    # What an App posts starts runs, so the gate's own comment is left out.
    if: >-
      github.event.workflow_run.conclusion != 'skipped' &&
      (github.event_name != 'issue_comment' || (github.event.issue.pull_request &&
      github.event.sender.login != 'acme-review-gate[bot]' &&
      (contains(github.event.comment.body, '/review-gate') || contains(github.event.changes.body.from, '/review-gate'))))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: review-gate
    outputs:
      pr: ${{ steps.gate.outputs.pr }}
      head: ${{ steps.gate.outputs.head }}
      due: ${{ steps.gate.outputs.due }}
    steps:
      - uses: actions/create-github-app-token@bcd2ba49218906704ab6c1aa796996da409d3eb1 # v3.2.0
        id: app
        with:
          client-id: ${{ vars.GATE_CLIENT_ID }}
          private-key: ${{ secrets.GATE_PRIVATE_KEY }}
          permission-contents: read
          permission-statuses: write
          permission-checks: write
          permission-pull-requests: write
          permission-issues: write
      - uses: OWNER/review-gate@main # zizmor: ignore[unpinned-uses]
        id: gate
        with:
          token: ${{ steps.app.outputs.token }}
          claim: true

  # This job has the model's key, and never the App's.
  review:
    name: review
    needs: evaluate
    if: contains(needs.evaluate.outputs.due, '"code-review"')
    runs-on: ubuntu-latest
    timeout-minutes: 40
    environment: review-gate
    permissions:
      contents: read # the code
      pull-requests: read # earlier reviews, and decisions
    steps:
      - uses: OWNER/review-gate/setup@main # zizmor: ignore[unpinned-uses]
      - name: Install Claude Code
        run: npm install --global @anthropic-ai/claude-code@2.1.358 --allow-scripts=@anthropic-ai/claude-code # zizmor: ignore[adhoc-packages]
      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ needs.evaluate.outputs.pr }}
          COMMIT: ${{ needs.evaluate.outputs.head }}
        run: exec review-gate review --pr "$PR" --gate code-review --commit "$COMMIT" --output answer.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: answer
          path: answer.json
          if-no-files-found: ignore
          overwrite: true

  publish:
    name: publish
    needs: [evaluate, review]
    if: ${{ !cancelled() && needs.review.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: review-gate
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: answer
          merge-multiple: true
      - uses: actions/create-github-app-token@bcd2ba49218906704ab6c1aa796996da409d3eb1 # v3.2.0
        id: app
        with:
          client-id: ${{ vars.GATE_CLIENT_ID }}
          private-key: ${{ secrets.GATE_PRIVATE_KEY }}
          permission-contents: read
          permission-statuses: write
          permission-checks: write
          permission-pull-requests: write
          permission-issues: write
      - uses: OWNER/review-gate@main # zizmor: ignore[unpinned-uses]
        with:
          token: ${{ steps.app.outputs.token }}
          pr: ${{ needs.evaluate.outputs.pr }}
          gate: code-review
          commit: ${{ needs.evaluate.outputs.head }}
          answer: answer.json
