//! What holds for every history. Each case builds a random one in real git.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::review::{self, active, deferred, in_full, payload, routing};
use crate::support::{Pr, REVIEW, Report, run, sampled, text};

/// Whatever an author can push.
#[derive(Clone, Copy, Debug)]
enum Step {
    Code,
    Approve,
    ApproveAndDefer,
    Reject,
    RejectInFull,
    Expand,
    Broken,
    SecondFile,
    TwoAtOnce,
    BadHandoff,
    Delete,
    Revert,
    UpdateBranch,
    Rebase,
    Squash,
    DropLast,
    StartOver,
    SideBranch,
}

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    use Step::*;
    let common = vec![Code, Code, Code, Reject, Reject, RejectInFull, Approve];
    #[rustfmt::skip]
    let rare = vec![
        ApproveAndDefer, Expand, Broken, SecondFile, TwoAtOnce, BadHandoff, Delete, Revert, UpdateBranch, Rebase,
        Squash, DropLast, StartOver, SideBranch,
    ];
    prop::collection::vec(
        prop_oneof![prop::sample::select(common), prop::sample::select(rare)],
        1..most,
    )
}

fn config() -> impl Strategy<Value = &'static str> {
    prop::sample::select(
        &[
            "",
            "stale = \"block\"\nhold = [\"Critical\"]\n[gates.code-review]\nrequired = true",
        ][..],
    )
}

const HANDOFF: &str = ".reviews/implementation/059.md";

fn take(pr: &mut Pr, step: Step) -> &mut Pr {
    let serial = pr.step();
    let another = format!(".reviews/code-review/059-{serial}.md");
    let later = deferred(&format!("N-{serial}"), "Critical");
    let is_empty = pr.git(&["rev-list", "main..HEAD"]).is_empty();
    match step {
        Step::Revert | Step::DropLast if is_empty => pr,
        Step::Code => pr.code(),
        Step::Approve => pr.approve(),
        Step::ApproveAndDefer => pr.review(&payload("APPROVED", &[later])),
        Step::Reject => pr.review(&payload("REJECTED", &[active("F-1"), later])),
        Step::RejectInFull => pr.review(&payload("REJECTED", &[in_full("F-1")])),
        Step::Expand => pr.expand(),
        Step::Broken => pr.broken(),
        Step::SecondFile => pr.review_at(&another, &review::approval()),
        Step::TwoAtOnce => pr
            .write(
                another,
                review::markdown(&format!("Too {serial}"), &review::rejection()),
            )
            .approve(),
        Step::BadHandoff => pr.file(HANDOFF, routing("BLOCKED", &serial.to_string())),
        Step::Delete => pr
            .then(&["rm", "-r", "--ignore-unmatch", ".reviews"])
            .commit(),
        Step::Revert => pr
            .then(&["rm", "-r", "--ignore-unmatch", ".reviews"])
            .restore_reviews("HEAD~")
            .commit(),
        Step::UpdateBranch => pr.update_branch(),
        Step::Rebase => rebase(pr),
        Step::Squash => pr.squash(),
        Step::DropLast => pr.force_push(|pr| pr.then(&["reset", "--hard", "HEAD~"])),
        Step::StartOver => pr.start_over(),
        Step::SideBranch => {
            pr.then(&["switch", "--detach", "main"])
                .code()
                .review_at(&another, &review::approval());
            let side = pr.head();
            pr.then(&["switch", "work"])
                .then(&["merge", "--no-ff", "--no-edit", &side])
        }
    }
}

/// Keeps the merges, whose flattening would reorder reviews.
fn rebase(pr: &mut Pr) -> &mut Pr {
    pr.on_main(Pr::code)
        .force_push(|pr| pr.then(&["rebase", "--rebase-merges=rebase-cousins", "main"]))
}

impl Pr {
    fn restore_reviews(&mut self, commit: &str) -> &mut Self {
        // That commit may have none.
        run(
            &mut self.git_command(&["checkout", commit, "--", ".reviews"]),
            "",
        );
        self
    }
}

fn history(config: &str, steps: &[Step]) -> Pr {
    let mut pr = Pr::with_config(config);
    steps.iter().fold(pr.code(), |pr, step| take(pr, *step));
    pr
}

fn outline(report: &Report) -> Value {
    json!([
        report.status(),
        report.each("rounds", "review_id"),
        report.each("archived", "id")
    ])
}

/// Does what the report tells its next actor to do, from its own words.
fn follow(pr: &mut Pr, report: &Report, prefers: &str) {
    let next = &report.gate()["next"];
    let errors: Vec<_> = report
        .diagnostics()
        .filter(|found| found["level"] == "error")
        .collect();
    let delete_named = |pr: &mut Pr| {
        errors
            .iter()
            .for_each(|error| drop(pr.git(&["rm", text(&error["path"])])))
    };
    match text(&next["action"]) {
        "commit a correction" => pr.code(),
        "fix the handoff" => pr.file(HANDOFF, routing("COMPLETE", "code-reviewer")),
        "accept or resume" | "accept the risk" => {
            pr.comment(&report.offer(prefers).or(report.offer("accept")).unwrap())
        }
        "restore the review" => {
            let words: Vec<_> = text(&errors[0]["help"])
                .trim_end_matches('.')
                .split(' ')
                .collect();
            pr.then(&["checkout", words[4], "--", words[1]]).commit()
        }
        "keep one review" => {
            delete_named(pr);
            pr.commit()
        }
        "fix the review" => {
            errors[1..]
                .iter()
                .filter(|error| error["path"] != errors[0]["path"])
                .for_each(|error| {
                    pr.git(&["rm", "--ignore-unmatch", text(&error["path"])]);
                });
            pr.review_at(text(&errors[0]["path"]), &review::approval())
        }
        _ => {
            let command: Vec<_> = text(&next["commands"][1])
                .split(' ')
                .skip(1)
                .map(|word| word.replace("ANSWER_FILE", "-"))
                .collect();
            pr.informed(
                &command.iter().map(String::as_str).collect::<Vec<_>>(),
                &review::approval().to_string(),
            )
            .exits(0);
            pr.commit()
        }
    };
}

sampled! {
    cases = 24;

    fn a_clean_rebase_or_base_merge_changes_nothing(config in config(), steps in steps(10)) {
        let mut pr = history(config, &steps);
        let before = outline(&pr.check());
        prop_assert_eq!(&outline(&pr.update_branch().check()), &before);
        prop_assert_eq!(&outline(&rebase(&mut pr).check()), &before);
    }

    fn nothing_an_author_pushes_lifts_a_stop(config in config(), before in steps(5), after in steps(8)) {
        let mut pr = history(config, &before);
        prop_assume!(pr.expand().check().each("rounds", "status").last() == Some(&"USER_DECISION_REQUIRED"));
        for step in after {
            prop_assert!(take(&mut pr, step).check().is_blocked());
        }
    }

    fn cycles_are_bounded_and_the_archive_only_grows(config in config(), steps in steps(16)) {
        let mut pr = history(config, &[]);
        let mut archived = Vec::<String>::new();
        for step in steps {
            let report = take(&mut pr, step).check();
            for cycle in report.each("rounds", "mode").chunk_by(|_, next| *next != "initial") {
                prop_assert!(["initial", "review1", "review2"].starts_with(cycle), "{cycle:?}");
            }
            let now = report.each("archived", "id");
            prop_assert!(archived.iter().all(|id| now.contains(&id.as_str())));
            archived = now.into_iter().map(Into::into).collect();
        }
    }

    fn an_invalid_text_never_advances_a_gate(config in config(), steps in steps(10)) {
        let mut pr = history(config, &steps);
        let before = pr.check();
        pr.broken().review(&payload("APPROVED", &[active("F-1")])).file(REVIEW, routing("APPROVED", "qa"));
        let after = pr.check();
        prop_assert!(after.is_blocked());
        prop_assert_eq!(after.each("rounds", "review_id"), before.each("rounds", "review_id"));
    }

    fn following_the_report_gets_out_of_every_block(
        (config, steps, prefers) in (config(), steps(12), prop::sample::select(&["accept", "resume"][..])),
    ) {
        let mut pr = history(config, &steps);
        // Each faulty file may take a step of its own.
        for _ in 0..steps.len() + 3 {
            let report = pr.check();
            if !report.is_blocked() {
                return Ok(());
            }
            follow(&mut pr, &report, prefers);
        }
        prop_assert!(!pr.check().is_blocked(), "{:#}", pr.check().0);
    }
}
