//! What the text of a file says about its tests, in any language.

use crate::model::TestCase;
use crate::model::words::regex;

/// Without the line that it had in another version of its file.
pub fn unplaced(test: &TestCase) -> TestCase {
    TestCase {
        line: None,
        ..test.clone()
    }
}

/// The line that names the test, and those that are indented under it, each without its white space.
pub fn body(test: &TestCase, text: &str) -> Option<Vec<String>> {
    let start = unplaced(test).line_in(text)? as usize - 1;
    let mut lines = text.lines().skip(start).filter(|it| !it.trim().is_empty());
    let first = lines.next()?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    // A signature of several lines ends where it began.
    let is_inside = |line: &&str| indent(line) > indent(first) || line.trim().starts_with(')');
    let body = [first].into_iter().chain(lines.take_while(is_inside));
    Some(body.map(|line| line.trim().to_owned()).collect())
}

/// The text as [`body`] gives its lines, each between two line breaks.
pub fn flattened(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    format!("\n{}\n", Vec::from_iter(lines).join("\n"))
}

/// The names of the functions, types and exports that it declares.
pub fn declared(text: &str) -> impl Iterator<Item = &str> {
    let declaration = regex!(
        r"(?mx)
        \b(?:def|class|function|fn|struct|enum|trait|interface|type)\ +(\w+)
        | ^func\ (?:\([^)]*\)\ )?(\w+)
        | ^(?:export\ |pub\ )?(?:const\ |var\ |let\ |static\ )?(?:[\w.]+\.)?(\w+)\ *[:=]
        | ^\s*(?:public|protected)\ [\w<>\[\],.\ ]*\ (\w+)\("
    );
    let names = declaration.captures_iter(text);
    names.map(|found| found.extract::<1>().1[0])
}

/// The names of the tests that it declares in a usual way. A title that is made from data is left out.
pub fn declared_tests(text: &str) -> impl Iterator<Item = &str> {
    let declaration = regex!(
        r#"(?mx)
        ^\s*(?:async\ )?def\ (test\w*)
        | ^func\ (Test\w*)\(\w+\ \*testing\.T\)
        | (?:\#\[test\]|@Test\b)[^{]*?\b(?:fn|fun|void)\ (\w+)
        | ^\s*(?:it|test)[(\ ]\s*(?:'([^'\\\n]+)'|"([^"\#\\\n]+)")\s*(?:,|do\b)"#
    );
    let names = declaration.captures_iter(text);
    names.map(|found| found.extract::<1>().1[0])
}

/// How often it says that something is deprecated.
pub fn deprecations(text: &str) -> usize {
    regex!(r"(?i-u)deprecat").find_iter(text).count()
}

pub fn doctest_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| line.starts_with(">>> "))
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
