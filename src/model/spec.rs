//! One gate as the configuration describes it: where its reviews are, their format, and its policy.

use super::rule::Rule;
use super::words::words;
use super::{
    Builtin, Exhausted, Gate, Globs, Late, Logins, Policy, Reviewing, Severity, Signer, Stale,
};

words! {
    Format { Outcome = "outcome", Panel = "panel", Findings = "findings" }
}

words! {
    /// `sources::hosted::bots` has the words of each.
    BotName {
        Copilot = "copilot", Codex = "codex", CodeRabbit = "coderabbit", Bugbot = "bugbot", Greptile = "greptile",
        Gemini = "gemini", Claude = "claude",
    }
}

impl BotName {
    /// Whether people ask it again by requesting it as a reviewer. The others take a comment.
    pub fn is_requested_as_reviewer(self) -> bool {
        self == Self::Copilot
    }
}

/// Where a gate's reviews come from.
#[derive(Clone, Debug)]
pub enum ReviewSource {
    Files {
        reviewing: Reviewing,
        signers: Vec<Signer>,
    },
    Posted(Reviewing),
    /// The project's own tests, compared with the base's.
    Tests,
    /// GitHub's own reviews, of which this many have to approve.
    People {
        approvals: usize,
    },
    /// `unrated` is the severity of a finding that has none.
    Hosted {
        bot: BotName,
        unrated: Severity,
        /// The agent that is asked where the bot gives no answer.
        fallback: Option<Reviewing>,
    },
}

impl ReviewSource {
    pub fn files() -> Self {
        Self::Files {
            reviewing: Reviewing::default(),
            signers: Vec::new(),
        }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Files { .. } => "files",
            Self::Posted(_) => "posted",
            Self::Tests => "tests",
            Self::People { .. } => "people",
            Self::Hosted { bot, .. } => bot.word(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct GateSpec {
    pub name: Gate,
    /// Whether the configuration has a table for it. A built-in gate exists without one.
    pub is_named: bool,
    pub source: ReviewSource,
    pub format: Format,
    pub policy: Policy,
    pub paths: Globs,
    /// It is required only for a change of at least this many lines.
    pub min_lines: Option<usize>,
    /// If any, only they decide for this gate.
    pub owners: Logins,
    /// It is not due until these pass.
    pub after: Vec<Gate>,
    /// Every gate has these two, so that files left from before a change of source do not count as work.
    pub artifacts: Globs,
    pub handoffs: Globs,
}

impl GateSpec {
    /// The gate with every default. Without a `format`, the name and the source choose one.
    pub fn new(name: Gate, source: ReviewSource, format: Option<Format>) -> Self {
        let builtin = name.builtin();
        let in_files = matches!(source, ReviewSource::Files { .. });
        let is_hosted = matches!(source, ReviewSource::Hosted { .. });
        let runs_tests = matches!(source, ReviewSource::Tests);
        let needs_people = matches!(source, ReviewSource::People { .. });
        let format = format.unwrap_or(match builtin {
            _ if runs_tests || needs_people => Format::Findings,
            Some(Builtin::Panel) if !is_hosted => Format::Panel,
            Some(_) if in_files => Format::Outcome,
            _ => Format::Findings,
        });
        let policy = Policy {
            hears_past_last_round: is_hosted,
            required: !in_files,
            stale: match builtin {
                // A critic reviews the plan, which is meant to be followed by code.
                Some(Builtin::Critic) if in_files => Stale::Ignore,
                _ => Stale::Block,
            },
            block: Severity::High,
            late: Late::Block,
            is_retired: false,
            admins_decide: false,
            binds_author: needs_people,
            rounds: if runs_tests || needs_people {
                Policy::ENDLESS
            } else {
                3
            },
            exhausted: if format == Format::Outcome {
                Exhausted::Close
            } else {
                Exhausted::Ask
            },
            exhaustion_label: (format == Format::Panel).then_some("a third iterate"),
        };
        let handoffs = if builtin == Some(Builtin::Critic) {
            "{planning,plans}"
        } else {
            "implementation"
        };
        let handoffs = Globs::new(vec![format!(
            "{{.reviews,agents.output}}/{handoffs}/**/*.md"
        )]);
        let artifacts = Globs::new(vec![default_artifacts(&name, format)]);
        Self {
            name,
            is_named: false,
            source,
            format,
            policy,
            paths: Globs::new(vec!["**".into()]),
            min_lines: None,
            owners: Logins::default(),
            after: Vec::new(),
            artifacts,
            handoffs,
        }
    }

    /// What is stored with a review that is made now.
    pub fn rule(&self) -> Rule {
        Rule {
            block: self.policy.block,
            late: self.policy.late,
            paths: self.paths.patterns().into(),
            owners: self.owners.0.clone(),
        }
    }

    /// Whether its reviews are in our own format, and so only report.
    pub fn takes_findings(&self) -> bool {
        self.format == Format::Findings
    }

    pub fn is_in_files(&self) -> bool {
        matches!(self.source, ReviewSource::Files { .. })
    }

    /// Whether it has reviews that are kept on the pull request, in markers.
    pub fn is_posted(&self) -> bool {
        matches!(self.source, ReviewSource::Posted(_) | ReviewSource::Tests)
            || self.has_agent_behind_bot()
    }

    pub fn has_agent_behind_bot(&self) -> bool {
        self.bot().is_some() && self.reviewing().is_some()
    }

    pub fn runs_tests(&self) -> bool {
        matches!(self.source, ReviewSource::Tests)
    }

    pub fn needs_people(&self) -> bool {
        matches!(self.source, ReviewSource::People { .. })
    }

    pub fn bot(&self) -> Option<BotName> {
        if let ReviewSource::Hosted { bot, .. } = self.source {
            Some(bot)
        } else {
            None
        }
    }

    /// `None` where the gate asks no model.
    pub fn reviewing(&self) -> Option<&Reviewing> {
        match &self.source {
            ReviewSource::Files { reviewing, .. } | ReviewSource::Posted(reviewing) => {
                Some(reviewing)
            }
            ReviewSource::Tests | ReviewSource::People { .. } => None,
            ReviewSource::Hosted { fallback, .. } => fallback.as_ref(),
        }
    }

    pub fn reviewers(&self) -> &[String] {
        self.reviewing()
            .map_or(&[], |reviewing| &reviewing.reviewers)
    }

    pub fn guidelines(&self) -> &[String] {
        self.reviewing()
            .map_or(&[], |reviewing| &reviewing.guidelines)
    }

    /// The same gate for reviews that are only shown, which it takes as it would posted ones.
    pub fn only_shown(&self) -> Self {
        let source = ReviewSource::Posted(self.reviewing().cloned().unwrap_or_default());
        let posted = Self::new(self.name.clone(), source, Some(self.format));
        let policy = Policy {
            required: self.policy.required,
            block: self.policy.block,
            ..posted.policy
        };
        Self {
            policy,
            is_named: self.is_named,
            paths: self.paths.clone(),
            min_lines: self.min_lines,
            ..posted
        }
    }

    pub fn signers(&self) -> &[Signer] {
        if let ReviewSource::Files { signers, .. } = &self.source {
            signers
        } else {
            &[]
        }
    }
}

fn default_artifacts(name: &Gate, format: Format) -> String {
    let folder = match (name.builtin(), format) {
        (Some(Builtin::Panel), Format::Panel) => "{.reviews/panel,.aireview/runs}".into(),
        (None, _) | (_, Format::Panel) => format!(".reviews/{name}"),
        (Some(Builtin::Critic), _) => "{.reviews,agents.output}/{critic,critiques}".into(),
        (Some(_), _) => format!("{{.reviews,agents.output}}/{name}"),
    };
    match format {
        Format::Outcome => format!("{folder}/**/*.md"),
        Format::Panel => format!("{folder}/*"),
        // A review in another format must be an error, not a file that nobody reads.
        Format::Findings => format!("{folder}/**/*.{{json,md}}"),
    }
}
