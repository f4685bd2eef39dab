name: review
on:
  workflow_dispatch:
    inputs:
      pr:
        description: The pull request's number
        required: true
permissions: {}
jobs:
  review:
    name: review
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: reviewer
    concurrency: review-${{ inputs.pr }}
    permissions:
      contents: write # the review's commit
      pull-requests: read # replaced heads and decisions
    env:
      PR: ${{ inputs.pr }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: OWNER/review-gate/setup@main # zizmor: ignore[unpinned-uses]
      - name: Install Claude Code, before there is a checkout to configure npm
        run: npm install --global @anthropic-ai/claude-code@2.1.358 --allow-scripts=@anthropic-ai/claude-code # zizmor: ignore[adhoc-packages]
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          gh auth setup-git
          gh pr checkout "$PR"
          # Exit 1 is a rejection, which is committed too.
          review-gate review --gate code-review --reviewer claude --pr "$PR" || [ $? = 1 ]
      - name: Sign and push
        env:
          REVIEWER_KEY: ${{ secrets.REVIEWER_KEY }}
        run: |
          (umask 077 && echo "$REVIEWER_KEY" >"$RUNNER_TEMP/key")
          git add --all
          git -c user.name=reviewer -c user.email=reviewer@example.invalid \
            -c gpg.format=ssh -c user.signingKey="$RUNNER_TEMP/key" commit --gpg-sign -m "Review"
          git push
          until [ "$(gh pr view "$PR" --json headRefOid --jq .headRefOid)" = "$(git rev-parse HEAD)" ]; do sleep 2; done
  # The run for a push made with the workflow token waits for approval, so the gate comes next.
  gate:
    name: gate
    needs: review
    runs-on: ubuntu-latest
    permissions:
      contents: read # the history
      statuses: write # the required status
      checks: write # a check run for each gate
      pull-requests: write # the comment
    steps:
      - uses: OWNER/review-gate@main # zizmor: ignore[unpinned-uses]
        with:
          pr: ${{ inputs.pr }}
