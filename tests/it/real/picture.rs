//! The pages that a person looks at in a browser, and that the manual has a picture of.

use crate::scale::past::closed_pulls;

#[test]
#[ignore = "run by scripts/picture/report.sh"]
fn stats_of_no_pull_request_of_one_and_of_five_hundred() {
    let folder = super::from_script("PAGES", "scripts/picture/report.sh");
    for count in [0, 1, 500] {
        let ran =
            closed_pulls(count).in_lab(&["stats", "--since", "2026-01-01", "--format", "html"]);
        std::fs::write(
            format!("{folder}/{count}.html"),
            ran.exits(0).says(&format!(": {count} pull request")).stdout,
        )
        .unwrap();
    }
}
