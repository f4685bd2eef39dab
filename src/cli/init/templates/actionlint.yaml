paths:
  .github/workflows/review-gate-fix.yml:
    # This key keeps a pull request's tests from writing the cache. actionlint 1.7.12 does not know it.
    ignore: ['unexpected key "cache-mode"']
