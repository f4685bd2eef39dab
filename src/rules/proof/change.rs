//! A change's files, as tests, source code and settings, and the versions that are mixed of them.

use std::collections::{HashMap, HashSet};

use super::runs::Runs;
use super::source;
use crate::model::words::regex;
use crate::model::{EditedFile, FileContent, TestCase, Testing, file_name, is_prose};
use crate::rules::trial::{Sorted, Version};

pub struct Change<'a> {
    sorted: Sorted<'a>,
    by_path: HashMap<&'a str, &'a EditedFile>,
}

impl<'a> Change<'a> {
    /// Until the base has run, a file that may have held tests there counts as one that did.
    pub fn new(
        files: &'a [EditedFile],
        testing: &Testing,
        head: &Runs,
        base: Option<&Runs>,
    ) -> Self {
        let mut runs = vec![head.first()];
        runs.extend(base.filter(|base| base.has_results()).map(Runs::first));
        let cases = || runs.iter().flat_map(|run| &run.cases);
        let with_tests = cases().filter(|case| !case.is_inline);
        let with_tests: HashSet<_> = with_tests.filter_map(|it| it.file.as_deref()).collect();
        let is_test = |file: &EditedFile| {
            let path = file.path.as_str();
            with_tests.contains(path)
                || testing.files.matches(path)
                    && (base.is_none() || testing.files.includes(path, &runs))
        };
        Self {
            sorted: Sorted::new(files, is_test),
            by_path: files.iter().map(|it| (it.path.as_str(), it)).collect(),
        }
    }

    pub fn file(&self, path: &str) -> Option<&'a EditedFile> {
        self.by_path.get(path).copied()
    }

    pub fn files(&self) -> impl Iterator<Item = &'a EditedFile> {
        self.by_path.values().copied()
    }

    pub fn sources(&self) -> impl Iterator<Item = &'a EditedFile> {
        let code = self.sorted.code.iter().copied();
        code.filter(|file| is_source(&file.path))
    }

    /// Whatever is not known to be a test, source code or prose may steer the runner.
    fn settings(&self) -> impl Iterator<Item = &'a EditedFile> {
        let code = self.sorted.code.iter().copied();
        code.filter(|file| !is_source(&file.path) && !is_prose(&file.path))
    }

    pub fn changes_code(&self) -> bool {
        self.sources().chain(self.settings()).next().is_some()
    }

    pub fn may_alter_tests(&self) -> bool {
        // A source file that is gone may have held tests under any name.
        self.sorted.changes_tests()
            || self.settings().next().is_some()
            || self.sources().any(|file| file.new.is_none())
            || self.edits_doctests()
    }

    /// Whether it edits a `>>>` line, which a runner may take for a test wherever it stands.
    fn edits_doctests(&self) -> bool {
        self.files().any(|file| {
            let [old, new] = [&file.old, &file.new].map(FileContent::text);
            let kept: HashSet<_> = source::doctest_lines(&new).collect();
            source::doctest_lines(&old).any(|line| !kept.contains(line))
        })
    }

    /// A test's text without its name, if the change edits its file.
    pub fn unnamed_text(
        &self,
        test: &TestCase,
        side: fn(&EditedFile) -> &Option<FileContent>,
    ) -> Option<String> {
        let file = self.file(test.file.as_ref()?)?;
        let body = source::body(test, &FileContent::text(side(file)))?;
        Some(body.join("\n").replacen(test.own_name(), "", 1))
    }

    pub fn edits_old_tests(&self) -> bool {
        self.sorted.tests.iter().any(|file| file.old.is_some())
    }

    /// Whether it edits a fixture, a snapshot or a helper, on which any test may rest.
    pub fn edits_support(&self, base: &Runs) -> bool {
        let with_tests: HashSet<_> = base.tests().filter_map(|it| it.file.as_ref()).collect();
        let mut edited = self.sorted.tests.iter().filter(|file| file.old.is_some());
        edited.any(|file| !with_tests.contains(&file.path))
    }

    /// Over the head.
    pub fn old_tests(&self) -> Version {
        Version::head().with_old_tests("of the base on the new code", &self.sorted)
    }

    /// Over the head. `None` if no setting has changed.
    pub fn old_tests_and_settings(&self) -> Option<Version> {
        self.settings().next()?;
        let mut version = self.old_tests();
        version.name += ", with the base's settings";
        for file in self.settings() {
            version.files.insert(file.path.clone(), file.old.clone());
        }
        Some(version)
    }

    /// Over the base.
    pub fn new_tests(&self) -> Version {
        Version {
            name: "of this change on the old code".into(),
            ..Version::only_tests(&self.sorted)
        }
    }

    /// Whether the source code says less often than before that something is deprecated.
    pub fn ends_a_deprecation(&self) -> bool {
        let count = |side| source::deprecations(&FileContent::text(side));
        let before: usize = self.sources().map(|file| count(&file.old)).sum();
        let after: usize = self.sources().map(|file| count(&file.new)).sum();
        after < before
    }

    /// The functions, types and modules that the source code no longer declares.
    pub fn removed_names(&self) -> HashSet<String> {
        let mut removed = HashSet::new();
        for file in self.sources() {
            removed.extend(source::declared(&FileContent::text(&file.old)).map(String::from));
            if file.new.is_none() {
                removed.extend(file_name(&file.path).split('.').next().map(String::from));
            }
        }
        for file in self.sources() {
            for name in source::declared(&FileContent::text(&file.new)) {
                removed.remove(name);
            }
        }
        removed
    }
}

/// A program's own code. Some settings are written in the same languages.
pub fn is_source(path: &str) -> bool {
    let name = file_name(path);
    let language = regex!(
        r"\.(pyi?|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|rb|php|cs|fs|swift|dart|exs?|erl|hs|ml|lua|zig|[ch](pp|xx)?|cc|mm?)$"
    );
    let setting = regex!(
        r"(?i)^\.|\.(conf|config|setup|workspace)\.|^(setup\.py|noxfile|build\.|mix\.exs|package\.swift|gulpfile|gruntfile)"
    );
    language.is_match(name) && !setting.is_match(name)
}
