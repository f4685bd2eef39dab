//! The configuration, with its defaults, and what it makes of each path.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::table::{Takes, table};
use super::words::{series, words};
use super::{
    Builtin, Diagnostic, Digest, Fixing, Format, Gate, GateSpec, Globs, Key, Logins, Plan,
    ProgramName, ReviewSource, Reviewer, Severity, Stale, Testing, globs,
};

pub const DEFAULT_PATH: &str = ".github/review-gate.toml";
/// The commit status that a branch has to require.
pub const STATUS_NAME: &str = "review-gate";
/// The account that every workflow's own token posts as.
pub const WORKFLOW_ACCOUNT: &str = "github-actions[bot]";

/// In `hold`, it stands for an objection that an approval overrules.
pub const BLOCKER: &str = "blocker";

/// The bots that update dependencies, which `init` exempts where they are set up.
pub const UPDATERS: [&str; 2] = [DEPENDABOT, RENOVATE];
pub const DEPENDABOT: &str = "dependabot[bot]";
pub const RENOVATE: &str = "renovate[bot]";

/// The default of `exempt_paths`: the usual manifests and lockfiles.
const MANIFESTS: [&str; 5] = [
    "**/*.{lock,lockfile,lockb}",
    "**/{package,package-lock,npm-shrinkwrap,composer,packages.lock}.json",
    "**/{pnpm-lock,pubspec}.yaml",
    "**/{Cargo,pyproject,libs.versions}.toml",
    "**/{go.mod,go.sum,Gemfile,Pipfile,pom.xml,Package.resolved,requirements*.txt}",
];

/// The folders in which gates keep their review files, unless `artifacts` names others.
const USUAL_REVIEW_FOLDERS: [&str; 3] = [".reviews", "agents.output", ".aireview"];

words! {
    /// What gets an issue of its own.
    Per { Finding = "finding", PullRequest = "pull-request" }
}

table! {
    /// The configuration: the keys at the top of the file, and its tables.
    pub struct Config {
        /// What a change after a passing review does, in each gate that does not say.
        stale: Option<Stale> = None => Takes::one_of(Stale::WORDS),
        /// Severities that a maintainer has to accept when deferred.
        hold: Vec<String> = ["Critical", "Security", BLOCKER].map(String::from).into()
            => Takes::one_of(&[Severity::WORDS, &[BLOCKER]].concat()).list(),
        /// SSH public keys. When set, only reviews committed with one count.
        signers: Vec<String> = Vec::new() => Takes::SshKey.list(),
        /// Report, but never block.
        advisory: bool = false => Takes::Flag,
        /// Logins for whom no gate is required.
        exempt_authors: Logins = Logins::default() => Takes::Text.list(),
        /// They are exempt only for these files, and only in their own commits.
        exempt_paths: Globs = Globs::of(&MANIFESTS) => Takes::SignedGlob.list(),
        /// Protected base branches, besides the default branch.
        branches: Globs = Globs::default() => Takes::Glob.list(),
        /// This repository's branches whose work was gated already.
        exempt_branches: Globs = Globs::default() => Takes::Glob.list(),
        /// Files that are never a review, a correction or a change.
        ignore: Globs = second_opinions(&[]) => Takes::Glob.list(),
        /// The accounts whose posted reviews count.
        posters: Logins = Logins(vec![WORKFLOW_ACCOUNT.into()]) => Takes::Text.list(),
        /// Resolve the thread of a posted finding once it is closed.
        resolve_threads: bool = false => Takes::Flag,
        /// Who counts as a maintainer.
        decisions: DecisionRights = DecisionRights::default() => Takes::Table(DecisionRights::keys()),
        /// What becomes of the findings that are left at the merge.
        archive: Archiving = Archiving::default() => Takes::Table(Archiving::keys()),
        /// How the project's tests are run.
        tests: Testing = Testing::default() => Takes::Table(Testing::keys()),
        /// The fixer. Without this table there is none.
        fix: Option<Fixing> = None => Takes::Table(Fixing::keys()),
    }
    besides {
        /// The built-in gates, then the others by name.
        gates: Vec<Rc<GateSpec>> = Vec::new(),
        reviewers: Vec<Reviewer> = Vec::new(),
        /// The files that guidelines link to or import. They are read only for a `people` gate.
        imported_guidelines: Vec<String> = Vec::new(),
        /// Every gate's `guidelines` that are globs, once they are needed.
        guideline_globs: OnceCell<Globs> = OnceCell::new(),
        /// The file's path in the repository, or as it was given.
        path: String = DEFAULT_PATH.into(),
        errors: Vec<Diagnostic> = Vec::new(),
        /// Of the file's text.
        digest: Digest = Digest::of([""]),
    }
}

table! {
    /// `[decisions]`
    pub struct DecisionRights {
        /// When set, only these logins decide. They need write access too.
        users: Logins = Logins::default() => Takes::Text.list(),
        /// Whether a pull request's author may decide on it. Unset, only as an admin, and never against `hold`.
        allow_author: Option<bool> = None => Takes::Flag,
        /// Whether a comment that an App wrote for a person may decide.
        allow_apps: bool = false => Takes::Flag,
    }
}

table! {
    /// `[archive]`
    pub struct Archiving {
        /// On merge, file the findings that are left as issues.
        issues: bool = true => Takes::Flag,
        /// One issue for each finding, or one with a checklist.
        per: Per = Per::Finding => Takes::one_of(Per::WORDS),
        /// The label of those issues.
        label: String = "tbr".into() => Takes::ShortText(50),
        /// In a ledger, deferred findings below this are not filed.
        minimum: Severity = Severity::Medium => Takes::one_of(Severity::WORDS),
    }
}

/// What a path is to the gate.
#[derive(Debug, PartialEq, Eq)]
pub enum PathKind<'a> {
    Ignored,
    Review(Key),
    /// A review file of a gate that now takes its reviews from elsewhere.
    Retired(Key),
    /// A file of a panel run, and its path within that folder: empty if it takes the folder's place.
    Run {
        gate: Gate,
        folder: &'a str,
        name: &'a str,
    },
    Work,
}

impl Config {
    /// For a command that cannot work from a broken file, and has no report to show its errors in.
    pub fn ensure_valid(&self) -> anyhow::Result<()> {
        match self.errors.first() {
            Some(error) => anyhow::bail!(
                "{}: {}. `review-gate check` says more",
                error.code,
                error.message
            ),
            None => Ok(()),
        }
    }

    /// What applies when there is no file at `path`.
    pub fn absent(path: &str) -> Self {
        let builtin =
            |gate: &Builtin| Rc::new(GateSpec::new((*gate).into(), ReviewSource::files(), None));
        Self {
            path: path.into(),
            gates: Builtin::ALL.iter().map(builtin).collect(),
            ..Self::default()
        }
    }

    pub fn gate(&self, name: &Gate) -> Option<&GateSpec> {
        self.gates().find(|spec| spec.name == *name)
    }

    /// One from `[reviewers]`, or an agent program that needs no entry there.
    pub fn reviewer(&self, name: &str) -> Result<Reviewer, String> {
        let configured = self
            .reviewers
            .iter()
            .find(|reviewer| reviewer.name == name)
            .cloned();
        configured
            .or(ProgramName::parse(name).map(|_| Reviewer::named(name)))
            .ok_or_else(|| {
                let own = self.reviewers.iter().map(|known| known.name.as_str());
                let known: BTreeSet<_> = ProgramName::WORDS.iter().copied().chain(own).collect();
                format!("there is no reviewer {name}. Use {}", series(known, "or"))
            })
    }

    /// Why no fix is committed to this branch.
    pub fn closed_branch(&self, branch: &str, default_branch: &str) -> Option<&'static str> {
        (branch == default_branch || self.branches.matches(branch))
            .then_some("the branch is the default one, or in `branches`")
    }

    /// The same, with this gate alone.
    pub fn with_only(&self, spec: &GateSpec) -> Self {
        Self {
            gates: vec![spec.clone().into()],
            ..self.clone()
        }
    }

    /// Puts the gate in place of the one of its name, or adds it.
    pub fn set_gate(&mut self, spec: GateSpec) {
        self.guideline_globs.take();
        match self.gates.iter_mut().find(|known| known.name == spec.name) {
            Some(known) => *known = spec.into(),
            None => self.gates.push(spec.into()),
        }
    }

    pub fn gates(&self) -> impl Iterator<Item = &GateSpec> {
        self.gates.iter().map(Rc::as_ref)
    }

    /// The files and globs of every gate that the file names.
    pub fn guidelines(&self) -> impl Iterator<Item = &String> {
        let named = self.gates().filter(|spec| spec.is_named);
        named.flat_map(GateSpec::guidelines)
    }

    pub fn kind_of<'a>(&self, path: &'a str) -> PathKind<'a> {
        if self.ignore.matches(path) {
            return PathKind::Ignored;
        }
        let is_panel = |spec: &&GateSpec| spec.format == Format::Panel;
        let in_file = self.gates().filter(|spec| !is_panel(spec));
        let owners = in_file
            .chain(self.gates().filter(is_panel))
            .filter_map(|spec| Some((spec, place_in(spec, path)?)));
        // A gate whose reviews are elsewhere must not hide the files of one that reads them.
        let mut fallback = PathKind::Work;
        for (spec, place) in owners {
            if spec.is_in_files() {
                return place;
            }
            fallback = if let PathKind::Review(key) = place {
                PathKind::Retired(key)
            } else {
                PathKind::Ignored
            };
        }
        fallback
    }

    /// Whether changing this file is a change of the pull request's own. A handoff is.
    pub fn is_work(&self, path: &str) -> bool {
        self.kind_of(path) == PathKind::Work
    }

    /// Whether this file is something that the gate's reviewer is there to look at.
    pub fn is_reviewable(&self, spec: &GateSpec, path: &str) -> bool {
        if !spec.paths.matches(path) || !self.is_work(path) {
            return false;
        }
        let is_critics_plan =
            spec.name.builtin() == Some(Builtin::Critic) && spec.handoffs.matches(path);
        let within_handoffs = |root: &String| {
            let mut folders = self.gates().flat_map(|gate| gate.handoffs.roots());
            !root.is_empty()
                && path.starts_with(root)
                && folders.any(|folder| root.starts_with(folder))
        };
        !self.is_handoff(path) || is_critics_plan || spec.paths.roots().iter().any(within_handoffs)
    }

    pub fn is_review(&self, path: &str) -> bool {
        matches!(
            self.kind_of(path),
            PathKind::Review(_) | PathKind::Run { .. }
        )
    }

    pub fn is_handoff(&self, path: &str) -> bool {
        self.gates().any(|gate| gate.handoffs.matches(path))
    }

    /// Markdown beside the review folders, where a reviewer may have put a review by mistake.
    pub fn is_stray(&self, path: &str) -> bool {
        let Some((top, _)) = path.split_once('/') else {
            return false;
        };
        let mut roots = self
            .gates()
            .filter(|spec| spec.is_in_files())
            .flat_map(|gate| gate.artifacts.roots());
        path.to_ascii_lowercase().ends_with(".md")
            && roots.any(|root| root.split('/').next() == Some(top))
            && self.is_work(path)
            && !self.is_handoff(path)
    }

    /// Whether the gate reads this file, if it changed, though it is no review.
    pub fn is_read(&self, path: &str) -> bool {
        path == self.path || self.is_handoff(path) || self.is_stray(path)
    }

    /// Folders that together hold every artifact. Empty if one may be anywhere.
    pub fn artifact_roots(&self) -> Vec<String> {
        let roots: Vec<_> = self
            .gates()
            .flat_map(|gate| gate.artifacts.roots())
            .cloned()
            .collect();
        if roots.iter().any(String::is_empty) {
            Vec::new()
        } else {
            roots
        }
    }
}

/// The default of `ignore`: pidex's second opinions, inside the review folders.
pub fn second_opinions(gates: &[Rc<GateSpec>]) -> Globs {
    let in_folder = |folder: &str| format!("{folder}/**/*-{{critique,code-review}}.*.*.md");
    let patterns = review_folders(gates).into_iter().map(in_folder);
    Globs::new(patterns.collect())
}

/// The usual folders, and those of any `artifacts` that lie elsewhere.
pub fn review_folders(gates: &[Rc<GateSpec>]) -> Vec<&str> {
    let mut folders = Vec::from(USUAL_REVIEW_FOLDERS);
    for root in gates.iter().flat_map(|gate| gate.artifacts.roots()) {
        let is_known = folders.iter().any(|folder| globs::is_within(root, folder));
        if !root.is_empty() && !is_known {
            folders.push(root);
        }
    }
    folders
}

fn place_in<'a>(spec: &GateSpec, path: &'a str) -> Option<PathKind<'a>> {
    if spec.format != Format::Panel {
        let key = || Key {
            gate: spec.name.clone(),
            plan: Plan::of_path(path),
        };
        return spec
            .artifacts
            .matches(path)
            .then(|| PathKind::Review(key()));
    }
    let mut ends = path
        .match_indices('/')
        .map(|(end, _)| end)
        .chain([path.len()]);
    let end = ends.find(|end| spec.artifacts.matches(&path[..*end]))?;
    Some(PathKind::Run {
        gate: spec.name.clone(),
        folder: &path[..end],
        name: path.get(end + 1..).unwrap_or(""),
    })
}
