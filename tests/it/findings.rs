//! Gates of one's own, the findings format and its ledger, with reviews in files,
//! through the commands. The rules themselves are tested in `judge`.

use serde_json::{Value, json};

use crate::support::fake::Comment;
use crate::support::findings::{CART, FILES, PAY, answer, blocker, closing, deferring, finding};
use crate::support::review::{self, with};
use crate::support::{Pr, text};

fn rejected() -> (Pr, String) {
    rejected_under(FILES)
}

fn rejected_under(config: &str) -> (Pr, String) {
    let mut pr = Pr::shop(config);
    let id = pr
        .record(&answer(&[blocker()]))
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .id(0);
    (pr, id)
}

#[test]
fn a_blocker_is_fixed_a_regression_caught_and_a_late_finding_filed_once() {
    let (mut pr, first) = rejected_under(&deferring(FILES));
    let regression = finding("High", "A decline is lost", PAY, 9);
    let late = finding("High", "The cart leaks", CART, 2);
    let report = pr
        .touch(PAY)
        .record(&closing(&first, "fixed", &[regression, late]))
        .check();
    let report = report
        .is("CHANGES_REQUESTED", "correction2")
        .states(&["fixed", "open", "deferred"]);
    let nits = [
        finding("Low", "A typo", PAY, 1),
        finding("Medium", "Slow on retry", PAY, 1),
    ];
    let report = pr
        .rebase()
        .touch(PAY)
        .record(&closing(&report.id(1), "fixed", &nits))
        .squash()
        .check();
    let report = report
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1", "review2"])
        .codes(&[]);
    pr.touch(PAY)
        .record(&closing(&report.id(4), "fixed", &[]))
        .land("squash")
        .closed()
        .run()
        .exits(0)
        .says("Filed 1 issue.");
    let issue = pr.github().state().issues[0].clone();
    assert!(
        text(&issue["title"]).ends_with(": The cart leaks")
            && text(&issue["body"]).contains("src/cart.rs:2")
    );
}

#[test]
fn the_report_gives_each_finding_its_words_and_place() {
    let mut pr = Pr::shop(FILES);
    let given = with(
        blocker(),
        json!({"severity": " HIGH", "line": "3", "end_line": 4.0, "path": ".\\src\\pay.rs"}),
    );
    let report = pr.record(&answer(&[given])).act().report();
    let found = &report.gate()["findings"][0];
    let keys = [
        "state", "severity", "title", "body", "path", "line", "end_line", "url",
    ];
    let expected = json!([
        "open",
        "High",
        "A retry charges the card again",
        "The second call has no key.",
        PAY,
        3,
        4,
        null
    ]);
    assert_eq!(
        Value::from(keys.map(|key| found[key].clone()).to_vec()),
        expected
    );
    assert_eq!(
        (report.each("active", "title").len(), report.id(0)),
        (1, rejected().1)
    );
    let annotation = pr.github().state().check_runs[0]["output"]["annotations"][0].clone();
    assert_eq!(
        [
            &annotation["path"],
            &annotation["start_line"],
            &annotation["end_line"]
        ],
        [&json!(PAY), &json!(3), &json!(4)]
    );
}

#[test]
fn a_bad_answer_gets_every_error_on_its_line_and_nothing_is_written() {
    let pr = Pr::shop(FILES);
    let bad = "{\n\"summary\": \"x\",\n\"verdict\": \"REJECTED\",\n\"findings\": [\n{\"severity\": \"Huge\", \"body\": \"\"}\n],\n\"stop\": 3\n}";
    let ran = pr
        .try_record(bad)
        .exits(1)
        .says("FINDINGS_INVALID")
        .says("Nothing was recorded");
    for words in [
        "-:3:1",
        "unknown key \"verdict\"",
        "-:5:14",
        "has no `title`",
        "-:7:9",
    ] {
        assert!(ran.stdout.contains(words), "{words}: {}", ran.stdout);
    }
    pr.try_record(answer(&[with(blocker(), json!({"id": "F-00000000"}))]))
        .exits(1)
        .says("unknown key \"id\"");
    pr.try_record(format!("I could not read it. {}", answer(&[])))
        .exits(1)
        .says("not one JSON object");
    assert_eq!(pr.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_answer_reads_the_same_however_it_was_saved() {
    let given = answer(&[finding(
        "High",
        "Missing authorization: 任何用户 может вернуть",
        PAY,
        3,
    )]);
    let pretty = format!("{given:#}");
    let utf16 = [0xff, 0xfe]
        .into_iter()
        .chain(pretty.encode_utf16().flat_map(u16::to_le_bytes))
        .collect();
    let forms: [Vec<u8>; 4] = [
        pretty.clone().into(),
        format!(
            "\u{feff}```json\r\n{}\r\n```\r\n",
            pretty.replace('\n', "\r\n")
        )
        .into(),
        utf16,
        json!({"type": "result", "subtype": "success", "structured_output": given})
            .to_string()
            .into(),
    ];
    let ledgers = forms.map(|bytes| {
        let mut pr = Pr::shop(FILES);
        pr.write("../answer", bytes)
            .run(&["record", "--gate", "code-review", "../answer"])
            .exits(0);
        assert!(
            pr.commit()
                .markdown()
                .contains("Missing authorization: 任何用户 может вернуть")
        );
        pr.check().gate()["findings"].clone()
    });
    assert!(ledgers.iter().all(|ledger| *ledger == ledgers[0]));
}

#[test]
fn a_dismissal_lasts_until_the_finding_is_reported_as_worse() {
    let (mut pr, id) = rejected();
    let dismiss = format!("/review-gate dismiss `{id}` The gateway deduplicates");
    pr.github().comment("reader", &dismiss);
    pr.check().is("CHANGES_REQUESTED", "correction1");
    pr.comment(&dismiss)
        .check()
        .is("ACCEPTED", "")
        .states(&["dismissed"]);
    pr.touch(PAY)
        .informed(&["prompt", "--gate", "code-review"], "")
        .exits(0)
        .says("The gateway deduplicates");
    pr.record(&answer(&[blocker()]))
        .check()
        .is("ACCEPTED", "")
        .states(&["dismissed"])
        .rounds(&["initial", "initial"]);
    let worse = with(blocker(), json!({"severity": "Critical"}));
    pr.touch(PAY)
        .record(&answer(&[worse]))
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    pr.comment(&dismiss)
        .land("merge")
        .closed()
        .run()
        .exits(0)
        .says("Filed 0 issues");
}

#[test]
fn the_author_disputes_even_as_a_bot_and_the_review_remembers_it() {
    let (mut pr, id) = rejected();
    let dispute = format!("/review-gate dispute {id} The key is set in `charge`");
    pr.github().state().open_as("agent[bot]");
    pr.github().comment("reader", &dispute);
    pr.check().is("CHANGES_REQUESTED", "correction1");
    pr.github().state().comments.push(Comment {
        is_through_app: true,
        ..Comment::by("agent[bot]", &dispute)
    });
    pr.check().is("READY_FOR_REVIEW", "review1");
    pr.informed(&["prompt", "--gate", "code-review"], "")
        .exits(0)
        .says("The key is set in `charge`");
    pr.record(&closing(&id, "withdrawn", &[]))
        .check()
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1"]);
    pr.run(&["check"]).exits(0);
}

#[test]
fn gates_of_ones_own_take_any_format() {
    let config = "[gates.docs]\nformat = \"outcome\"\n[gates.api]\nsource = \"files\"\nblock = \"Low\"\n[gates.jury]\nformat = \"panel\"";
    let mut pr = Pr::shop(config);
    pr.review_at(".reviews/docs/1.md", &review::approval());
    pr.file(
        ".reviews/api/a.json",
        answer(&[finding("Low", "A renamed key", PAY, 1)]).to_string(),
    );
    pr.write(
        ".reviews/jury/1/reviews/a.json",
        review::panel_review("ship", &[]).to_string(),
    );
    let report = pr
        .file(
            ".reviews/jury/1/synthesis.json",
            review::synthesis("ship", &[]).to_string(),
        )
        .act()
        .report();
    let gates: Vec<_> = report
        .gates()
        .iter()
        .map(|gate| [text(&gate["gate"]), text(&gate["status"])])
        .collect();
    assert_eq!(
        gates,
        [
            ["api", "CHANGES_REQUESTED"],
            ["docs", "ACCEPTED"],
            ["jury", "ACCEPTED"]
        ]
    );
    assert_eq!(
        pr.github().state().check_runs[0]["name"],
        "review-gate / api"
    );
    pr.run(&["validate", ".reviews/api/a.json"])
        .exits(0)
        .says("valid for api at initial: CHANGES_REQUESTED");
    pr.run(&["prompt", "--gate", "apl"])
        .exits(2)
        .says("there is no gate apl");
}

#[test]
fn the_portable_schema_is_closed_and_takes_what_the_validator_does() {
    let pr = Pr::shop(FILES);
    let schema = pr
        .run(&["schema", "findings", "--portable"])
        .exits(0)
        .json();
    let text = schema.to_string();
    assert_eq!(
        text.matches("\"type\":\"object\"").count(),
        text.matches("\"additionalProperties\":false").count()
    );
    assert!(
        ["$schema", "maxItems", "minimum", "recorded"]
            .iter()
            .all(|word| !text.contains(word))
    );
    let whole = with(
        blocker(),
        json!({"end_line": null, "suggestion": null, "caused_by_correction": null}),
    );
    let given = with(answer(&[whole]), json!({"earlier": null, "stop": null}));
    assert!(jsonschema::is_valid(&schema, &given) && !jsonschema::is_valid(&schema, &answer(&[])));
    pr.try_record(&given).exits(0);
    let stored = serde_json::from_str(&pr.read(".reviews/code-review/review-work.json")).unwrap();
    assert!(jsonschema::is_valid(
        &pr.run(&["schema", "findings"]).json(),
        &stored
    ));
    let report = pr.run(&["check", "--format", "json"]).json();
    assert!(jsonschema::is_valid(
        &pr.run(&["schema", "report"]).json(),
        &report
    ));
}

#[test]
fn findings_given_to_a_gate_that_takes_outcomes_get_one_error() {
    let ran = Pr::shop("")
        .try_record(answer(&[blocker()]))
        .exits(1)
        .says("format = \"findings\"");
    assert_eq!(ran.stdout.matches("error[").count(), 1);
}
