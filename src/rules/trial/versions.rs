//! The trees that a patch is tried on: its code or the head's, with its tests, the head's or the base's.

use std::collections::BTreeMap;

use crate::model::words::regex;
use crate::model::{EditedFile, FileContent, is_prose};

/// No language takes this for a program, nor any parser for data.
const BROKEN: &str = ")]}> review-gate broke this file on purpose: \"'`<{[(\n";

/// The head, with these files in place of its own. `None` deletes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    /// For the user, as in "Ran the tests with the fix".
    pub name: String,
    pub files: BTreeMap<String, Option<FileContent>>,
}

impl Version {
    pub fn head() -> Self {
        Self {
            name: "without the patch".into(),
            files: BTreeMap::new(),
        }
    }

    pub fn whole(patch: &[EditedFile]) -> Self {
        let files = patch
            .iter()
            .map(|file| (file.path.clone(), file.new.clone()));
        Self {
            name: "with the patch".into(),
            files: files.collect(),
        }
    }

    pub fn with_broken(&self, file: &EditedFile) -> Self {
        let is_executable = file.new.as_ref().is_some_and(|new| new.is_executable);
        let mut files = self.files.clone();
        let broken = FileContent::written(BROKEN, is_executable);
        files.insert(file.path.clone(), Some(broken));
        Self {
            name: format!("with {} broken on purpose", file.path),
            files,
        }
    }

    pub fn broken(paths: Vec<String>) -> Self {
        let broken = |path| (path, Some(FileContent::written(BROKEN, false)));
        Self {
            name: "with all code broken on purpose".into(),
            files: paths.into_iter().map(broken).collect(),
        }
    }

    /// This version's code, with each test as it was before `change`.
    pub fn with_old_tests(&self, name: &str, change: &Sorted) -> Self {
        let mut files = self.files.clone();
        for file in &change.tests {
            files.insert(file.path.clone(), file.old.clone());
        }
        for file in &change.code {
            let current = files.get(&file.path).unwrap_or(&file.new);
            if let Some(joined) = joined(&file.path, current, &file.old) {
                files.insert(file.path.clone(), Some(joined));
            }
        }
        Self {
            name: name.into(),
            files,
        }
    }

    /// The head's code, with the patch's tests.
    pub fn only_tests(patch: &Sorted) -> Self {
        let mut files = BTreeMap::new();
        for file in &patch.tests {
            files.insert(file.path.clone(), file.new.clone());
        }
        for file in &patch.code {
            if let Some(joined) = joined(&file.path, &file.old, &file.new) {
                files.insert(file.path.clone(), Some(joined));
            }
        }
        Self {
            name: "without the fix".into(),
            files,
        }
    }
}

/// The files of a change, by what they are.
pub struct Sorted<'a> {
    pub tests: Vec<&'a EditedFile>,
    /// With prose. A Rust file may also hold tests.
    pub code: Vec<&'a EditedFile>,
}

impl<'a> Sorted<'a> {
    pub fn new(files: &'a [EditedFile], is_test: impl Fn(&EditedFile) -> bool) -> Self {
        let (tests, code) = files.iter().partition(|file| is_test(file));
        Self { tests, code }
    }

    pub fn changes_tests(&self) -> bool {
        !self.tests.is_empty() || self.changes_inline_tests()
    }

    pub fn only_adds_test_files(&self) -> bool {
        self.tests.iter().all(|file| file.old.is_none()) && !self.changes_inline_tests()
    }

    fn changes_inline_tests(&self) -> bool {
        let has_other_tests =
            |file: &&EditedFile| joined(&file.path, &file.new, &file.old).is_some();
        self.code.iter().any(has_other_tests)
    }

    /// Whether the changed code has this word only after the change.
    pub fn introduces(&self, name: &str) -> bool {
        let has_it = |content| {
            let text = FileContent::text(content);
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name)
        };
        self.code.iter().any(|file| has_it(&file.new))
            && !self.code.iter().any(|file| has_it(&file.old))
    }

    /// Those that the tests have to load, to say anything about the change.
    pub fn to_be_loaded(&self) -> Vec<&'a EditedFile> {
        for group in [&self.code, &self.tests] {
            let mut files = group.clone();
            files.retain(|file| !is_prose(&file.path));
            // Nothing can load what is gone, unless it is all that there is.
            if files.iter().any(|file| file.new.is_some()) {
                files.retain(|file| file.new.is_some());
            }
            if !files.is_empty() {
                return files;
            }
        }
        Vec::new()
    }
}

/// A Rust file with the code of one version and the `#[cfg(test)]` module of another. `None` if that is the first as it is.
fn joined(
    path: &str,
    code: &Option<FileContent>,
    tests: &Option<FileContent>,
) -> Option<FileContent> {
    let with_code = code.as_ref().filter(|_| path.ends_with(".rs"))?;
    let code_text = FileContent::text(code);
    let tests_text = FileContent::text(tests);
    let (code, own_tests) = split(&code_text);
    let (_, other_tests) = split(&tests_text);
    let text = format!("{code}{other_tests}");
    (own_tests != other_tests).then(|| FileContent::written(text, with_code.is_executable))
}

/// By convention the module of tests comes last.
fn split(source: &str) -> (&str, &str) {
    let module = regex!(r"(?m)^#\[cfg\((all\()?test\b.*\]\s*(pub(\(\w+\))? )?mod \w+ \{");
    source.split_at(
        module
            .find(source)
            .map_or(source.len(), |found| found.start()),
    )
}
