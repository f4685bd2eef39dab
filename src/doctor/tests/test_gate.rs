//! A gate of tests.

use super::{CONFIG, Shop};

const WORKFLOW: &str = ".github/workflows/review-gate-tests.yml";

fn shop(options: &str) -> Shop {
    let mut shop = Shop::set_up(&format!("--tests {options}"));
    shop.secrets.insert("ANTHROPIC_API_KEY".into());
    shop.edit(
        CONFIG,
        "[tests]\n",
        "[tests]\ncommand = [\"t\", \"{report}\"]\n",
    );
    shop
}

#[test]
fn what_init_writes_lacks_only_a_command_that_it_cannot_know() {
    let bare = Shop::set_up("--tests").doctor();
    bare.finds(&["problem tests"]).says("no test command");
    for options in ["", "--forks", "--reviewer claude --fix --forks"] {
        shop(options).doctor().is_clean();
    }
}

#[test]
fn each_way_to_expose_the_job_or_to_stall_the_review_is_named() {
    for (from, to, words) in [
        (
            "          PR:",
            "          KEY: ${{ secrets.ANTHROPIC_API_KEY }}\n          PR:",
            "has a secret",
        ),
        (
            "pull-requests: read",
            "pull-requests: write",
            "a token that writes",
        ),
        (
            "  pull_request:\n",
            "  pull_request_target:\n",
            "a fork's code",
        ),
        ("--gate tests", "--gate code-review", "No workflow runs"),
        ("          gate: tests\n", "", "No job posts"),
        (
            "          dispatch-review: review-gate.yml\n",
            "",
            "does not start the review",
        ),
    ] {
        shop("--reviewer claude")
            .edit(WORKFLOW, from, to)
            .doctor()
            .says(words);
    }
}
