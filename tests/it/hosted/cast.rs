//! The bots, and what each posts when it finds a blocker or nothing.

use serde_json::Value;

use crate::support::fake::posts::{Check, Comment, Review, Status, Thread, bot, tick};
use crate::support::{Pr, Report, is_thorough, project_file};

pub struct Bot {
    pub name: &'static str,
    pub login: &'static str,
    pub id: u64,
    /// The name of its status or check run.
    pub signal: &'static str,
    /// Part of the advice on how to ask again.
    pub ask: &'static str,
    /// Reports one blocker on line 10 of `PAY`.
    finds: fn(&Scene),
    passes: fn(&Scene),
}

pub const PAY: &str = "src/pay.rs";

pub const CAST: &[Bot] = &[
    Bot {
        name: "copilot",
        login: "copilot-pull-request-reviewer",
        id: 175_728_472,
        signal: "",
        ask: "as a reviewer",
        finds: |it| it.review("found", &["blocker"]),
        passes: |it| it.review("clean", &[]),
    },
    Bot {
        name: "codex",
        login: "chatgpt-codex-connector",
        id: 199_175_422,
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
    Bot {
        name: "coderabbit",
        login: "coderabbitai",
        id: 136_622_811,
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
    Bot {
        name: "bugbot",
        login: "cursor",
        id: 206_951_365,
        signal: "Cursor Bugbot",
        ask: "bugbot run",
        finds: |it| {
            it.review("found", &["blocker"]);
            it.check_run("check found");
        },
        passes: |it| {
            let stale = it.text("stale");
            for review in &mut it.pr.github().state().reviews {
                if !review.post.is_ours {
                    review.post.edit(it.account.clone(), &stale);
                }
            }
            it.check_run("check clean");
        },
    },
    Bot {
        name: "greptile",
        login: "greptile-apps",
        id: 165_735_046,
        signal: "Greptile Review",
        ask: "@greptileai review",
        finds: |it| {
            it.review("", &["blocker"]);
            it.check_run("check found");
        },
        passes: |it| it.check_run("check clean"),
    },
    Bot {
        name: "gemini",
        login: "gemini-code-assist",
        id: 176_961_590,
        signal: "",
        ask: "/gemini review",
        finds: |it| it.review("found", &["blocker"]),
        passes: |it| it.review("clean", &[]),
    },
    Bot {
        name: "claude",
        login: "claude",
        id: 209_825_114,
        signal: "Claude Code Review",
        ask: "@claude review",
        finds: |it| {
            it.review("found", &["blocker"]);
            it.check_run("check found");
        },
        passes: |it| it.check_run("check clean"),
    },
];

/// One bot for each way to say that a review is done: a review, a status and a check run. A thorough run takes all.
pub fn sampled_cast() -> impl Iterator<Item = &'static Bot> {
    let is_sample = |bot: &Bot| ["copilot", "coderabbit", "bugbot"].contains(&bot.name);
    CAST.iter()
        .filter(move |bot| is_thorough() || is_sample(bot))
}

/// A pull request that adds `PAY`, and the bot that reviews it.
pub struct Scene {
    pub pr: Pr,
    pub bot: &'static Bot,
    /// Who the posts are by.
    pub account: Value,
    /// The App that the check runs are by.
    pub app: &'static str,
    /// What they are about, if that is not the head.
    pub about: Option<String>,
}

impl Scene {
    pub fn new(name: &str) -> Self {
        Self::with(name, "")
    }

    /// `keys` go on from the gate's `source`.
    pub fn with(name: &str, keys: &str) -> Self {
        let mut pr = Pr::with_config(&format!("[gates.code-review]\nsource = \"{name}\"\n{keys}"));
        pr.file(
            PAY,
            (1..=40)
                .map(|line| format!("pay({line});\n"))
                .collect::<String>(),
        )
        .github();
        Self::on(pr, name)
    }

    pub fn on(pr: Pr, name: &str) -> Self {
        let found = CAST.iter().find(|bot| bot.name == name).unwrap();
        Self {
            pr,
            bot: found,
            account: bot(found.login, found.id),
            app: found.login,
            about: None,
        }
    }

    pub fn finds(&mut self) -> &mut Self {
        (self.bot.finds)(self);
        self
    }

    pub fn passes(&mut self) -> &mut Self {
        (self.bot.passes)(self);
        self
    }

    /// Pushes a change to one line of `PAY`.
    pub fn change(&mut self, line: u32) -> &mut Self {
        self.pr.edit(
            PAY,
            &format!("pay({line});"),
            &format!("pay({line}); // keyed"),
        );
        self
    }

    pub fn check(&self) -> Report {
        self.pr.check()
    }

    fn commit(&self) -> String {
        self.about.clone().unwrap_or_else(|| self.pr.head())
    }

    /// The bot's samples by name.
    pub fn samples(&self) -> Vec<(String, String)> {
        let file = project_file(&format!("tests/data/bots/{}.txt", self.bot.name));
        let commit = self.commit();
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

    /// A review, with inline comments on line 10 of `PAY`. `{thread}` is the first thread of all.
    pub fn review(&self, body: &str, inline: &[&str]) {
        let mut post = Comment::of(self.account.clone(), &self.text(body));
        let commit = self.commit();
        let thread = |name: &&str| Thread {
            post: Comment::of(self.account.clone(), &self.text(name)),
            review: post.id(),
            commit: commit.clone(),
            path: PAY.into(),
            lines: (10, 10),
            is_resolved: false,
        };
        let threads: Vec<_> = inline.iter().map(thread).collect();
        let mut state = self.pr.github().state();
        state.threads.extend(threads);
        post.body = post.body.replace(
            "{thread}",
            &state
                .threads
                .first()
                .map_or(1, |first| first.post.id())
                .to_string(),
        );
        state.reviews.push(Review { post, commit });
    }

    pub fn comment(&self, body: &str) {
        let comment = Comment::of(self.account.clone(), &self.text(body));
        self.pr.github().state().comments.push(comment);
    }

    /// A comment that takes the place of the one with the same first line.
    pub fn summary(&self, body: &str) {
        let body = self.text(body);
        let mut state = self.pr.github().state();
        match state
            .comments
            .iter_mut()
            .find(|comment| comment.body.lines().next() == body.lines().next())
        {
            Some(comment) => comment.edit(self.account.clone(), &body),
            None => state
                .comments
                .push(Comment::of(self.account.clone(), &body)),
        }
    }

    /// Its state and its description, on a line each.
    pub fn status(&self, words: &str) {
        let words = self.text(words);
        let (state, description) = words.split_once('\n').unwrap();
        let commit = self.commit();
        let name = self.bot.signal.into();
        let creator = self.account.clone();
        let status = Status {
            commit,
            name,
            creator,
            state: state.into(),
            description: description.into(),
            created: tick(),
        };
        self.pr.github().state().other_statuses.push(status);
    }

    /// Its conclusion and its title, on a line each, and then its text.
    pub fn check_run(&self, words: &str) {
        let words = self.text(words);
        let mut parts = words.splitn(3, '\n').map(String::from);
        let [conclusion, title, text] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let commit = self.commit();
        let name = self.bot.signal.into();
        let app = self.app.into();
        let conclusion = (conclusion != "running").then_some(conclusion);
        let check = Check {
            commit,
            name,
            app,
            conclusion,
            title,
            text,
            created: tick(),
            ..Check::default()
        };
        self.pr.github().state().other_checks.push(check);
    }

    /// Takes back all that has been posted.
    pub fn clear(&self) {
        let state = &mut *self.pr.github().state();
        (
            state.comments,
            state.reviews,
            state.threads,
            state.other_statuses,
            state.other_checks,
        ) = Default::default();
    }

    /// Comments the command that the report offers.
    #[track_caller]
    pub fn decide(&mut self, verb: &str) -> &mut Self {
        let command = self.check().offer(verb).unwrap();
        self.pr.comment(&command);
        self
    }

    /// Comments a command on the first finding.
    pub fn answer(&mut self, verb: &str) -> &mut Self {
        let command = format!(
            "/review-gate {verb} {} it is keyed upstream",
            self.check().each("findings", "id")[0]
        );
        self.pr.comment(&command);
        self
    }
}
