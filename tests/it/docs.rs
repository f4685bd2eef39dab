//! The README and docs, held to the program.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::support::findings::POSTED;
use crate::support::markdown::render;
use crate::support::{Pr, project_file};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: &str) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder))
        .unwrap()
        .flatten();
    entries
        .filter(|entry| entry.path().is_file())
        .map(move |entry| format!("{folder}/{}", entry.file_name().display()))
}

fn pages() -> impl Iterator<Item = String> {
    files_in("docs").chain(["README.md".into()])
}

fn fences(page: &str, info: &str) -> Vec<String> {
    render(&project_file(page))
        .fences
        .into_iter()
        .filter(|(found, _)| found == info)
        .map(|(_, text)| text)
        .collect()
}

/// The first group of each match.
fn each<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

#[test]
fn the_readme_shows_what_the_demo_gives() {
    let pr = Pr::new();
    let demo = pr.run(&["demo", "../demo"]).exits(0).stdout;
    let shown = fences("README.md", "text").concat();
    assert!(!shown.is_empty());
    for line in shown.lines() {
        assert!(demo.lines().any(|printed| printed == line), "{line}");
    }
    let comment = pr
        .run(&[
            "-C", "../demo", "check", "--head", "HEAD~2", "--format", "markdown",
        ])
        .exits(1)
        .stdout;
    assert_eq!(
        comment,
        project_file("scripts/picture/comment.md"),
        "the picture is old. Run scripts/picture/run.sh"
    );
}

#[test]
fn the_documented_configurations_are_valid() {
    let mut pr = Pr::new();
    pr.on_main(|pr| pr.file("REVIEW.md", "Mind the money."))
        .code();
    for page in pages() {
        for config in fences(&page, "toml") {
            let ran = pr.write("../gate.toml", &config).run(&[
                "check",
                "--config",
                "../gate.toml",
                "--format",
                "json",
            ]);
            assert_eq!(ran.json()["evaluated"], true, "{page}: {}", ran.stdout);
        }
    }
}

#[test]
fn the_first_documented_configuration_is_the_defaults() {
    let mut pr = Pr::new();
    let absent = pr.close().code().run(&["check", "--format", "json"]).json();
    pr.write("../gate.toml", &fences("docs/configuration.md", "toml")[0]);
    assert_eq!(
        pr.run(&["check", "--config", "../gate.toml", "--format", "json"])
            .exits(1)
            .json(),
        absent
    );
}

#[test]
fn the_samples_on_the_formats_page_are_valid_reviews() {
    let mut pr = Pr::new();
    let page = format!("{ROOT}/docs/formats.md");
    pr.run(&["validate", &page, "--gate", "code-review"])
        .exits(0)
        .says("CHANGES_REQUESTED");
    for sample in fences("docs/formats.md", "json") {
        pr.write("sample.json", sample)
            .run(&["validate", "sample.json"])
            .exits(0)
            .says("CHANGES_REQUESTED");
    }
}

#[test]
fn every_code_is_documented_explained_and_tested() {
    let pr = Pr::new();
    let page = project_file("docs/codes.md");
    assert_eq!(
        pr.run(&["explain"]).stdout,
        page,
        "run: review-gate explain > docs/codes.md"
    );
    let tests: String = [
        "tests/it",
        "tests/it/running",
        "src/judge/tests",
        "src/cli/tests",
    ]
    .into_iter()
    .flat_map(files_in)
    .map(|file| project_file(&file))
    .collect();
    for code in each(r"(?m)^\| `(\w+)`", &page) {
        pr.run(&["explain", code]).exits(0).says("To fix it: ");
        assert!(tests.contains(code), "no test has {code}");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        heading
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in pages().chain(["ARCHITECTURE.md".into()]) {
        let text = project_file(&page);
        for link in render(&text)
            .links
            .iter()
            .map(String::as_str)
            .chain(each(r"!\[[^\]]*\]\(([^)]+)\)", &text))
        {
            let (name, fragment) = link.split_once('#').unwrap_or((link, ""));
            let own = Path::new(ROOT).join(&page);
            let file = if name.is_empty() {
                own
            } else {
                own.with_file_name(name)
            };
            assert!(file.is_file(), "{link} in {page}");
            if !fragment.is_empty() {
                let target = fs::read_to_string(file).unwrap();
                assert!(
                    each(r"(?m)^#+ (.+)", &target)
                        .into_iter()
                        .any(|h| anchor(h) == fragment),
                    "{link} in {page}"
                );
            }
        }
    }
}

#[test]
fn every_command_key_input_and_output_is_documented() {
    let pr = Pr::new();
    let commands = project_file("docs/commands.md");
    let help = pr.run(&["--help"]).stdout;
    for command in each(r"(?m)^  ([a-z]+)  ", &help)
        .into_iter()
        .filter(|command| *command != "help")
    {
        assert!(commands.contains(&format!("\n| `{command}")), "{command}");
    }
    let (action, section) = (
        project_file("action.yml"),
        commands.split_once("## The action").unwrap().1,
    );
    for name in each(r"(?m)^  ([a-z-]+):$", &action) {
        assert!(section.contains(&format!("`{name}`")), "{name}");
    }
    let schema = pr.run(&["schema", "config"]).json();
    let page = project_file("docs/configuration.md");
    for key in keys_of(&schema) {
        let forms = [format!("`{key}`"), format!("\n{key} = "), format!("[{key}")];
        assert!(forms.iter().any(|form| page.contains(form)), "{key}");
    }
}

/// The names of a JSON Schema's properties, at any depth.
fn keys_of(schema: &Value) -> Vec<&String> {
    let own = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|properties| properties.keys());
    own.chain(
        schema
            .as_object()
            .into_iter()
            .flat_map(|object| object.values())
            .flat_map(keys_of),
    )
    .collect()
}

#[test]
fn the_docs_name_the_tested_versions_of_the_agent_programs() {
    let tested: Value = serde_json::from_str(&project_file("scripts/agents/package.json")).unwrap();
    let all: String = pages().map(|page| project_file(&page)).collect();
    for (package, version) in tested["dependencies"].as_object().unwrap() {
        let named = each(&format!(r"{package}(?:@|` \| )(\d[\d.]*\d)"), &all);
        assert!(
            !named.is_empty() && named.iter().all(|named| version == named),
            "{package}: {named:?}"
        );
    }
}

/// The recipes stop on this line if the head has moved since it was judged.
#[test]
fn the_prompt_ends_with_the_commit_that_it_shows() {
    let pr = Pr::shop(POSTED);
    let prompt = pr
        .informed(&["prompt", "--gate", "code-review"], "")
        .exits(0)
        .stdout;
    assert_eq!(
        prompt.lines().last().unwrap(),
        format!("Reviewed-commit: {}", pr.head())
    );
}
