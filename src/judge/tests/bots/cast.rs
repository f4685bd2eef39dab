//! The bots, and what each posts when it finds a blocker or nothing.

use std::rc::Rc;

use Place::*;
use serde_json::{Value, json};

use super::{Checked, text};
use crate::formats::saved::SavedReview;
use crate::judge::tests::repo::{File, GAP};
use crate::judge::tests::reviews::{account, parse, thread};
use crate::judge::tests::world::{Via, World, parsed};
use crate::model::{
    Account, AccountKind, BotName, Check, CommitStatus, Config, Conversation, Format, NoReview,
    Oid, PREFIX, Post, PullReview, ReviewScope, WORKFLOW_ACCOUNT,
};
use crate::output::comment::comment;
use crate::output::{json_v1, posted};
use crate::rules::{ListedFinding, Report};
use crate::sources::hosted::bots::Bot;
use crate::text::escape::Links;

pub struct Player {
    pub name: &'static str,
    /// The name of its status or check run.
    signal: &'static str,
    /// Part of the advice on how to ask again.
    pub ask: &'static str,
    /// Reports one blocker on line 10 of `PAY`.
    finds: fn(&mut Scene),
    passes: fn(&mut Scene),
}

pub const PAY: &str = "src/pay.rs";

pub const CAST: &[Player] = &[
    Player {
        name: "copilot",
        signal: "",
        ask: "as a reviewer",
        finds: |it| it.review("found", &["blocker"]),
        passes: |it| it.review("clean", &[]),
    },
    Player {
        name: "codex",
        signal: "",
        ask: "@codex review",
        finds: |it| {
            it.review("found", &["blocker"]);
            it.summary("state found");
        },
        passes: |it| {
            it.comment("clean");
            it.summary("state completed");
        },
    },
    Player {
        name: "coderabbit",
        signal: "CodeRabbit",
        ask: "@coderabbitai review",
        finds: |it| {
            it.summary("summary");
            it.review("found", &["blocker"]);
            it.status("success\nReview completed");
        },
        passes: |it| {
            it.summary("summary clean");
            it.status("success\nReview completed");
        },
    },
    Player {
        name: "bugbot",
        signal: "Cursor Bugbot",
        ask: "bugbot run",
        finds: |it| {
            it.review("found", &["blocker"]);
            it.check_run("check found");
        },
        passes: |it| {
            let stale = it.text("stale");
            for at in 0..it.posts().reviews.len() {
                if it.at(Review(at)).author.clone() == it.account {
                    it.edit(Review(at), &stale);
                }
            }
            it.check_run("check clean");
        },
    },
    Player {
        name: "greptile",
        signal: "Greptile Review",
        ask: "@greptileai review",
        finds: |it| {
            it.review("", &["blocker"]);
            it.check_run("check found");
        },
        passes: |it| it.check_run("check clean"),
    },
    Player {
        name: "gemini",
        signal: "",
        ask: "/gemini review",
        finds: |it| it.review("found", &["blocker"]),
        passes: |it| it.review("clean", &[]),
    },
    Player {
        name: "claude",
        signal: "Claude Code Review",
        ask: "@claude review",
        finds: |it| {
            it.review("found", &["blocker"]);
            it.check_run("check found");
        },
        passes: |it| it.check_run("check clean"),
    },
];

/// A post, by its place among those of its kind.
#[derive(Clone, Copy)]
pub enum Place {
    Comment(usize),
    Review(usize),
    Thread(usize),
}

/// A pull request that adds `PAY`, and the bot that reviews it.
pub struct Scene {
    pub world: World,
    config: Rc<Config>,
    player: &'static Player,
    /// Who the posts are by.
    pub account: Option<Account>,
    /// The App that the check runs are by.
    pub app: &'static str,
    /// What they are about, if that is not the head.
    pub about: Option<Oid>,
}

impl Scene {
    pub fn new(name: &str) -> Self {
        Self::with(name, "")
    }

    /// `keys` go on from the gate's `source`.
    pub fn with(name: &str, keys: &str) -> Self {
        let config = parsed(&format!("[gates.code-review]\nsource = \"{name}\"\n{keys}"));
        let mut world = World::new(Via::Bot, "");
        let mut tree = world.tree().clone();
        tree.insert(PAY.into(), File::code(PAY));
        world.commit(tree);
        let mut scene = Self {
            world,
            config,
            player: &CAST[0],
            account: None,
            app: "",
            about: None,
        };
        scene.turn_to(name);
        scene
    }

    /// From now on, this bot posts.
    pub fn turn_to(&mut self, name: &str) -> &mut Self {
        let bot = Bot::named(BotName::parse(name).unwrap());
        self.player = CAST.iter().find(|player| player.name == name).unwrap();
        (self.account, self.app) = (account(bot), bot.login);
        self
    }

    pub fn finds(&mut self) -> &mut Self {
        (self.player.finds)(self);
        self
    }

    pub fn passes(&mut self) -> &mut Self {
        (self.player.passes)(self);
        self
    }

    pub fn play(&mut self, script: &str) -> &mut Self {
        self.world.play(script);
        self
    }

    /// Pushes a change to one line of `PAY`.
    pub fn change(&mut self, line: u32) -> &mut Self {
        let mut file = File::clone(&self.world.tree()[PAY]);
        file.lines
            .entry(line * GAP)
            .and_modify(|text| *text = format!("{text} // keyed").into());
        self.push(file)
    }

    pub fn rename(&mut self, path: &str) -> &mut Self {
        let mut file = File::clone(&self.world.tree()[PAY]);
        file.path = path.into();
        self.push(file)
    }

    fn push(&mut self, file: File) -> &mut Self {
        let mut tree = self.world.tree().clone();
        tree.insert(PAY.into(), File::new(&file.path, file.lines));
        self.world.commit(tree);
        self
    }

    pub fn configure(&mut self, config: &str) {
        self.config = parsed(config);
    }

    /// Stores what the action would, and says in how many reviews.
    pub fn remember(&mut self) -> usize {
        let report = self.report();
        let due: Vec<_> = report
            .current()
            .flat_map(|gate| &gate.details.to_store)
            .collect();
        for seen in &due {
            let workflow = Account {
                login: WORKFLOW_ACCOUNT.into(),
                kind: AccountKind::Bot(None),
            };
            let post = self.world.post(Some(workflow), &posted::seen(seen));
            self.posts().reviews.push(PullReview { post, commit: None });
        }
        due.len()
    }

    /// Posts a review by the agent behind the bot. It `finds`, `passes` or `fails`, or gives each open finding a state.
    pub fn agent(&mut self, word: &str) -> &mut Self {
        let report = self.report();
        let listed: Vec<_> = report
            .gates
            .iter()
            .flat_map(|gate| &gate.findings)
            .collect();
        let state = |listed: &&ListedFinding| {
            let is_answered =
                listed.entry.is_open() && ["fixed", "open", "withdrawn"].contains(&word);
            is_answered.then(|| json!({"id": listed.entry.id, "state": word}))
        };
        let found = json!({"severity": "High", "title": "Refunds skip the ledger", "body": "So.", "path": PAY, "line": 30});
        let answer = json!({
            "summary": "Read.",
            "findings": Vec::from_iter((word == "finds").then_some(found)),
            "earlier": listed.iter().filter_map(state).collect::<Vec<_>>(),
        });
        let disputed = listed
            .iter()
            .filter(|listed| listed.entry.waiting_dispute().is_some());
        let scope = ReviewScope {
            heard: disputed.map(|listed| listed.entry.id.clone()).collect(),
            rerun: self.world.conversation.reviews.len(),
            ..ReviewScope::of(&self.commit())
        };
        let saved = match word {
            "fails" => SavedReview {
                gate: self.world.key().gate,
                scope,
                outcome: Err(NoReview::failed("Overloaded")),
            },
            _ => SavedReview::of(&parse(&answer, Format::Findings), &self.world.key(), scope),
        };
        let workflow = Account {
            login: WORKFLOW_ACCOUNT.into(),
            kind: AccountKind::Bot(None),
        };
        let post = self.world.post(Some(workflow), &saved.marker());
        let commit = Some(self.commit());
        self.posts().reviews.push(PullReview { post, commit });
        self
    }

    pub fn report(&self) -> Report {
        self.world.judged(&self.config)
    }

    pub fn check(&self) -> Checked {
        Checked(serde_json::to_value(json_v1::Report::of(&self.report())).unwrap())
    }

    pub fn markdown(&self) -> String {
        comment(&self.report(), &Links::default())
    }

    pub fn posts(&mut self) -> &mut Conversation {
        &mut self.world.conversation
    }

    fn commit(&self) -> Oid {
        self.about.clone().unwrap_or_else(|| self.world.head())
    }

    /// The bot's samples by name.
    pub fn samples(&self) -> Vec<(String, String)> {
        let path = format!(
            "{}/tests/data/bots/{}.txt",
            env!("CARGO_MANIFEST_DIR"),
            self.player.name
        );
        let file = std::fs::read_to_string(path).unwrap();
        let commit = self.commit().to_string();
        let file = file
            .replace("{commit}", &commit)
            .replace("{short}", &commit[..10]);
        let named = file
            .split("\n=== ")
            .skip(1)
            .map(|sample| sample.split_once('\n').unwrap());
        named
            .map(|(name, text)| (name.into(), text.trim_end().into()))
            .collect()
    }

    /// The sample of that name, or else the words themselves.
    pub fn text(&self, name: &str) -> String {
        self.samples()
            .into_iter()
            .find(|(found, _)| found == name)
            .map_or(name.into(), |(_, text)| text)
    }

    fn post(&mut self, body: &str) -> Post {
        let body = self.text(body);
        self.world.post(self.account.clone(), &body)
    }

    /// A review, with inline comments on line 10 of `PAY`. `{thread}` is the first thread of all.
    pub fn review(&mut self, body: &str, inline: &[&str]) {
        let mut post = self.post(body);
        let commit = self.commit();
        for name in inline {
            let thread = thread(self.post(name), &post, &commit, PAY, Some(10));
            self.posts().threads.push(thread);
        }
        let first = self
            .posts()
            .threads
            .first()
            .map_or(1, |first| first.post.id);
        post.body = post.body.replace("{thread}", &first.to_string());
        self.posts().reviews.push(PullReview {
            post,
            commit: Some(commit),
        });
    }

    pub fn comment(&mut self, body: &str) {
        let comment = self.post(body);
        self.posts().comments.push(comment);
    }

    /// A comment that takes the place of the one with the same first line.
    pub fn summary(&mut self, body: &str) {
        let body = self.text(body);
        match self
            .posts()
            .comments
            .iter()
            .position(|comment| comment.body.lines().next() == body.lines().next())
        {
            Some(at) => self.edit(Comment(at), &body),
            None => self.comment(&body),
        }
    }

    fn at(&mut self, place: Place) -> &mut Post {
        match place {
            Comment(at) => &mut self.posts().comments[at],
            Review(at) => &mut self.posts().reviews[at].post,
            Thread(at) => &mut self.posts().threads[at].post,
        }
    }

    /// The bot's own edit.
    pub fn edit(&mut self, place: Place, body: &str) {
        let body = self.text(body);
        let time = self.world.tick();
        let post = self.at(place);
        (post.body, post.edited) = (body, Some(time));
    }

    /// Someone else's edit.
    pub fn tamper(&mut self, place: Place, body: &str) {
        self.edit(place, body);
        self.at(place).is_tampered = true;
    }

    /// Its state and its description, on a line each.
    pub fn status(&mut self, words: &str) {
        let words = self.text(words);
        let (state, description) = words
            .split_once('\n')
            .map(|(state, rest)| (state.into(), rest.into()))
            .unwrap();
        let commit = self.commit();
        let name = self.player.signal.into();
        let creator = self.account.clone();
        let status = CommitStatus {
            commit,
            name,
            creator,
            state,
            description,
            time: self.world.tick(),
        };
        // GitHub gives only the latest of each name.
        self.posts()
            .statuses
            .retain(|old| (&old.commit, &old.name) != (&status.commit, &status.name));
        self.posts().statuses.push(status);
    }

    /// Its conclusion and its title, on a line each, and then its text.
    pub fn check_run(&mut self, words: &str) {
        let words = self.text(words);
        let mut parts = words.splitn(3, '\n').map(String::from);
        let [conclusion, title, text] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let commit = self.commit();
        let name = self.player.signal.into();
        let app = self.app.into();
        let (conclusion, Post { url, created, .. }) = (
            (conclusion != "running").then_some(conclusion),
            self.post(""),
        );
        let check = Check {
            commit,
            name,
            app,
            conclusion,
            title,
            summary: String::new(),
            text,
            url,
            time: created,
        };
        self.posts().checks.push(check);
    }

    /// Comments the command that the report offers.
    #[track_caller]
    pub fn decide(&mut self, verb: &str) -> &mut Self {
        let report = self.check();
        let offers = report.gate()["next"]["commands"].as_array().unwrap();
        let is_it = |command: &&Value| text(command).starts_with(&format!("{PREFIX} {verb} "));
        self.world
            .comment("maintainer", text(offers.iter().find(is_it).unwrap()));
        self
    }

    /// Comments a command on the first finding.
    pub fn answer(&mut self, verb: &str) -> &mut Self {
        let command = format!(
            "{PREFIX} {verb} {} it is keyed upstream",
            self.check().each("findings", "id")[0]
        );
        self.world.comment("maintainer", &command);
        self
    }
}
