//! The image under buildah, started as the runner starts a container action.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::stands;
use crate::support::action::Finished;
use crate::support::fake::TOKEN;
use crate::support::findings::{PAY, POSTED, answer, blocker, closing};
use crate::support::{Pr, run, text};

/// Each folder of the runner's that the container sees, and where.
const MOUNTS: [(&str, &str); 4] = [
    ("runner/_github_home", "/github/home"),
    ("runner/_github_workflow", "/github/workflow"),
    ("runner/_runner_file_commands", "/github/file_commands"),
    ("workspace", "/github/workspace"),
];

/// The image's entry point and its command. `buildah run` uses neither by itself.
fn command_line(container: &str) -> Vec<String> {
    let described = run(Command::new("buildah").args(["inspect", container]), "")
        .exits(0)
        .json();
    let words =
        ["Entrypoint", "Cmd"].map(|key| described["OCIv1"]["config"][key].as_array().unwrap());
    words
        .into_iter()
        .flatten()
        .map(|word| text(word).into())
        .collect()
}

/// The action after a push, with these inputs.
fn push(pr: &mut Pr, inputs: &[(&str, &str)]) -> Finished {
    let container = super::from_script("CONTAINER", "scripts/image/run.sh");
    let event = pr.pushed_event().to_string();
    pr.write("../runner/_github_workflow/event.json", event);
    pr.write("../runner/_runner_file_commands/output", "")
        .write("../runner/_runner_file_commands/summary", "");

    let mut buildah = Command::new("buildah");
    buildah.args([
        "run",
        "--network",
        "host",
        "--workingdir",
        "/github/workspace",
    ]);
    for (outside, inside) in MOUNTS {
        fs::create_dir_all(pr.outside(outside)).unwrap();
        buildah.args([
            "--volume",
            &format!("{}:{inside}", pr.outside(outside).display()),
        ]);
    }
    let temp = format!("host:{}", pr.outside("runner").display());
    let github = pr.github().variables();
    let github = github
        .iter()
        .filter(|(name, _)| *name != "GITHUB_TOKEN")
        .map(|(name, value)| (*name, value.as_str()));
    let runner = [
        ("HOME", "/github/home"),
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_EVENT_PATH", "/github/workflow/event.json"),
        ("GITHUB_OUTPUT", "/github/file_commands/output"),
        ("GITHUB_STEP_SUMMARY", "/github/file_commands/summary"),
        ("GITHUB_RUN_ID", "7"),
        ("INPUT_TOKEN", TOKEN),
        ("INPUT_RUNNER-TEMP", &temp),
    ];
    for (name, value) in github.chain(runner).chain(inputs.iter().copied()) {
        buildah.args(["--env", &format!("{name}={value}")]);
    }
    let ran = run(
        buildah
            .args([&container, "--"])
            .args(command_line(&container)),
        "",
    );

    let [outputs, summary] =
        ["output", "summary"].map(|name| pr.noted(&format!("runner/_runner_file_commands/{name}")));
    assert!(
        !(ran.both() + &outputs + &summary).contains(TOKEN),
        "the token got out"
    );
    let outputs = outputs.lines().filter_map(|line| line.split_once('='));
    Finished {
        ran,
        outputs: outputs
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
        summary,
    }
}

fn post(pr: &mut Pr, answer: &Value) -> Finished {
    let head = pr
        .write("../workspace/answer.json", answer.to_string())
        .head();
    push(
        pr,
        &[("INPUT_ANSWER", "answer.json"), ("INPUT_COMMIT", &head)],
    )
    .exits(0)
}

#[test]
#[ignore = "run by scripts/image/run.sh"]
fn it_posts_an_answer_from_the_workspace_and_passes_the_fix() {
    let mut pr = Pr::shop(POSTED);
    assert_eq!(
        push(&mut pr, &[]).exits(0).outputs["due"],
        r#"["code-review"]"#
    );

    let blocked = post(&mut pr, &answer(&[blocker()]));
    stands(&pr, "failure");
    assert_eq!(
        [&blocked.outputs["status"], &blocked.outputs["blocked"]],
        ["CHANGES_REQUESTED", "true"]
    );
    for shown in [&blocked.summary, &pr.github().our_comments()[0]] {
        assert!(shown.contains("A retry charges the card again"), "{shown}");
    }
    assert_eq!(pr.github().state().threads[0].path, PAY);

    let passed = post(
        pr.touch(PAY),
        &closing(&blocked.report().id(0), "fixed", &[]),
    );
    stands(&pr, "success");
    // A later step reads this outside the container.
    let file: Value =
        serde_json::from_slice(&fs::read(&passed.outputs["report-file"]).unwrap()).unwrap();
    assert_eq!(file, passed.report().states(&["fixed"]).0);
}

/// The comparison needs more of git than a fetch does, and the image has only part of git.
#[test]
#[ignore = "run by scripts/image/run.sh"]
fn it_keeps_an_approval_across_a_clean_rebase_and_not_across_new_code() {
    let mut pr = Pr::shop(POSTED);
    post(
        pr.edit("shared.txt", "line 2\n", "line two\n"),
        &answer(&[]),
    );
    pr.on_main(|pr| pr.edit("shared.txt", "line 19\n", "line nineteen\n"));
    push(pr.rebase(), &[]).exits(0);
    stands(&pr, "success");

    assert_eq!(push(pr.touch(PAY), &[]).exits(0).outputs["blocked"], "true");
}

#[test]
#[ignore = "run by scripts/image/run.sh"]
fn a_token_that_is_refused_fails_the_step() {
    let mut pr = Pr::shop(POSTED);
    push(&mut pr, &[("INPUT_TOKEN", "an-expired-token")])
        .exits(2)
        .says("401");
    assert!(pr.github().states().is_empty());
}
