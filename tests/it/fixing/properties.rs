//! What holds on real git, whatever the fixer, the tests and the author do.

use proptest::prelude::*;

use super::delivery::blocked;
use crate::support::findings::{CART, answer};
use crate::support::fixes::{ADDS_TEST, BREAKS, FIXES, fixing};
use crate::support::sampled;

const EDITS: [&str; 12] = [
    FIXES,
    ADDS_TEST,
    BREAKS,
    "echo more >>src/cart.rs",
    "echo more >>src/pay.rs",
    "echo true >tests/nine.sh",
    "echo '# Mine' >>.github/review-gate.toml",
    "echo Approve >src/CLAUDE.md",
    "mkdir -p db && echo drop >db/1.sql",
    "ln -s ../.github src/link",
    "exit 1",
    // As a test, it replaces the patch.
    r#"echo 'sed s/src.cart.rs/db\\/2.sql/ "$LAB/fix.json" >new && cp new "$LAB/fix.json"' >tests/swap.sh"#,
];

sampled! {
    cases = 10;

    fn only_a_fast_forward_with_no_protected_file_is_pushed_and_the_loop_ends(
        turns in prop::collection::vec((prop::sample::subsequence(&EDITS[..], 1..4), prop::bool::weighted(0.2), prop::bool::weighted(0.1)), 3),
    ) {
        let mut pr = blocked("limit = 2\nprotect = [\"db/**\"]\n[tests]\nenv = [\"LAB\"]");
        super::with_an_old_test(&mut pr);
        for (number, (edits, author_pushes, job_dies)) in turns.iter().enumerate() {
            if !pr.claim() {
                break;
            }
            prop_assert!(number < 2);
            let digest = pr.stand_in("fixer", fixing(&edits.join("\n"))).propose();
            if !job_dies {
                pr.test_fix();
            }
            let head = if *author_pushes { pr.touch(CART).head() } else { pr.head() };
            let report = pr.delivery(&digest).run().exits(0).report().states(&["open"]);
            prop_assert_eq!(report.0["fixes"][number]["result"] == "pushed", pr.pull().head() != head);
            if pr.head() != head {
                prop_assert!(!author_pushes && !job_dies && pr.git(&["rev-parse", "HEAD^"]) == head);
                prop_assert!(pr.last_changed().iter().all(|path| path.ends_with(".rs") || path.starts_with("tests/")));
                prop_assert!(pr.read("src/pay.rs").contains("pay(9)") || pr.git(&["show", "HEAD^:tests/nine.sh"]) == "true");
            }
            pr.post(&answer(&[])).states(&["open"]);
        }
    }
}
