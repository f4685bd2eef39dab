//! A status that says "finished" even when the bot only summarised, or was rate limited.

use super::items::{Altered, Item};
use crate::sources::hosted::bots::{Meaning, Surface};

/// Turns each claim that something bears out into a finish, or into a part of its review. The
/// others stay claims.
pub fn settle(items: &mut [Item]) {
    for index in 0..items.len() {
        if items[index].means(Meaning::StatusSignal)
            && let Some((meaning, altered)) = support(&items[index], items)
        {
            items[index].reading.meaning = Some(meaning);
            items[index].altered = altered;
            take_skipped_files(index, items);
        }
    }
}

/// After a clean review, only the summary says which files were left out.
fn take_skipped_files(claim: usize, items: &mut [Item]) {
    let commit = items[claim].commit;
    let is_its_summary = |item: &&Item| item.means(Meaning::Summary) && item.commit == commit;
    let Some(summary) = items.iter().find(is_its_summary) else {
        return;
    };
    let listed = summary.reading.listed.clone();
    items[claim].reading.listed.skipped_files = listed.skipped_files;
    items[claim].reading.listed.waived_files = listed.waived_files;
}

/// What the claim means, and the altered posts that this rests on.
fn support(claim: &Item, items: &[Item]) -> Option<(Meaning, Vec<Altered>)> {
    let reviews = || {
        items
            .iter()
            .filter(|item| item.surface == Surface::Review && item.commit == claim.commit)
    };
    // Any comment that someone else has edited may have been the summary.
    let is_summary = |item: &&Item| item.means(Meaning::Summary) || !item.altered.is_empty();
    let summaries: Vec<_> = items
        .iter()
        .filter(|item| item.surface == Surface::Comment)
        .filter(is_summary)
        .collect();
    let naming = summaries
        .iter()
        .find(|summary| summary.commit.is_some() && summary.commit == claim.commit);

    if reviews().any(|review| review.means(Meaning::Finished)) {
        let is_clean_rerun = naming.is_some_and(|summary| summary.altered.is_empty());
        return Some((
            if is_clean_rerun {
                Meaning::Finished
            } else {
                Meaning::Part
            },
            Vec::new(),
        ));
    }
    if reviews().any(|review| review.means(Meaning::Part)) {
        return Some((Meaning::Finished, Vec::new()));
    }
    if let Some(summary) = naming {
        return Some((Meaning::Finished, summary.altered.clone()));
    }
    let is_in_doubt =
        !summaries.is_empty() || reviews().any(|review| review.reading.unrecognised.is_some());
    if is_in_doubt {
        None
    } else {
        Some((Meaning::Finished, Vec::new()))
    }
}
