//! Which merged pull requests were reverted since, by the messages that git and GitHub give a revert.

use std::collections::HashSet;

use anyhow::{Result, anyhow};

use crate::github::closed::ClosedPull;
use crate::github::landed::{Landed, landed_since};
use crate::github::{Client, Site};
use crate::insights::closed::explain;
use crate::insights::summary::Summary;
use crate::model::words::regex;

/// Sets `was_reverted`. It asks GitHub only if one of them merged with no person.
pub fn mark_reverted(site: &Site, summaries: &mut [Summary]) -> Result<()> {
    let unattended = summaries.iter().filter(|summary| summary.is_unattended());
    let Some(since) = unattended.map(|summary| summary.pull.closed_at).min() else {
        return Ok(());
    };
    let repository = site.repository();
    let commits = landed_since(&Client::new(site.clone())?, since).map_err(|error| {
        anyhow!(
            "cannot look for reverts in {repository}: {}",
            explain(&error)
        )
    })?;
    let pulls = summaries.iter().map(|summary| &summary.pull);
    let merged: Vec<_> = pulls.filter(|pull| pull.merged).collect();
    let reverted: HashSet<_> = commits
        .iter()
        .flat_map(|commit| taken_back(commit, &repository, &merged))
        .collect();
    for summary in summaries {
        summary.was_reverted = Some(reverted.contains(&summary.pull.number));
    }
    Ok(())
}

/// The numbers of those that this commit reverts. `merged` is in the order of merging.
fn taken_back(commit: &Landed, repository: &str, merged: &[&ClosedPull]) -> Vec<u64> {
    let message = &commit.message;
    let mut numbers = Vec::new();
    for found in regex!(r"(?i)\breverts commit ([0-9a-f]{7,64})\b").captures_iter(message) {
        let has_it = |pull: &&&ClosedPull| {
            let merge = pull.merge_commit.iter().map(|commit| &commit.oid);
            let mut commits = merge.chain([&pull.head_ref_oid]);
            commits.any(|commit| commit.as_str().starts_with(&found[1]))
        };
        numbers.extend(merged.iter().filter(has_it).map(|pull| pull.number));
    }
    for found in regex!(r"(?im)^reverts?:? ([\w.-]+/[\w.-]+)?#(\d+)").captures_iter(message) {
        let named = found.get(1).map_or(repository, |name| name.as_str());
        if named.eq_ignore_ascii_case(repository) {
            numbers.extend(found[2].parse::<u64>());
        }
    }
    // A squashed revert may keep only its title.
    let subject = regex!(r#"^Revert "(.*?)(?: \(#(\d+)\))?"(?: \(#\d+\))?\r?(?:\n|$)"#);
    let Some(found) = subject.captures(message).filter(|_| numbers.is_empty()) else {
        return numbers;
    };
    match found.get(2) {
        Some(number) => numbers.extend(number.as_str().parse::<u64>()),
        None => {
            let is_it = |pull: &&&ClosedPull| {
                pull.title == found[1] && pull.closed_at <= commit.committed_date
            };
            numbers.extend(merged.iter().rfind(is_it).map(|pull| pull.number));
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pull(number: u64, title: &str) -> ClosedPull {
        let time = format!("2026-01-0{number}T00:00:00Z");
        let pull = json!({
            "number": number, "title": title, "url": "", "merged": true,
            "createdAt": time, "closedAt": time, "updatedAt": time,
            "headRefOid": format!("a{number}").repeat(20),
            "mergeCommit": {"oid": format!("b{number}").repeat(20)},
        });
        serde_json::from_value(pull).unwrap()
    }

    #[test]
    fn a_revert_names_a_commit_a_number_or_a_title() {
        let pulls = [
            pull(1, "Tidy"),
            pull(2, "Tidy"),
            pull(3, "Add carts"),
            pull(9, "Tidy"),
        ];
        for (message, expected) in [
            ("Undo\n\nThis reverts commit b1b1b1b1, reversing", &[1][..]),
            ("Revert \"Tidy\"\n\nThis reverts commit a1a1a1a.", &[1]),
            ("Undo (#5)\n\nReverts Acme/Shop#3\r\nReverts #2", &[3, 2]),
            ("Undo (#5)\n\nReverts other/shop#3", &[]),
            ("Revert \"Add carts (#3)\" (#5)", &[3]),
            ("Revert \"Tidy\" (#5)\r\n", &[2]),
            ("Revert \"Revert \"Add carts (#3)\" (#5)\" (#6)", &[5]),
            ("Add carts\n\nWe may revert #3 later", &[]),
        ] {
            let commit = Landed {
                message: message.into(),
                committed_date: "2026-01-05T00:00:00Z".parse().unwrap(),
            };
            let found = taken_back(&commit, "acme/shop", &Vec::from_iter(&pulls));
            assert_eq!(found, expected, "{message}");
        }
    }
}
