name: review-gate
description: A merge gate for pull requests that AI agents write and review
branding:
  icon: shield
  color: green
inputs:
  token:
    description: Reads the pull request, and posts the status, check runs, comment and issues
    default: ${{ github.token }}
  pr:
    description: The pull request's number, for events that name none
  config:
    description: The configuration's path on the default branch
    default: .github/review-gate.toml
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
outputs:
  status:
    description: The worst status of any gate, such as ACCEPTED or CHANGES_REQUESTED
  blocked:
    description: true if the pull request may not merge, else false
  report:
    description: The report as JSON, as `review-gate check --format json` prints it
runs:
  using: docker
  image: Dockerfile
  args: [action]
