//! Workflows as people save them: their forms, events and permissions.

use super::{CONFIG, FORKS, Shop, WORKFLOW};

const ON: &str = "on:\n  pull_request: { types: [opened, synchronize, reopened, edited, closed] }\n  issue_comment:\n";
const JOBS: &str =
    "jobs:\n  gate:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: acme/review-gate@v1\n";

fn with_events(on: &str) -> String {
    format!("{on}\npermissions: write-all\n{JOBS}")
}

#[test]
fn no_encoding_or_way_to_pin_changes_the_result() {
    let mut shop = Shop::set_up("");
    let text = shop.read(WORKFLOW).to_owned();
    let utf16: Vec<_> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    shop.file(WORKFLOW, utf16).doctor().is_clean();
    for same in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        format!("---\n{}...\n", text.replace("\non:", "\n\"on\":")),
        text.replace(
            "acme/review-gate@main",
            &format!("'Acme/Review-Gate@{}'", "1a".repeat(20)),
        ),
        text.replace(
            "acme/review-gate@main",
            "docker://ghcr.io/acme/review-gate:1",
        ),
        text.replace("  pull_request:", "  pull_request_target:"),
        text.replace(
            "with:\n",
            "with:\n          token: ${{ secrets.GITHUB_TOKEN }}\n",
        ),
    ] {
        shop.file(WORKFLOW, same).doctor().is_clean();
    }
}

#[test]
fn a_workflow_that_github_would_reject_is_named_with_the_cause() {
    let mut shop = Shop::set_up("");
    shop.file(".github/workflows/other.yml", "on: [")
        .doctor()
        .is_clean();
    for (text, line, cause) in [
        (format!("on: push\nname: a: b\n{JOBS}"), 2, "it is not YAML"),
        (
            format!("on: push\non: status\n{JOBS}"),
            2,
            "the key `on` is there twice",
        ),
        (
            format!("on: push\nenv:\n  <<: {{}}\n{JOBS}"),
            3,
            "merge key",
        ),
        (format!("on: *missing\n{JOBS}"), 1, "unknown anchor"),
        (
            format!("{ON}permissions: write\n{JOBS}"),
            4,
            "`read-all`, `write-all` or a mapping",
        ),
        (
            format!("{ON}permissions:\n  statuses: true\n{JOBS}"),
            5,
            "`statuses` must be",
        ),
        (
            with_events("on: push").replace("runs-on", "runs_on"),
            4,
            "has no `runs-on`",
        ),
        (with_events(ON).replace("@v1", ""), 10, "names no version"),
        (
            with_events(ON).replace("ubuntu", "macos"),
            7,
            "cannot start the action's container",
        ),
        (JOBS.into(), 1, "it has no `on`"),
        (String::new(), 1, "it is empty"),
    ] {
        shop.file(WORKFLOW, text)
            .doctor()
            .finds(&["problem workflow"])
            .says(cause)
            .at(&format!("{WORKFLOW}:{line}"));
    }
    shop.file(WORKFLOW, b"name: caf\xe9")
        .doctor()
        .finds(&["problem workflow"])
        .says("Save it as UTF-8");
}

#[test]
fn a_short_on_has_only_the_default_types_and_the_fix_mends_it() {
    let mut shop = Shop::set_up("");
    let fix = "pull_request: { types: [opened, synchronize, reopened, edited, closed] }";
    shop.file(WORKFLOW, with_events("on: pull_request"));
    shop.doctor()
        .finds(&["problem events"; 3])
        .says("The event `issue_comment` starts no run")
        .says(fix);
    shop.file(WORKFLOW, with_events("on: [pull_request, issue_comment]"));
    shop.doctor()
        .finds(&["problem events"; 2])
        .says("lacks `edited`")
        .says("lacks `closed`")
        .at(&format!("{WORKFLOW}:1"));
    shop.file(
        WORKFLOW,
        with_events(&format!("on:\n  {fix}\n  issue_comment:")),
    )
    .doctor()
    .is_clean();
    shop.edit(WORKFLOW, ", closed", "")
        .file(CONFIG, "[archive]\nissues = false")
        .doctor()
        .is_clean();
}

#[test]
fn events_may_be_spread_over_workflows() {
    let mut shop = Shop::set_up("");
    shop.file(WORKFLOW, with_events(&ON.replace("  issue_comment:\n", "")))
        .doctor()
        .finds(&["problem events"]);
    shop.file(
        ".github/workflows/commands.yml",
        with_events("on: issue_comment"),
    )
    .doctor()
    .is_clean();
}

#[test]
fn a_filter_must_not_skip_a_pull_request_into_the_default_branch() {
    let mut shop = Shop::set_up("");
    for (filter, problems) in [
        ("branches: main", 0),
        ("branches: ['**', '!release/*']", 0),
        ("branches: [master]", 1),
        ("branches: ['*', '!ma*']", 1),
        ("branches-ignore: [main]", 1),
        ("paths-ignore: ['docs/**']", 1),
    ] {
        shop.file(
            WORKFLOW,
            with_events(&ON.replace("{ types", &format!("{{ {filter}, types"))),
        );
        shop.doctor().finds(&vec!["problem events"; problems]);
    }
}

#[test]
fn a_change_of_source_needs_the_new_bots_events_and_an_if_that_lets_them_through() {
    let mut shop = Shop::set_up("--source coderabbit");
    shop.edit(WORKFLOW, "  status:\n", "")
        .doctor()
        .finds(&["problem events"])
        .says("add `status:`");
    shop.edit(CONFIG, "\"coderabbit\"", "\"bugbot\"");
    let found = shop
        .doctor()
        .finds(&["problem events", "problem events", "problem bot"]);
    found
        .says("`check_run: { types: [completed] }`")
        .says("user.id == 206951365")
        .at(&shop.place(WORKFLOW, "if: >-"));

    let mut shop = Shop::set_up("--source greptile");
    shop.edit(WORKFLOW, "'Greptile Review'", "'Greptile'")
        .edit(WORKFLOW, "submitted, ", "");
    shop.doctor()
        .finds(&["problem events"; 2])
        .says("lacks `submitted`")
        .says("check_run.name == 'Greptile Review'");
}

#[test]
fn a_posted_gate_needs_to_hear_of_ready_drafts_and_edited_reviews() {
    let mut shop = Shop::set_up("--reviewer claude");
    shop.edit(WORKFLOW, ", ready_for_review", "").edit(
        WORKFLOW,
        "types: [submitted, edited, dismissed]",
        "types: submitted",
    );
    shop.doctor()
        .finds(&["problem events"; 2])
        .says("lacks `ready_for_review`")
        .says("types: [submitted, edited]");
}

#[test]
fn the_workflow_for_forks_must_follow_a_renamed_one() {
    let mut shop = Shop::set_up("--forks");
    shop.edit(WORKFLOW, "name: review-gate\n", "name: Merge gate\n");
    shop.doctor()
        .finds(&["problem events"])
        .says("List `Merge gate`")
        .at(&shop.place(FORKS, "workflow_run:"));
    shop.edit(FORKS, "[review-gate]", "[Merge gate]")
        .doctor()
        .is_clean();
}

#[test]
fn a_jobs_permissions_replace_the_workflows_and_may_be_an_alias() {
    let mut shop = Shop::set_up("");
    let all =
        "{ contents: read, statuses: write, checks: write, pull-requests: write, issues: write }";
    let own = |permissions: &str| {
        JOBS.replace(
            "    steps",
            &format!("    permissions: {permissions}\n    steps"),
        )
    };
    shop.file(WORKFLOW, format!("{ON}permissions: {all}\n{JOBS}"))
        .doctor()
        .is_clean();
    shop.file(
        WORKFLOW,
        format!("{ON}permissions: &all {all}\n{}", own("*all")),
    )
    .doctor()
    .is_clean();
    shop.file(
        WORKFLOW,
        format!("{ON}permissions: write-all\n{}", own("read-all")),
    );
    let fix =
        "Set `statuses: write`, `checks: write`, `pull-requests: write` and `issues: write` in";
    shop.doctor()
        .finds(&["problem permissions"])
        .says(fix)
        .at(&shop.place(WORKFLOW, "read-all"));
}

#[test]
fn the_configuration_decides_which_permissions_are_needed() {
    let mut shop = Shop::set_up("--reviewer claude");
    shop.edit(WORKFLOW, "issues: write", "issues: none")
        .doctor()
        .finds(&["problem permissions"; 2])
        .says("`issues: write`");
    shop.edit(CONFIG, "[archive]", "[archive]\nissues = false")
        .doctor()
        .is_clean();
    shop.configure("resolve_threads = true");
    shop.doctor()
        .finds(&["problem permissions"; 3])
        .says("may not resolve threads")
        .says("`contents: write`");
    shop.edit(WORKFLOW, "contents: read # the history", "contents: write")
        .edit(FORKS, "contents: read", "contents: write")
        .doctor()
        .is_clean();
    shop.edit(WORKFLOW, "pull-requests: read", "pull-requests: none");
    shop.doctor()
        .finds(&["problem permissions"])
        .says("The job `review` may not read the pull request");
}

#[test]
fn a_reusable_workflow_is_not_taken_for_a_sound_or_a_missing_one() {
    let mut shop = Shop::set_up("");
    let caller = |called: &str| format!("{ON}jobs:\n  gate:\n    uses: {called}\n");
    shop.file(
        WORKFLOW,
        caller("acme/ci/.github/workflows/review-gate.yml@v1"),
    )
    .doctor()
    .finds(&["unseen workflow"]);
    shop.file(
        ".github/workflows/shared.yml",
        with_events("on: workflow_call"),
    );
    shop.file(WORKFLOW, caller("./.github/workflows/shared.yml"))
        .doctor()
        .finds(&["problem workflow"])
        .says("does not grant");
}

#[test]
fn a_repository_without_a_set_up_is_sent_to_init() {
    let mut shop = Shop::bare();
    shop.file(
        ".github/workflows/ci.yml",
        "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n",
    );
    let expected = [
        "problem default-branch",
        "problem workflow",
        "problem required-status",
    ];
    shop.doctor()
        .finds(&expected)
        .says("Run `review-gate init`, and merge");
}

#[test]
fn each_placeholder_is_found_but_not_one_in_a_comment() {
    let mut shop = Shop::set_up("--forks");
    shop.edit(
        WORKFLOW,
        "name: review-gate\n",
        "# From OWNER/review-gate\nname: review-gate\n",
    )
    .doctor()
    .is_clean();
    shop.edit(FORKS, "acme/", "OWNER/");
    shop.doctor()
        .finds(&["problem workflow"])
        .at(&shop.place(FORKS, "OWNER"))
        .says("Replace it with the account");
}

#[test]
fn copilot_needs_the_event_of_being_requested_again() {
    Shop::set_up("--source copilot")
        .edit(WORKFLOW, "      - review_requested\n", "")
        .doctor()
        .finds(&["problem events"])
        .says("lacks `review_requested`");
}
