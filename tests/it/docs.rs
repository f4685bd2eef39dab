//! The README and docs, held to the program.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::markdown::render;
use crate::support::{Pr, project_file};

fn files_in(folder: &str) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().flatten();
    entries.filter(|entry| entry.path().is_file()).map(move |entry| format!("{folder}/{}", entry.file_name().display()))
}

fn fences(page: &str, info: &str) -> Vec<String> {
    let fences = render(&project_file(page)).fences.into_iter().filter(|(found, _)| found == info);
    let fences: Vec<_> = fences.map(|(_, text)| text).collect();
    assert!(!fences.is_empty(), "{page} has no {info}");
    fences
}

#[test]
fn the_readme_shows_what_demo_and_init_give() {
    let pr = Pr::new();
    let demo = pr.run(&["demo"]).exits(0).stdout;
    for line in fences("README.md", "text").concat().lines() {
        assert!(demo.lines().any(|printed| printed == line), "{line}");
    }
    pr.run(&["init"]).exits(0);
    assert_eq!(fences("README.md", "yaml"), [pr.read(".github/workflows/review-gate.yml")]);
}

#[test]
fn the_documented_configurations_are_valid_and_the_first_is_the_defaults() {
    let mut pr = Pr::new();
    pr.close().code();
    let absent = pr.run(&["check", "--format", "json"]).json();
    for (index, config) in fences("docs/configuration.md", "toml").iter().enumerate() {
        let ran = pr.write("../gate.toml", config).run(&["check", "--config", "../gate.toml", "--format", "json"]);
        assert!(ran.exits(0).json() == absent || index > 0);
    }
}

#[test]
fn the_formats_page_is_itself_a_valid_review() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/formats.md");
    Pr::new().run(&["validate", page, "--gate", "code-review"]).exits(0).says("CHANGES_REQUESTED");
}

#[test]
fn every_code_is_documented_explained_and_tested() {
    let (pr, page) = (Pr::new(), project_file("docs/codes.md"));
    assert_eq!(pr.run(&["explain"]).stdout, page, "run: review-gate explain > docs/codes.md");
    let tests: String = files_in("tests/it").map(|file| project_file(&file)).collect();
    for (_, [code]) in Regex::new(r"(?m)^\| `(\w+)`").unwrap().captures_iter(&page).map(|found| found.extract()) {
        pr.run(&["explain", code]).exits(0).says("To fix it: ");
        assert!(tests.contains(code), "no test has {code}");
    }
}

#[test]
fn links_lead_to_files() {
    for page in files_in("docs").chain(["README.md".into(), "ARCHITECTURE.md".into()]) {
        for link in render(&project_file(&page)).links {
            let file =
                Path::new(env!("CARGO_MANIFEST_DIR")).join(&page).with_file_name(link.split('#').next().unwrap());
            assert!(file.is_file(), "{link} in {page}");
        }
    }
}
