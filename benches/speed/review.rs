//! What `review` adds to its reviewers' own time. They are shell scripts that print a fixed answer.

use std::process::Command;

use serde_json::{Value, json};

use crate::check::growth_row;
use crate::history::{FILES, source};
use crate::measure::{peak_mebibytes, review_gate, shell, time};
use crate::shapes::Import;
use crate::support::findings::{FILES as FILES_GATE, POSTED, answer};
use crate::support::review::{panel_review, synthesis};
use crate::support::{Pr, run};
use crate::table::{at_most, heading, row};

fn script(seconds: u32, answer: &Value) -> String {
    let pause = if seconds == 0 {
        String::new()
    } else {
        format!("sleep {seconds}; ")
    };
    format!("cat >/dev/null; {pause}echo '{answer}'")
}

pub fn reviewer(name: &str, seconds: u32, answer: &Value) -> String {
    format!(
        "[reviewers.{name}]\ncommand = {}\n",
        json!(["sh", "-c", script(seconds, answer)])
    )
}

/// `review`, with a script in the place of Claude Code.
fn with_stand_in(pr: &Pr) -> Command {
    let envelope = json!({"type": "result", "subtype": "success", "is_error": false, "structured_output": answer(&[])});
    let folder = pr.outside("bin");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(
        folder.join("claude"),
        format!("#!/bin/sh\n{}\n", script(0, &envelope)),
    )
    .unwrap();
    run(&mut shell(pr, "chmod +x ../bin/claude"), "").exits(0);
    let mut review = review_gate(pr, &["review", "--fresh", "--reviewer", "claude"]);
    review.env(
        "PATH",
        format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()),
    );
    review
}

/// A first run shows that a review comes back, since `review` also succeeds when none is due.
fn approving(mut review: Command) -> Command {
    run(&mut review, "").exits(0).says("ACCEPTED");
    review
}

/// A change of ten among so many files.
pub fn with_files(config: &str, files: usize) -> Pr {
    let pr = Pr::with_config(config);
    let mut import = Import::default();
    import.commit(
        "main",
        &[&pr.head()],
        (0..files).map(|index| source(index, "base")),
    );
    import.commit(
        "work",
        &["main"],
        (0..10).map(|index| source(index, "changed")),
    );
    import.run(&pr);
    pr.git(&["reset", "--hard", "--quiet"]);
    pr.git(&["gc", "--quiet"]);
    pr
}

/// With 5,000 files, and the command that is the floor for copying them.
fn wide(config: &str) -> (Pr, Command) {
    let pr = with_files(config, FILES);
    let archive = shell(
        &pr,
        "mkdir ../copy-$$ && git archive HEAD | tar -x -C ../copy-$$",
    );
    (pr, archive)
}

pub fn against_archive() {
    let (pr, archive) = wide(&format!("{POSTED}{}", reviewer("instant", 0, &answer(&[]))));
    let command = review_gate(&pr, &["review", "--fresh", "--reviewer", "instant"]);
    let times = time(
        &mut [archive, approving(with_stand_in(&pr)), approving(command)],
        11,
    );
    let budget = 2.0 * times[0] + 100.0;
    heading(&["5,000 files", "ms"]);
    row("`git archive \\| tar -x`", &[&times[0].round()]);
    row(
        "`review` with a built-in reviewer",
        &[&at_most(times[1], budget, 0)],
    );
    row(
        "`review` with a `command`",
        &[&at_most(times[2], budget, 0)],
    );
}

pub fn panel() {
    let mut config =
        "[gates.panel]\nsource = \"posted\"\nreviewer = [\"a\", \"b\", \"c\"]\nsynthesizer = \"chair\"\n".to_owned();
    for (name, seconds) in [("a", 1), ("b", 2), ("c", 1)] {
        config += &reviewer(name, seconds, &panel_review("ship", &[]));
    }
    let pr = Pr::shop(&(config + &reviewer("chair", 1, &synthesis("ship", &[]))));
    let times = time(
        &mut [approving(review_gate(&pr, &["review", "--fresh"]))],
        3,
    );
    heading(&["Panel", "ms"]);
    row(
        "Reviewers of 1, 2 and 1 s, and a synthesis of 1 s",
        &[&at_most(times[0], 3_100.0, 0)],
    );
}

/// A change of this many new files, each of `lines` lines of 100 bytes, and a reviewer that takes `seconds`.
fn large(files: usize, lines: usize, seconds: u32) -> Pr {
    let command = json!([
        "sh",
        "-c",
        format!("echo >>\"$LAB/calls\"; {}", script(seconds, &answer(&[])))
    ]);
    let pr = Pr::with_config(&format!(
        "{POSTED}reviewer = \"mine\"\n[reviewers.mine]\ncommand = {command}\n"
    ));
    let text = |file: usize| {
        (0..lines)
            .map(|line| format!("{file:049} {line:049}\n"))
            .collect()
    };
    let mut import = Import::default();
    import.commit(
        "work",
        &[&pr.head()],
        (0..files).map(|file| (format!("src/{}/{file}.rs", file % 50), text(file))),
    );
    import.run(&pr);
    pr.git(&["reset", "--hard", "--quiet"]);
    pr.git(&["gc", "--quiet"]);
    pr
}

fn in_lab(pr: &Pr, options: &[&str]) -> Command {
    let mut review = review_gate(pr, &[&["review"], options].concat());
    review
        .env("LAB", pr.outside(""))
        .envs(pr.github().variables());
    review
}

pub fn parts() {
    let mut pr = large(120, 100, 1);
    let look = approving(in_lab(&pr, &["--fresh"]));
    let parts = pr.calls().len();
    let peak = peak_mebibytes(&look);
    let ms = time(&mut [look], 3)[0];
    let budget = 1_000.0 * (parts.div_ceil(4) + 1) as f64;
    heading(&[
        "A diff of 1.2 MB, and a reviewer of 1 s",
        "Parts",
        "ms",
        "MiB",
    ]);
    row(
        "The first review",
        &[&parts, &at_most(ms, budget, 0), &at_most(peak, 100.0, 0)],
    );
    run(&mut in_lab(&pr, &["--pr", "1", "--post"]), "").exits(0);
    let before = pr.touch("src/7/7.rs").calls().len();
    let ms = time(&mut [in_lab(&pr, &["--pr", "1"])], 1)[0];
    row(
        "After a push of one line",
        &[&at_most(pr.calls().len() - before, 1, 0), &ms.round(), &""],
    );

    let built = [250, 2_500].map(|files| large(files, 4, 0));
    heading(&[
        "Planning, with a reviewer that answers at once",
        "ms before",
        "ms after",
        "Times",
        "Git processes",
    ]);
    growth_row(
        "250 to 2,500 changed files",
        built
            .each_ref()
            .map(|pr| approving(in_lab(pr, &["--fresh"]))),
        12.0,
    );
}

pub fn rules() {
    let pr = Pr::new();
    let file = |index: usize| {
        (
            format!("src/{}/{}/{index}.rs", index % 100, index / 100 % 20),
            "// A file\n".to_owned(),
        )
    };
    let rule = |folder| {
        (
            format!("src/{folder}/AGENTS.md"),
            format!("Rule {folder}.\n"),
        )
    };
    let mut import = Import::default();
    import.commit(
        "main",
        &[&pr.head()],
        (0..100_000).map(file).chain((0..100).map(rule)),
    );
    import.commit(
        "work",
        &["main"],
        (0..100).map(|index| (file(index).0, "// Changed\n".into())),
    );
    import.run(&pr);
    pr.git(&["gc", "--quiet"]);
    pr.git(&["config", "core.bare", "true"]);
    let mut commands = [
        "",
        "guidelines = [\"**/REVIEW.md\", \"**/AGENTS.md\", \".github/copilot-*.md\"]",
    ]
    .map(|keys| {
        let config = pr.outside(&format!("{}.toml", keys.len()));
        std::fs::write(&config, format!("{FILES_GATE}{keys}")).unwrap();
        review_gate(
            &pr,
            &[
                "prompt",
                "--gate",
                "code-review",
                "--config",
                config.to_str().unwrap(),
            ],
        )
    });
    run(&mut commands[1], "").exits(0).says("Rule 99.");
    let times = time(&mut commands, 11);
    heading(&[
        "`prompt` in a tree of 100,000 files",
        "ms without guidelines",
        "ms with",
        "Added",
    ]);
    row(
        "100 changed folders, each with rules",
        &[
            &times[0].round(),
            &times[1].round(),
            &at_most(times[1] - times[0], 200.0, 0),
        ],
    );
}
