//! A fix that is taken back in a way that a plain comparison of lines does not show, on real git.

use crate::support::Pr;
use crate::support::findings::{CART, FILES, PAY, answer, blocker, closing};

const RULES: &str = "src/rules.py";

/// Whatever `fix` does is called the fix. `undo` follows, with other work and a silent review.
#[track_caller]
fn reopens(rules: &str, fix: fn(&mut Pr) -> &mut Pr, undo: fn(&mut Pr) -> &mut Pr) {
    let mut pr = Pr::shop(FILES);
    pr.file(RULES, rules).record(&answer(&[blocker()]));
    let id = pr.check().id(0);
    fix(&mut pr).record(&closing(&id, "fixed", &[]));
    pr.check().states(&["fixed"]);
    undo(&mut pr).touch(CART).record(&answer(&[]));
    assert!(pr.check().states(&["open"]).is_blocked());
}

#[test]
fn a_formatter_hides_no_revert() {
    reopens(
        "algorithm = 'none'\n",
        |pr| pr.edit(RULES, "none", "hs256"),
        |pr| pr.edit(RULES, "'hs256'", "\"none\""),
    );
}

#[test]
fn nor_does_a_rename_in_the_correction() {
    reopens(
        "first()\nsecond()\nthird()\nfourth()\nrun()\n",
        |pr| {
            pr.edit(RULES, "run()", "verify()\nrun()");
            pr.then(&["mv", RULES, "src/checks.py"]).commit()
        },
        |pr| pr.edit("src/checks.py", "verify()\n", ""),
    );
}

#[test]
fn two_lines_that_are_swapped_back_reopen() {
    reopens(
        "run()\nverify()\n",
        |pr| pr.file(RULES, "verify()\nrun()\n"),
        |pr| pr.file(RULES, "run()\nverify()\nlog()\n"),
    );
}

#[test]
fn a_guard_that_is_deleted_beside_a_line_that_stays_reopens() {
    reopens(
        "run()\n",
        |pr| pr.edit(PAY, "pay(1);\n", "pay(1);\nverify();\nlog();\n"),
        |pr| pr.edit(PAY, "verify();\n", ""),
    );
}
