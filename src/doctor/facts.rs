//! All that the checks may look at, as plain data.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::note::{Seen, Unseen};
use super::setup::Setup;
use super::workflow::Access;
use crate::model::{Account, Globs};

pub struct Facts<'a> {
    pub copies: &'a Copies,
    /// The copy that is judged.
    pub setup: &'a Setup,
    pub settings: Settings,
    /// Those of the set-up's reviewer programs that are on this machine's PATH.
    pub installed: BTreeSet<&'a str>,
}

/// The two places that a set-up's files can be in.
pub struct Copies {
    pub default_branch: Seen<Setup>,
    pub work_tree: Option<Setup>,
    pub prefers_work_tree: bool,
}

impl Copies {
    /// The default branch's files are those that run. Until it has some, the work tree's are worth a look.
    pub fn judged(&self) -> Result<&Setup, &Unseen> {
        match (&self.default_branch, &self.work_tree) {
            (Ok(merged), Some(local))
                if self.prefers_work_tree || (local.has_gate() && !merged.has_gate()) =>
            {
                Ok(local)
            }
            (Err(_), Some(local)) => Ok(local),
            (merged, _) => merged.as_ref(),
        }
    }
}

/// What GitHub says of the repository. Each part needs its own permission.
pub struct Settings {
    pub repository: Seen<Repository>,
    pub rulesets: Seen<Protection>,
    pub classic_protection: Seen<Protection>,
    /// Whether the branch's protection wants every conversation resolved. Read only if the gate starts threads.
    pub classic_needs_resolved: Seen<bool>,
    /// The id of the App that workflows post as.
    pub actions_app: u64,
    pub is_enterprise_server: bool,
    /// The active ones. Read only for `pull_request_target` in a public repository, and for the fixer.
    pub policies: Seen<Vec<ActionsPolicy>>,
    /// What a job gets that states no permissions.
    pub default_access: Seen<Access>,
    pub repository_secrets: Seen<SecretNames>,
    pub organization_secrets: Seen<SecretNames>,
    pub environment_secrets: BTreeMap<String, Seen<SecretNames>>,
    /// Newest first. Read only if a gate is hosted.
    pub recent_pulls: Seen<Vec<RecentPull>>,
}

pub type SecretNames = BTreeSet<String>;

#[derive(Clone)]
pub struct Repository {
    pub default_branch: String,
    pub has_issues: bool,
    pub is_in_organization: bool,
    pub is_public: bool,
}

/// Which events, and whose, may start some workflows.
pub struct ActionsPolicy {
    /// Empty for all workflows.
    pub included: Vec<String>,
    pub excluded: Vec<String>,
    /// `None` if any may.
    pub events: Option<Vec<String>>,
    pub actors: Option<Vec<PolicyActor>>,
}

#[derive(Clone, Deserialize)]
pub struct PolicyActor {
    pub id: u64,
    /// Such as `Team`, `Bot` or `App`.
    #[serde(rename = "type")]
    pub kind: String,
}

impl ActionsPolicy {
    pub fn applies_to(&self, workflow: &str) -> bool {
        let names = |patterns: &[String]| {
            patterns.iter().any(|pattern| pattern == "~ALL")
                || Globs::new(patterns.into()).matches(workflow)
        };
        (self.included.is_empty() || names(&self.included)) && !names(&self.excluded)
    }

    pub fn allows_event(&self, name: &str) -> bool {
        let allowed = self.events.as_ref();
        allowed.is_none_or(|events| events.iter().any(|event| event == name))
    }
}

/// What the default branch demands of a pull request.
#[derive(Clone, Default)]
pub struct Protection {
    pub required: Vec<RequiredStatus>,
    pub has_merge_queue: bool,
    /// Whether a ruleset wants every conversation resolved.
    pub needs_resolved: bool,
    /// Whether the account's plan leaves this repository without protected branches.
    pub is_unavailable: bool,
}

#[derive(Clone)]
pub struct RequiredStatus {
    pub name: String,
    /// The only App whose status counts.
    pub app: Option<u64>,
}

pub struct RecentPull {
    pub number: u64,
    /// Who reviewed or commented.
    pub speakers: Vec<Account>,
}

/// On github.com.
pub const ACTIONS_APP: u64 = 15368;

impl Settings {
    pub fn unseen(cause: &Unseen) -> Self {
        Self {
            repository: Err(cause.clone()),
            rulesets: Err(cause.clone()),
            classic_protection: Err(cause.clone()),
            classic_needs_resolved: Err(cause.clone()),
            actions_app: ACTIONS_APP,
            is_enterprise_server: false,
            policies: Err(cause.clone()),
            default_access: Err(cause.clone()),
            repository_secrets: Err(cause.clone()),
            organization_secrets: Err(cause.clone()),
            environment_secrets: BTreeMap::new(),
            recent_pulls: Err(cause.clone()),
        }
    }

    /// Every status that a ruleset or the branch's protection requires, as far as they were seen.
    pub fn required_statuses(&self) -> impl Iterator<Item = &RequiredStatus> {
        let seen = self.protections().into_iter().flatten();
        seen.flat_map(|protection| &protection.required)
    }

    pub fn protections(&self) -> [&Seen<Protection>; 2] {
        [&self.rulesets, &self.classic_protection]
    }
}
