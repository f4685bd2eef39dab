//! The reviewer, the fixer and the test runner of the demo. This program plays all three,
//! since the image has no shell.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::json;

use crate::model::{Builtin, FindingId};
use crate::system::{console, files};

pub const CODE: &str = "refund.rule";
pub const BUGGY: &str = "# What a customer gets back.\nrefund = asked\n";
pub const FIXED: &str = "# What a customer gets back.\nrefund = min(paid, asked)\n";
const TITLE: &str = "A refund can exceed what was paid";
const NEW_TEST: &str = "tests/capped.json";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Actor {
    Reviewer,
    Fixer,
    Tests,
}

/// Only the demo's own configuration passes these.
#[derive(clap::Args)]
pub struct Args {
    actor: Actor,
    /// Where the test runner writes JUnit XML
    #[arg(long)]
    report: Option<PathBuf>,
    /// The tests to run. With none, all run
    tests: Vec<String>,
}

/// One file in `tests/`.
#[derive(serde::Deserialize)]
struct Test {
    paid: u32,
    asked: u32,
    refund: u32,
    #[serde(default)]
    skip: bool,
}

pub fn test_file(paid: u32, asked: u32, refund: u32) -> String {
    let test = json!({"paid": paid, "asked": asked, "refund": refund});
    format!("{test}\n")
}

pub fn run(args: &Args) -> Result<u8> {
    match args.actor {
        Actor::Reviewer => review(&tree()?)?,
        Actor::Fixer => fix(&tree()?)?,
        Actor::Tests => return run_tests(args),
    }
    Ok(0)
}

fn tree() -> Result<PathBuf> {
    let tree = std::env::var_os("REVIEW_GATE_TREE").context("REVIEW_GATE_TREE is not set")?;
    Ok(tree.into())
}

fn finding_id() -> FindingId {
    FindingId::new(&Builtin::CodeReview.into(), Some(CODE), TITLE)
}

fn review(tree: &Path) -> Result<()> {
    let code = fs::read_to_string(tree.join(CODE))?;
    let answer = if refund(&code, 50, 80)? > 50 {
        let finding = json!({
            "severity": "High", "title": TITLE, "path": CODE, "line": 2,
            "body": "Asked for 80 of 50, it pays 80.",
        });
        json!({"summary": "Adds refunds, with no upper bound.", "findings": [finding]})
    } else {
        let earlier = json!({"id": finding_id(), "state": "fixed"});
        json!({"summary": "Refunds are capped now.", "findings": [], "earlier": [earlier]})
    };
    console::print(&format!("{answer}\n"));
    Ok(())
}

fn fix(tree: &Path) -> Result<()> {
    files::write(&tree.join(CODE), FIXED.as_bytes())?;
    files::write(&tree.join(NEW_TEST), test_file(50, 80, 50).as_bytes())?;
    let claim = json!({
        "id": finding_id(), "outcome": "fixed", "note": "Capped at the amount paid.", "test": NEW_TEST,
    });
    console::print(&format!("{}\n", json!({"findings": [claim]})));
    Ok(())
}

fn run_tests(args: &Args) -> Result<u8> {
    let code = fs::read_to_string(CODE)?;
    let mut names = args.tests.clone();
    if names.is_empty() {
        for entry in fs::read_dir("tests")? {
            names.push(format!("tests/{}", entry?.file_name().display()));
        }
        names.sort();
    }
    let mut cases = String::new();
    let mut all_passed = true;
    for name in &names {
        let test: Test = serde_json::from_slice(&fs::read(name)?)?;
        let found = refund(&code, test.paid, test.asked)?;
        cases += &format!(r#"<testcase classname="refund" name="{name}" file="{name}">"#);
        if test.skip {
            cases += "<skipped/>";
        } else if found != test.refund {
            all_passed = false;
            cases += &format!(r#"<failure message="{found} is not {}"/>"#, test.refund);
        }
        cases += "</testcase>\n";
    }
    if let Some(report) = &args.report {
        let suite = format!("<testsuite name=\"refund\">\n{cases}</testsuite>\n");
        fs::write(report, suite)?;
    }
    Ok(u8::from(!all_passed))
}

/// Runs the project's code, whose language has two statements.
fn refund(code: &str, paid: u32, asked: u32) -> Result<u32> {
    let statements: Vec<_> = code.lines().filter(|line| !line.starts_with('#')).collect();
    match statements[..] {
        ["refund = asked"] => Ok(asked),
        ["refund = min(paid, asked)"] => Ok(paid.min(asked)),
        _ => bail!("{CODE} has a syntax error"),
    }
}
