//! The fixer's two workflows.

use super::{Shop, WORKFLOW};
use crate::support::some_rows;

const FIXER: &str = ".github/workflows/review-gate-fix.yml";

#[test]
fn what_init_writes_is_fine_and_says_that_ci_waits() {
    Shop::set_up(&["--fix", "--reviewer", "claude"])
        .doctor()
        .says("your own workflows wait for an approval")
        .is_clean();
    Shop::set_up(&["--fix", "gemini", "--source", "copilot"])
        .doctor()
        .is_clean();
}

#[test]
fn a_loop_that_would_stop_and_a_job_that_holds_too_much_are_problems() {
    for (path, from, to, words) in some_rows([
        (
            WORKFLOW,
            "          dispatch: review-gate-fix.yml\n",
            "",
            "does not start `review-gate-fix.yml`",
        ),
        (
            WORKFLOW,
            "actions: write",
            "actions: read",
            "may not start the next workflow",
        ),
        (
            FIXER,
            "          dispatch: review-gate.yml\n",
            "",
            "does not start `review-gate.yml`",
        ),
        (
            FIXER,
            "contents: write",
            "contents: read",
            "may not push the fix",
        ),
        (
            FIXER,
            "          fix-tests: tests.json\n",
            "",
            "every attempt fails",
        ),
        (
            FIXER,
            "          fix: fix.json\n",
            "",
            "no workflow delivers a fix",
        ),
        (FIXER, "    cache-mode: none\n", "", "can write the cache"),
        (
            FIXER,
            "    cache-mode: none\n",
            "    cache-mode: none\n    environment: live\n",
            "has a secret or an environment",
        ),
        (
            FIXER,
            "pull-requests: read # which commit that is",
            "id-token: write",
            "a token that writes",
        ),
    ]) {
        let mut shop = Shop::set_up(&["--fix", "--reviewer", "claude"]);
        shop.0
            .edit(super::CONFIG, "[fix]\n", "[fix]\ntest = [\"make\"]\n")
            .edit(path, from, to);
        assert_eq!(shop.doctor().says(words).0["result"], "problem");
    }
}
