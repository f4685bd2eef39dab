# A run that a review starts cannot reach the App's key. So this one does nothing, and the gate's workflow follows it.
name: review-gate reviews
on:
  pull_request_review:
    types: [submitted, edited, dismissed]
  pull_request_review_comment:
    types: [created, edited, deleted]
permissions: {}
jobs:
  relay:
    name: relay
    # What the App itself posts, and mere talk, start no job.
    if: >-
      github.event.sender.login != 'acme-review-gate[bot]' &&
      (github.event.review.state == 'approved' || github.event.review.state == 'changes_requested' ||
      github.event.action == 'dismissed' || contains(github.event.changes.body.from, 'review-gate') ||
      contains(github.event.comment.body, 'review-gate'))
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: "true"
