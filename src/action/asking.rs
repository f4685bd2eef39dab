//! Requests a review from a `people` gate's owners, once. The gate's comment notes who was asked, so
//! that a quiet run need not read GitHub's own record.

use std::collections::BTreeSet;

use crate::github::{Client, PullRequest, people, runner};
use crate::model::Logins;
use crate::rules::{Report, Request};

/// Starts a line with one login.
const MARKER: &str = "<!-- review-gate:asked ";

/// The logins, in lower case.
#[derive(Default)]
pub struct Asked(BTreeSet<String>);

impl Asked {
    /// Takes over what the gate's comment notes.
    pub fn read(&mut self, pull: &PullRequest) {
        for comment in pull.our_comments() {
            self.0.extend(noted(&comment.body).map(String::from));
        }
    }

    /// Asks those for whom a gate waits, and who have not been asked.
    pub fn ask(&mut self, client: &Client, pull: &PullRequest, report: &Report) {
        if pull.is_draft || !report.blocked {
            return;
        }
        let waiting = report.current();
        let waiting = waiting.filter(|gate| gate.request == Request::FromPeople);
        let approvals = waiting.flat_map(|gate| &gate.details.approvals);
        let mut owners: Vec<_> = approvals.flat_map(|approvals| &approvals.to_ask).collect();
        owners.retain(|login| !self.0.contains(&login.to_ascii_lowercase()));
        if owners.is_empty() {
            return;
        }
        // The comment may be turned off or deleted, and someone else may have asked them.
        let requested = people::requested(client, pull.number).unwrap_or_else(|error| {
            runner::warn(&format!(
                "Earlier requests for a review are unknown: {error}"
            ));
            Logins::default()
        });
        for login in owners {
            let name = login.to_ascii_lowercase();
            if self.0.contains(&name) || requested.contains(login) {
                self.0.insert(name);
                continue;
            }
            if let Err(error) = people::request_review(client, pull.number, login) {
                runner::warn(&format!("{login} is not asked for a review: {error}"));
                // Only someone who is no collaborator would be refused again.
                if error.refusal(422).is_none() {
                    continue;
                }
            }
            self.0.insert(name);
        }
    }

    /// For the end of the comment.
    pub fn lines(&self) -> String {
        let line = |login| format!("\n{MARKER}{login} -->\n");
        self.0.iter().map(line).collect()
    }
}

fn noted(comment: &str) -> impl Iterator<Item = &str> {
    let inside = comment.lines().filter_map(|line| line.strip_prefix(MARKER));
    let logins = inside.filter_map(|rest| rest.strip_suffix(" -->"));
    logins.filter(|login| !login.contains(['<', '>']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_note_keeps_its_form() {
        let stored = "\n<!-- review-gate:asked maya -->\n\n<!-- review-gate:asked noor-2 -->\n";
        let asked = Asked(
            noted(&stored.replace('\n', "\r\n"))
                .map(String::from)
                .collect(),
        );
        assert_eq!(Vec::from_iter(&asked.0), ["maya", "noor-2"]);
        assert_eq!(asked.lines(), stored);
    }
}
