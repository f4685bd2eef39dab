=== rebase
rebased: REVIEW_REQUIRED blocked [('code-review', 3, [('Critical', 'fixed', 'uuid.go', 70)])]
note[REVIEW_STALE]: the review names "5f7de47c7dc58aa97aa088d71f450c6f0f48d170", which is not a commit of this pull request
--> .reviews/code-review/review-pr.json
 = help: If a force-push replaced that commit, the gate on GitHub still knows it: check with `--pr N` or `--previous-head SHA`. If it was never pushed, review the current code.

code-review: REVIEW_REQUIRED
  rounds    rejected → corrected → approved
  review    66c09af19eb3, self-reported
  summary   s 28215
  fixed     F-bf7e17e6 Critical Parse accepts anything (uuid.go:70)
  next      Reviewer: The approval is not for the current code. Run `review-gate review --gate code-review --reviewer claude` and commit what it writes. With a reviewer of your own:
              review-gate prompt --gate code-review
              review-gate record --gate code-review ANSWER_FILE

Merge blocked: a review is due (REVIEW_REQUIRED at f93ab69, against main)
withprev: ACCEPTED GREEN [('code-review', 3, [('Critical', 'fixed', 'uuid.go', 71)])]
again: ACCEPTED GREEN [('code-review', 3, [('Critical', 'fixed', 'uuid.go', 70)])]
code-review: ACCEPTED
  rounds    rejected → corrected → approved
  review    58230e8773ea, self-reported
  summary   s 28127

Merge allowed: the review passed (ACCEPTED at 5c705ad, against main)
