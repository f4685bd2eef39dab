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
    files_in("docs")
        .chain(files_in("docs/guides"))
        .chain(["README.md".into()])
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
fn the_manual_shows_what_the_demo_gives() {
    let pr = Pr::new();
    let demo = pr.run(&["demo", "../demo"]).exits(0).stdout;
    for page in ["README.md", "docs/guides/5-fixer.md"] {
        let shown = fences(page, "text").concat();
        assert!(!shown.is_empty());
        for line in shown.lines() {
            assert!(demo.lines().any(|printed| printed == line), "{line}");
        }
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
fn the_documented_samples_are_valid_reviews() {
    let mut pr = Pr::new();
    let page = format!("{ROOT}/docs/guides/review-files.md");
    pr.run(&["validate", &page, "--gate", "code-review"])
        .exits(0)
        .says("CHANGES_REQUESTED");
    for sample in fences("docs/reviewers.md", "json") {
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
    let others = [
        "ARCHITECTURE.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "SECURITY.md",
    ];
    for page in pages().chain(others.map(String::from)) {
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

/// The keys and the default in each row of the configuration's table under this heading.
fn documented_keys(heading: &str) -> Vec<(String, String)> {
    let page = project_file("docs/configuration.md");
    let (_, rest) = page
        .split_once(&format!("\n## {heading}\n"))
        .unwrap_or_else(|| panic!("no heading {heading}"));
    let section = rest.split("\n## ").next().unwrap();
    let mut keys = Vec::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        for key in each(r"`(\w+)`", cells[1]) {
            keys.push((key.to_owned(), cells[2].to_owned()));
        }
    }
    keys
}

#[test]
fn each_table_of_the_configuration_has_a_row_for_each_key() {
    let assert_rows = |heading: &str, mut keys: Vec<&String>| {
        let rows = documented_keys(heading);
        let mut documented: Vec<_> = rows.iter().map(|(key, _)| key).collect();
        documented.sort();
        keys.sort();
        assert_eq!(documented, keys, "{heading} in docs/configuration.md");
    };
    let schema = Pr::new().run(&["schema", "config"]).json();
    let mut top = Vec::new();
    for (name, shape) in schema["properties"].as_object().unwrap() {
        if let Some(keys) = shape["additionalProperties"]["properties"].as_object() {
            assert_rows(&format!("`[{name}.NAME]`"), keys.keys().collect());
        } else if let Some(keys) = shape["properties"].as_object() {
            assert_rows(&format!("`[{name}]`"), keys.keys().collect());
        } else {
            top.push(name);
        }
    }
    assert_rows("At the top", top);
}

#[test]
fn the_documented_defaults_change_nothing() {
    let mut config = String::new();
    for table in ["", "[decisions]", "[tests]", "[archive]"] {
        let heading = match table {
            "" => "At the top".into(),
            _ => format!("`{table}`"),
        };
        config += &format!("{table}\n");
        for (key, default) in documented_keys(&heading) {
            if let [value] = each(r"^`([^`]+)`$", &default)[..] {
                config += &format!("{key} = {value}\n");
            }
        }
    }
    assert!(config.contains("\nadvisory = false\n"), "{config}");
    let mut pr = Pr::new();
    let absent = pr.close().code().run(&["check", "--format", "json"]).json();
    let stated = pr
        .write("../gate.toml", &config)
        .run(&["check", "--config", "../gate.toml", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(stated, absent);
}

/// At 225 words a minute, that is the 20 minutes which the README promises.
#[test]
fn the_numbered_guides_stay_short() {
    let numbered = Regex::new(r"/\d-").unwrap();
    let guides = files_in("docs/guides").filter(|page| numbered.is_match(page));
    let text: String = guides.map(|page| project_file(&page)).collect();
    let words = text.split_whitespace().filter(|word| *word != "|").count();
    assert!((1..=4_500).contains(&words), "{words}");
}

#[test]
fn the_docs_name_the_tested_versions_of_the_agent_programs() {
    let tested: Value = serde_json::from_str(&project_file("scripts/agents/package.json")).unwrap();
    let files = pages().chain(files_in("docs/examples"));
    let all: String = files.map(|file| project_file(&file)).collect();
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
