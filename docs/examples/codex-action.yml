name: review-gate
# A comment is safe to start on here: nothing of the pull request is checked out or run.
on: # zizmor: ignore[dangerous-triggers]
  pull_request:
    types: [opened, synchronize, reopened, edited, closed, ready_for_review]
  pull_request_review:
    types: [edited]
  pull_request_review_comment:
    types: [created, edited, deleted]
  issue_comment:
    types: [created, edited, deleted]
  merge_group:
permissions: {}
jobs:
  evaluate:
    name: evaluate
    if: >-
      !github.event.comment || ((github.event.issue.pull_request || github.event.pull_request) &&
      (contains(github.event.comment.body, 'review-gate') || contains(github.event.changes.body.from, 'review-gate')))
    runs-on: ubuntu-latest
    permissions:
      contents: read # the history
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the comment
      issues: write # deferred findings, on merge
    outputs:
      pr: ${{ steps.gate.outputs.pr }}
      head: ${{ steps.gate.outputs.head }}
      due: ${{ steps.gate.outputs.due }}
    steps:
      - uses: OWNER/review-gate@main # zizmor: ignore[unpinned-uses]
        id: gate
        with:
          claim: true

  review:
    name: review
    needs: evaluate
    if: contains(needs.evaluate.outputs.due, '"code-review"')
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: read # the code
      pull-requests: read # earlier reviews, and decisions
    steps:
      - uses: OWNER/review-gate/setup@main # zizmor: ignore[unpinned-uses]
      - name: Write the prompt, and stop if the head has moved
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ needs.evaluate.outputs.pr }}
          COMMIT: ${{ needs.evaluate.outputs.head }}
        run: |
          mkdir "$RUNNER_TEMP/task" && cd "$RUNNER_TEMP/task"
          review-gate prompt --gate code-review --pr "$PR" --commit "$COMMIT" >prompt.md
          review-gate schema findings --portable >schema.json
          printf '\nThe checkout is the default branch, without the change.\n' >>prompt.md
      # The default branch, never the pull request.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: openai/codex-action@52fe01ec70a42f454c9d2ebd47598f9fd6893d56 # v1.11
        with:
          openai-api-key: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          permission-profile: ":read-only"
          prompt-file: ${{ runner.temp }}/task/prompt.md
          output-schema-file: ${{ runner.temp }}/task/schema.json
          output-file: ${{ runner.temp }}/answer.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: answer
          path: ${{ runner.temp }}/answer.json
          overwrite: true

  publish:
    name: publish
    needs: [evaluate, review]
    if: ${{ !cancelled() && needs.review.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read # the history
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the review and the comment
      issues: write # deferred findings, on merge
    steps:
      # Unlike a name, a pattern may match nothing. The gate then reports that the reviewer failed.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: answer
          merge-multiple: true
      - uses: OWNER/review-gate@main # zizmor: ignore[unpinned-uses]
        with:
          pr: ${{ needs.evaluate.outputs.pr }}
          gate: code-review
          commit: ${{ needs.evaluate.outputs.head }}
          answer: answer.json
