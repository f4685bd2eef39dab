//! What holds for every bot.

use super::cast::{CAST, Scene};
use super::{NOTICE, UNRECOGNISED, ledger, text};
use crate::judge::tests::world::person;
use crate::model::{Account, AccountKind};

#[test]
fn a_notice_is_shown_with_the_way_to_ask_again_until_a_review_comes() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        let mut notices = it.samples();
        notices.retain(|(name, _)| name.starts_with("notice "));
        assert!(!notices.is_empty());
        for (name, _) in notices {
            let (place, words) = name["notice ".len()..].split_once(": ").unwrap();
            *it.posts() = Default::default();
            match place {
                "review" => it.review(&name, &[]),
                "comment" => it.summary(&name),
                "status" => it.status(&name),
                _ => it.check_run(&name),
            }
            let report = it.check().is("REVIEW_REQUIRED", "initial").codes(&[NOTICE]);
            let message = report.each("diagnostics", "message")[0];
            let help = report.each("diagnostics", "help")[0];
            assert!(
                message.contains(words) && help.contains(bot.ask),
                "{message} {help}"
            );
        }
        assert!(it.report().is_pending());
        it.passes().check().is("ACCEPTED", "").codes(&[]);
    }
}

#[test]
fn unknown_words_wait_and_are_quoted_and_an_empty_review_means_nothing() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        it.review("", &[]);
        it.check().is("REVIEW_REQUIRED", "initial").codes(&[]);
        it.review("## All good\n\nShip it.", &[]);
        let report = it
            .check()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&[UNRECOGNISED]);
        assert!(report.each("diagnostics", "message")[0].contains("All good Ship it."));
    }
}

#[test]
fn quoted_markers_finish_nothing() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        for (_, text) in it.samples() {
            let quoted: String = text.lines().map(|line| format!("> {line}\n")).collect();
            for quotation in [quoted, format!("`````\n{text}\n`````")] {
                it.review(&format!("The change adds this file:\n\n{quotation}"), &[]);
                it.comment(&quotation);
            }
        }
        assert!(it.check().is_blocked(), "{}", bot.name);
        assert!(
            it.check()
                .each("rounds", "status")
                .iter()
                .all(|status| *status == "USER_DECISION_REQUIRED")
        );
    }
}

#[test]
fn another_account_of_the_same_name_is_not_the_bot() {
    for real in CAST {
        let mut it = Scene::new(real.name);
        let namesake = it.account.clone().map(|bot| Account {
            kind: AccountKind::Bot(Some(1)),
            ..bot
        });
        for account in [
            person(std::mem::replace(&mut it.app, "github-actions")),
            namesake,
            None,
        ] {
            it.account = account;
            it.finds().passes();
        }
        assert!(ledger(&it.check().is("REVIEW_REQUIRED", "initial").codes(&[])).is_empty());
    }
}

#[test]
fn asking_again_or_resolving_the_thread_closes_nothing() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        it.finds().posts().threads[0].is_resolved = true;
        it.passes()
            .check()
            .is("CHANGES_REQUESTED", "correction1")
            .rounds(&["initial"]);
        assert_eq!(
            ledger(
                &it.change(30)
                    .passes()
                    .check()
                    .is("CHANGES_REQUESTED", "correction2")
            ),
            ["open High"]
        );
    }
}

#[test]
fn two_gates_follow_two_bots() {
    let mut it = Scene::with("coderabbit", "[gates.bugs]\nsource = \"bugbot\"");
    let statuses = |it: &Scene| {
        let report = it.check();
        let of = |name: &str| {
            report
                .gates()
                .iter()
                .find(|gate| gate["gate"] == name)
                .map(|gate| gate["status"].clone())
        };
        ["code-review", "bugs"].map(|name| text(&of(name).unwrap()).to_string())
    };
    assert_eq!(statuses(it.passes()), ["ACCEPTED", "REVIEW_REQUIRED"]);
    assert_eq!(
        statuses(it.turn_to("bugbot").finds()),
        ["ACCEPTED", "CHANGES_REQUESTED"]
    );
    assert_eq!(
        statuses(it.change(10).passes()),
        ["REVIEW_REQUIRED", "ACCEPTED"]
    );
    it.turn_to("coderabbit").passes().check().is("ACCEPTED", "");
}
