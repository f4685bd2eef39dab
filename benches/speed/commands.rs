//! Every command and the action, on a small and a large input. Agents and tests return at once.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::history::source;
use crate::measure::{measured, median, milliseconds, review_gate, shell, time};
use crate::past::{closed_pulls, history};
use crate::shapes::Import;
use crate::support::action::Job;
use crate::support::findings::{FILES, POSTED, answer, finding};
use crate::support::fixes::{TESTS, fixed};
use crate::support::{Pr, Report, run};
use crate::table::{heading, row};

const RUNS: usize = 3;
const EDITS: &str = "echo mended >>src/2/2.rs; echo 'grep -q mended src/2/2.rs' >tests/keyed.sh";

/// What git takes for the work that a command cannot avoid.
const LIST_CHANGES: &str = "git log --raw --no-renames main..work";
const DIFF: &str = "git diff main...work";
const CHECK_OUT: &str =
    "git worktree add --quiet --detach ../other && git worktree remove ../other";
const LIST_FILES: &str = "git ls-files";
const COUNT_LINES: &str = "git log --numstat --no-renames main";

struct Size {
    /// In the tree.
    files: usize,
    /// Of the pull request, and the files that they change.
    commits: usize,
    changed: usize,
    findings: usize,
    /// Commits of the default branch, and closed pull requests.
    past: usize,
    closed: usize,
}

const SMALL: Size = Size {
    files: 50,
    commits: 3,
    changed: 3,
    findings: 1,
    past: 100,
    closed: 5,
};

const LARGE: Size = Size {
    files: 10_000,
    commits: 1_000,
    changed: 100,
    findings: 100,
    past: 10_000,
    closed: 100,
};

struct Timing {
    name: String,
    ms: f64,
    gits: usize,
    floor: Option<f64>,
}

pub fn all() {
    let [small, large] = [SMALL, LARGE].map(|size| {
        let mut timings = without_a_repository(&size);
        timings.extend(on_a_laptop(&size));
        timings.extend(on_github(&size));
        timings.extend(over_the_past(&size));
        timings
    });
    assert_none_is_missing(&small);
    heading(&[
        "Command",
        "ms, small",
        "ms, large",
        "ms of git alone, large",
        "Git processes",
    ]);
    for (small, large) in small.iter().zip(&large) {
        let floor = large.floor.map(|ms| format!("{ms:.0}")).unwrap_or_default();
        row(
            &format!("`{}`", small.name),
            &[
                &small.ms.round(),
                &large.ms.round(),
                &floor,
                &format!("{}, {}", small.gits, large.gits),
            ],
        );
    }
}

fn assert_none_is_missing(timings: &[Timing]) {
    let help = run(&mut review_gate(&Pr::new(), &["--help"]), "").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    for name in names.filter(|name| *name != "help") {
        let is_timed = |timing: &Timing| timing.name.split(' ').next() == Some(name);
        assert!(timings.iter().any(is_timed), "{name} is not timed");
    }
}

/// Times commands in one repository, and puts it back as it was after each run.
struct Clock<'a> {
    pr: &'a Pr,
    undo: String,
    timings: Vec<Timing>,
}

impl<'a> Clock<'a> {
    fn new(pr: &'a Pr) -> Self {
        let mut clock = Self {
            pr,
            undo: String::new(),
            timings: Vec::new(),
        };
        clock.keep();
        clock
    }

    /// From now on, each run starts with the reviews that are remembered now.
    fn keep(&mut self) {
        let keep = "mkdir -p .git/review-gate; rm -rf ../kept; cp -R .git/review-gate ../kept";
        run(&mut shell(self.pr, keep), "").exits(0);
        self.undo = format!(
            "git reset --hard --quiet {} && git clean -dfq && rm -rf ../cache .git/review-gate && cp -R ../kept .git/review-gate",
            self.pr.head()
        );
    }

    fn command(&self, line: &str) -> Command {
        let mut command = review_gate(self.pr, &Vec::from_iter(line.split(' ')));
        command.envs(self.pr.lab_variables());
        if line.contains("--pr") || line.contains("--since") || line == "doctor" {
            command.envs(self.pr.github().variables());
        }
        command
    }

    /// A first run, which is not timed, must print `words`. So no refusal is taken for speed.
    fn time(&mut self, name: &str, options: &str, words: &str) -> &mut Self {
        let line = format!("{name} {options}");
        let mut times = Vec::new();
        let mut gits = 0;
        for is_timed in [false].into_iter().chain([true; RUNS]) {
            let mut command = self.command(line.trim());
            if !is_timed {
                command.arg("-vv");
            }
            let start = Instant::now();
            let ran = run(&mut command, "");
            if is_timed {
                times.push(milliseconds(start));
            } else {
                gits = ran.stderr.matches("git [").count();
            }
            let said = ran.says(words).stderr;
            assert!(!said.contains("error: "), "{said}");
            run(&mut shell(self.pr, &self.undo), "").exits(0);
        }
        self.add(name, times, gits)
    }

    /// The fake forgets each run's posts before the next.
    fn time_job(&mut self, name: &str, job: impl Fn() -> Job, status: &str) -> &mut Self {
        let mut times = Vec::new();
        let mut gits = 0;
        for is_timed in [false].into_iter().chain([true; RUNS]) {
            self.pr.github().state().reset();
            let mut job = job();
            job.command = measured(job.command);
            if !is_timed {
                job.command.arg("-vv");
            }
            let start = Instant::now();
            let finished = job.run();
            if is_timed {
                times.push(milliseconds(start));
            } else {
                gits = finished.ran.both().matches("git [").count();
            }
            assert_eq!(finished.exits(0).outputs["status"], status);
        }
        self.add(name, times, gits)
    }

    fn add(&mut self, name: &str, times: Vec<f64>, gits: usize) -> &mut Self {
        self.timings.push(Timing {
            name: name.into(),
            ms: median(times),
            gits,
            floor: None,
        });
        self
    }

    /// Gives the last command its floor.
    fn beside(&mut self, script: &str) {
        let ms = time(&mut [shell(self.pr, script)], RUNS)[0];
        self.timings.last_mut().unwrap().floor = Some(ms);
    }
}

fn rejection(size: &Size) -> Value {
    let found = |number: usize| {
        let title = format!("The result of call_{number} is not checked");
        let severity = if number == 0 { "High" } else { "Medium" };
        finding(severity, &title, &source(number % size.changed, "").0, 1)
    };
    answer(&Vec::from_iter((0..size.findings).map(found)))
}

/// A pull request with one test, a reviewer that rejects it, and that answer in `../answer.json`.
fn project(size: &Size) -> Pr {
    let script = json!(["sh", "-c", "cat >/dev/null; cat \"$LAB/answer.json\""]);
    let rejects = format!("[reviewers.rejects]\ncommand = {script}\n");
    let fixer = "[fix]\nagent = \"claude\"\nauto = true";
    let mut pr = Pr::with_config(&format!("{POSTED}{rejects}{fixer}\n{TESTS}"));
    let mut import = Import::default();
    let files = (0..size.files).map(|index| source(index, "base"));
    let test = ("tests/old.sh".into(), "true\n".into());
    import.commit("main", &[&pr.head()], files.chain([test]));
    for step in 0..size.commits {
        let parents: &[&str] = if step == 0 { &["main"] } else { &[] };
        let (path, text) = source(step % size.changed, "base");
        import.commit("work", parents, [(path, format!("// Step {step}\n{text}"))]);
    }
    import.run(&pr);
    pr.then(&["reset", "--hard", "--quiet"])
        .then(&["gc", "--quiet"])
        .then(&["config", "user.name", "Agent"])
        .then(&["config", "user.email", "agent@example.invalid"])
        .write("../answer.json", rejection(size).to_string())
        .write("../files.toml", FILES);
    pr
}

/// Puts a script that fixes the blocker in the place of Claude Code.
fn add_fixer(pr: &mut Pr, id: &str) {
    let said = fixed(id);
    let script = format!("#!/bin/sh\ncat >/dev/null; {EDITS}; echo '{said}'\n");
    pr.script("../bin/claude", &script);
}

/// It is the same at any size.
fn blockers_id() -> String {
    let pr = project(&SMALL);
    let mut review = Clock::new(&pr).command("review --reviewer rejects --format json");
    Report(run(&mut review, "").json()).id(0)
}

fn without_a_repository(size: &Size) -> Vec<Timing> {
    let mut pr = Pr::new();
    pr.write("../answer.json", rejection(size).to_string());
    let mut clock = Clock::new(&pr);
    clock.time(
        "validate",
        "--format json ../answer.json",
        "\"valid\": true",
    );
    clock.time("schema", "report", "$schema");
    clock.time("explain", "", "REVIEW_STALE");
    clock.time("completions", "zsh", "review-gate");
    clock.time("demo", "", "ACCEPTED");
    clock.timings
}

fn on_a_laptop(size: &Size) -> Vec<Timing> {
    let id = blockers_id();
    let mut pr = project(size);
    add_fixer(&mut pr, &id);
    let in_files = "--gate code-review --config ../files.toml";
    let mut clock = Clock::new(&pr);
    clock.time("init", "--skill", "SKILL.md");
    clock
        .time("doctor", "", "required-status")
        .beside(LIST_FILES);
    clock.time("check", "", "code-review").beside(LIST_CHANGES);
    clock.time("prompt", in_files, "// Step").beside(DIFF);
    clock
        .time("record", &format!("{in_files} ../answer.json"), ".reviews/")
        .beside(LIST_CHANGES);
    clock
        .time("test", "--no-sandbox", "1 test passes")
        .beside(CHECK_OUT);
    clock
        .time("review", "--reviewer rejects", &id)
        .beside(CHECK_OUT);
    run(&mut clock.command("review --reviewer rejects"), "").says(&id);
    clock.keep();
    clock.time("brief", "", &id).beside(LIST_CHANGES);
    for name in ["dismiss", "dispute"] {
        clock
            .time(name, &format!("{id} Keyed"), &id)
            .beside(LIST_CHANGES);
    }
    clock
        .time("fix", "--trust --no-sandbox", "attempt 1 committed")
        .beside(CHECK_OUT);
    clock.timings
}

fn on_github(size: &Size) -> Vec<Timing> {
    let mut pr = project(size);
    add_fixer(&mut pr, &blockers_id());
    pr.filtered().github().state().can_write_contents = true;
    let mut clock = Clock::new(&pr);
    clock.time_job("action", || pr.pushed(), "REVIEW_REQUIRED");
    let answered = || pr.answered(rejection(size));
    clock.time_job("action with an answer", answered, "CHANGES_REQUESTED");
    clock
        .time("check --pr 1", "", "call_0")
        .beside(LIST_CHANGES);
    let claim = pr.job("workflow_dispatch", &json!({})).env("INPUT_PR", "1");
    claim.env("INPUT_CLAIM-FIX", "true").run().exits(0);
    run(&mut clock.command("fix --pr 1 --output ../fix.json"), "").exits(0);
    clock
        .time(
            "test-fix",
            "../fix.json --pr 1 --output ../tests.json",
            "tests.json",
        )
        .beside(CHECK_OUT);
    clock.timings
}

fn over_the_past(size: &Size) -> Vec<Timing> {
    let commits = history(size.past, 1);
    commits.git(&["switch", "--quiet", "--force", "main"]);
    let mut search = Clock::new(&commits);
    search
        .time("backtest --list", "", "10 bugs")
        .beside(COUNT_LINES);

    let pulls = closed_pulls(size.closed);
    let mut replay = Clock::new(pulls.filtered());
    let all = format!("{} pull requests", size.closed);
    replay.time("stats", "--since 2026-01-01", &format!("{all} merged"));
    replay.time("learn", "--since 2026-01-01", "Added");
    search.timings.into_iter().chain(replay.timings).collect()
}
