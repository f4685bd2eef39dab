//! Whether a change needs a gate, by its paths and its size. A pull request and a merged commit are
//! measured alike.

use super::change::{EntryKind, FilePatch, PatchBody, PatchKind};
use super::only_named::is_lockfile;
use crate::model::{Config, GateSpec, Need, Steering, is_prose};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    pub renamed_from: Option<String>,
    pub edit: Edit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Added and removed.
    Lines(usize),
    /// The base marks it `linguist-generated`.
    Generated,
    /// A binary file or a submodule.
    Opaque,
    /// Its lines were not read.
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Size {
    Lines(usize),
    /// For this reason, it is over any limit.
    Uncounted(Need),
}

impl ChangedFile {
    pub fn of(patch: &FilePatch) -> Self {
        let edit = match &patch.body {
            _ if patch.entry == EntryKind::Submodule => Edit::Opaque,
            PatchBody::Hunks(hunks) => {
                let lines = hunks.split('\n');
                Edit::Lines(lines.filter(|line| line.starts_with(['+', '-'])).count())
            }
            PatchBody::Binary => Edit::Opaque,
            PatchBody::Generated => Edit::Generated,
            PatchBody::TooLarge => Edit::TooLarge,
        };
        let renamed_from = match &patch.kind {
            PatchKind::Renamed { from } => Some(from.clone()),
            _ => None,
        };
        Self {
            path: patch.path.clone(),
            renamed_from,
            edit,
        }
    }

    /// For a question that the path alone answers.
    pub fn unread(path: &str) -> Self {
        Self {
            path: path.into(),
            renamed_from: None,
            edit: Edit::TooLarge,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        [&self.path].into_iter().chain(&self.renamed_from)
    }
}

/// The lines that are added or removed in the gate's `paths`, without tests, prose, lockfiles and
/// generated files.
pub fn changed_lines(config: &Config, spec: &GateSpec, files: &[ChangedFile]) -> Size {
    let is_ours = |path: &String| config.is_reviewable(spec, path);
    let is_code = |path: &String| {
        let is_test = config.tests.files.surely_match(path);
        is_ours(path) && !is_prose(path) && !is_lockfile(path) && !is_test
    };
    let mut total = 0;
    for file in files {
        let unmeasured = || Size::Uncounted(Need::Uncounted(file.path.clone()));
        match file.edit {
            Edit::Generated => {}
            Edit::Opaque if file.paths().any(is_ours) => return unmeasured(),
            _ if !file.paths().any(is_code) => {}
            Edit::Lines(lines) if file.paths().all(is_code) => total += lines,
            Edit::Lines(_) => {
                return Size::Uncounted(Need::Moved {
                    from: file.renamed_from.clone().unwrap_or_default(),
                    to: file.path.clone(),
                });
            }
            Edit::Opaque | Edit::TooLarge => return unmeasured(),
        }
    }
    Size::Lines(total)
}

/// `None` if the change can merge without this gate.
pub fn why_required(config: &Config, spec: &GateSpec, files: &[ChangedFile]) -> Option<Need> {
    if !spec.policy.required {
        return None;
    }
    let mut paths = files.iter().flat_map(ChangedFile::paths);
    if spec.needs_people() {
        let steering = Steering::new(config, &config.imported_guidelines);
        let steers = |path: &String| Some(Need::Steers(path.clone(), steering.of(path)?));
        if let Some(need) = files.iter().flat_map(ChangedFile::paths).find_map(steers) {
            return Some(need);
        }
    }
    let Some(limit) = spec.min_lines else {
        let path = paths.find(|path| config.is_reviewable(spec, path))?;
        return Some(Need::Path(path.clone()));
    };
    match changed_lines(config, spec, files) {
        Size::Lines(lines) => (lines >= limit).then_some(Need::Lines(lines)),
        Size::Uncounted(need) => Some(need),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::DEFAULT_PATH;
    use crate::text::Source;

    /// Each file is `PATH:EDIT`, or `OLD>NEW:EDIT`.
    fn why(keys: &str, files: &str) -> String {
        let text = format!("[gates.large]\n{keys}");
        let config = crate::config::parse(DEFAULT_PATH, &Source::decode(text.as_bytes()));
        assert_eq!(config.errors, []);
        let file = |word: &str| {
            let (paths, edit) = word.split_once(':').unwrap();
            let (from, path) = paths.split_once('>').unzip();
            ChangedFile {
                path: path.unwrap_or(paths).into(),
                renamed_from: from.map(Into::into),
                edit: match edit {
                    "generated" => Edit::Generated,
                    "binary" => Edit::Opaque,
                    "huge" => Edit::TooLarge,
                    lines => Edit::Lines(lines.parse().unwrap()),
                },
            }
        };
        let files: Vec<_> = files.split(' ').map(file).collect();
        let spec = config.gates().find(|spec| spec.name.to_string() == "large");
        let need = why_required(&config, spec.unwrap(), &files);
        need.map_or("nobody".into(), |need| need.to_string())
    }

    #[test]
    fn only_lines_of_code_in_the_gates_paths_count() {
        let keys = "source = 'posted'\nmin_lines = 50\npaths = ['**', '!web/**']";
        for (files, expected) in [
            ("a.py:49", "nobody"),
            ("a.py:49 b.py:1", "50 lines"),
            ("a.py:49 web/b.js:900 web/logo.png:binary", "nobody"),
            (
                "a.py:49 tests/a.py:90 src/a.test.ts:90 a.snap:huge",
                "nobody",
            ),
            ("a.py:49 README.md:90 docs/a.txt:90 uv.lock:huge", "nobody"),
            (
                "a.py:49 api_pb2.py:generated .reviews/large/1.json:90",
                "nobody",
            ),
            ("docs/conf.py:50", "50 lines"),
            ("test_a.py:90 a_spec.rb:90 PayTest.java:90", "nobody"),
            ("api_spec.py:25 api.spec.json:25", "50 lines"),
            ("logo.png:binary", "`logo.png` has no size in lines"),
            ("tests/a.xz:binary", "`tests/a.xz` has no size in lines"),
            ("a.py:huge", "`a.py` has no size in lines"),
            ("a.py>b.py:2 tests/a.py>tests/b.py:90", "nobody"),
            ("tests/a.py>a.py:0", "`tests/a.py` moves to `a.py`"),
            ("a.py>web/a.py:0", "`a.py` moves to `web/a.py`"),
            (".github/workflows/ci.yml:1", "nobody"),
        ] {
            assert_eq!(why(keys, files), expected, "{files}");
        }
        let own_tests = format!("{keys}\n[tests]\nfiles = ['checks/**']");
        assert_eq!(why(&own_tests, "checks/a.py:90"), "nobody");
        assert_eq!(why(&own_tests, "tests/a.py:90"), "90 lines");
    }

    #[test]
    fn people_are_needed_for_what_steers_the_gates() {
        let keys = "source = 'people'\nmin_lines = 50\npaths = ['src/**']\n\
            [gates.code-review]\nsource = 'posted'\nguidelines = ['docs/style.md', 'rules/*.md']\n\
            [reviewers.own]\ncommand = ['sh', 'tools/ask.sh']\n\
            [tests]\nsetup = ['./get.sh']\ncommand = ['sh', 'tests/run.sh', 'tests/test_all.py']";
        let steering = ".github/workflows/ci.yml .github/review-gate.toml web/.gitattributes docs/style.md \
            rules/a.md AGENTS.md web/Claude.md .claude/settings.json CODEOWNERS tools/ask.sh get.sh tests/run.sh";
        for path in steering.split(' ') {
            let found = why(keys, &format!("{path}:generated"));
            assert!(found.starts_with(&format!("`{path}` ")), "{path}: {found}");
        }
        assert_eq!(
            why(keys, "AGENTS.md>old.md:0"),
            "`AGENTS.md` instructs agents"
        );
        let others = "docs/other.md:900 lib/a.py:900 tests/test_all.py:900";
        assert_eq!(why(keys, others), "nobody");
    }

    #[test]
    fn without_a_limit_any_file_in_its_paths_needs_the_gate() {
        let keys = "source = 'people'\npaths = ['auth/**']";
        assert_eq!(
            why(keys, "a.py:900 auth/README.md:1"),
            "`auth/README.md` changes"
        );
        assert_eq!(why(keys, "auth/a.py>a.py:0"), "`auth/a.py` changes");
        assert_eq!(why(keys, "a.py:900"), "nobody");
        assert_eq!(
            why(&format!("{keys}\nrequired = false"), "auth/a.py:1"),
            "nobody"
        );
    }
}
