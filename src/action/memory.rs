//! Keeps a hosted bot's blockers in submitted reviews, which nobody can delete.

use std::collections::HashSet;

use crate::github::reviews::{self, NewReview};
use crate::github::runner;
use crate::output::posted;
use crate::pull::Link;
use crate::rules::Report;

/// It tries each marker once in a run.
#[derive(Default)]
pub struct Keeper {
    tried: HashSet<String>,
}

impl Keeper {
    /// Says whether it had anything to post.
    pub fn store(&mut self, link: &mut Link, report: &Report) -> bool {
        let mut has_posted = false;
        for seen in report.current().flat_map(|gate| &gate.details.to_store) {
            let marker = seen.marker();
            // If our account is not among `posters`, the judge ignores its markers, and asks for them again.
            if reviews::is_posted(&link.pull, &marker) || !self.tried.insert(marker.clone()) {
                continue;
            }
            let body = posted::seen(seen);
            let review = NewReview {
                marker,
                commit: None,
                comments: Vec::new(),
                plain_body: body.clone(),
                body,
            };
            has_posted = true;
            if let Err(error) = reviews::post(&link.client, &mut link.pull, &review) {
                runner::warn(&format!(
                    "No copy of the bot's blockers is kept. That needs `pull-requests: write`: {error:#}"
                ));
            }
        }
        has_posted
    }
}
