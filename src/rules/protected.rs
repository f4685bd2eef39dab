//! The files that a fix may not change without a person: those that decide how it is itself tested and judged.

use crate::model::words::regex;
use crate::model::{Config, Fixing, Steering, Testing};

/// Files and folders, at any depth and in lower case, that say which tests run and how. With one that ends in a dot, any ending matches.
const TEST_SETTINGS: &str = ".cargo .coveragerc .mocharc. .npmrc .pytest.ini .pytest.toml .rspec build.gradle build.gradle.kts \
    build.rs cargo.toml conftest.py go.mod jest.config. jest.setup. justfile karma.conf. makefile nextest.toml noxfile.py \
    package.json phpunit.xml phpunit.xml.dist playwright.config. pom.xml pyproject.toml pytest.ini pytest.toml rakefile \
    setup.cfg setup.py sitecustomize.py spec_helper.rb tox.ini vite.config. vitest.config. vitest.setup. vitest.workspace.";

/// Likewise, what tells a linter or a hook what to refuse.
const CHECK_SETTINGS: &str = ".eslintignore .eslintrc .eslintrc. .flake8 .githooks .golangci. .husky .lintstagedrc .lintstagedrc. \
    .pre-commit-config.yaml .pylintrc .rubocop.yml .ruff.toml biome.json clippy.toml eslint.config. lefthook.yml mypy.ini ruff.toml";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|listed| name == listed || listed.ends_with('.') && name.starts_with(listed))
}

#[derive(Clone, Copy)]
pub struct Protection<'a> {
    pub config: &'a Config,
    pub fix: &'a Fixing,
    pub testing: &'a Testing,
    /// The files that guidelines link to or import.
    pub imported: &'a [String],
    /// The lines behind a command such as `npm test`. See [`test_scripts`].
    pub scripts: &'a [String],
    /// The files that findings are in. A build step may name one, and it is still the code to fix.
    pub reported: &'a [&'a str],
}

impl Protection<'_> {
    /// What the file is, if it is protected.
    pub fn of(&self, path: &str) -> Option<&'static str> {
        let config = self.config;
        // On macOS and Windows, another case names the same file.
        let lower = path.to_lowercase();
        let is_in = |list| lower.split('/').any(|name| is_listed(list, name));
        if let Some(how) = Steering::new(config, self.imported).apart_from_tests(path) {
            Some(how)
        } else if !config.is_work(path) || config.is_handoff(path) {
            Some("is a review file, or one that no review reads")
        } else if is_in(TEST_SETTINGS) || is_in(CHECK_SETTINGS) || self.is_run_by_a_command(path) {
            Some("says how tests run")
        } else if self.fix.protect.matches(path) {
            Some("is in `fix.protect`")
        } else {
            None
        }
    }

    fn is_run_by_a_command(&self, path: &str) -> bool {
        !self.reported.contains(&path) && self.testing.runs_script(path, self.scripts)
    }
}

/// The commands that a `package.json` and a `Makefile` have for testing.
pub fn test_scripts(package: &str, makefile: &str) -> Vec<String> {
    let package: serde_json::Value = serde_json::from_str(package).unwrap_or_default();
    let scripts = package["scripts"].as_object().into_iter().flatten();
    let scripts = scripts.filter(|(name, _)| name.contains("test"));
    let recipes =
        regex!(r"(?m)^(?:[\w-]*test[\w-]*|check):.*\n((?:\t.*\n?)+)").captures_iter(makefile);
    let lines = scripts.filter_map(|(_, line)| line.as_str().map(String::from));
    lines
        .chain(recipes.map(|found| found[1].to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    #[test]
    fn what_decides_how_a_fix_is_judged_is_protected() {
        let text = "[fix]\nagent = 'mine'\nprotect = ['db/**']\ntest = ['./run.sh', 'tests/test_all.py', 'tests/run.sh']\n\
            setup = ['sh', '-c', 'true;./get.sh -q']\n[reviewers.mine]\ncommand = ['sh', 'tools/ask.sh']\n\
            [tests]\nlint = ['sh', 'lint.sh']\n[gates.code-review]\nguidelines = ['docs/STYLE.md', '**/RULES.md']";
        let config =
            crate::config::parse(crate::model::DEFAULT_PATH, &Source::decode(text.as_bytes()));
        let package = r#"{"scripts": {"test:unit": "tsc src/built.js && node ./tools/all.js", "lint": "eslint src/config.ts"}}"#;
        let protection = Protection {
            config: &config,
            fix: config.fix.as_ref().unwrap(),
            testing: &config.tests,
            imported: &["docs/imported.md".into()],
            reported: &["src/built.js"],
            scripts: &test_scripts(package, "all:\n\tcc src/pay.py\ntest: all\n\t@./check.sh\n"),
        };
        let protected = ".github/workflows/ci.yml .GitHub/review-gate.toml CODEOWNERS docs/STYLE.md web/RULES.md docs/imported.md \
            .reviews/code-review/1.md .reviews/implementation/1.md src/AGENTS.md .claude/settings.json .cursor/BUGBOT.md .gitattributes \
            tests/conftest.py web/package.json vitest.config.mts Cargo.toml .cargo/config.toml pyproject.toml run.sh tools/ask.sh \
            db/1.sql tests/run.sh get.sh tools/all.js check.sh lint.sh .husky/pre-commit ruff.toml";
        for path in protected.split(' ') {
            assert!(protection.of(path).is_some(), "{path}");
        }
        let free = "src/pay.py tests/test_all.py README.md src/github/client.rs src/config.ts docs/agents.txt src/built.js";
        for path in free.split(' ') {
            assert_eq!(protection.of(path), None, "{path}");
        }
    }
}
