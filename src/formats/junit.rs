//! A test runner's report. JUnit XML has no standard, so this reads what the runners agree on.

use quick_xml::errors::{Error, IllFormedError};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::model::words::regex;
use crate::model::{NODE_GROUP, ReportError, TestCase, TestOutcome, limits};
use crate::text::untrusted::{cut, line, quoted};

const MESSAGE_CHARS: usize = 500;
/// A traceback names its cause last.
const READ_CHARS: usize = 10_000;

/// Each case's `file` is as the report spells it.
pub fn read(bytes: &[u8]) -> Result<Vec<TestCase>, ReportError> {
    // What a test prints may be in any encoding, and costs no result.
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let mut reader = Reader::from_str(&text);
    let mut report = Report::default();
    loop {
        let event = match reader.read_event() {
            Ok(event) => event,
            Err(_) if report.has_root && !text.trim_end().ends_with('>') => {
                return Err(ReportError::CutShort);
            }
            Err(error) => return Err(unreadable(error)),
        };
        match event {
            Event::Start(tag) => report.open(&tag)?,
            Event::Empty(tag) => {
                report.open(&tag)?;
                report.close()?;
            }
            Event::End(_) => report.close()?,
            Event::Text(text) => report.add_text(&text),
            Event::CData(text) => report.add_text(&text),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", &*name);
                report.add_text(&quick_xml::escape::unescape(&entity).unwrap_or_default());
            }
            Event::Eof if !report.open.is_empty() || text.trim().is_empty() => {
                return Err(ReportError::CutShort);
            }
            Event::Eof if !report.has_root => {
                return Err(ReportError::NotJunit("it has no <testsuite>".into()));
            }
            Event::Eof => return Ok(report.cases),
            _ => {}
        }
    }
}

fn unreadable(error: Error) -> ReportError {
    match error {
        // Each of these is a tag, a comment or a reference that the text ends in.
        Error::Syntax(_) | Error::IllFormed(IllFormedError::MissingEndTag(_)) => {
            ReportError::CutShort
        }
        error => ReportError::NotJunit(cut(&line(&error.to_string()), 200)),
    }
}

#[derive(Default)]
struct Report {
    has_root: bool,
    /// The elements that have not ended yet, outermost first.
    open: Vec<Element>,
    cases: Vec<TestCase>,
}

enum Element {
    Suite(Suite),
    Case(TestCase),
    /// A `<failure>`, an `<error>` or a `<skipped>`.
    Result(TestOutcome, String),
    Other,
}

#[derive(Clone, Default)]
struct Suite {
    name: String,
    /// Its name after those of the suites around it, each followed by ` > `.
    nesting: String,
    file: Option<String>,
}

impl Report {
    fn open(&mut self, tag: &BytesStart) -> Result<(), ReportError> {
        let name = tag.local_name();
        let name: &str = name.as_ref();
        if self.open.is_empty() && !["testsuites", "testsuite"].contains(&name) {
            let why = format!("it starts with the element {}", quoted(name));
            return Err(ReportError::NotJunit(why));
        }
        self.has_root = true;
        let element = match (self.open.last(), name) {
            (None, "testsuites") => Element::Suite(Suite::default()),
            (None, _) => Element::Suite(suite(tag, &Suite::default())?),
            (Some(Element::Suite(outer)), "testsuite" | "testsuites") => {
                Element::Suite(suite(tag, outer)?)
            }
            (Some(Element::Suite(suite)), "testcase") => Element::Case(case(tag, suite)?),
            (Some(Element::Case(_) | Element::Suite(_)), "failure" | "error" | "skipped") => {
                result(tag, name)?
            }
            _ => Element::Other,
        };
        self.open.push(element);
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if let Some(Element::Result(_, message)) = self.open.last_mut()
            && message.len() < READ_CHARS
        {
            *message += &cut(text, READ_CHARS);
        }
    }

    fn close(&mut self) -> Result<(), ReportError> {
        match (self.open.pop(), self.open.last_mut()) {
            (Some(Element::Case(case)), _) => self.cases.push(case),
            (Some(Element::Result(outcome, message)), Some(Element::Case(case))) => {
                record(case, outcome, &message);
            }
            // A whole file that did not load.
            (Some(Element::Result(outcome, message)), Some(Element::Suite(suite)))
                if outcome.is_failure() =>
            {
                let mut case = TestCase::new(&suite.name, &suite.name, TestOutcome::Passed);
                case.file = suite.file.clone();
                record(&mut case, TestOutcome::Unloaded, &message);
                self.cases.push(case);
            }
            _ => {}
        }
        if self.cases.len() > limits::REPORTED_TESTS {
            let limit = format!("{} tests", limits::REPORTED_TESTS);
            return Err(ReportError::TooLarge(limit));
        }
        Ok(())
    }
}

/// The values of these attributes. An empty one is none.
fn attributes<const N: usize>(
    tag: &BytesStart,
    names: [&str; N],
) -> Result<[Option<String>; N], ReportError> {
    let mut values = [const { None }; N];
    for found in tag.attributes().with_checks(false) {
        let found = found.map_err(|error| unreadable(error.into()))?;
        let key: &str = found.key.as_ref();
        let Some(at) = names.iter().position(|name| *name == key) else {
            continue;
        };
        // Runners write control characters as references that XML forbids.
        let value = found.normalized_value(XmlVersion::Explicit1_1);
        let value = value.unwrap_or_else(|_| found.value.clone());
        if values[at].is_none() && !value.is_empty() {
            values[at] = Some(value.into_owned());
        }
    }
    Ok(values)
}

fn suite(tag: &BytesStart, outer: &Suite) -> Result<Suite, ReportError> {
    let [name, file] = attributes(tag, ["name", "file"])?;
    let name = cut(&name.unwrap_or_default(), 1_000);
    Ok(Suite {
        nesting: cut(&format!("{}{name} > ", outer.nesting), 1_000),
        name,
        file: file.map(|file| cut(&file, 1_000)).or(outer.file.clone()),
    })
}

fn case(tag: &BytesStart, suite: &Suite) -> Result<TestCase, ReportError> {
    let [name, group, status, file, line] =
        attributes(tag, ["name", "classname", "status", "file", "line"])?;
    let name = name.unwrap_or_default();
    let outcome = match status.as_deref() {
        Some("notrun" | "disabled" | "skipped") => TestOutcome::Skipped,
        Some("fail" | "failed") => TestOutcome::Failed,
        _ => TestOutcome::Passed,
    };
    // Pytest's `line` counts from 0, and only its tests' names start so.
    let first_line = u32::from(name.starts_with("test"));
    let line = line.and_then(|line| line.parse::<u32>().ok());
    // Only the suites around them tell Node's tests of one name apart. Pytest has that group for `test.py`.
    let is_nodes = group.as_deref() == Some(NODE_GROUP) && suite.name != "pytest";
    let name = if is_nodes {
        format!("{}{name}", suite.nesting)
    } else {
        name
    };
    Ok(TestCase {
        file: file.or(suite.file.clone()),
        line: line.map(|line| line.saturating_add(first_line)),
        ..TestCase::new(group.as_ref().unwrap_or(&suite.name), &name, outcome)
    })
}

fn result(tag: &BytesStart, name: &str) -> Result<Element, ReportError> {
    let [kind, message] = attributes(tag, ["type", "message"])?;
    let outcome = match (name, &kind) {
        ("skipped", _) => TestOutcome::Skipped,
        // Java's runners call a test's own exception an error, and name its class.
        ("error", None) => TestOutcome::Unloaded,
        _ => TestOutcome::Failed,
    };
    let parts: Vec<_> = [kind, message].into_iter().flatten().collect();
    Ok(Element::Result(outcome, parts.join(": ") + "\n"))
}

/// Of several results for one case, a failure counts.
fn record(case: &mut TestCase, outcome: TestOutcome, message: &str) {
    if case.outcome.is_failure() {
        return;
    }
    let message = message.trim();
    case.message = cut(collection_error(message).unwrap_or(message), MESSAGE_CHARS);
    case.outcome = match outcome {
        TestOutcome::Failed if is_failure_to_load(case, message) => TestOutcome::Unloaded,
        outcome => outcome,
    };
}

/// For any file that does not load, pytest starts with the same two words.
fn collection_error(message: &str) -> Option<&str> {
    let traceback = message.strip_prefix("collection failure")?;
    let mut errors = traceback.lines().filter_map(|line| line.strip_prefix("E "));
    errors.next_back().map(str::trim)
}

/// Runners also report as a plain failure that a test lacks a module, a function or a file.
fn is_failure_to_load(case: &TestCase, message: &str) -> bool {
    let lacks_something = regex!(
        r"(?x)ImportError | ModuleNotFoundError | SyntaxError | FileNotFoundError | LoadError | ENOENT
        | No\ such\ file | no\ such\ file | NoSuchFileException | FileNotFoundException
        | (module|type\ object)\ '[^']*'\ has\ no\ attribute | unexpected\ keyword\ argument
        | is\ not\ a\ (function|constructor) | Cannot\ find\ (module|package) | Failed\ to\ (load|resolve)
        | does\ not\ provide\ an\ export | Test\ suite\ failed\ to\ run | uninitialized\ constant
        | NoClassDefFoundError | NoSuchMethodError | \[(build|setup)\ failed\]"
    );
    let start: Vec<_> = message.lines().take(3).collect();
    lacks_something.is_match(&start.join("\n")) || case.name.ends_with(" failed]")
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestOutcome::*;

    const REPORT: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<testsuites name="all"><testcase name="loose" classname="test" file="/w/a.test.js" line="3"/>
<testsuite name="pay" time="1,204.5"><properties><property name="a" value="b"/></properties>
<testcase classname="tests.test_pay" name="test_a[1 &lt; 2]"><system-out>&lt;failure/&gt;</system-out></testcase>
<testcase name="支払い"><failure message="assert 8 == 5">a &amp; b</failure><skipped/></testcase>
<testcase name="c"><skipped message="needs DB_URL"/></testcase>
<testcase name="d"><error message="failed on setup"/></testcase>
<testcase name="e"><error type="java.lang.NullPointerException"><![CDATA[at Pay]]></error></testcase>
<testcase name="f"><failure message="ImportError: cannot import name 'cap'"/></testcase>
<testsuite name="inner" file="b.rb"><testcase name="g" status="notrun"/><error message="boom"/></testsuite>
</testsuite></testsuites>
"#;

    #[test]
    fn each_test_has_its_own_result() {
        let cases = read(REPORT.as_bytes()).unwrap();
        let found: Vec<_> = cases
            .iter()
            .map(|case| (case.to_string(), case.outcome))
            .collect();
        let expected = [
            ("/w/a.test.js::loose", Passed),
            ("tests.test_pay::test_a[1 < 2]", Passed),
            ("pay::支払い", Failed),
            ("pay::c", Skipped),
            ("pay::d", Unloaded),
            ("pay::e", Failed),
            ("pay::f", Unloaded),
            ("b.rb::g", Skipped),
            ("b.rb::inner", Unloaded),
        ];
        assert_eq!(found, expected.map(|(name, it)| (name.to_owned(), it)));
        assert_eq!(cases[0].line, Some(3));
        assert_eq!(cases[2].message, "assert 8 == 5\na & b");
    }

    #[test]
    fn nodes_tests_are_named_with_their_suites_and_pytests_load_failure_by_its_cause() {
        let report = r#"<testsuites><testsuite name="add"><testsuite name="of two">
            <testcase name="works" classname="test"/></testsuite></testsuite>
            <testsuite name="pytest"><testcase name="test_a" classname="test">
            <error message="collection failure">a.py:1: in x&#10;E     def (&#10;E   SyntaxError: invalid</error>
            </testcase></testsuite></testsuites>"#;
        let cases = read(report.as_bytes()).unwrap();
        assert_eq!(cases[0].name, "add > of two > works");
        assert_eq!(cases[1].name, "test_a");
        assert_eq!(cases[1].message, "SyntaxError: invalid");
    }

    #[test]
    fn a_byte_order_mark_and_utf_16_change_nothing() {
        let marked = format!("\u{feff}{REPORT}");
        let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.as_bytes(), &wide] {
            assert_eq!(read(bytes), read(REPORT.as_bytes()));
        }
    }

    #[test]
    fn a_report_that_is_cut_anywhere_is_an_error() {
        let whole = REPORT.trim_end().as_bytes();
        for end in 0..whole.len() {
            assert!(read(&whole[..end]).is_err(), "{end}");
        }
        assert_eq!(read(&whole[..300]), Err(ReportError::CutShort));
        assert_eq!(read(b""), Err(ReportError::CutShort));
    }

    #[test]
    fn other_text_is_no_report() {
        for text in [
            "3 passed",
            "{\"ok\": true}",
            "<html></html>",
            "<testsuite></a>",
        ] {
            let error = read(text.as_bytes());
            assert!(matches!(error, Err(ReportError::NotJunit(_))), "{text}");
        }
        let deep = "<testsuite>".repeat(1_000) + &"<a>".repeat(100_000);
        assert_eq!(read(deep.as_bytes()), Err(ReportError::CutShort));
    }
}
