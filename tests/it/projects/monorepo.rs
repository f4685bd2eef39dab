//! A gate's own area, and its owners.

use super::prompt;
use crate::support::findings::{answer, finding};
use crate::support::{Pr, Report, text};

const TEAMS: &str = "[gates.billing]\nsource = \"posted\"\npaths = [\"billing/**\"]\nowners = [\"Admin\", \"reader\"]\nrounds = 1\n\
    [gates.web]\nsource = \"posted\"\npaths = [\"web/**\"]\n";

/// Each gate has a blocker.
fn rejected(more: &str) -> Pr {
    let mut pr = Pr::with_config(&format!("{TEAMS}{more}"));
    pr.write("billing/pay.rs", "pay();\n")
        .file("web/app.js", "show();\n");
    for (gate, path) in [("billing", "billing/pay.rs"), ("web", "web/app.js")] {
        pr.answered(answer(&[finding("High", "It fails", path, 1)]))
            .env("INPUT_GATE", gate)
            .run()
            .exits(0);
    }
    pr
}

fn dismiss(pr: &Pr, login: &str, gate: usize) -> Report {
    let id = text(&pr.check().gates()[gate]["findings"][0]["id"]).to_owned();
    pr.github()
        .comment(login, &format!("/review-gate dismiss {id} It is fine"));
    pr.check()
}

fn why_not(report: &Report) -> &str {
    text(&report.0["decisions"].as_array().unwrap().last().unwrap()["not_taken"])
}

#[test]
fn a_gate_is_told_its_area_and_the_rest_is_context_while_there_is_room() {
    let mut pr = Pr::with_config(TEAMS);
    pr.write("a.js", "show();\n")
        .write("web/big.js", "a long line of script();\n".repeat(20_000))
        .file("billing/pay.rs", "pay();\n");
    let text = prompt(&pr, "billing")
        .says("files that match `billing/**`")
        .says("web/big.js (left out for its size)")
        .stdout;
    let (own, context) = text.split_once("kind=\"context\"").unwrap();
    assert!(
        own.contains("+pay();")
            && !own.contains("+show();")
            && context.contains("+show();")
            && !text.contains("Reviewed-in-part")
    );
}

#[test]
fn only_an_owner_with_write_access_decides_for_a_gate() {
    let mut pr = rejected("");
    assert!(
        pr.markdown()
            .contains("For this gate, only `Admin` or `reader` can decide.")
    );
    assert!(why_not(&dismiss(&pr, "maintainer", 0).states(&["open"])).contains("`owners`"));
    assert!(why_not(&dismiss(&pr, "reader", 0).states(&["open"])).contains("write access"));
    for verb in ["accept", "resume"] {
        assert!(
            why_not(&pr.decide(verb).check().is("USER_DECISION_REQUIRED", "")).contains("`owners`")
        );
    }
    assert_eq!(why_not(&dismiss(&pr, "maintainer", 1)), "");
    dismiss(&pr, "admin", 0).is("ACCEPTED", "");
}

#[test]
fn an_outsider_cannot_replace_an_owners_decision_or_override() {
    let mut pr = rejected("");
    let accept = pr.command("accept");
    let resume = pr.command("resume");
    pr.github().comment("admin", &accept);
    assert_eq!(pr.comment(&resume).check().gate()["status"], "ACCEPTED");
    let mut pr = rejected("");
    assert!(pr.decide("override").check().is_blocked());
    pr.github().comment("admin", &pr.command("override"));
    assert!(!pr.check().is_blocked());
}

#[test]
fn an_owner_who_is_not_in_the_users_decides_for_that_gate_alone() {
    let pr = rejected("[decisions]\nusers = [\"maintainer\"]");
    assert!(why_not(&dismiss(&pr, "admin", 1)).contains("decisions.users"));
    dismiss(&pr, "admin", 0).states(&["dismissed"]);
    pr.github().comment("admin", &pr.command("override"));
    assert!(pr.check().is_blocked());
}

#[test]
fn an_owner_is_a_persons_login() {
    Pr::with_config(&TEAMS.replace("Admin", "@acme/billing"))
        .run(&["check"])
        .exits(2)
        .says("review-gate.toml:4:")
        .says("list its members");
}
