//! One `[gates.NAME]` table, and the gate that it describes.

use serde::Deserialize;

use crate::model::table::{Takes, table};
use crate::model::{
    BotName, Config, Exhausted, Format, Gate, GateSpec, Globs, Late, Logins, ReviewSource,
    Reviewing, Severity, Signer, Stale, limits,
};

table! {
    /// A key is `None` where its default depends on the gate's name, source or format. `GateSpec::new` has those.
    pub struct GateTable {
        /// Where the gate's reviews are.
        source: String = "files".into()
            => Takes::one_of(&[&["files", "posted", "tests", "people"], BotName::WORDS].concat()),
        /// The format of its reviews.
        format: Option<Format> = None => Takes::one_of(Format::WORDS),
        /// Whether a change within paths needs this review.
        required: bool = true => Takes::Flag,
        /// The changes that this gate is about. `!` takes some out.
        paths: Option<Globs> = None => Takes::Area.list(),
        /// The gate is required only from this many added or removed lines of code in its paths.
        min_lines: Option<usize> = None => Takes::Between(1, 1_000_000),
        /// How many people must approve.
        approvals: usize = 1 => Takes::Between(1, 10),
        /// When set, only these logins approve, dismiss, accept or resume for this gate.
        owners: Logins = Logins::default() => Takes::Login.list(),
        /// This gate is not due until these pass. Their findings are in its prompt.
        after: Vec<String> = Vec::new() => Takes::Text.list(),
        /// What a change after a passing review does.
        stale: Option<Stale> = None => Takes::one_of(Stale::WORDS),
        /// This severity or a worse one blocks.
        block: Option<Severity> = None => Takes::one_of(Severity::WORDS),
        /// Whether a blocker in code that the last review read still blocks.
        late: Option<Late> = None => Takes::one_of(Late::WORDS),
        /// Rejections in a row before the gate is exhausted.
        rounds: Option<usize> = None => Takes::Between(1, 10),
        /// Then ask a maintainer, or close and defer what is open.
        exhausted: Option<Exhausted> = None => Takes::one_of(Exhausted::WORDS),
        /// The severity of a hosted bot's finding that has none.
        unrated: Severity = Severity::High => Takes::one_of(Severity::WORDS),
        /// What this reviewer should look for.
        instructions: String = String::new() => Takes::Text,
        /// Files or globs with the project's rules, read from where the configuration is.
        guidelines: Vec<String> = Reviewing::default().guidelines => Takes::Path.list(),
        /// Who `review-gate review` asks. The findings format and a panel may have several.
        reviewer: Names = Names::Several(Vec::new()) => Takes::Text.or_list(),
        /// Who is asked, in this order, while there is no answer. For a hosted bot, also about what it leaves undone.
        fallback: Vec<String> = Vec::new() => Takes::Text.list(),
        /// Past this many parts, files are left out and a maintainer decides.
        max_parts: usize = Reviewing::default().max_parts => Takes::Between(1, limits::PARTS as _),
        /// Who merges a panel's answers.
        synthesizer: Option<String> = None => Takes::Text,
        /// The gate's review files, or a panel's run folders.
        artifacts: Option<Globs> = None => Takes::Glob.list(),
        /// The files in which corrections are handed back.
        handoffs: Option<Globs> = None => Takes::Glob.list(),
        /// SSH public keys. When set, only reviews committed with one count.
        signers: Option<Vec<String>> = None => Takes::SshKey.list(),
    }
    besides {
        /// A built-in gate exists without a table, and is then not required.
        is_named: bool = false,
    }
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Names {
    One(String),
    Several(Vec<String>),
}

impl Names {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

impl GateTable {
    /// A table that the file has.
    pub fn named(self) -> Self {
        Self {
            is_named: true,
            ..self
        }
    }

    /// `top` has the keys that every gate inherits.
    pub fn spec(self, name: Gate, top: &Config) -> GateSpec {
        let mut spec = GateSpec::new(name, self.review_source(top), self.format);
        spec.is_named = self.is_named;
        spec.owners = self.owners;
        spec.after = Vec::from_iter(self.after.iter().filter_map(|name| Gate::parse(name)));
        spec.paths = self.paths.unwrap_or(spec.paths);
        spec.min_lines = self.min_lines;
        spec.artifacts = self.artifacts.unwrap_or(spec.artifacts);
        spec.handoffs = self.handoffs.unwrap_or(spec.handoffs);

        let policy = &mut spec.policy;
        // Code is meant to follow a critic's review, whatever the top of the file says.
        let inherited = top.stale.filter(|_| policy.stale != Stale::Ignore);
        policy.stale = self.stale.or(inherited).unwrap_or(policy.stale);
        policy.required = self.is_named && self.required;
        policy.block = self.block.unwrap_or(policy.block);
        policy.late = self.late.unwrap_or(policy.late);
        policy.rounds = self.rounds.unwrap_or(policy.rounds);
        policy.exhausted = self.exhausted.unwrap_or(policy.exhausted);
        spec
    }

    fn review_source(&self, top: &Config) -> ReviewSource {
        if self.source == "tests" {
            return ReviewSource::Tests;
        }
        if self.source == "people" {
            return ReviewSource::People {
                approvals: self.approvals,
            };
        }
        let reviewing = Reviewing {
            instructions: self.instructions.clone(),
            guidelines: self.guidelines.clone(),
            reviewers: self.reviewer.all().into(),
            fallback: self.fallback.clone(),
            synthesizer: self.synthesizer.clone(),
            max_parts: self.max_parts,
        };
        if let Some(bot) = BotName::parse(&self.source) {
            // The first stands in for the bot, and the others for that one.
            let fallback = self
                .fallback
                .split_first()
                .map(|(first, others)| Reviewing {
                    reviewers: vec![first.clone()],
                    fallback: others.into(),
                    ..reviewing
                });
            return ReviewSource::Hosted {
                bot,
                unrated: self.unrated,
                fallback,
            };
        }
        if self.source == "posted" {
            return ReviewSource::Posted(reviewing);
        }
        let lines = self.signers.as_ref().unwrap_or(&top.signers);
        ReviewSource::Files {
            reviewing,
            signers: lines
                .iter()
                .filter_map(|line| Signer::parse(line))
                .collect(),
        }
    }
}
