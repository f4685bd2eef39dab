//! Turns a package's `test` script into a command that writes a report. One that is not understood runs as it is.

use serde_json::Value;

use super::suite::Suite;
use crate::model::words::regex;

/// How many scripts may lie between `test` and the runner. It also ends a circle.
const MOST_NESTED: usize = 4;

/// Beside the project's own dependencies, which stay as they are.
const JEST_JUNIT: &str = "npm install --no-save --prefix node_modules/.junit jest-junit@16";

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
#[display("{}", self.program())]
pub enum Manager {
    Npm,
    Pnpm,
    /// Version 2 or later.
    Yarn,
    ClassicYarn,
}

impl Manager {
    pub fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn | Self::ClassicYarn => "yarn",
        }
    }

    /// What runs a dependency's program.
    fn exec(self) -> &'static str {
        match self {
            Self::Npm => "npx",
            Self::Pnpm => "pnpm exec",
            Self::Yarn | Self::ClassicYarn => "yarn run",
        }
    }
}

pub fn depends_on(package: &Value, name: &str) -> bool {
    let lists = ["dependencies", "devDependencies"];
    lists.iter().any(|list| package[list][name].is_string())
}

pub fn suite(manifest: &str, package: &Value, manager: Manager) -> Suite {
    let script = Script { package, manager };
    let as_it_is = || Suite::new(manifest, format!("{manager} run test"));
    script.with_report(manifest).unwrap_or_else(as_it_is)
}

struct Script<'a> {
    package: &'a Value,
    manager: Manager,
}

impl<'a> Script<'a> {
    fn with_report(&self, manifest: &str) -> Option<Suite> {
        let mut steps = self.steps("test", MOST_NESTED)?;
        let runner = self.runner(&steps.pop()?, manifest)?;
        // Any other step needs the PATH that only a script has, and a second runner a report of its own.
        let is_preparation = |step: &String| self.called(step).is_some();
        if !steps.iter().all(is_preparation) {
            return None;
        }
        steps.push(runner.command.clone());
        Some(Suite {
            command: steps.join(" && "),
            ..runner
        })
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        self.package["scripts"][name].as_str()
    }

    /// The script that this step runs, if it does nothing else.
    fn called<'s>(&self, step: &'s str) -> Option<&'s str> {
        let found =
            regex!(r"^(?:npm|pnpm|yarn)(?: run| run-script)? ([\w:.-]+)$").captures(step)?;
        let name = found.get(1)?.as_str();
        self.text(name).map(|_| name)
    }

    /// What the script runs, without its linters. Scripts that lead to a runner are spelled out.
    fn steps(&self, name: &str, depth: usize) -> Option<Vec<String>> {
        let text = self.text(name)?;
        if text
            .replace("&&", "")
            .contains(['&', '|', ';', '<', '>', '$', '`', '#', '\n'])
        {
            return None;
        }
        let before = format!("pre{name}");
        let before = self
            .text(&before)
            .map(|_| format!("{} run {before}", self.manager));
        let mut steps = Vec::new();
        for step in before.as_deref().into_iter().chain(text.split("&&")) {
            let step = step.trim();
            let Some(called) = self.called(step) else {
                steps.extend((!is_linter(step)).then(|| step.to_owned()));
                continue;
            };
            let inner = self.steps(called, depth.checked_sub(1)?)?;
            if inner.iter().any(|step| runner_in(step).is_some()) {
                steps.extend(inner);
            } else if !inner.is_empty() && !regex!(r"lint|format|type").is_match(called) {
                // It may be a runner that is not known.
                if regex!(r"^test|spec|unit|e2e").is_match(called) {
                    return None;
                }
                steps.push(step.into());
            }
        }
        Some(steps)
    }

    fn runner(&self, step: &str, manifest: &str) -> Option<Suite> {
        let (variables, line) = step.split_at(regex!(r"^(\w+=\S* +)*").find(step)?.end());
        let is_on_path = regex!(r"^(node|npx|pnpm|yarn) |^\S*/").is_match(line);
        let line = match is_on_path {
            true => format!("{variables}{line}"),
            false => format!("{variables}{} {line}", self.manager.exec()),
        };
        if regex!(r" (watch|dev|--watch|--watchAll|--ui)( |$)").is_match(&line) {
            return None;
        }
        let command = match runner_in(step)? {
            "vitest" => format!(
                r#"{line} --watch=false --reporter=default --reporter=junit --outputFile.junit="{{report}}" {{files}}"#
            ),
            "mocha" => format!(r#"{line} --reporter xunit --reporter-options output="{{report}}""#),
            "jest" => return self.jest(&line, manifest),
            _ if line.contains("--test-reporter") => return None,
            // Node reads no option after a file's name.
            _ => line.replacen(
                " --test",
                r#" --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination="{report}" --test"#,
                1,
            ),
        };
        Some(Suite::new(manifest, command))
    }

    fn jest(&self, line: &str, manifest: &str) -> Option<Suite> {
        let mut suite = Suite::new(manifest, "");
        let reporter = if depends_on(self.package, "jest-junit") {
            "jest-junit"
        } else if self.manager == Manager::Yarn {
            // Plug'n'Play loads only what the manifest lists.
            return None;
        } else {
            suite.set_up_with(JEST_JUNIT);
            r#""$PWD/node_modules/.junit/node_modules/jest-junit""#
        };
        let settings = r#"JEST_JUNIT_OUTPUT_FILE="{report}" JEST_JUNIT_CLASSNAME={filepath} JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true"#;
        // `--ci` also ends the list of reporters.
        suite.command =
            format!("{settings} {line} --reporters=default --reporters={reporter} --ci {{files}}");
        Some(suite)
    }
}

/// The runner that this step starts, itself or through a program that passes its arguments on.
fn runner_in(step: &str) -> Option<&str> {
    let runner = regex!(
        r"(?x)^(?:\w+=\S*\s+)*
        (?:(?:npx|pnpm|yarn|exec|cross-env|c8|nyc|node|\w+=\S*|-\S*)\s+)*?
        (?:(?:\S*/)?(vitest|jest|mocha)(?:\.m?js)? | (node|tsx)\s(?:.*\s)?--test)(?:\s|$)"
    );
    let found = runner.captures(step)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

fn is_linter(step: &str) -> bool {
    regex!(
        r"^(npx )?(eslint|xo|standard|prettier|biome|oxlint|tslint|jshint|tsd|tsc .*--noEmit)( |$)"
    )
    .is_match(step)
}
