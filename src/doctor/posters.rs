//! Whether the reviews of posted gates get posted, by an account that counts.

use super::note::{Note, or_fine};
use super::roles::{self, Use};
use super::setup::Setup;
use crate::model::WORKFLOW_ACCOUNT;
use crate::model::words::series;
use crate::text::escape::code;

pub fn check(setup: &Setup) -> Vec<Note> {
    if !setup.is_legible() || !setup.has_posted_gate() {
        return Vec::new();
    }
    let posters = &setup.config.posters;
    if nobody_posts(setup) {
        return vec![Note::problem(
            "A gate has `source = \"posted\"`, but no workflow posts a review, and `posters` lists nobody else.",
            "Give the action an `answer`. `review-gate init --reviewer NAME` writes such a workflow.",
        )];
    }
    let ignored = |step: Use| {
        let job = step.job_name();
        let note = match step.other_token() {
            None if !posters.contains(WORKFLOW_ACCOUNT) => Note::problem(
                format!(
                    "The job {job} posts as `{WORKFLOW_ACCOUNT}`, which is not in `posters`, so its reviews do not count."
                ),
                "Give this step the token of an account in `posters`, or list that account.",
            ),
            Some(_) if !has_other_poster(setup) => Note::problem(
                format!(
                    "The job {job} posts with another account's token, but `posters` lists only `{WORKFLOW_ACCOUNT}`."
                ),
                "In the configuration, put that account in `posters`. An App is `<its slug>[bot]`.",
            ),
            _ => return None,
        };
        Some(step.locate(note))
    };
    let logins = series(posters.0.iter().map(|login| code(login)), "or");
    let caveat = match posters.contains(WORKFLOW_ACCOUNT) {
        true => format!(" Any workflow of this repository can post as `{WORKFLOW_ACCOUNT}`."),
        false => String::new(),
    };
    or_fine(
        posting(setup).filter_map(ignored).collect(),
        format!("Reviews count if {logins} posts them.{caveat}"),
    )
}

pub fn nobody_posts(setup: &Setup) -> bool {
    posting(setup).next().is_none() && !has_other_poster(setup)
}

fn posting(setup: &Setup) -> impl Iterator<Item = Use<'_>> {
    roles::uses(&setup.workflows).filter(Use::posts_reviews)
}

/// Such an account can post from anywhere.
fn has_other_poster(setup: &Setup) -> bool {
    setup
        .config
        .posters
        .0
        .iter()
        .any(|login| !login.eq_ignore_ascii_case(WORKFLOW_ACCOUNT))
}
