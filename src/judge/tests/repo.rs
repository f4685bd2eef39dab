//! Git in memory. Each file and each line keeps a key for life, so a merge needs no diff.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::Result;

use crate::history::*;
use crate::model::{Config, Digest, Oid};
use crate::text::{Content, Source};

/// Line `n` of a new file has the key `n * GAP`, which leaves room for insertions.
pub const GAP: u32 = 10_000;

pub type Lines = BTreeMap<u32, Rc<str>>;
/// Each file by the name that it had first.
pub type Tree = BTreeMap<String, Rc<File>>;

#[derive(Clone)]
pub struct File {
    pub path: String,
    pub lines: Lines,
    entry: TreeEntry,
    content: Content,
    hashes: Rc<[u64]>,
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.entry == other.entry
    }
}

impl File {
    pub fn new(path: &str, lines: Lines) -> Rc<Self> {
        let text: String = lines.values().flat_map(|line| [line, "\n"]).collect();
        let entry = TreeEntry {
            kind: EntryKind::File,
            oid: oid(&text),
        };
        let content = Source::decode(text.as_bytes());
        let hashes = hash_lines(text.as_bytes());
        Rc::new(Self {
            path: path.into(),
            lines,
            entry,
            content,
            hashes,
        })
    }

    /// Sixty lines, each unlike any other.
    pub fn code(path: &str) -> Rc<Self> {
        Self::new(
            path,
            (1..=60)
                .map(|line| (line * GAP, format!("call(\"{path}\", {line});").into()))
                .collect(),
        )
    }

    pub fn whole(path: &str, text: &str) -> Rc<Self> {
        Self::new(path, Lines::from([(GAP, text.trim_end().into())]))
    }

    /// The number that the line with this key has now.
    pub fn number(&self, key: u32) -> Option<u32> {
        self.lines
            .contains_key(&key)
            .then(|| self.lines.range(..=key).count() as u32)
    }
}

fn oid(text: &str) -> Oid {
    Oid::parse(&Digest::of([text]).hex(40)).unwrap()
}

pub fn is_review(path: &str) -> bool {
    [".reviews/", ".aireview/", "agents.output/"]
        .iter()
        .any(|folder| path.starts_with(folder))
}

/// `None` if both sides changed it, each in its own way.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base {
        Some(theirs)
    } else {
        (theirs == base || theirs == ours).then_some(ours)
    }
}

/// The merged tree and the paths in conflict, which are settled our way.
pub fn merge(base: &Tree, ours: &Tree, theirs: &Tree) -> (Tree, Vec<String>) {
    let mut tree = Tree::new();
    let mut conflicts = Vec::new();
    for name in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
        let sides @ [was, our, their] = [base, ours, theirs].map(|tree| tree.get(name));
        let file = match (pick(was, our, their), sides) {
            (Some(file), _) => file.cloned(),
            (None, [Some(was), Some(our), Some(their)]) => {
                let path = pick(&was.path, &our.path, &their.path).unwrap_or(&our.path);
                let line = |key: &u32| {
                    let line = pick(was.lines.get(key), our.lines.get(key), their.lines.get(key));
                    conflicts.extend(line.is_none().then(|| path.clone()));
                    Some((*key, line.unwrap_or(our.lines.get(key))?.clone()))
                };
                Some(File::new(
                    path,
                    our.lines
                        .keys()
                        .chain(their.lines.keys())
                        .filter_map(line)
                        .collect(),
                ))
            }
            (None, _) => {
                conflicts.extend(our.or(their).map(|file| file.path.clone()));
                our.cloned()
            }
        };
        tree.extend(file.map(|file| (name.clone(), file)));
    }
    (tree, conflicts)
}

fn at_path<'a>(tree: &'a Tree, path: &str) -> Option<(&'a String, &'a Rc<File>)> {
    tree.iter().find(|(_, file)| file.path == path)
}

fn diff(old: &Tree, new: &Tree) -> Vec<Change> {
    let paths: BTreeSet<_> = old
        .values()
        .chain(new.values())
        .map(|file| &file.path)
        .collect();
    let change = |path: &String| {
        let [old, new] = [old, new].map(|tree| at_path(tree, path).map(|(_, file)| &file.entry));
        (old != new).then(|| Change {
            path: path.clone(),
            old: old.cloned(),
            new: new.cloned(),
        })
    };
    paths.into_iter().filter_map(change).collect()
}

pub struct Node {
    pub oid: Oid,
    pub parents: Vec<usize>,
    pub tree: Tree,
    time: u64,
    /// With itself.
    ancestors: BTreeSet<usize>,
}

/// A commit is known by its place in `commits`.
#[derive(Clone, Default)]
pub struct Repo {
    pub commits: Vec<Rc<Node>>,
    /// The base's tip.
    pub base: usize,
    pub head: usize,
    pub replaced: Vec<usize>,
    /// Of the commits that have one of their own.
    pub messages: HashMap<usize, String>,
    /// The configuration that each commit of the base has, once that has been changed.
    pub configs: HashMap<usize, Rc<Config>>,
}

impl Repo {
    pub fn add(&mut self, parents: &[usize], tree: Tree, time: u64) -> usize {
        let new = self.commits.len();
        let ancestors = parents
            .iter()
            .flat_map(|parent| &self.commits[*parent].ancestors)
            .copied()
            .chain([new]);
        let oid = oid(&format!("commit {new}"));
        let ancestors = ancestors.collect();
        self.commits.push(Rc::new(Node {
            oid,
            parents: parents.into(),
            tree,
            time,
            ancestors,
        }));
        new
    }

    /// Dates the head before all that has been posted.
    pub fn backdate(&mut self) {
        Rc::get_mut(&mut self.commits[self.head]).unwrap().time = 0;
    }

    pub fn find(&self, oid: &Oid) -> usize {
        self.commits
            .iter()
            .position(|node| node.oid == *oid)
            .unwrap()
    }

    pub fn tree(&self, commit: usize) -> &Tree {
        &self.commits[commit].tree
    }

    pub fn oid(&self, commit: usize) -> Oid {
        self.commits[commit].oid.clone()
    }

    fn is_on_base(&self, commit: usize) -> bool {
        self.commits[self.base].ancestors.contains(&commit)
    }

    pub fn merge_base(&self, commit: usize) -> usize {
        *self.commits[commit]
            .ancestors
            .iter()
            .rfind(|ancestor| self.is_on_base(**ancestor))
            .unwrap()
    }

    /// The pull request's commits up to this one, oldest first.
    pub fn own(&self, commit: usize) -> Vec<usize> {
        self.commits[commit]
            .ancestors
            .iter()
            .copied()
            .filter(|ancestor| !self.is_on_base(*ancestor))
            .collect()
    }

    /// As `git::load` does it.
    pub fn load(&self, reviewed: &[Oid], config: &Config) -> (History, Loaded<'_>) {
        let own: BTreeSet<_> = self
            .replaced
            .iter()
            .chain([&self.head])
            .flat_map(|head| self.own(*head))
            .collect();
        let on_base = self.commits[self.base].ancestors.iter();
        let landed = on_base.filter(|commit| reviewed.contains(&self.commits[**commit].oid));
        let met = own
            .iter()
            .flat_map(|commit| &self.commits[*commit].parents)
            .chain(landed.clone());
        let others: BTreeSet<_> = own
            .iter()
            .chain(met)
            .chain([&self.head])
            .filter(|at| **at != self.base)
            .collect();
        let listed: Vec<usize> = [&self.base].into_iter().chain(others).copied().collect();
        let commit = |commit: &usize| {
            let on_base = self.is_on_base(*commit);
            let parents = self.commits[*commit]
                .parents
                .iter()
                .filter(|_| !on_base)
                .map(|parent| self.oid(*parent));
            Commit {
                oid: self.oid(*commit),
                tree: self.oid(*commit),
                parents: parents.collect(),
                on_base,
            }
        };
        let landed: Vec<_> = landed.map(|commit| self.oid(*commit)).collect();
        let graph = Rc::new(Graph::new(listed.iter().map(commit).collect()).with_landed(&landed));
        let find = |commit: &usize| graph.find(&self.commits[*commit].oid);
        let mut loaded = Loaded {
            repo: self,
            commits: listed,
        };
        loaded.commits.sort_by_key(find);

        let reviews = |commit: usize| -> Tree {
            let files = self.tree(commit).iter().filter(|(name, _)| is_review(name));
            files
                .map(|(name, file)| (name.clone(), file.clone()))
                .collect()
        };
        let (trees, empty): (Vec<_>, _) = (
            loaded.commits.iter().copied().map(reviews).collect(),
            Tree::new(),
        );
        let origin = |at: At| {
            if at == Graph::BASE_TIP {
                &empty
            } else {
                &trees[graph.origin(at)]
            }
        };
        let changes: Vec<_> = (0..graph.len())
            .map(|at| diff(origin(at), &trees[at]))
            .collect();
        let sides = |at: At| {
            graph
                .parents(at)
                .iter()
                .skip(1)
                .map(|side| diff(&trees[*side], &trees[at]))
                .collect()
        };
        let merged = (0..graph.len())
            .filter(|at| graph.parents(*at).len() > 1)
            .map(|at| (at, sides(at)))
            .collect();
        let bases = (0..graph.len()).filter(|at| graph.commit(*at).on_base);
        let earlier = |at: At| {
            let then = self.configs.get(&loaded.commits[at])?;
            (then.digest != config.digest).then(|| (at, then.clone()))
        };
        let earlier_configs = EarlierConfigs(bases.filter_map(earlier).collect());
        let contents: HashMap<_, _> = trees
            .iter()
            .flat_map(Tree::values)
            .map(|file| (file.entry.clone(), file.content.clone()))
            .collect();
        let changed = diff(self.tree(self.merge_base(self.head)), self.tree(self.head));
        let with_content = |change: Change| {
            let file = at_path(self.tree(self.head), &change.path);
            let read = file.filter(|_| config.is_read(&change.path));
            (change.path, read.map(|(_, file)| file.content.clone()))
        };
        let versions_for = |config: &Config| {
            let watched = Watched::new(&graph, &changes, &merged, config);
            Rc::new(Versions::new(&graph, watched, &contents, &changed).unwrap())
        };
        let paths = changed.iter().map(|change| change.path.as_str());
        let gates = earlier_configs.former_file_gates(config, paths);
        let files = |spec| FormerFiles {
            versions: versions_for(&config.with_only(&spec)),
            spec,
        };
        let history = History {
            former: gates.into_iter().map(files).collect(),
            submodules: Vec::new(),
            measured: Default::default(),
            versions: versions_for(config),
            replaced: self.replaced.iter().filter_map(find).collect(),
            head: find(&self.head).unwrap(),
            lost_heads: 0,
            earlier_configs,
            changed: changed.into_iter().map(with_content).collect(),
            graph: graph.clone(),
        };
        (history, loaded)
    }
}

pub struct Loaded<'a> {
    repo: &'a Repo,
    /// In the graph's order.
    commits: Vec<usize>,
}

impl Loaded<'_> {
    fn tree(&self, at: At) -> &Tree {
        self.repo.tree(self.commits[at])
    }

    fn base(&self, at: At) -> &Tree {
        self.repo.tree(self.repo.merge_base(self.commits[at]))
    }

    fn own_over(&self, base: &Tree, from: At, to: At) -> Rc<[String]> {
        let (carried, conflicts) = merge(base, self.tree(from), self.base(to));
        let paths = diff(&carried, self.tree(to))
            .into_iter()
            .map(|change| change.path)
            .chain(conflicts);
        paths.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Repository for Loaded<'_> {
    fn own_change(&self, from: At, to: At) -> Result<Rc<[String]>> {
        Ok(self.own_over(self.base(from), from, to))
    }

    fn own_change_over(&self, base: At, from: At, to: At) -> Result<Rc<[String]>> {
        Ok(self.own_over(self.tree(base), from, to))
    }

    /// No script picks a commit from the base.
    fn is_corrected(
        &self,
        from: At,
        to: At,
        is_work: &dyn Fn(&str) -> bool,
        counts: &dyn Fn(&str) -> bool,
    ) -> Result<bool> {
        let is_work = |path: &str| is_work(path) && counts(path);
        Ok(self.own_change(from, to)?.iter().any(|path| is_work(path)))
    }

    fn changed_at(&self, at: At) -> Result<Rc<[String]>> {
        Ok(diff(self.base(at), self.tree(at))
            .into_iter()
            .map(|change| change.path)
            .collect())
    }

    fn merge_bases(&self, at: At) -> Result<Vec<Oid>> {
        Ok(vec![self.repo.oid(self.repo.merge_base(self.commits[at]))])
    }

    fn files(&self, wanted: &[(At, &str)]) -> Result<Vec<Option<Content>>> {
        Ok(wanted
            .iter()
            .map(|(at, path)| Some(at_path(self.tree(*at), path)?.1.content.clone()))
            .collect())
    }

    /// Every file is text. Only a prompt needs its lines.
    fn patch(&self, _: Option<At>, at: At, _: &PatchOptions) -> Result<Vec<FilePatch>> {
        let patch = |path: &String| FilePatch {
            path: path.clone(),
            kind: PatchKind::Modified,
            entry: EntryKind::File,
            body: PatchBody::TooLarge,
        };
        Ok(self.changed_at(at)?.iter().map(patch).collect())
    }

    fn edited_lines(&self, from: At, to: At, path: &str) -> Result<Vec<RangeInclusive<u32>>> {
        let Some((name, original)) = at_path(self.tree(from), path) else {
            return Ok(Vec::new());
        };
        let carried = merge(self.base(from), self.tree(from), self.base(to)).0;
        let none = Lines::new();
        let [before, after] =
            [&carried, self.tree(to)].map(|tree| tree.get(name).map_or(&none, |file| &file.lines));
        let changed = before
            .iter()
            .filter(|(key, line)| after.get(key) != Some(line));
        let inserted = after.keys().filter(|key| !before.contains_key(key));
        let beside = inserted.flat_map(|key| {
            before
                .range(..key)
                .next_back()
                .into_iter()
                .chain(before.range(key..).next())
        });
        let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
        for line in changed
            .chain(beside)
            .filter_map(|(key, _)| original.number(*key))
            .collect::<BTreeSet<_>>()
        {
            let joined = ranges.pop_if(|last| last.end() + 1 == line);
            ranges.push(joined.map_or(line, |last| *last.start())..=line);
        }
        Ok(ranges)
    }

    fn line_hashes(&self, at: At, path: &str) -> Result<Option<Rc<[u64]>>> {
        Ok(at_path(self.tree(at), path).map(|(_, file)| file.hashes.clone()))
    }

    fn renamed(&self, from: At, to: At, path: &str) -> Result<Option<String>> {
        Ok(at_path(self.tree(from), path)
            .and_then(|(name, _)| Some(self.tree(to).get(name)?.path.clone())))
    }

    fn is_same_change(&self, a: At, b: At, is_work: &dyn Fn(&str) -> bool) -> Result<bool> {
        let paths = |at| {
            self.changed_at(at)
                .map(|paths| Vec::from_iter(paths.iter().filter(|path| is_work(path)).cloned()))
        };
        Ok(paths(a)? == paths(b)? && !self.is_corrected(a, b, is_work, &|_| true)?)
    }

    fn raw_commit(&self, commit: &Oid) -> Result<Vec<u8>> {
        let time = self.repo.commits[self.repo.find(commit)].time;
        let message = self
            .repo
            .messages
            .get(&self.repo.find(commit))
            .map_or("A step", String::as_str);
        Ok(format!("committer Author <author@example.invalid> {time} +0000\n\n{message}\n").into())
    }
}
