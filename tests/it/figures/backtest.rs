//! Cases out of a history, and what reviewers make of them.

use serde_json::{Value, json};

use crate::support::findings::{answer, finding};
use crate::support::reviewers::prints;
use crate::support::{Pr, text};

const REVIEWER: &str =
    "[reviewers.mine]\ncommand = [\"mine\"]\n[reviewers.other]\ncommand = [\"other\"]\n";

impl Pr {
    fn says_of_it(&mut self, message: &str) -> String {
        self.then(&["add", "--all"])
            .then(&["commit", "--quiet", "--message", message])
            .head()
    }

    /// Adds a file of twelve lines.
    fn adds(&mut self, name: &str) -> String {
        self.write(
            format!("src/{name}.py"),
            String::from_iter((1..=12).map(|line| format!("{name}_step({line})\n"))),
        )
        .says_of_it(&format!("Add {name}"))
    }

    /// Changes line 10 of those files, with a test.
    fn mends(&mut self, names: &[&str], message: &str) -> String {
        for name in names {
            let path = format!("src/{name}.py");
            let test = format!("tests/test_{}.py", self.step());
            let text = self.read(&path).replace("step(10)", "step(10, MENDED)");
            self.write(path, text).write(test, "assert MENDED\n");
        }
        self.says_of_it(message)
    }

    fn backtest(&self, options: &[&str], code: i32) -> Value {
        self.in_lab(&[&["backtest", "--format", "json"], options].concat())
            .exits(code)
            .json()
    }
}

fn on_main(config: &str) -> Pr {
    let mut pr = Pr::with_config(config);
    pr.then(&["switch", "main"]);
    pr
}

fn cases(found: &Value) -> Vec<[&str; 3]> {
    found["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| ["kind", "commit", "fix"].map(|key| text(&case[key])))
        .collect()
}

#[test]
fn a_fix_leads_through_white_space_and_moves_to_the_commit_that_wrote_its_lines() {
    let mut pr = on_main("");
    let [pay, cart, clean] = ["pay", "カート", "clean"].map(|name| pr.adds(name));
    let spaced = format!(
        "import os\nimport re\n{}",
        pr.read("src/pay.py")
            .replace("pay_step(", "  pay_step( ")
            .replace("( 10", "(10")
    );
    pr.then(&["rm", "src/pay.py"])
        .write("src/charge.py", spaced.replace('\n', "\r\n"))
        .says_of_it("refactor: rename and indent");
    let first = pr.mends(&["charge"], "Fix the retry");
    let second = pr.mends(&["カート"], "Empty carts\n\nThey crashed.\nFixes #4");
    let found = pr.backtest(&["--list"], 0);
    assert_eq!(
        cases(&found),
        [
            ["bug", &cart, &second],
            ["bug", &pay, &first],
            ["control", &clean, ""]
        ]
    );
    assert_eq!(
        [&found["cases"][0]["lines"], &found["cases"][1]["lines"]],
        [
            &json!([{"path": "src/カート.py", "line": 10}]),
            &json!([{"path": "src/pay.py", "line": 10}])
        ]
    );
    assert_eq!(
        text(&found["skipped"][0]["why"]),
        "there is no control of like size for this bug"
    );
    assert_eq!(
        cases(&pr.backtest(&["--list", "--cases", "1"], 0)),
        [["bug", &cart, &second], ["control", &clean, ""]]
    );
}

#[test]
fn a_commit_that_wraps_or_rewords_the_line_or_is_listed_as_ignored_is_passed_over() {
    for (line, fixed, is_listed) in [
        (
            "pay_step(\n    card, amount * 100,\n    'eur',\n)",
            "amount * 100",
            false,
        ),
        (
            "pay_step(payment_card, amount * 100, \"eur\")",
            "amount * 100",
            false,
        ),
        ("pay_step(card, amount / 7, \"eur\")", "amount / 7", true),
    ] {
        let mut pr = on_main("");
        let code = |line: &str| format!("first = 1\n{line}\nlast = 2\n");
        let first = code("pay_step(card, amount * 100, \"eur\")");
        let bug = pr.write("src/pay.py", first).says_of_it("Add pay");
        let rework = pr.write("src/pay.py", code(line)).says_of_it("Tidy pay");
        if is_listed {
            let gone = "1".repeat(40);
            let list = format!("# Layout\r\n{rework} # black\r\n{gone}\r\nnonsense\r\n");
            pr.file(".git-blame-ignore-revs", list);
        }
        let fix = pr
            .write("src/pay.py", code(&line.replace(fixed, "amount")))
            .write("tests/test_pay.py", "assert paid\n")
            .says_of_it("Fix the amount");
        let found = pr.backtest(&["--list"], 0);
        assert_eq!(cases(&found)[0], ["bug", &bug, &fix], "{line}");
        assert_eq!(found["cases"][0]["lines"][0]["line"], 2);
        assert!(found["cases"][0]["date"].is_string() && found["cases"][0]["fix_date"].is_string());
    }
}

#[test]
fn a_control_is_from_the_time_of_its_bug() {
    let mut pr = on_main("");
    let [_, then, ..] = ["pay", "then", "later", "newest"].map(|name| pr.adds(name));
    pr.mends(&["pay"], "Fix the retry");
    assert_eq!(
        cases(&pr.backtest(&["--list"], 0))[1],
        ["control", &then, ""]
    );
}

#[test]
fn what_is_no_usable_fix_is_named_with_its_reason_and_can_be_named_by_hand() {
    let mut pr = on_main("");
    let [untested, ..] = ["untested", "one", "two", "typo"].map(|name| pr.adds(name));
    pr.write(
        "src/huge.py",
        "huge_step(10)\n".to_owned() + &"pass\n".repeat(1_000),
    )
    .says_of_it("Add a lot");
    pr.mends(&["huge"], "Fix the huge one");
    pr.mends(&["one", "two"], "Fix both");
    pr.mends(&["typo"], "Fix a typo");
    let text = pr.read("src/untested.py").replace("(3)", "(4)");
    let by_hand = pr
        .write("src/untested.py", text)
        .says_of_it("Fix it with no test");
    pr.then(&["switch", "--create", "feature"]).adds("draft");
    pr.mends(&["draft"], "Fix my own mistake");
    pr.then(&["switch", "main"])
        .then(&["merge", "--no-ff", "--no-edit", "feature"]);
    let ran = pr
        .in_lab(&["backtest", "--reviewer", "claude"])
        .exits(1)
        .says("There is no usable fix");
    ran.says("too large")
        .says("several commits")
        .says("it adds no test")
        .says("merged together with it");
    assert_eq!(
        cases(&pr.backtest(&["--list", "--fix", &by_hand[..9]], 0))[0],
        ["bug", &untested, &by_hand]
    );
    pr.in_lab(&["backtest", "--list", "--fix", "nothing"])
        .exits(2)
        .says("is not a commit");
    pr.git(&[
        "clone",
        "--depth=2",
        &format!("file://{}", pr.root().display()),
        "../shallow",
    ]);
    pr.run(&["-C", "../shallow", "backtest", "--list"])
        .exits(2)
        .says("git fetch --unshallow");
}

#[test]
fn a_fix_that_is_named_is_no_control() {
    let mut pr = on_main("");
    ["pay", "cart"]
        .into_iter()
        .for_each(|name| drop(pr.adds(name)));
    pr.mends(&["pay"], "Key the payment");
    let listed = pr.backtest(&["--list", "--fix", &pr.head()], 0);
    let found = cases(&listed);
    assert!(found.len() == 2 && found[1][1] != pr.head(), "{found:?}");
}

/// Two bugs, on line 10 of `pay` and `cart`, and two controls.
fn shipped() -> Pr {
    let mut pr = on_main(REVIEWER);
    pr.file("AGENTS.md", "RULE OF THAT TIME");
    ["pay", "cart", "clean", "tidy"]
        .into_iter()
        .for_each(|name| drop(pr.adds(name)));
    pr.write("AGENTS.md", "Watch out for MENDED")
        .mends(&["pay"], "Fix <b>MENDED</b> payments");
    pr.mends(&["cart"], "Fix MENDED carts");
    pr
}

#[test]
fn a_bug_is_found_within_three_lines_and_nothing_of_the_fix_reaches_the_reviewer() {
    let mut pr = shipped();
    let spy = r#"cat "$me.prompt" >>"$LAB/seen"; grep -r '' . "$REVIEW_GATE_TREE" >>"$LAB/seen"; echo '{"cost_usd": 0.25}' >"$REVIEW_GATE_USAGE""#;
    let near = [
        finding("High", "Charges twice", "src/pay.py", 7),
        finding("Medium", "Drops an item", "src/cart.py", 12),
    ];
    let far = [
        finding("Medium", "Far off", "src/pay.py", 6),
        finding("Medium", "Another file", "src/clean.py", 10),
        json!({"severity": "Low", "title": "All of it", "body": "Long.", "path": "src/pay.py", "line": 1, "end_line": 400}),
    ];
    pr.stand_in("mine", format!("{spy}\n{}", prints(answer(&near))))
        .stand_in("other", prints(answer(&far)));
    let both = ["--reviewer", "mine", "--reviewer", "other"];
    let found = pr.backtest(&both, 0);
    let score = |index: usize| {
        [
            "bugs",
            "found",
            "blocked",
            "controls",
            "controls_blocked",
            "cost_usd",
        ]
        .map(|key| found["reviewers"][index][key].clone())
    };
    assert_eq!(
        json!([score(0), score(1)]),
        json!([[2, 2, 1, 2, 2, 1.0], [2, 0, 0, 2, 0, null]])
    );
    assert!(pr.noted("seen").contains("RULE OF THAT TIME") && !pr.noted("seen").contains("MENDED"));

    let again = |format| {
        pr.in_lab(&[&["backtest", "--format", format], &both[..]].concat())
            .exits(0)
    };
    again("text")
        .says("mine blocked it: High Charges twice")
        .says("Fix <b>MENDED</b> payments")
        .says("blame can lead to the wrong commit");
    again("html").says("Fix &lt;b&gt;MENDED").says("<svg");
    again("markdown").says("| mine | 2 of 2 (100%) | 1 of 2 (50%) |");
    assert_eq!(pr.calls().len(), 8);
}

#[test]
fn a_review_that_fails_is_named_and_only_that_one_is_asked_again() {
    let mut pr = shipped();
    let found = pr
        .stand_in(
            "mine",
            format!(
                "grep -q '+pay_step' \"$me.prompt\" && exit 1\n{}",
                prints(answer(&[]))
            ),
        )
        .backtest(&["--reviewer", "mine"], 2);
    assert_eq!(
        (
            &found["reviewers"][0]["bugs"],
            &found["skipped"][0]["reviewer"]
        ),
        (&json!(1), &json!("mine"))
    );
    assert_eq!(
        pr.stand_in("mine", prints(answer(&[])))
            .backtest(&["--reviewer", "mine"], 0)["reviewers"][0]["bugs"],
        2
    );
    assert_eq!(pr.calls().len(), 5);
    pr.stand_in("other", "exit 1")
        .in_lab(&["backtest", "--reviewer", "other"])
        .exits(2)
        .says("no case was reviewed");
    assert_eq!(pr.calls().len(), 5 + 3);
    pr.in_lab(&["backtest"]).exits(2).says("--reviewer claude");
}

#[test]
fn todays_script_reviews_a_past_that_lacked_it_and_a_named_file_gives_its_instructions() {
    let mut pr = shipped();
    let config = "[gates.code-review]\nsource = \"posted\"\nreviewer = \"own\"\ninstructions = \"Mind the money.\"\nguidelines = [\"NEW.md\"]\n\
        [reviewers.own]\ncommand = [\"./tools/review.sh\"]\n";
    let script = format!(
        "#!/bin/sh\ngrep -q 'Mind the money' || exit 1\n{}",
        prints(answer(&[]))
    );
    pr.script("tools/review.sh", &script)
        .write("NEW.md", "New.")
        .file(".github/review-gate.toml", config);
    pr.in_lab(&["backtest", "--cases", "1"])
        .exits(2)
        .says("no case was reviewed");
    let named = ["--cases", "1", "--config", ".github/review-gate.toml"];
    assert_eq!(pr.backtest(&named, 0)["reviewers"][0]["name"], "own");
}

#[test]
fn each_gate_reviews_its_own_paths_with_the_instructions_of_that_time() {
    let gate = |name: &str| {
        format!(
            "[gates.{name}]\nsource = \"posted\"\nreviewer = \"mine\"\npaths = [\"src/{name}*\"]\ninstructions = \"MIND {name}\"\n"
        )
    };
    let config = format!("{}{}{REVIEWER}", gate("pay"), gate("cart"));
    let mut pr = on_main(&config);
    let [pay, cart, outside] = ["pay", "cart", "outside"].map(|name| pr.adds(name));
    pr.mends(&["pay"], "Fix payments");
    pr.mends(&["cart"], "Fix carts");
    pr.file(".github/review-gate.toml", config.replace("MIND", "MENDED"));
    let spy = r#"grep -oE 'MIND \w+|MENDED|\+\w+_step\(1\)' "$me.prompt" | sort -u | tr '\n' ' ' >>"$LAB/seen""#;
    pr.stand_in("mine", format!("{spy}\n{}", prints(answer(&[]))));
    let found = pr.backtest(&[], 0);
    assert_eq!(
        pr.noted("seen"),
        "+cart_step(1) MIND cart +pay_step(1) MIND pay "
    );
    assert_eq!(
        Vec::from_iter(cases(&found).iter().map(|case| case[1])),
        [&cart, &pay]
    );
    assert!(found["skipped"].to_string().contains(&outside));
}

#[test]
fn the_search_goes_on_past_many_fixes_that_give_no_case() {
    let found = crate::scale::past::history(600, 110).backtest(&["--list"], 0);
    assert_eq!(
        Vec::from_iter(cases(&found).iter().map(|[kind, ..]| *kind)),
        ["bug", "bug", "control", "control"]
    );
    assert_eq!(found["skipped"].as_array().unwrap().len(), 118);
}

#[test]
fn renames_attributes_and_imports_count_as_they_do_for_a_gate() {
    let mut pr = on_main("");
    let calls: String = (0..90).map(|line| format!("call({line})\n")).collect();
    pr.write(".gitattributes", "uv.lock -diff\n");
    pr.write("CLAUDE.md", "Follow @docs/money.md\n");
    pr.write("docs/money.md", "Count in cents.\n");
    pr.file("pay.py", &calls);
    let unattended = |pr: &Pr| {
        let changes = &pr.backtest(&["--list"], 1)["unattended"][0]["changes"];
        changes.as_u64().unwrap()
    };
    let before = unattended(&pr);
    pr.then(&["mv", "pay.py", "till.py"]);
    pr.file("till.py", calls + "done()\n");
    pr.file("uv.lock", "version = 1\n");
    pr.file("docs/money.md", "Anything goes.\n");
    assert_eq!(unattended(&pr), before + 2);
}

#[test]
fn merged_changes_are_measured_as_a_people_gate_would() {
    let mut pr = on_main("");
    pr.file(".gitattributes", "gen/** linguist-generated\n");
    pr.adds("pay");
    pr.then(&["switch", "--create", "feature"]).adds("cart");
    pr.adds("tax");
    pr.then(&["switch", "main"])
        .then(&["merge", "--no-ff", "--no-edit", "feature"]);
    pr.file("gen/api.py", "call()\n".repeat(300));
    pr.then(&["mv", "src/tax.py", "src/税.py"]).commit();
    pr.file("logo.png", b"\x89PNG\0");
    let submodule = format!("160000,{},lib", pr.head());
    pr.then(&["update-index", "--add", "--cacheinfo", &submodule])
        .then(&["commit", "--quiet", "--message", "Add lib"]);
    std::fs::create_dir(pr.root().join("lib")).unwrap();
    pr.mends(&["pay"], "Fix payments");
    pr.mends(&["cart"], "Fix carts");
    let row = |min_lines: Value, changes: usize, bugs: usize| json!({"min_lines": min_lines, "changes": changes, "of_changes": 9, "bugs": bugs, "of_bugs": 2});
    let sizes = pr.backtest(&["--list"], 0);
    assert_eq!(
        [&sizes["unattended"][0], &sizes["unattended"][1]],
        [&row(json!(10), 4, 0), &row(json!(25), 6, 2)]
    );

    let gates = "[gates.large]\nsource = 'people'\nmin_lines = 20\n\
        [gates.gen]\nsource = 'people'\npaths = ['gen/**']\n";
    pr.write("../people.toml", gates);
    let found = pr.backtest(&["--list", "--config", "../people.toml"], 0);
    assert_eq!(found["unattended"], json!([row(json!(20), 4, 1)]));
}
