//! What cannot be read is not clean. All that a review objects to, and no finding accounts for, is one more finding.

use super::bots::{Bot, ListKind, Mention, Remark, short_title};
use super::groups::Group;
use super::items::BotFinding;
use super::reported::Reported;

/// `reported` are the review's findings that could be read.
pub fn of(bot: &Bot, group: &Group, reported: &Reported) -> Option<BotFinding> {
    // One that is remembered may be this very one.
    let findings: Vec<_> = reported
        .all()
        .filter(|found| found.remark.role != ListKind::Objection)
        .collect();
    let mut source = None;
    let mut mentions = Vec::new();
    for item in group.items.iter().filter(|item| item.is_about_the_code()) {
        for mention in &item.reading.listed.mentions {
            if !is_accounted_for(mention, &findings) {
                source = source.or(Some(item));
                mentions.push(mention.words.as_str());
            }
        }
    }
    let rejected = group
        .items
        .iter()
        .find(|item| item.reading.rejection.is_some());
    if findings.is_empty() {
        source = source.or(rejected);
    }
    let source = source?;
    let rejection = rejected.and_then(|item| item.reading.rejection.as_ref());

    let mut paragraphs = Vec::new();
    if let Some(rejection) = rejection {
        paragraphs.push(format!("{}'s verdict: {}", bot.title, rejection.verdict));
        paragraphs.extend(rejection.why.clone());
    }
    paragraphs.extend(mentions.iter().map(|words| format!("- {words}")));
    paragraphs.push(format!(
        "This closes when {} passes changed code.",
        bot.title
    ));
    let remark = Remark {
        severity: None,
        title: short_title(
            mentions
                .first()
                .copied()
                .or(rejection.map(|it| it.headline()))?,
        ),
        body: paragraphs.join("\n\n"),
        suggestion: None,
        location: None,
        commit: None,
        role: ListKind::Objection,
    };
    Some(source.finding(remark))
}

/// By a finding's title, or by enough findings in a file that it names.
fn is_accounted_for(mention: &Mention, findings: &[&BotFinding]) -> bool {
    let is_in_its_file = |found: &&BotFinding| {
        let location = found.remark.location.as_ref();
        location.is_some_and(|location| names(&mention.words, &location.path))
    };
    let is_titled = |found: &&BotFinding| found.is_titled_in(&mention.words);
    let matching = findings
        .iter()
        .copied()
        .filter(|found| is_titled(found) || is_in_its_file(found));
    matching.count() >= mention.count
}

fn names(words: &str, path: &str) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    words.match_indices(path).any(|(at, _)| {
        !words[..at].ends_with(is_in_path) && !words[at + path.len()..].starts_with(is_in_path)
    })
}
