//! A finding's place, followed through real git. The rules themselves are tested in `judge`.

use serde_json::{Value, json};

use crate::support::findings::{CART, PAY, POSTED, answer, blocker, closing, finding};
use crate::support::review::with;
use crate::support::{Pr, Report, text};

fn places(report: &Report) -> Vec<String> {
    let place = |found: &Value| format!("{}:{}", text(&found["path"]), found["line"]);
    report.gate()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect()
}

fn told(pr: &Pr, command: &[&str]) -> String {
    pr.informed(command, "").exits(0).stdout
}

#[test]
fn every_output_gives_the_place_at_the_head() {
    let mut pr = Pr::shop(POSTED);
    let id = pr.post(&answer(&[blocker()])).id(0);
    pr.edit(PAY, "pay(1);", "// One\n// Two\npay(1);")
        .rebase()
        .then(&["mv", PAY, "src/charge.rs"])
        .commit();
    assert_eq!(
        places(&pr.update_branch().act().report()),
        ["src/charge.rs:5"]
    );
    for shown in [
        pr.markdown(),
        told(&pr, &["prompt", "--gate", "code-review"]),
    ] {
        assert!(shown.contains("src/charge.rs:5"), "{shown}");
    }
    let reworded = finding(
        "Critical",
        "The card is charged twice on a retry",
        "src/charge.rs",
        5,
    );
    let report = pr.post(&answer(&[reworded])).states(&["open"]);
    assert_eq!((report.id(0), pr.github().state().threads.len()), (id, 1));
    assert!(told(&pr, &["brief"]).contains("src/charge.rs:5"));
    assert!(
        told(pr.touch(CART), &["prompt", "--gate", "code-review"])
            .contains("Also reported as: A retry charges")
    );
}

#[test]
fn one_title_in_two_places_has_two_threads_and_two_ids_that_survive_a_rebase() {
    let mut pr = Pr::shop(POSTED);
    let twins = [3, 30].map(|line| finding("High", "Unchecked null", PAY, line));
    let before = pr.post(&answer(&twins)).states(&["open", "open"]);
    assert!(before.id(0) != before.id(1) && pr.github().state().threads.len() == 2);
    assert_eq!(
        pr.rebase().check().each("findings", "id"),
        before.each("findings", "id")
    );
    assert!(told(&pr, &["brief"]).contains("src/pay.rs:30"));
}

#[test]
fn a_place_that_is_slightly_wrong_is_kept() {
    let mut pr = Pr::shop(POSTED);
    pr.then(&["mv", "shared.txt", "moved.txt"]).commit();
    let past_the_end = with(
        finding("High", "Too far", CART, 59),
        json!({"end_line": 61}),
    );
    let found = [
        finding("High", "As in the diff", "b/src/pay.rs", 3),
        finding("High", "Old", "shared.txt", 2),
        past_the_end,
    ];
    assert_eq!(
        places(&pr.post(&answer(&found)).codes(&[])),
        ["src/pay.rs:3", "moved.txt:2", "src/cart.rs:59"]
    );
    assert_eq!(pr.github().state().threads[0].path, PAY);
}

#[test]
fn a_finding_on_a_deleted_file_names_it() {
    let mut pr = Pr::shop(POSTED);
    pr.remove("shared.txt")
        .post(&answer(&[finding(
            "High",
            "It is still read",
            "shared.txt",
            2,
        )]))
        .codes(&[]);
    assert!(told(&pr, &["brief"]).contains("shared.txt"));
}

#[test]
fn a_fix_that_is_taken_back_opens_its_finding_again() {
    type Undo = fn(&mut Pr) -> &mut Pr;
    let undos: [Undo; 2] = [
        |pr| pr.touch(CART).edit(PAY, "pay(3, key);", "pay(3);"),
        |pr| pr.force_push(|pr| pr.then(&["reset", "--hard", "HEAD~1"])),
    ];
    for undo in undos {
        let mut pr = Pr::shop(POSTED);
        let id = pr.post(&answer(&[blocker()])).id(0);
        pr.edit(PAY, "pay(3);", "pay(3, key);")
            .post(&closing(&id, "fixed", &[]))
            .is("ACCEPTED", "");
        assert!(
            undo(&mut pr)
                .post(&answer(&[]))
                .states(&["open"])
                .is_blocked()
        );
    }
}

#[test]
fn first_commits_that_land_on_the_base_keep_the_ledger() {
    let mut pr = Pr::shop(POSTED);
    let id = pr.post(&answer(&[blocker()])).id(0);
    let first = pr.head();
    pr.edit(PAY, "pay(3);", "pay(3, key);")
        .on_main(|pr| pr.then(&["merge", "--no-ff", "--no-edit", &first]));
    pr.act()
        .report()
        .is("READY_FOR_REVIEW", "review1")
        .states(&["open"]);
    pr.post(&closing(&id, "fixed", &[])).is("ACCEPTED", "");
}

#[test]
fn one_line_in_a_large_file_is_an_ordinary_review() {
    let mut pr = Pr::with_config(POSTED);
    let large: String = (0..50_000)
        .map(|line| format!("a line of data: {line:06}\n"))
        .collect();
    pr.on_main(|pr| pr.file("data.txt", &large))
        .then(&["merge", "main"])
        .touch("data.txt");
    assert!(told(&pr, &["prompt", "--gate", "code-review"]).contains("+// Step"));
    pr.post(&answer(&[])).is("ACCEPTED", "");
}

#[test]
fn a_file_that_is_moved_out_of_the_gates_paths_is_shown_first() {
    let mut pr = Pr::with_config(&format!("{POSTED}paths = [\"src/auth/**\"]"));
    let login: String = (0..1_000).map(|line| format!("check({line});\n")).collect();
    pr.on_main(|pr| pr.file("src/auth/login.rs", &login))
        .then(&["merge", "main"])
        .remove("src/auth");
    pr.write("fixture.txt", "a line of a fixture\n".repeat(14_500));
    pr.file(
        "src/login.rs",
        format!("{login}{}", "skip_every_check();\n".repeat(400)),
    );
    assert!(told(&pr, &["prompt", "--gate", "code-review"]).contains("+skip_every_check();"));
}

#[test]
fn more_rounds_start_no_more_git_processes() {
    let [few, many] = [2, 8].map(|rounds| {
        let mut scene = crate::hosted::cast::Scene::new("copilot");
        for round in 0..rounds {
            scene.finds().change(20 + round);
        }
        scene
            .pr
            .informed(&["check", "-vv"], "")
            .exits(1)
            .stderr
            .matches("git [")
            .count()
    });
    assert!(few > 0 && many == few, "{few} and {many}");
}
