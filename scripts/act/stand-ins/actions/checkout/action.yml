name: checkout
description: Checks nothing out, so the steps after it show that they also work without a checkout
inputs:
  ref: { description: What to check out }
  fetch-depth: { description: How many commits }
  submodules: { description: Whether they come too }
  lfs: { description: Whether large files come too }
  persist-credentials: { description: Whether git keeps the token }
runs:
  using: composite
  steps:
    - shell: bash
      run: "true"
