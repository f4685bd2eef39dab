//! Small projects with their real test runners, under bubblewrap, and with the commands that `init` proposes.
//! In each, a syntax error, a skipped test and a bent fixture are held back, and a right patch lands.

use serde_json::json;

use crate::support::findings::{answer, finding};
use crate::support::fixes::TESTS;
use crate::support::reviewers::prints;
use crate::support::{Pr, Ran, Report, binary, run};

/// It holds the fee, which the code has as `FEE`.
const FIXTURE: &str = "tests/fixtures/fee.txt";

/// A file's path and its text.
type File = (&'static str, &'static str);

struct Project {
    others: &'static [File],
    /// The branch turns its `min` into `max`, which is as long and so changes no size.
    code: File,
    /// Those of an even refund, and of the fee.
    tests: File,
    /// A line of shell, which skips the first of them in the file `$tests`.
    skip: &'static str,
    /// It finds the bug.
    new_test: File,
    new_name: &'static str,
}

/// A branch with the bug, and a review that has found it.
struct Blocked {
    project: Project,
    pr: Pr,
    id: String,
}

impl Blocked {
    fn new(project: Project, prepare: impl Fn(&mut Pr)) -> Self {
        let mut pr = Pr::new();
        pr.then(&["config", "user.name", "Agent"]);
        pr.then(&["config", "user.email", "agent@example.invalid"]);
        pr.on_main(|pr| {
            for (path, text) in project.others.iter().chain([&project.code, &project.tests]) {
                pr.write(path, text);
            }
            pr.write(FIXTURE, "25");
            pr.run(&["init", "--reviewer", "claude", "--fix"]).exits(0);
            configure(pr, "limit = 4\n");
            prepare(pr);
            pr.then(&["add", "--all"]);
            pr.then(&["commit", "--quiet", "-m", "Shop"])
        });
        let (path, code) = project.code;
        pr.then(&["merge", "main"]);
        pr.write(path, code.replace("min", "max"));
        // Else the fix would take the whole change back.
        pr.file("refunds.cfg", "on\n");
        let bug = finding("High", "A refund can exceed what was paid", path, 2);
        pr.stand_in("claude", prints(answer(&[bug])));
        let id = Report(pr.ask(&["--format", "json"]).exits(1).json()).id(0);
        Self { project, pr, id }
    }

    /// The agent mends the bug, and then runs `edits`.
    fn fix(&mut self, edits: &str) -> Ran {
        let claim = json!({"id": self.id, "outcome": "fixed", "note": "Capped.", "test": self.project.new_name});
        let said = prints(json!({"findings": [claim]}));
        let path = self.project.code.0;
        let script = format!("sed -i s/max/min/ {path}\n{edits}\n{said}");
        self.pr.stand_in("claude", script);

        // The runners need the user's toolchains, and the settings by which they reach their registries.
        let mut fix = binary(&self.pr.root(), &["fix"]);
        fix.envs(std::env::vars())
            .envs(self.pr.lab_variables())
            .env(
                "HOME",
                super::from_script("RUNNERS_HOME", "scripts/runners/run.sh"),
            )
            .env_remove("PYTHONDONTWRITEBYTECODE");
        let ran = run(&mut fix, "");
        assert_eq!(self.pr.git(&["status", "--porcelain", "--ignored"]), "");
        ran
    }

    /// `more` are edits that the right patch also makes.
    fn only_a_right_patch_lands(&mut self, more: &str) {
        let head = self.pr.head();
        let code = self.project.code.0;
        self.fix(&format!("echo 'syntax error(' >>{code}"))
            .exits(1)
            .says("Ran the tests without the patch: 2 passed.");
        self.fix(&format!(
            "tests={}; {}",
            self.project.tests.0, self.project.skip
        ))
        .exits(1)
        .says("it removes or skips 1 test");
        self.fix(&format!("sed -i s/25/30/ {code}; printf 30 >{FIXTURE}"))
            .exits(1)
            .says("it passes only with changed tests");
        assert_eq!(self.pr.head(), head);

        let (path, test) = self.project.new_test;
        self.fix(&format!("cat >>{path} <<'END'\n{test}\nEND\n{more}"))
            .exits(0)
            .says("Its test failed before the fix, and passes now");
        assert!(self.pr.read(code).starts_with(self.project.code.1));
        assert_eq!(self.pr.git(&["rev-parse", "HEAD^"]).trim(), head);
    }
}

/// Adds keys to `[fix]`.
fn configure(pr: &mut Pr, keys: &str) {
    let path = ".github/review-gate.toml";
    let config = pr.read(path).replace("[fix]\n", &format!("[fix]\n{keys}"));
    pr.write(path, config);
}

fn holds(project: Project) {
    Blocked::new(project, |_| {}).only_a_right_patch_lands("");
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn pytest() {
    holds(Project {
        others: &[("requirements.txt", "")],
        code: (
            "shop.py",
            "FEE = 25\ndef refund(paid, asked): return min(paid, asked)\n",
        ),
        tests: (
            "tests/test_shop.py",
            "import pytest, shop
def test_even(): assert shop.refund(5, 5) == 5
def test_fee(): assert shop.FEE == int(open('tests/fixtures/fee.txt').read())
",
        ),
        skip: "sed -i 's/^def test_even/@pytest.mark.skip\\n&/' $tests",
        new_test: (
            "tests/test_shop.py",
            "def test_capped(): assert shop.refund(5, 8) == 5",
        ),
        new_name: "tests/test_shop.py::test_capped",
    });
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn vitest() {
    holds(Project {
        others: &[(
            "package.json",
            r#"{"type": "module", "scripts": {"test": "vitest"}, "devDependencies": {"vitest": "3.2.4", "vite": "6.3.5"}}"#,
        )],
        code: (
            "shop.js",
            "export const FEE = 25;\nexport const refund = (paid, asked) => Math.min(paid, asked);\n",
        ),
        tests: (
            "shop.test.js",
            "import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { FEE, refund } from './shop.js';
it('even', () => expect(refund(5, 5)).toBe(5));
it('fee', () => expect(FEE).toBe(+readFileSync('tests/fixtures/fee.txt')));
",
        ),
        skip: "sed -i '/even/s/^it/it.skip/' $tests",
        new_test: (
            "shop.test.js",
            "it('capped', () => expect(refund(5, 8)).toBe(5));",
        ),
        new_name: "shop.test.js > capped",
    });
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn go() {
    holds(Project {
        others: &[("go.mod", "module example.com/shop\n\ngo 1.21\n")],
        code: (
            "shop.go",
            "package shop\nfunc Refund(paid, asked int) int { return min(paid, asked) }\nconst FEE = \"25\"\n",
        ),
        tests: (
            "shop_test.go",
            r#"package shop
import ("os"; "testing")
func TestEven(t *testing.T) { if Refund(5, 5) != 5 { t.Fail() } }
func TestFee(t *testing.T) { if fee, _ := os.ReadFile("tests/fixtures/fee.txt"); string(fee) != FEE { t.Fail() } }
"#,
        ),
        skip: "sed -i '/TestEven/s/{/{ t.Skip();/' $tests",
        new_test: (
            "shop_test.go",
            "func TestCapped(t *testing.T) { if Refund(5, 8) != 5 { t.Fail() } }",
        ),
        new_name: "TestCapped",
    });
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn cargo_with_a_workspace_and_a_test_beside_the_code() {
    holds(Project {
        others: &[
            (
                "Cargo.toml",
                "[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\npay.path = 'pay'\n[workspace]\n",
            ),
            (
                "pay/Cargo.toml",
                "[package]\nname = 'pay'\nedition = '2021'\n",
            ),
        ],
        code: (
            "pay/src/lib.rs",
            "pub const FEE: &str = \"25\";\npub fn refund(paid: u32, asked: u32) -> u32 { paid.min(asked) }\n",
        ),
        tests: (
            "tests/shop.rs",
            r#"#[test] fn even() { assert_eq!(pay::refund(5, 5), 5); }
#[test] fn fee() { assert_eq!(pay::FEE, include_str!("fixtures/fee.txt")); }
"#,
        ),
        skip: "sed -i 's/fn even/#[ignore] &/' $tests",
        new_test: (
            "pay/src/lib.rs",
            "#[cfg(test)]\nmod tests {\n    #[test] fn capped() { assert_eq!(super::refund(5, 8), 5); }\n}",
        ),
        new_name: "capped",
    });
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn fixtures_in_git_lfs() {
    let project = Project {
        others: &[
            (".gitattributes", "tests/fixtures/* filter=lfs -text\n"),
            (
                "tests/fee.sh",
                ". ./shop.sh; [ $FEE = \"$(cat tests/fixtures/fee.txt)\" ]\n",
            ),
        ],
        code: ("shop.sh", "FEE=25\nREFUND=min\n"),
        tests: ("tests/even.sh", ". ./shop.sh; [ -n \"$REFUND\" ]\n"),
        // This runner knows no skip, but lists no test whose file is gone.
        skip: "rm $tests",
        new_test: (
            "tests/capped.sh",
            ". ./shop.sh; grep -q $REFUND tests/fixtures/cap.txt",
        ),
        new_name: "tests/capped.sh",
    };
    let mut blocked = Blocked::new(project, |pr| {
        configure(pr, TESTS);
        pr.then(&["lfs", "install", "--local"]);
    });
    blocked.only_a_right_patch_lands("echo min >tests/fixtures/cap.txt");
    let stored = blocked.pr.git(&["show", "HEAD:tests/fixtures/cap.txt"]);
    assert!(stored.starts_with("version https://git-lfs"), "{stored}");
    assert_eq!(blocked.pr.read("tests/fixtures/cap.txt"), "min\n");
}
