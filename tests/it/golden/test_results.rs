//! The posted results of a gate of tests. The program wrote each of these files.

use super::post_stored;
use crate::support::Pr;

const CONFIG: &str = "[tests]\ncommand = [\"cp\", \"report.xml\", \"{report}\"]\n[gates.tests]\nsource = \"tests\"\n";

fn report(result: &str) -> String {
    format!(
        "<testsuite><testcase name=\"sums\"/><testcase name=\"retries\">{result}</testcase></testsuite>\n"
    )
}

#[test]
fn a_result_keeps_its_ids_and_closes_what_it_lacks() {
    let mut pr = Pr::with_config(CONFIG);
    pr.on_main(|pr| pr.file("report.xml", report("")))
        .then(&["merge", "--quiet", "--ff-only", "main"])
        .file("report.xml", report("<failure message=\"charged twice\"/>"));
    let blocked = post_stored(&mut pr, "tests-failing.md").check();
    let id = blocked.states(&["open"]).id(0);

    pr.file("report.xml", report(" "));
    let passed = post_stored(&mut pr, "tests-passing.md").check();
    let passed = passed.is("ACCEPTED", "").states(&["fixed"]);
    let mut ids = passed.each("rounds", "review_id");
    ids.push(&id);
    assert_eq!(ids, ["27ecef6e4a8e", "b8d0a1d0a996", "F-76659cee"]);
}
