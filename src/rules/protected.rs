//! The files that a fix may not change without a person: those that decide how it is itself tested and judged.

use crate::model::{Config, Fixing, Globs, file_name, globs, usual_tests};

/// Files and folders, at any depth and in lower case, that agents and review bots obey.
const INSTRUCTIONS: &str = ".agents .claude .claude-plugin .coderabbit.yaml .coderabbit.yml .codex .codex-plugin .cursor \
    .cursor-plugin .cursorrules .env .gemini .geminiignore .greptile .ignore .mcp.json .rgignore .windsurfrules \
    agents.md agents.override.md claude.local.md claude.md gemini.md greptile.json review.md";

/// Likewise, what says which tests run and how. With one that ends in a dot, any ending matches.
const TEST_SETTINGS: &str = ".cargo .coveragerc .mocharc. .npmrc .pytest.ini .pytest.toml .rspec build.gradle build.gradle.kts \
    build.rs cargo.toml conftest.py go.mod jest.config. jest.setup. justfile karma.conf. makefile nextest.toml noxfile.py \
    package.json phpunit.xml phpunit.xml.dist playwright.config. pom.xml pyproject.toml pytest.ini pytest.toml rakefile \
    setup.cfg setup.py sitecustomize.py spec_helper.rb tox.ini vite.config. vitest.config. vitest.setup. vitest.workspace.";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|listed| name == listed || listed.ends_with('.') && name.starts_with(listed))
}

/// What the file is, if it is protected. `imported` are the files that guidelines link to or import.
pub fn protection(
    path: &str,
    config: &Config,
    fix: &Fixing,
    imported: &[String],
) -> Option<&'static str> {
    // On macOS and Windows, another case names the same file.
    let lower = path.to_lowercase();
    let is_in = |list| lower.split('/').any(|name| is_listed(list, name));
    let is_named = |word: &str| word.trim_start_matches("./").to_lowercase() == lower;
    let is_guideline = |listed: &String| {
        is_named(listed) || globs::is_glob(listed) && Globs::new(vec![listed.clone()]).matches(path)
    };
    let mut guidelines = config
        .gates()
        .filter(|spec| spec.is_named)
        .flat_map(|spec| spec.guidelines());
    let reviewers = config.reviewers.iter().map(|reviewer| &reviewer.command);
    let mut arguments = [&fix.setup, &fix.test, &fix.test_one]
        .into_iter()
        .chain(reviewers)
        .flatten()
        .flatten();
    // An argument may be a whole line for a shell.
    let names_it = |argument: &String| {
        is_named(argument)
            || argument
                .split(|c| " \t\n;&|()<>='\"".contains(c))
                .any(is_named)
    };
    // `pytest tests/test_all.py` names a test, and `sh tests/run.sh` a script.
    let is_test = fix.tests.matches(path) && usual_tests().matches(file_name(path));
    Some(
        if lower.split('/').next() == Some(".github") || file_name(&lower) == "codeowners" {
            "is part of the set-up on GitHub"
        } else if is_named(&config.path) {
            "is the gate's configuration"
        } else if guidelines.any(is_guideline) || imported.iter().any(|path| is_named(path)) {
            "is a guideline"
        } else if !config.is_work(path) || config.is_handoff(path) {
            "is a review file, or one that no review reads"
        } else if is_in(INSTRUCTIONS) {
            "instructs agents"
        } else if is_in(".gitattributes .gitmodules") {
            "tells git how to show other files"
        } else if is_in(TEST_SETTINGS) || !is_test && arguments.any(names_it) {
            "says how tests or reviewers run"
        } else if fix.protect.matches(path) {
            "is in `fix.protect`"
        } else {
            return None;
        },
    )
}
