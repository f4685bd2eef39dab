//! The release script, with real git, and stand-ins that log what the other tools are asked.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Pr, Ran, clean, project_file, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const STAND_IN: &str = r#"#!/bin/sh
echo "${0##*/} $*" >>../calls
case "$*" in
*--password-stdin) echo "password $(cat)" >>../calls ;;
*inspect*) printf '"sha256:%064d"\n' 7 ;;
"release view"*) exit 1 ;;
esac
"#;

fn project() -> Pr {
    let mut project = Pr::new();
    ["action.yml", "Cargo.toml", "LICENSE"]
        .into_iter()
        .fold(&mut project, |pr, name| pr.file(name, project_file(name)));
    project.then(&["clone", "--bare", ".", "../origin"]).then(&["remote", "add", "origin", "../origin"]);
    for tool in ["docker", "gh", "cargo", "rustup"].map(|tool| format!("../bin/{tool}")) {
        fs::set_permissions(project.write(&tool, STAND_IN).root().join(tool), fs::Permissions::from_mode(0o755))
            .unwrap();
    }
    project
}

fn step(project: &Pr, version: &str, args: &[&str]) -> Ran {
    let mut script = clean("bash");
    script.current_dir(project.root()).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/release.sh")).args(args);
    script.env("PATH", format!("{}:{}", project.outside("bin").display(), std::env::var("PATH").unwrap()));
    script.envs([("VERSION", version), ("GITHUB_REPOSITORY", "Acme/Review-Gate"), ("GITHUB_OUTPUT", "../output")]);
    run(script.envs([("GH_TOKEN", "x"), ("GITHUB_ACTOR", "x"), ("GITHUB_SERVER_URL", "x")]), "")
}

#[test]
fn the_tag_pulls_the_image_by_digest_and_the_branch_is_left_alone() {
    let mut project = project();
    project.write("target/x86_64-pc-windows-msvc/release/review-gate.exe", "program");
    let (head, digest) = (project.head(), format!("sha256:{:064}", 7));
    let binary = ["binary", "x86_64-pc-windows-msvc"];
    for args in [&["draft"][..], &binary, &["image", "arm64"], &["manifest"], &["publish", &digest]] {
        step(&project, VERSION, args).exits(0);
    }
    let image = "ghcr.io/acme/review-gate";
    assert_eq!(project.read("../output"), format!("name={image}\ndigest={digest}\n"));
    let released = project.git(&["-C", "../origin", "show", &format!("v{VERSION}:action.yml")]) + "\n";
    assert_eq!(released, project_file("action.yml").replace("Dockerfile", &format!("docker://{image}@{digest}")));
    assert_eq!(project.git(&["-C", "../origin", "rev-parse", "work"]), head);
    let calls = project.read("../calls");
    for call in
        ["--draft --title", "review-gate-x86_64-pc-windows-msvc.tar.gz", &format!("push {image}:v{VERSION}-arm64")]
    {
        assert!(calls.contains(call), "{call} in {calls}");
    }
    assert!(calls.contains("--password-stdin\npassword x\n"), "{calls}");
    assert!(calls.ends_with("--draft=false\n"));
    step(&project, VERSION, &["draft"]).exits(1).says("exists already");

    // The last job can run again, but cannot move the tag to another image.
    project.then(&["switch", "work"]).then(&["commit", "--allow-empty", "--message", "Another sha"]);
    step(&project, VERSION, &["publish", &digest]).exits(0);
    step(project.then(&["switch", "work"]), VERSION, &["publish", &digest.replace('7', "8")]).exits(1);
}

#[test]
fn a_wrong_version_or_digest_releases_nothing() {
    let project = project();
    step(&project, "v1; id", &["draft"]).exits(1).says("1.2.3");
    step(&project, "99.0.0", &["draft"]).exits(1).says("Cargo.toml");
    step(&project, VERSION, &["publish", ""]).exits(1).says("digest");
    assert!(!project.outside("calls").exists());
}

#[test]
fn cargo_install_from_git_finds_one_package() {
    let folders = fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap().map(Result::unwrap);
    let searched = folders.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let others: Vec<_> = searched.filter(|entry| entry.path().join("Cargo.toml").exists()).collect();
    assert!(others.is_empty(), "{others:?}");
}
