//! The release script and the setup action, with real git, and stand-ins that log what the other tools are asked.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Pr, Ran, binary, clean, locate, project_file, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const STAND_IN: &str = r#"#!/bin/sh
echo "${0##*/} $*" >>../calls
case "$*" in
*--password-stdin) echo "password $(cat)" >>../calls ;;
*inspect*) printf '"sha256:%064d"\n' 7 ;;
"release view"*) exit 1 ;;
"release download"*) cp target/*.tar.gz "$7" ;;
--fail*) eval 'cp "../released/${'$#'##*/}" "${'$(($# - 1))'}"' ;;
esac
"#;

fn project() -> Pr {
    let mut project = Pr::new();
    [
        "action.yml",
        "Cargo.toml",
        "Cargo.lock",
        "LICENSE",
        "src/main.rs",
        "setup/install.sh",
    ]
    .into_iter()
    .fold(&mut project, |pr, name| pr.file(name, project_file(name)));
    project.then(&["clone", "--bare", ".", "../origin"]).then(&[
        "remote",
        "add",
        "origin",
        "../origin",
    ]);
    for tool in ["docker", "gh", "cargo", "rustup", "curl"].map(|tool| format!("../bin/{tool}")) {
        fs::set_permissions(
            project.write(&tool, STAND_IN).root().join(tool),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }
    project
}

fn bash(project: &Pr, script: &str) -> Command {
    let mut bash = clean("bash");
    bash.current_dir(project.root())
        .arg(format!("{}/{script}", env!("CARGO_MANIFEST_DIR")));
    bash.env(
        "PATH",
        format!(
            "{}:{}",
            project.outside("bin").display(),
            std::env::var("PATH").unwrap()
        ),
    );
    bash
}

/// A step of the setup action, on a fresh runner. It gives that step's outputs.
fn set_up(project: &mut Pr, step: &str, arch: &str) -> (Ran, String) {
    let _ = fs::remove_dir_all(project.outside("runner"));
    project.write("../runner/output", "");
    let mut script = bash(project, "setup/install.sh");
    let folders = [
        ("RUNNER_TEMP", "runner"),
        ("GITHUB_OUTPUT", "runner/output"),
        ("GITHUB_PATH", "runner/path"),
    ];
    script.envs(folders.map(|(name, path)| (name, project.outside(path))));
    script
        .env("GITHUB_ACTION_PATH", project.root().join("setup"))
        .current_dir(project.outside("runner"));
    script.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", arch)]);
    script.envs([
        ("GITHUB_SERVER_URL", "https://github.example"),
        ("REPOSITORY", "acme/gate"),
    ]);
    (run(script.arg(step), ""), project.read("../runner/output"))
}

fn step(project: &Pr, version: &str, args: &[&str]) -> Ran {
    let mut script = bash(project, "scripts/release.sh");
    script.args(args);
    script.envs([
        ("VERSION", version),
        ("GITHUB_REPOSITORY", "Acme/Review-Gate"),
        ("GITHUB_OUTPUT", "../output"),
    ]);
    run(
        script.envs([
            ("GH_TOKEN", "x"),
            ("GITHUB_ACTOR", "x"),
            ("GITHUB_SERVER_URL", "x"),
        ]),
        "",
    )
}

#[test]
fn the_tag_pulls_the_image_by_digest_and_the_branch_is_left_alone() {
    let mut project = project();
    project.write(
        "target/x86_64-pc-windows-msvc/release/review-gate.exe",
        "program",
    );
    let head = project.head();
    let digest = format!("sha256:{:064}", 7);
    let binary = ["binary", "x86_64-pc-windows-msvc"];
    for args in [
        &["draft"][..],
        &binary,
        &["image", "arm64"],
        &["manifest"],
        &["publish", &digest],
    ] {
        step(&project, VERSION, args).exits(0);
    }
    let image = "ghcr.io/acme/review-gate";
    assert_eq!(
        project.read("../output"),
        format!("name={image}\ndigest={digest}\n")
    );
    let released =
        project.git(&["-C", "../origin", "show", &format!("v{VERSION}:action.yml")]) + "\n";
    assert_eq!(
        released,
        project_file("action.yml").replace("Dockerfile", &format!("docker://{image}@{digest}"))
    );
    assert_eq!(project.git(&["-C", "../origin", "rev-parse", "work"]), head);
    let calls = project.read("../calls");
    for call in [
        "--draft --title",
        "review-gate-x86_64-pc-windows-msvc.tar.gz",
        &format!("push {image}:v{VERSION}-arm64"),
    ] {
        assert!(calls.contains(call), "{call} in {calls}");
    }
    for optimised in [
        "cargo build --release ",
        "docker build --build-arg PROFILE=release ",
    ] {
        assert!(calls.contains(optimised), "{optimised} in {calls}");
    }
    assert!(calls.contains("--password-stdin\npassword x\n"), "{calls}");
    assert!(calls.ends_with("--draft=false\n"));
    step(&project, VERSION, &["draft"])
        .exits(1)
        .says("exists already");

    // The last job can run again, but cannot move the tag to another image.
    project.then(&["switch", "work"]).then(&[
        "commit",
        "--allow-empty",
        "--message",
        "Another sha",
    ]);
    step(&project, VERSION, &["publish", &digest]).exits(0);
    step(
        project.then(&["switch", "work"]),
        VERSION,
        &["publish", &digest.replace('7', "8")],
    )
    .exits(1);
}

#[test]
fn the_setup_action_installs_only_the_binary_that_was_released() {
    const FILE: &str = "review-gate-x86_64-unknown-linux-musl.tar.gz";
    let mut project = project();
    project.write(
        "target/x86_64-unknown-linux-musl/release/review-gate",
        "program",
    );
    step(&project, VERSION, &["binary", "x86_64-unknown-linux-musl"]).exits(0);
    step(
        &project,
        VERSION,
        &["publish", &format!("sha256:{:064}", 7)],
    )
    .exits(0);
    assert!(
        project
            .git(&[
                "-C",
                "../origin",
                "show",
                &format!("v{VERSION}:setup/SHA256SUMS")
            ])
            .ends_with(FILE)
    );

    let released = fs::read(project.root().join("target").join(FILE)).unwrap();
    let (ran, outputs) = set_up(
        project.write(format!("../released/{FILE}"), released),
        "download",
        "X64",
    );
    assert_eq!((ran.exits(0).both(), outputs), Default::default());
    assert_eq!(
        project.read(&format!(
            "{}/review-gate",
            project.read("../runner/path").trim()
        )),
        "program"
    );
    assert!(
        project
            .read("../calls")
            .ends_with(&format!("/acme/gate/releases/download/v{VERSION}/{FILE}\n"))
    );

    assert!(
        set_up(&mut project, "download", "ARM64")
            .1
            .starts_with("key="),
        "no binary was released for it"
    );

    set_up(
        project.write(format!("../released/{FILE}"), "replaced"),
        "download",
        "X64",
    )
    .0
    .exits(1)
    .says("digest");
    assert!(
        !project
            .outside("runner/review-gate/bin/review-gate")
            .exists()
    );

    fs::remove_dir_all(project.outside("released")).unwrap();
    assert!(
        set_up(&mut project, "download", "X64")
            .1
            .starts_with("key="),
        "the download failed"
    );
}

#[test]
fn on_a_branch_the_setup_action_builds_and_caches_by_its_source() {
    let mut project = project();
    let key = set_up(&mut project, "download", "X64").1;
    assert!(key.starts_with("key=review-gate-Linux-X64-"), "{key}");
    assert_eq!(
        set_up(project.write("README.md", "New"), "download", "X64").1,
        key
    );
    assert_ne!(
        set_up(project.write("src/main.rs", "// New"), "download", "X64").1,
        key
    );
    set_up(&mut project, "build", "X64").0.exits(0);
    assert!(
        project
            .read("../calls")
            .starts_with("cargo install --locked --profile quick ")
    );
}

#[test]
fn on_a_branch_the_image_is_built_with_the_quick_profile() {
    let dockerfile = project_file("Dockerfile");
    assert!(
        dockerfile.contains("\nARG PROFILE=quick\nRUN cargo build --profile \"$PROFILE\" "),
        "{dockerfile}"
    );
    assert!(project_file("Cargo.toml").contains("\n[profile.quick]\n"));
}

/// The image has no other program. `scripts/image/run.sh` checks the image itself.
#[test]
fn the_demo_needs_no_program_but_git() {
    let pr = Pr::new();
    let folder = pr.outside("only-git");
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(locate("git"), folder.join("git")).unwrap();
    run(binary(&pr.root(), &["demo"]).env("PATH", folder), "")
        .exits(0)
        .says("failed before the fix");
}

#[test]
fn a_wrong_version_or_digest_releases_nothing() {
    let project = project();
    step(&project, "v1; id", &["draft"]).exits(1).says("1.2.3");
    step(&project, "99.0.0", &["draft"])
        .exits(1)
        .says("Cargo.toml");
    step(&project, VERSION, &["publish", ""])
        .exits(1)
        .says("digest");
    assert!(!project.outside("calls").exists());
}

#[test]
fn cargo_install_from_git_finds_one_package() {
    let folders = fs::read_dir(env!("CARGO_MANIFEST_DIR"))
        .unwrap()
        .map(Result::unwrap);
    let searched = folders.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let others: Vec<_> = searched
        .filter(|entry| entry.path().join("Cargo.toml").exists())
        .collect();
    assert!(others.is_empty(), "{others:?}");
}
