//! The names of gates and of their lifecycles.

use std::sync::Arc;

use derive_more::Display;

use super::Actor;
use super::words::words;

words! {
    /// The gates that exist without a configuration.
    Builtin {
        Critic = "critic",
        CodeReview = "code-review",
        Security = "security",
        Qa = "qa",
        Panel = "panel",
    }
}

/// A gate's name. It is safe in a path, a shell command and Markdown.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    Display,
)]
#[serde(try_from = "String")]
pub struct Gate(Arc<str>);

impl Gate {
    pub const RULE: &str = "a gate's name starts with a small letter, goes on with small letters, digits and dashes, and has at most 60";

    pub fn parse(name: &str) -> Option<Self> {
        let fits = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.len() <= 60
            && name
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        fits.then(|| Self(name.into()))
    }

    pub fn builtin(&self) -> Option<Builtin> {
        Builtin::parse(&self.0)
    }

    /// What a handoff's `route_to` ends in when it goes back to this gate.
    pub fn reviewer(&self) -> &str {
        if self.builtin() == Some(Builtin::CodeReview) {
            "code-reviewer"
        } else {
            &self.0
        }
    }

    /// Who answers this gate's rejections.
    pub fn corrector(&self) -> Actor {
        if self.builtin() == Some(Builtin::Critic) {
            Actor::Planner
        } else {
            Actor::Implementer
        }
    }
}

impl From<Builtin> for Gate {
    fn from(builtin: Builtin) -> Self {
        Self(builtin.word().into())
    }
}

impl TryFrom<String> for Gate {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::parse(&name).ok_or(Self::RULE)
    }
}

/// A plan's number, padded to three digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
pub struct Plan(String);

impl Plan {
    pub fn parse(digits: &str) -> Option<Self> {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| Self(format!("{:0>3}", digits.trim_start_matches('0'))))
    }

    /// The number that leads the file's name, after an optional `plan-`.
    pub fn of_path(path: &str) -> Option<Self> {
        let name = file_name(path);
        let name = name.strip_prefix("plan-").unwrap_or(name);
        Self::parse(name.split_once(['-', '_', '.'])?.0)
    }
}

/// Names a lifecycle: there is one for each gate and plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{gate}{}", plan.as_ref().map(|plan| format!(" {plan}")).unwrap_or_default())]
pub struct Key {
    pub gate: Gate,
    pub plan: Option<Plan>,
}

impl Key {
    /// The lifecycle of the reviews that have no plan number.
    pub fn of(gate: &Gate) -> Self {
        Self {
            gate: gate.clone(),
            plan: None,
        }
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plan_is_the_leading_number_of_the_file_name() {
        for (path, plan) in [
            ("a/59-login.md", Some("059")),
            ("closed/059-login-v2.md", Some("059")),
            ("plan-0059_login.md", Some("059")),
            ("1234.md", Some("1234")),
            ("0.md", Some("000")),
            ("59/login.md", None),
            ("59login.md", None),
            ("review-59.md", None),
            ("٥٩-login.md", None),
        ] {
            assert_eq!(Plan::of_path(path).map(|p| p.0).as_deref(), plan, "{path}");
        }
    }
}
