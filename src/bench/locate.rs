//! Finds each test's file. Few runners name it: most give a module, a class or a package.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::model::words::regex;
use crate::model::{NODE_GROUP, TestCase, file_name};

pub struct Locator<'a> {
    tracked: &'a [String],
    /// By file name without its last ending.
    by_stem: HashMap<&'a str, Vec<&'a str>>,
    /// The Go, Rust and Node files that declare a test of each name.
    by_function: OnceCell<HashMap<String, Vec<&'a str>>>,
    /// The checkout, as the tests saw it.
    root: &'a str,
    /// Where the command ran.
    folder: &'a str,
    read: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Locator<'a> {
    pub fn new(
        tracked: &'a [String],
        root: &'a str,
        folder: &'a str,
        read: &'a dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for path in tracked {
            let stem = without_ending(file_name(path));
            by_stem.entry(stem).or_default().push(path.as_str());
        }
        Self {
            tracked,
            by_stem,
            by_function: OnceCell::new(),
            root,
            folder,
            read,
        }
    }

    /// Makes each `file` a tracked one, or `None`.
    pub fn place(&self, cases: &mut [TestCase]) {
        let mut by_group = HashMap::new();
        for case in cases {
            let named = case.file.take().and_then(|file| self.by_path(&file));
            // Else tests of one name in two files would be one test.
            if let Some(file) = named.filter(|_| case.group == NODE_GROUP) {
                case.group = file.into();
            }
            let of_group = || {
                let find = || self.by_path(&case.group).or(self.by_module(&case.group));
                *by_group.entry(case.group.clone()).or_insert_with(find)
            };
            // A file that did not load is often a test of its own name.
            let of_name = || self.by_path(&case.name).or(self.by_module(&case.name));
            let file = named
                .or_else(of_group)
                .or_else(|| self.by_declaration(case))
                .or_else(of_name);
            case.is_inline = file.is_some_and(|file| is_inline(case, file));
            case.file = file.map(String::from);
        }
    }

    fn by_path(&self, path: &str) -> Option<&'a str> {
        let path = path.replace('\\', "/");
        let path = path.strip_prefix(self.root).unwrap_or(&path);
        let path = path.trim_start_matches("./").trim_start_matches('/');
        let files = self.by_stem.get(without_ending(file_name(path)))?;
        // `Makefile` or `test` is more likely a name than a path.
        self.one_ending_in(path, files, |file| file)
            .filter(|_| path.contains(['.', '/']))
    }

    /// From `tests.test_pay.TestRefund` or `com.shop.PayTest$Inner`.
    fn by_module(&self, module: &str) -> Option<&'a str> {
        let steps: Vec<_> = module.split(['.', '$']).collect();
        (1..=steps.len()).rev().find_map(|length| {
            let mut files = self.by_stem.get(steps[length - 1])?.clone();
            files.retain(|file| regex!(r"\.(py|java|kt|scala|groovy|rb|php|cs)$").is_match(file));
            self.one_ending_in(&steps[..length].join("/"), &files, without_ending)
        })
    }

    /// The file that the path names from where the command ran, or else the only one that it could name.
    fn one_ending_in(
        &self,
        path: &str,
        files: &[&'a str],
        spelling: fn(&str) -> &str,
    ) -> Option<&'a str> {
        let from_folder = format!("{}/{path}", self.folder);
        for exact in [from_folder.as_str(), path] {
            if let Some(file) = files.iter().find(|file| spelling(file) == exact) {
                return Some(file);
            }
        }
        let ending = format!("/{path}");
        let mut found = files
            .iter()
            .filter(|file| spelling(file).ends_with(&ending));
        found.next().filter(|_| found.next().is_none()).copied()
    }

    /// Of the files that declare it, the one whose path has most in common with its package and modules.
    fn by_declaration(&self, case: &TestCase) -> Option<&'a str> {
        let declared = self.by_function.get_or_init(|| self.declarations());
        let files = declared.get(case.own_name())?;
        let steps = |text: &str| -> Vec<String> {
            let text = text.replace('-', "_");
            text.split(['/', ':']).map(String::from).collect()
        };
        let known = steps(&format!("{}/{}", case.group, case.name));
        let likeness = |file: &str| {
            let own = steps(without_ending(file));
            let shared = own.iter().filter(|step| known.contains(step)).count();
            let is_named = own.last().is_some_and(|stem| known.contains(stem));
            (shared, is_named, std::cmp::Reverse(own.len()))
        };
        let best = files.iter().map(|file| likeness(file)).max()?;
        let mut found = files.iter().filter(|file| likeness(file) == best);
        found.next().filter(|_| found.next().is_none()).copied()
    }

    fn declarations(&self) -> HashMap<String, Vec<&'a str>> {
        let declaration = regex!(
            r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(|#\[[\w:]*test\b[^\]]*\](?:\s*#\[[^\]]*\])*\s*(?:pub )?(?:async )?fn (\w+)"
        );
        let title = regex!(r#"\b(?:test|it)(?:\.\w+)?\(\s*(?:'([^'\n]*)'|"([^"\n]*)")"#);
        let mut declared: HashMap<_, Vec<_>> = HashMap::new();
        for path in self.tracked {
            let is_script = regex!(r"(?:test|spec).*\.[cm]?[jt]s$").is_match(path);
            if !is_script && !path.ends_with("_test.go") && !path.ends_with(".rs") {
                continue;
            }
            let source = (self.read)(path).unwrap_or_default();
            // Before version 24, Node's own runner names no file.
            let declaration = match is_script {
                true if source.contains("node:test") => &title,
                true => continue,
                false => &declaration,
            };
            for found in declaration.captures_iter(&source) {
                let (_, [name]) = found.extract();
                let files = declared.entry(name.to_owned()).or_default();
                if files.last() != Some(&path.as_str()) {
                    files.push(path.as_str());
                }
            }
        }
        declared
    }
}

fn without_ending(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((start, ending)) if !ending.contains('/') => start,
        _ => path,
    }
}

/// Pytest names a doctest by the path of its object, such as `shop.pay.refund`.
fn is_inline(case: &TestCase, file: &str) -> bool {
    let (_, name) = case.family();
    let is_doctest = file.ends_with(".py") && !name.starts_with("test") && !case.group.is_empty();
    file.ends_with(".rs") || is_doctest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestOutcome;

    #[test]
    fn each_runners_name_leads_to_the_file() {
        let tracked = "api/tests/test_pay.py web/cart.test.ts old/cart.test.ts spec/pay_spec.rb test.js \
            src/test/java/com/shop/PayTest.java pay/a_test.go cart/a_test.go src/pay.rs tests/cart.rs";
        let tracked: Vec<_> = tracked.split(' ').map(String::from).collect();
        let read = |path: &str| match path.ends_with(".go") {
            true => Some("func TestSum(t) {}".into()),
            false if path == "test.js" => Some("require('node:test'); it.skip('adds', f)".into()),
            false => Some("#[test]\n#[ignore]\nfn sums() {}".into()),
        };
        let locator = Locator::new(&tracked, "/home/shop", "web", &read);
        for (group, name, file, expected) in [
            (
                "tests.test_pay.TestA",
                "test_a",
                "",
                "api/tests/test_pay.py",
            ),
            ("", "tests.test_pay", "", "api/tests/test_pay.py"),
            ("cart.test.ts", "sums > up", "", "web/cart.test.ts"),
            (
                "test",
                "up",
                "/home/shop/old/cart.test.ts",
                "old/cart.test.ts",
            ),
            ("test", "up", "", ""),
            ("test", "cart > adds", "", "test.js"),
            ("spec.pay", "pays", "./spec/pay_spec.rb", "spec/pay_spec.rb"),
            (
                "com.shop.PayTest$A",
                "a",
                "",
                "src/test/java/com/shop/PayTest.java",
            ),
            ("example.com/shop/cart", "TestSum/two", "", "cart/a_test.go"),
            ("shop", "pay::tests::sums", "", "src/pay.rs"),
            ("shop::cart", "sums", "", "tests/cart.rs"),
            ("a", "b", "/etc/passwd", ""),
        ] {
            let mut cases = [TestCase {
                file: (!file.is_empty()).then(|| file.into()),
                ..TestCase::new(group, name, TestOutcome::Passed)
            }];
            locator.place(&mut cases);
            let found = cases[0].file.as_deref().unwrap_or_default();
            assert_eq!(found, expected, "{group} {name}");
        }
    }
}
