//! Small projects go from blocked to green with their real test runner, and the commands that `init --fix` guesses.

use serde_json::json;

use crate::support::findings::{answer, closing, finding};
use crate::support::reviewers::prints;
use crate::support::{Pr, run};

struct Project {
    /// On the default branch.
    files: &'static [(&'static str, &'static str)],
    /// The branch adds this file. Its `max` should be `min`, which is as long and so changes no size.
    code: (&'static str, &'static str),
    /// The fixer appends this to that file, and calls it by that name.
    test: (&'static str, &'static str, &'static str),
}

/// Gives what `fix --loop` said.
fn to_green(
    Project {
        files,
        code: (path, code),
        test: (test_file, test, name),
    }: Project,
) -> String {
    let home = super::from_script("RUNNERS_HOME", "scripts/runners/run.sh");
    let mut pr = Pr::new();
    pr.on_main(|pr| {
        files
            .iter()
            .fold(&mut *pr, |pr, (path, text)| pr.write(path, text))
            .run(&["init", "--reviewer", "claude", "--fix"])
            .exits(0);
        pr.commit()
    });
    pr.then(&["merge", "main"])
        .file(path, code)
        .then(&["config", "user.name", "Agent"])
        .then(&["config", "user.email", "agent@example.invalid"]);
    pr.stand_in(
        "claude",
        prints(answer(&[finding(
            "High",
            "A refund can exceed what was paid",
            path,
            2,
        )])),
    );
    let id = crate::support::Report(pr.ask(&["--format", "json"]).exits(1).json()).id(0);

    let said = prints(
        json!({"findings": [{"id": id, "outcome": "fixed", "note": "Capped.", "test": name}]}),
    );
    let fixer = format!(
        "sed s/max/min/ {path} >new && mv new {path}\ncat >>{test_file} <<'END'\n{test}\nEND\n{said}"
    );
    pr.stand_in(
        "claude",
        format!(
            "case \"$*\" in *acceptEdits*)\n{fixer};; *)\n{};; esac",
            prints(closing(&id, "fixed", &[]))
        ),
    );
    // The runners need the user's toolchains, and the settings by which they reach their registries.
    let mut fix = pr.lab_command(&["fix", "--loop"]);
    fix.envs(
        std::env::vars().filter(|(name, _)| !name.starts_with("CARGO_") || name == "CARGO_HOME"),
    )
    .envs(pr.lab_variables())
    .env("HOME", home);
    run(fix.env_remove("PYTHONDONTWRITEBYTECODE"), "")
        .exits(0)
        .says("ACCEPTED")
        .both()
}

const REPRODUCED: &str = "Its test failed before the fix, and passes now";
const CARGO: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "[package]\nname = \"shop\"\nedition = \"2021\"\n",
    ),
    (
        "tests/even.rs",
        "#[test]\nfn even() { assert_eq!(shop::refund(5, 5), 5); }\n",
    ),
];
const RUST: (&str, &str) = (
    "src/lib.rs",
    "pub fn refund(paid: u32, asked: u32) -> u32 {\n    paid.max(asked)\n}\n",
);

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn pytest() {
    let said = to_green(Project {
        files: &[
            ("requirements.txt", ""),
            (
                "tests/test_shop.py",
                "from shop import refund\n\ndef test_even():\n    assert refund(5, 5) == 5\n",
            ),
        ],
        code: (
            "shop.py",
            "def refund(paid, asked):\n    return max(paid, asked)\n",
        ),
        test: (
            "tests/test_shop.py",
            "def test_capped():\n    assert refund(5, 8) == 5",
            "tests/test_shop.py::test_capped",
        ),
    });
    assert!(said.contains(REPRODUCED), "{said}");
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn vitest() {
    let said = to_green(Project {
        files: &[
            (
                "package.json",
                r#"{"type": "module", "devDependencies": {"vitest": "3.2.4", "vite": "6.3.5"}}"#,
            ),
            (
                "even.test.js",
                "import { expect, it } from 'vitest';\nimport { refund } from './shop.js';\nit('even', () => expect(refund(5, 5)).toBe(5));\n",
            ),
        ],
        code: (
            "shop.js",
            "export const refund = (paid, asked) =>\n  Math.max(paid, asked);\n",
        ),
        test: (
            "capped.test.js",
            "import { expect, it } from 'vitest';\nimport { refund } from './shop.js';\nit('capped', () => expect(refund(5, 8)).toBe(5));",
            "capped.test.js",
        ),
    });
    assert!(said.contains(REPRODUCED), "{said}");
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn cargo() {
    let said = to_green(Project {
        files: CARGO,
        code: RUST,
        test: (
            "tests/capped.rs",
            "#[test]\nfn capped() { assert_eq!(shop::refund(5, 8), 5); }",
            "capped",
        ),
    });
    assert!(said.contains(REPRODUCED), "{said}");
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn cargo_with_a_test_beside_the_code_shows_only_that_the_tests_pass() {
    let said = to_green(Project {
        files: CARGO,
        code: RUST,
        test: (
            "src/lib.rs",
            "#[test]\nfn capped() { assert_eq!(refund(5, 8), 5); }",
            "capped",
        ),
    });
    assert!(
        said.contains("The tests pass, but") && !said.contains(REPRODUCED),
        "{said}"
    );
}
