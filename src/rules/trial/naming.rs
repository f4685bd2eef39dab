//! Which tests of a report the agent means by a name.

use crate::model::TestCase;
use crate::model::words::regex;

/// The name may be a file's, a test's, or both with anything between. Of several tests of that name, the closest ones.
pub fn named<'a>(name: &str, cases: &'a [TestCase]) -> Vec<&'a TestCase> {
    let name = name.trim().trim_start_matches("./");
    let steps: Vec<_> = regex!(r"::| > | › |#").split(name).map(str::trim).collect();
    let scored: Vec<_> = cases
        .iter()
        .filter_map(|case| Some((closeness(name, &steps, case)?, case)))
        .collect();
    let best = scored.iter().map(|(score, _)| *score).max();
    let closest = scored.into_iter().filter(|(score, _)| Some(*score) == best);
    closest.map(|(_, case)| case).collect()
}

/// How well `name` fits the test: 0 if it names only its file or group, and 1 if it names the test,
/// plus 1 for each qualifier that fits. `None` if it names neither. `steps` are the segments of `name`.
fn closeness(name: &str, steps: &[&str], case: &TestCase) -> Option<usize> {
    let file = case.file.as_deref().unwrap_or_default();
    let is_its_file = |step: &str| file == step || file.ends_with(&format!("/{step}"));
    let (last, qualifiers) = steps.split_last()?;
    let (_, without_parameters) = case.family();
    let spellings = [case.name.as_str(), without_parameters, case.own_name()];
    let is_its_name = spellings.contains(&name)
        || spellings.contains(last)
        // Jest joins what a test is nested in with spaces, and Java with a dot.
        || case.name.ends_with(&format!(" {last}"))
        || *last == format!("{}.{}", case.group, case.own_name());
    if !is_its_name {
        return (is_its_file(name) || case.group == name).then_some(0);
    }
    // A test of that name in another file is another test.
    let is_other_file = |step: &&str| {
        let is_path = regex!(r"^\S+/\S+\.\w+$").is_match(step);
        is_path && !is_its_file(step) && !step.ends_with(file)
    };
    if qualifiers.first().is_some_and(is_other_file) {
        return None;
    }
    let places = case
        .group
        .split(['.', ':', '/'])
        .chain(case.name.split([' ', ':']));
    let places: Vec<_> = places.collect();
    let is_its_place = |step: &&&str| {
        is_its_file(step)
            || places.contains(step)
            || step.contains(' ') && case.name.contains(**step)
    };
    let fitting = qualifiers.iter().filter(is_its_place).count();
    Some(1 + fitting)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestOutcome;

    #[test]
    fn a_name_is_matched_as_agents_write_it() {
        let case = |file: &str, group, name| TestCase {
            file: Some(file.into()),
            ..TestCase::new(group, name, TestOutcome::Passed)
        };
        let cases = [
            case("tests/a.py", "tests.a.TestA", "test_x[1]"),
            case("tests/a.py", "tests.a.TestB", "test_x"),
            case("tests/b.py", "tests.b", "test_x"),
            case("web/c.test.js", "web/c.test.js", "cart > is capped"),
            case("pay_test.go", "shop", "TestPay/twice"),
            case("PayTest.java", "com.shop.PayTest", "caps()"),
        ];
        for (name, expected) in [
            ("tests/a.py::test_x", &[0, 1][..]),
            ("./tests/a.py::TestA::test_x", &[0]),
            ("tests/b.py::test_x", &[2]),
            ("tests/a.py", &[0, 1]),
            ("c.test.js > cart > is capped", &[3]),
            ("is capped", &[3]),
            ("TestPay", &[4]),
            ("PayTest#caps", &[5]),
            ("com.shop.PayTest.caps", &[5]),
            ("tests/a.py::test_y", &[]),
            ("tests/c.py::test_x", &[]),
            ("shop/tests/b.py::test_x", &[2]),
        ] {
            let expected: Vec<_> = expected.iter().map(|index| &cases[*index]).collect();
            assert_eq!(named(name, &cases), expected, "{name}");
        }
    }
}
