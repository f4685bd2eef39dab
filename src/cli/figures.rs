//! What `backtest`, `stats` and `learn` share: their formats, and their options.

use std::path::Path;

use anyhow::{Context, Result};
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use crate::git::Local;
use crate::github::Site;
use crate::model::{Time, limits};
use crate::output::document::{self, Document};
use crate::output::json;
use crate::pull::users_token;
use crate::system::{console, files};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Style {
    Text,
    Json,
    Markdown,
    Html,
}

impl Style {
    pub fn print(self, figures: &impl serde::Serialize, document: &Document) {
        console::print(&match self {
            Self::Text => document::text(document),
            Self::Json => json::pretty(figures),
            Self::Markdown => document::markdown(document),
            Self::Html => document::html(document),
        });
    }
}

/// So many days or weeks ago, or the start of a day in UTC.
pub fn since(text: &str) -> Result<Time, &'static str> {
    let ago = |unit, days: i64| {
        let hours = i64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * days * 24;
        Time::from_second(Time::now().as_second())
            .ok()?
            .checked_sub(SignedDuration::from_hours(hours))
            .ok()
    };
    let date = || {
        Some(
            text.parse::<jiff::civil::Date>()
                .ok()?
                .to_zoned_datetime(TimeZone::UTC)
                .ok()?
                .timestamp(),
        )
    };
    ago('d', 1)
        .or(ago('w', 7))
        .or(text.parse().ok())
        .or_else(date)
        .ok_or("give days, weeks or a date, such as 30d, 8w or 2026-01-31")
}

/// Without a name, the repository that the environment or the clone here names.
pub fn site(repository: Option<&str>) -> Result<Site> {
    Site::named(
        users_token()?,
        repository,
        Local::project_url(Path::new(".")).as_deref(),
    )
}

pub fn config_text(path: &Path) -> Result<String> {
    let content = files::read_up_to(path, limits::FILE_BYTES)?
        .map_err(|cause| anyhow::anyhow!(cause.diagnostic("").message));
    Ok(content
        .with_context(|| format!("cannot use {}", path.display()))?
        .text()
        .into())
}
