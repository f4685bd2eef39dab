//! Findings that stay open, and so have to be followed through every push.

use crate::cast::{PAY, Scene};
use crate::check::growth_row;
use crate::measure::review_gate;
use crate::support::Pr;
use crate::support::fake::posts::{Comment, Thread};
use crate::support::findings::{POSTED, answer, finding};
use crate::table::heading;

const EACH_ROUND: usize = 3;

/// Each push puts a line above all the findings.
fn push(pr: &mut Pr, round: usize) {
    let text = format!("// Round {round}\n{}", pr.read(PAY));
    pr.file(PAY, text);
}

fn long_file() -> String {
    (1..=2_000).map(|line| format!("pay({line});\n")).collect()
}

fn line(round: usize, index: usize) -> u32 {
    u32::try_from(10 + round + 10 * (EACH_ROUND * round + index)).unwrap()
}

fn with_a_bot(rounds: usize) -> Pr {
    let mut scene = Scene::new("copilot");
    scene.pr.file(PAY, long_file());
    for round in 0..rounds {
        push(&mut scene.pr, round);
        scene.finds();
        let mut state = scene.pr.github().state();
        let sample = state.threads.pop().unwrap();
        state.threads.extend((0..EACH_ROUND).map(|index| Thread {
            post: Comment::of(scene.account.clone(), &sample.post.body),
            lines: (line(round, index).into(), line(round, index).into()),
            ..sample.clone()
        }));
    }
    scene.pr
}

/// A maintainer resumes whenever the rounds are used up.
fn posted(rounds: usize) -> Pr {
    let mut pr = Pr::with_config(&format!("{POSTED}rounds = 10"));
    pr.file(PAY, long_file());
    for round in 0..rounds {
        push(&mut pr, round);
        let found =
            (0..EACH_ROUND).map(|index| finding("High", "Unchecked null", PAY, line(round, index)));
        if let Some(resume) = pr.post(&answer(&found.collect::<Vec<_>>())).offer("resume") {
            pr.comment(&resume);
        }
    }
    pr
}

pub fn followed() {
    heading(&[
        "5 to 50 rounds, three new findings in each",
        "ms before",
        "ms after",
        "Times",
        "Git processes",
    ]);
    for (name, build) in [
        ("A posted gate", posted as fn(usize) -> Pr),
        ("A bot", with_a_bot),
    ] {
        let built = [5, 50].map(|rounds| (rounds, build(rounds)));
        let commands = built.each_ref().map(|(rounds, pr)| {
            assert_eq!(pr.check().each("findings", "id").len(), rounds * EACH_ROUND);
            // Then `check` exits 0, as the timing expects.
            pr.github().comment("maintainer", &pr.command("override"));
            let mut check = review_gate(pr, &["check", "--pr", "1"]);
            check.envs(pr.github().variables());
            check
        });
        growth_row(name, commands, 10.0);
    }
}
