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
  answer:
    description: The path of a reviewer's answer to post first, or of what `review-gate review --output` saved
  gate:
    description: The posted gate that `answer` is for, if there are several
  commit:
    description: The full sha that the reviewer of `answer` read. A saved answer names its own
  claim:
    description: Whether to note the gates in `due` as handed out, so that another event on that head is given none
    default: "false"
  wait:
    description: How many seconds to keep looking for a hosted bot's review
    default: "0"
  claim-fix:
    description: Whether to store an attempt at a fix as started, if one is due
    default: "false"
  fix:
    description: The path of what `review-gate fix --output` saved, to deliver. A missing file is a failed attempt
  fix-sha256:
    description: The digest of `fix`, from an output of the job that proposed it
  fix-tests:
    description: The path of what `review-gate test-fix` saved
  push-token:
    description: An App's token to push the fix with, so that the project's own workflows start
  dispatch:
    description: A workflow's file name, to start with `pr` if a fix is due or, with `fix`, if the loop goes on
  dispatch-review:
    description: A workflow's file name, to start with `pr` if a review is due, as it may be once `answer` is posted
  dispatch-tests:
    description: A workflow's file name, to start with `pr` and `commit` if the tests are due after a comment or a dispatch
  runner-temp:
    description: Leave this out. It tells the container where later steps will find `report-file`
    default: host:${{ runner.temp }}
outputs:
  status:
    description: The worst status of any gate, such as ACCEPTED or CHANGES_REQUESTED
  blocked:
    description: true if the pull request may not merge, else false
  report:
    description: The report as JSON, as `review-gate check --format json` prints it. A long one is cut
  report-file:
    description: The path of a file with the whole report
  head:
    description: The commit that was judged
  pr:
    description: The pull request's number
  due:
    description: A JSON array of the posted gates whose review should run now
  fix-due:
    description: true if an attempt at a fix should start. With `claim-fix`, only if this job has started it
  apply-due:
    description: true if a maintainer's `apply` waits for a step with `fix` to push the offered patch
runs:
  using: docker
  image: Dockerfile
  args: [action]
