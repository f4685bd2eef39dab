//! What `test` costs beside one run of the suite, whose files each sleep for the same time.

use std::process::Command;

use crate::measure::{review_gate, shell, time};
use crate::support::Pr;
use crate::support::suites::{CASES, CODE, COMMAND};
use crate::table::{at_most, heading, row};

const FILES: usize = 20;
const RUNS: usize = 3;

fn test(pr: &Pr, command: &str, is_ci: bool) -> Command {
    let mut test = review_gate(pr, &["test", "--test", command]);
    test.env("XDG_CACHE_HOME", pr.outside("cache"));
    if is_ci {
        test.env("CI", "true");
    }
    test
}

pub fn against_suite() {
    let mut pr = Pr::with_suite("");
    pr.on_main(|pr| {
        for number in 1..FILES {
            pr.write(format!("tests/{number}.cases"), "holds true\n");
        }
        pr.commit()
    })
    .then(&["merge", "--quiet", "--ff-only", "main"]);
    let command = format!("env PAUSE=0.15 {COMMAND}");
    let suite = time(&mut [shell(&pr, "PAUSE=0.15 sh run.sh /dev/null")], RUNS)[0];
    heading(&["`test`, on a suite of 3 s in 20 files", "Runs of the suite"]);
    let measure = |pr: &Pr, name: &str, is_ci: bool, budget: f64| {
        let ms = time(&mut [test(pr, &command, is_ci)], RUNS)[0];
        row(name, &[&at_most(ms / suite, budget, 2)]);
    };
    pr.file(CODE, "keyed\ntotal\nmore\n");
    measure(&pr, "No test changed", true, 1.2);
    pr.prove_a_change();
    measure(&pr, "Code and tests changed", true, 2.5);
    measure(&pr, "The same again, on a laptop", false, 1.5);
    large_reports();
}

/// The runner only copies a report that is in the tree.
fn large_reports() {
    let report = |tests: usize| {
        let case = |number| format!("<testcase classname=\"{CASES}\" name=\"test_{number}\"/>\n");
        let cases: String = (0..tests).map(case).collect();
        format!("<testsuite>\n{cases}</testsuite>\n")
    };
    let mut pr = Pr::with_suite("");
    pr.on_main(|pr| pr.file("report.xml", report(100_000)))
        .then(&["merge", "--quiet", "--ff-only", "main"])
        .file("report.xml", report(100_001));
    let ms = time(&mut [test(&pr, "cp report.xml {report}", true)], RUNS)[0];
    heading(&["`test`, with a runner that takes no time", "ms"]);
    row("Reports of 100,000 tests", &[&at_most(ms, 1_000.0, 0)]);
}
