//! A pull request in memory, played from a script of words. The base has the files `a` and `b`, of sixty lines each.
//! A line is always named by the number that it had there.
//!
//! | Word | Step |
//! |---|---|
//! | `a`, `b` | A commit that changes line 50 of that file, far from any finding |
//! | `a:12`, `a+12`, `a-12` | One that changes that line, inserts five lines after it, or deletes it |
//! | `fix1` | One that changes the line of finding 1 |
//! | `blank1`, `indent1`, `move1` | One that puts a blank line above that line, indents it, or moves it to the other file |
//! | `unfix-a:12` | One that gives a line the base's text again |
//! | `mv-a`, `rm-a`, `restore-a` | One that renames the file, deletes it, or puts the base's back |
//! | `undo` | One that takes the last change of code back |
//! | `back` | A force-push to just before that change |
//! | `base:fix1` | Such a commit on the base |
//! | `rebase`, `update` | The base gains a line at the top of each file, and the branch follows it |
//! | `squash` | A force-push that changes no code |
//! | `land`, `retarget` | The first commit lands on the base, or the pull request is given a base that has it |
//! | `rewind` | The base is force-pushed back by one commit |
//! | `A`, `R`, `X` | A review with a verdict that approves, rejects or stops |
//! | `[+H1,-2]` | A review that only reports. See `reviews` |
//! | `approve`, `reject`, `broken` | A review file that was not recorded. See `by_hand` |
//! | `fixer:start`, `fixer:proves1` | A step of the fixer. See `fixing` |
//! | `accept`, `resume`, `override`, `dismiss1`, `fixed1`, `dispute1`, `ask` | A comment |
//! | `edit`, `delete` | The last of those comments is edited, or deleted |
//! | `merge` | The pull request is merged, whatever the gate says |
//! | `block=Low`, `paths=a`, `source=bot`, `poster=app`, `gate=other` | The default branch changes a key of the gate, or its name |

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use anyhow::Result;

use super::repo::{File, GAP, Lines, Repo, Tree, is_review, merge};
use super::reviews::{Sample, number_of};
use crate::config;
use crate::history::{PullRequestFacts, PullRequestInfo};
use crate::judge::judge;
use crate::model::*;
use crate::rules::deciders::{Access, Deciders, Writers};
use crate::rules::{GateReport, ListedFinding, Report, State};
use crate::text::Source;

/// How the reviews of a script reach the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Files,
    Posted,
    Bot,
}

pub const ALL: &[Via] = &[Via::Files, Via::Posted, Via::Bot];
/// Those whose reviewer reads the gate's prompt.
pub const PROMPTED: &[Via] = &[Via::Files, Via::Posted];

/// Each line that differs from the merge base, and each file that has another name or is gone.
pub type Work = Vec<(String, u32, Option<Rc<str>>)>;

#[derive(Clone)]
pub struct World {
    pub via: Via,
    pub gate_name: String,
    /// The configuration's lines above the gate, and the gate's own keys.
    top: String,
    keys: BTreeMap<String, String>,
    /// A whole configuration, in place of those.
    written: Option<String>,
    pub repo: Repo,
    pub conversation: Conversation,
    is_merged: bool,
    pub is_draft: bool,
    pub author: &'static str,
    /// The account that reviews are posted as.
    pub poster: String,
    /// The head before the last change of code, unless that was the first.
    pub older: Option<usize>,
    /// The code that the last `back` went to.
    pub went_back_to: Option<Work>,
    clock: u64,
    /// How many changes of code there have been. It makes each one's text new.
    changes: u32,
    /// How many reviews there have been.
    pub reviews: usize,
    report: OnceCell<Rc<Report>>,
}

pub fn person(login: &str) -> Option<Account> {
    Some(Account {
        login: login.into(),
        kind: AccountKind::Person,
    })
}

struct Team;

impl Writers for Team {
    fn access(&mut self, login: &str) -> Result<Access> {
        Ok(match login {
            "admin" => Access::Admin,
            "maintainer" | "owner" => Access::Write,
            _ => Access::Less,
        })
    }

    fn is_through_app(&mut self, _: &Post) -> Result<bool> {
        Ok(false)
    }
}

/// Compiling the globs costs more than a whole history.
pub fn parsed(text: &str) -> Rc<Config> {
    thread_local!(static KNOWN: RefCell<HashMap<String, Rc<Config>>> = RefCell::default());
    let parse = || {
        Rc::new(config::parse(
            DEFAULT_PATH,
            &Source::decode(text.as_bytes()),
        ))
    };
    let config =
        KNOWN.with_borrow_mut(|known| known.entry(text.into()).or_insert_with(parse).clone());
    assert_eq!(config.errors, [], "{text}");
    config
}

impl World {
    /// `keys` are the gate's, a line each, after any top-level ones and a `|`.
    pub fn new(via: Via, keys: &str) -> Self {
        let (top, keys) = keys.split_once('|').unwrap_or(("", keys));
        let keys = keys.lines().map(|line| line.split_once(" = ").unwrap());
        let mut repo = Repo::default();
        repo.add(
            &[],
            ["a", "b"]
                .map(|name| (name.into(), File::code(name)))
                .into(),
            0,
        );
        Self {
            via,
            gate_name: "code-review".into(),
            top: top.into(),
            keys: keys
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
            written: None,
            repo,
            conversation: Conversation::default(),
            is_merged: false,
            is_draft: false,
            author: "author",
            poster: WORKFLOW_ACCOUNT.into(),
            older: None,
            went_back_to: None,
            clock: 0,
            changes: 0,
            reviews: 0,
            report: OnceCell::new(),
        }
    }

    /// With reviews in files, and none of the keys that `new` gives the gate.
    pub fn with_config(text: &str) -> Self {
        Self {
            written: Some(text.into()),
            ..Self::new(Via::Files, "")
        }
    }

    pub fn config(&self) -> Rc<Config> {
        if let Some(text) = &self.written {
            return parsed(text);
        }
        let defaults: &[_] = match self.via {
            Via::Files => &[
                ("format", "'findings'"),
                ("required", "true"),
                ("stale", "'block'"),
            ],
            Via::Posted => &[("source", "'posted'")],
            // It has no word for `Security`.
            Via::Bot => &[("source", "'coderabbit'"), ("unrated", "'Security'")],
        };
        let given = self
            .keys
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str()));
        let keys: BTreeMap<_, _> = defaults.iter().copied().chain(given).collect();
        let keys: String = keys
            .iter()
            .map(|(key, value)| format!("{key} = {value}\n"))
            .collect();
        parsed(&format!("{}\n[gates.{}]\n{keys}", self.top, self.gate_name))
    }

    pub fn key(&self) -> Key {
        Key::of(&Gate::parse(&self.gate_name).unwrap())
    }

    /// A new second. Ids come from it too.
    pub fn tick(&mut self) -> Time {
        self.report.take();
        self.clock += 1;
        Time::from_second(self.clock as i64).unwrap()
    }

    pub fn post(&mut self, author: Option<Account>, body: &str) -> Post {
        let created = self.tick();
        let id = self.clock;
        let body = body.into();
        let url = format!("https://github.invalid/acme/shop/pull/1#{id}");
        Post {
            id,
            url,
            body,
            author,
            created,
            edited: None,
            is_tampered: false,
            is_ours: false,
        }
    }

    pub fn head(&self) -> Oid {
        self.repo.oid(self.repo.head)
    }

    pub fn tree(&self) -> &Tree {
        self.repo.tree(self.repo.head)
    }

    pub fn work(&self) -> Work {
        self.work_at(self.repo.head)
    }

    /// What the pull request changes, apart from reviews.
    pub fn work_at(&self, commit: usize) -> Work {
        let base = self.repo.tree(self.repo.merge_base(commit));
        let head = self.repo.tree(commit);
        let mut work = Work::new();
        for (name, was) in base
            .iter()
            .filter(|(name, was)| !is_review(name) && head.get(*name) != Some(was))
        {
            let now = head.get(name);
            if now.is_none_or(|now| now.path != was.path) {
                work.push((name.clone(), 0, now.map(|now| now.path.as_str().into())));
            }
            let Some(now) = now else { continue };
            let keys = was
                .lines
                .keys()
                .chain(now.lines.keys().filter(|key| !was.lines.contains_key(key)));
            let changed = keys.filter(|key| was.lines.get(key) != now.lines.get(key));
            work.extend(changed.map(|key| (name.clone(), *key, now.lines.get(key).cloned())));
        }
        work
    }

    pub fn play(&mut self, script: &str) -> &mut Self {
        script.split_whitespace().for_each(|word| self.step(word));
        self
    }

    fn step(&mut self, word: &str) {
        if self.step_by_hand(word) {
            return;
        }
        let base = self.repo.base;
        let head = self.repo.head;
        match word {
            "undo" | "back" => self.take_back(word == "back"),
            "rebase" | "update" => self.follow_base(word == "rebase"),
            "squash" => {
                let squashed = self.add(&[self.repo.merge_base(head)], self.tree().clone());
                self.force_push(squashed);
            }
            "land" | "retarget" => {
                let [first, _, ..] = self.repo.own(head)[..] else {
                    return;
                };
                let time = self.tick();
                let tree = merge(
                    self.repo.tree(self.repo.merge_base(first)),
                    self.repo.tree(base),
                    self.repo.tree(first),
                );
                self.repo.base = self.add(&[base, first], tree.0);
                self.conversation.retargeted = (word == "retarget")
                    .then_some(time)
                    .or(self.conversation.retargeted);
            }
            "rewind" => {
                let Some(&parent) = self.repo.commits[base].parents.first() else {
                    return;
                };
                self.repo.base = parent;
                let dropped = self
                    .repo
                    .own(base)
                    .into_iter()
                    .map(|commit| self.repo.oid(commit))
                    .collect();
                let push = BasePush {
                    dropped,
                    time: self.tick(),
                };
                self.conversation.base_pushes.push(push);
            }
            "edit" => {
                let time = self.tick();
                let is_command =
                    |post: &&mut Post| post.body.starts_with(PREFIX) && post.edited.is_none();
                if let Some(comment) = self.conversation.comments.iter_mut().rfind(is_command) {
                    comment.edited = Some(time);
                }
            }
            "delete" => {
                self.tick();
                let mut comments = self.conversation.comments.iter_mut();
                if let Some(comment) = comments.rfind(|post| post.body.starts_with(PREFIX)) {
                    comment.body.clear();
                }
            }
            "merge" => {
                self.tick();
                self.is_merged = true;
            }
            _ if word.starts_with("fixer:") => self.fixer(&word["fixer:".len()..]),
            "A" | "R" | "X" => self.rule(word),
            "accept" | "resume" | "override" => self.decide(word),
            _ if word.starts_with('[') => self.review(word),
            "ask" => self.comment("maintainer", &format!("{PREFIX} review")),
            _ if word.starts_with("dis") || word.starts_with("fixed") => {
                let (verb, number) = word.split_at(word.len() - 1);
                let login = if verb == "dispute" {
                    "author"
                } else {
                    "maintainer"
                };
                self.comment(
                    login,
                    &format!("{PREFIX} {verb} {} agreed", self.id(number)),
                );
            }
            _ => match (word.split_once('='), word.strip_prefix("base:")) {
                (Some((key, value)), _) => self.configure(key, value),
                (_, Some(word)) => {
                    let tree = self.changed(base, word);
                    self.repo.base = self.add(&[base], tree);
                }
                _ => {
                    let tree = self.changed(head, word);
                    self.commit(tree);
                    self.older = Some(head).filter(|head| !self.repo.own(*head).is_empty());
                }
            },
        }
    }

    fn configure(&mut self, key: &str, value: &str) {
        let before = self.config();
        for commit in 0..self.repo.commits.len() {
            self.repo.configs.entry(commit).or_insert(before.clone());
        }
        self.tick();
        match (key, value) {
            ("gate", _) => self.gate_name = value.into(),
            ("source", "files") => self.via = Via::Files,
            ("source", "posted") => self.via = Via::Posted,
            ("source", "bot") => self.via = Via::Bot,
            ("source", _) => {
                self.via = Via::Bot;
                self.keys.insert(key.into(), format!("'{value}'"));
            }
            ("poster", _) => {
                self.poster = format!("{value}[bot]");
                self.top = format!("posters = ['{}']", self.poster);
            }
            ("owners" | "paths", "") => drop(self.keys.remove(key)),
            ("owners" | "paths", _) => drop(self.keys.insert(key.into(), format!("['{value}']"))),
            ("rounds", _) => drop(self.keys.insert(key.into(), value.into())),
            _ => drop(self.keys.insert(key.into(), format!("'{value}'"))),
        }
    }

    fn add(&mut self, parents: &[usize], tree: Tree) -> usize {
        self.tick();
        self.repo.add(parents, tree, self.clock)
    }

    pub fn commit(&mut self, tree: Tree) {
        self.repo.head = self.add(&[self.repo.head], tree);
    }

    pub fn force_push(&mut self, to: usize) {
        let before = Some(self.head());
        let after = Some(self.repo.oid(to));
        let time = self.tick();
        self.conversation.force_pushes.push(ForcePush {
            before,
            after,
            time,
        });
        self.repo.replaced.push(self.repo.head);
        self.repo.head = to;
    }

    /// The commit's tree after a word that writes no new code.
    fn rearranged(&self, commit: usize, word: &str) -> Option<Tree> {
        let mut tree = self.repo.tree(commit).clone();
        let mut edit = |name: &str, edit: &dyn Fn(&mut Lines)| {
            if let Some(file) = tree.get_mut(name) {
                let mut lines = file.lines.clone();
                edit(&mut lines);
                *file = File::new(&file.path, lines);
            }
        };
        if let Some((name, line)) = word
            .strip_prefix("unfix-")
            .and_then(|rest| rest.split_once(':'))
        {
            let key = line.parse::<u32>().unwrap() * GAP;
            let text = &File::code(name).lines[&key];
            edit(name, &|lines| drop(lines.insert(key, text.clone())));
            return Some(tree);
        }
        let (verb, number) = word.split_at(word.len() - 1);
        let sample = ["blank", "indent", "move"]
            .contains(&verb)
            .then(|| Sample::numbered(number))?;
        let name = sample.file.unwrap_or("a");
        let key = sample.line.unwrap_or(50) * GAP;
        let text = self
            .repo
            .tree(commit)
            .get(name)
            .and_then(|file| file.lines.get(&key));
        match (verb, text) {
            ("indent", Some(text)) => edit(name, &|lines| {
                drop(lines.insert(key, format!("  {text}").into()))
            }),
            ("move", Some(text))
                if self.repo.tree(commit).contains_key("a")
                    && self.repo.tree(commit).contains_key("b") =>
            {
                edit(name, &|lines| drop(lines.remove(&key)));
                let other = if name == "a" { "b" } else { "a" };
                edit(other, &|lines| {
                    drop(lines.insert(55 * GAP + self.changes, text.clone()))
                });
            }
            _ => edit(name, &|lines| {
                drop(lines.insert(key - self.changes, "".into()))
            }),
        }
        Some(tree)
    }

    /// The commit's tree after a word that changes code.
    fn changed(&mut self, commit: usize, word: &str) -> Tree {
        self.changes += 1;
        let mut tree = self.repo.tree(commit).clone();
        let change = self.changes;
        if let Some(tree) = self.rearranged(commit, word) {
            return tree;
        }
        let (name, verb, line) = match (word.strip_prefix("fix"), word.split_once('-')) {
            (Some(number), _) => {
                let sample = Sample::numbered(number);
                (sample.file.unwrap_or("a"), ":", sample.line.unwrap_or(50))
            }
            (_, Some((verb @ ("mv" | "rm" | "restore"), name))) => (name, verb, 0),
            _ if word.len() == 1 => (word, ":", 50),
            _ => (&word[..1], &word[1..2], word[2..].parse().unwrap()),
        };
        let file = tree.remove(name);
        let key = line * GAP;
        let file = file
            .as_ref()
            .or(self.repo.tree(self.repo.merge_base(commit)).get(name))
            .unwrap();
        let mut path = file.path.clone();
        let mut lines = file.lines.clone();
        match verb {
            ":" => drop(lines.insert(key, format!("changed({change});").into())),
            "+" => lines.extend((0..5).map(|at| {
                (
                    key + change * 5 + at,
                    format!("added({change}, {at});").into(),
                )
            })),
            "-" => drop(lines.remove(&key)),
            "mv" => path = format!("{name}{change}"),
            "rm" => return tree,
            _ => assert_eq!(verb, "restore", "{word}"),
        }
        tree.insert(name.into(), File::new(&path, lines));
        tree
    }

    /// The last commit that changed code, and its parent, unless it is the first.
    fn last_change(&self) -> Option<(usize, usize)> {
        let code = |commit: usize| {
            self.repo
                .tree(commit)
                .iter()
                .filter(|(name, _)| !is_review(name))
        };
        let with_parent = |commit: usize| match self.repo.commits[commit].parents[..] {
            [parent] => code(commit).ne(code(parent)).then_some((commit, parent)),
            _ => None,
        };
        // GitHub closes a pull request that has no commit left.
        let last = self
            .repo
            .own(self.repo.head)
            .into_iter()
            .rev()
            .find_map(with_parent);
        last.filter(|(_, parent)| !self.repo.own(*parent).is_empty())
    }

    fn take_back(&mut self, by_force: bool) {
        let Some((commit, parent)) = self.last_change() else {
            return;
        };
        self.older = Some(self.repo.head);
        if !by_force {
            let mut before = self.repo.tree(commit).clone();
            before.retain(|name, _| is_review(name));
            before.extend(
                self.repo
                    .tree(parent)
                    .clone()
                    .into_iter()
                    .filter(|(name, _)| !is_review(name)),
            );
            self.commit(merge(self.repo.tree(commit), self.tree(), &before).0);
        } else {
            self.force_push(parent);
            self.went_back_to = Some(self.work());
        }
    }

    fn follow_base(&mut self, by_rebase: bool) {
        let head = self.repo.head;
        let mut tree = self.repo.tree(self.repo.base).clone();
        for file in tree.values_mut().filter(|file| !is_review(&file.path)) {
            let mut lines = file.lines.clone();
            let count = file.lines.range(..GAP).count() as u32;
            lines.insert(count, format!("import({count});").into());
            *file = File::new(&file.path, lines);
        }
        self.repo.base = self.add(&[self.repo.base], tree);
        let base = self.repo.base;
        let carried = |repo: &Repo, at| {
            merge(
                repo.tree(repo.merge_base(at)),
                repo.tree(at),
                repo.tree(base),
            )
            .0
        };
        if by_rebase {
            let mut picked = self.repo.own(head);
            picked.retain(|commit| self.repo.commits[*commit].parents.len() == 1);
            let new = picked.into_iter().fold(base, |parent, at| {
                let new = self.add(&[parent], carried(&self.repo, at));
                self.repo.messages.extend(
                    self.repo
                        .messages
                        .get(&at)
                        .cloned()
                        .map(|message| (new, message)),
                );
                new
            });
            self.force_push(new);
        } else {
            self.repo.head = self.add(&[head, base], carried(&self.repo, head));
        }
    }

    pub fn comment(&mut self, login: &str, body: &str) {
        let comment = self.post(person(login), &body.replace(PLACEHOLDER, "agreed"));
        self.conversation.comments.push(comment);
    }

    fn decide(&mut self, verb: &str) {
        if let Some(command) = self.command(verb) {
            self.comment("maintainer", &command);
        }
    }

    /// The command for the latest review, at the head. `None` if it needs a review, and there is none.
    pub fn command(&self, verb: &str) -> Option<String> {
        let gate = match self.written {
            Some(_) => self.report().gates.first().cloned(),
            None => self.gate(),
        };
        let review = gate.and_then(|gate| gate.review_id().cloned());
        let command = match verb {
            "override" => Command::Override(self.head()),
            "accept" => Command::Accept(review?, self.head()),
            _ => Command::Resume(review?, self.head()),
        };
        Some(command.to_string())
    }

    /// The id under which the report lists that finding, or else one that nothing has.
    pub fn id(&self, number: &str) -> FindingId {
        let report = self.report();
        let listed = findings(&report).filter(|listed| number_of(listed) == number);
        let id = listed
            .min_by_key(|listed| listed.entry.state())
            .map(|listed| listed.entry.id.clone());
        id.unwrap_or_else(|| FindingId::written(&format!("F-0000000{number}")))
    }

    pub fn gate(&self) -> Option<GateReport> {
        self.report().gate(&self.key()).cloned()
    }

    pub fn report(&self) -> Rc<Report> {
        self.report
            .get_or_init(|| self.judged(&self.config()).into())
            .clone()
    }

    pub fn judged(&self, config: &Config) -> Report {
        let mut deciders = Deciders {
            config,
            author: Some(self.author),
            writers: &mut Team,
        };
        let info = PullRequestInfo {
            number: Some(1),
            is_closed: self.is_merged,
            is_merged: self.is_merged,
            author: Some(self.author.into()),
            decisions: deciders
                .decisions(&crate::sources::said(&self.conversation, config))
                .unwrap(),
            conversation: Some(self.conversation.clone().into()),
            attempts: crate::sources::attempts(
                &self.conversation,
                config,
                Time::from_second(self.clock as i64).unwrap(),
            ),
            needs_consent: self.is_draft,
            branch: Some("work".into()),
            ..PullRequestInfo::of(self.head())
        };
        let reviewed: Vec<_> = self
            .conversation
            .reviews
            .iter()
            .filter_map(|review| review.commit.clone())
            .collect();
        let (history, repository) = self.repo.load(&reviewed, config);
        judge(&PullRequestFacts {
            config,
            history: &history,
            repository: &repository,
            info: &info,
        })
        .unwrap()
    }

    /// The status, the next mode, and each finding's number and state.
    pub fn summary(&self) -> String {
        let report = self.report();
        let state = |listed: &ListedFinding| match listed.entry.state {
            State::PresumedFixed => "presumed".into(),
            _ if self.is_merged && listed.is_filed() => "filed".into(),
            _ => listed.entry.state().to_string(),
        };
        let reported = findings(&report).filter(|listed| listed.entry.finding.published.is_none());
        let mut findings: Vec<_> = reported
            .map(|listed| format!("{}:{}", number_of(listed), state(listed)))
            .collect();
        findings.sort();
        let mode = report
            .gate(&self.key())
            .and_then(|gate| gate.next_mode)
            .map(|stage| stage.to_string());
        [report.status.to_string()]
            .into_iter()
            .chain(mode)
            .chain(findings)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub fn findings(report: &Report) -> impl Iterator<Item = &ListedFinding> {
    report.gates.iter().flat_map(|gate| &gate.findings)
}
