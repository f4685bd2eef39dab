//! The events that a configuration's gates depend on.

use crate::doctor::bots;
use crate::doctor::facts::Facts;
use crate::model::{BotName, Config, GateSpec};
use crate::sources::hosted::bots::Bot;
use crate::text::escape::code;

pub struct Need {
    pub event: &'static str,
    /// Empty for an event that has none.
    pub types: &'static [&'static str],
    /// What comes of its absence, as a clause.
    pub harm: String,
    pub sign: Option<Sign>,
}

/// How to tell that a job's `if` drops events that a gate needs.
pub struct Sign {
    /// A condition that mentions this picks among such events.
    pub field: &'static str,
    /// One that lets them through mentions one of these.
    pub words: Vec<String>,
    /// An expression that does.
    pub expression: String,
}

fn need(event: &'static str, types: &'static [&'static str], harm: impl Into<String>) -> Need {
    Need {
        event,
        types,
        harm: harm.into(),
        sign: None,
    }
}

/// The entry for `on` that keeps the `present` types and meets every need, so that one edit is enough.
pub fn entry(event: &str, mut present: Vec<&str>, needs: &[Need]) -> String {
    let is_same = |need: &&Need| event.strip_suffix("_target").unwrap_or(event) == need.event;
    for name in needs.iter().filter(is_same).flat_map(|need| need.types) {
        if !present.contains(name) {
            present.push(name);
        }
    }
    code(&if present.is_empty() {
        format!("{event}:")
    } else {
        format!("{event}: {{ types: [{}] }}", present.join(", "))
    })
}

/// `hears_reviews`: whether a run that a review starts could post.
pub fn of(facts: &Facts, hears_reviews: bool) -> Vec<Need> {
    let config = &facts.setup.config;
    let mut needs = vec![
        need(
            "pull_request",
            &["opened", "synchronize", "reopened"],
            "a new commit gets no status",
        ),
        need(
            "pull_request",
            &["edited"],
            "a pass outlives a change of the base branch",
        ),
        need(
            "issue_comment",
            &["created", "edited", "deleted"],
            "`/review-gate` commands, or changes to them, go unseen",
        ),
    ];
    if config.archive.issues {
        needs.push(need(
            "pull_request",
            &["closed"],
            "archived findings are not filed on merge",
        ));
    }
    if facts.setup.has_posted_gate() {
        needs.push(need(
            "pull_request",
            &["ready_for_review"],
            "a draft that becomes ready is not reviewed",
        ));
    }
    if config.gates().any(GateSpec::needs_people) && !facts.setup.has_posted_gate() {
        let harm = "nobody is asked to approve a draft that becomes ready";
        needs.push(need("pull_request", &["ready_for_review"], harm));
    }
    if facts
        .settings
        .rulesets
        .as_ref()
        .is_ok_and(|rules| rules.has_merge_queue)
    {
        needs.push(need(
            "merge_group",
            &["checks_requested"],
            "the merge queue waits for a status that never comes",
        ));
    }
    if config
        .gates()
        .filter_map(GateSpec::bot)
        .any(BotName::is_requested_as_reviewer)
    {
        let harm = "no run waits for a bot that is requested again";
        needs.push(need("pull_request", &["review_requested"], harm));
    }
    if !hears_reviews {
        return needs;
    }
    if facts.setup.has_posted_gate() {
        needs.push(need(
            "pull_request_review",
            &["edited"],
            "a pass outlives an edit of a posted review",
        ));
    }
    needs.extend(bots::hosted(config).flat_map(of_bot));
    needs.extend(of_people(config));
    needs
}

/// For what people say in reviews and in threads.
pub fn of_people(config: &Config) -> Vec<Need> {
    let mut needs = Vec::new();
    if config.gates().any(GateSpec::needs_people) {
        let harm = "an approval goes unseen, and a dismissed approval stays green";
        needs.push(Need {
            sign: Some(Sign::with_verdict()),
            ..need("pull_request_review", &["submitted", "dismissed"], harm)
        });
    }
    let has_threads = |spec: &GateSpec| spec.is_posted() || spec.bot().is_some();
    if config.gates().any(has_threads) {
        needs.push(need(
            "pull_request_review_comment",
            &["created", "edited", "deleted"],
            "commands in threads, and changes to findings, go unseen",
        ));
    }
    needs
}

fn of_bot(bot: &Bot) -> Vec<Need> {
    let unseen = |what: &str| format!("{}'s {what} unseen", bot.title);
    let mut needs = vec![need(
        "pull_request_review",
        &["submitted", "edited", "dismissed"],
        unseen("reviews, or changes to them, go"),
    )];
    if let Some(name) = bot.status {
        needs.push(Need {
            sign: Some(Sign::named("context", name)),
            ..need("status", &[], unseen("status goes"))
        });
    }
    if let Some(name) = bot.check {
        needs.push(Need {
            sign: Some(Sign::named("check_run.name", name)),
            ..need("check_run", &["completed"], unseen("check run goes"))
        });
    }
    if bot.speaks_in_comments {
        needs.push(Need {
            sign: Some(Sign::written_by(bot)),
            ..need("issue_comment", &[], unseen("comments go"))
        });
    }
    needs
}

impl Sign {
    fn named(field: &'static str, name: &str) -> Self {
        Self {
            field,
            words: vec![name.into()],
            expression: format!("github.event.{field} == '{name}'"),
        }
    }

    fn with_verdict() -> Self {
        Self {
            field: "review.body",
            words: vec!["review.state".into()],
            expression: "github.event.review.state != 'commented'".into(),
        }
    }

    fn written_by(bot: &Bot) -> Self {
        let id = bot.id.to_string();
        Self {
            field: "comment.body",
            words: [&id, bot.login, "user.type", "sender.type"]
                .map(String::from)
                .into(),
            expression: format!("github.event.comment.user.id == {id}"),
        }
    }
}
