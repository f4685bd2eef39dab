//! The `/review-gate` commands in a pull request's comments.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::model::{Command, FindingId, NotTaken, Oid, PLACEHOLDER, PREFIX, ReviewId, Verb};
use crate::text::untrusted;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub command: Command,
    pub reason: Option<String>,
}

/// Each command that starts a line outside quotes, code and HTML, or what is wrong with it.
/// `check` is left out: the run that it starts is its whole effect.
pub fn find(comment: &str) -> Vec<Result<Line, NotTaken>> {
    if !comment.contains(PREFIX) {
        return Vec::new();
    }
    let comment = comment.replace("\r\n", "\n").replace('\r', "\n");
    let mut hidden = 0_usize;
    let mut found = Vec::new();
    for (event, span) in Parser::new(&comment).into_offset_iter() {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. }) => hidden += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Image) => hidden -= 1,
            Event::Text(_) if hidden == 0 => {
                let (before, rest) = comment.split_at(span.start);
                let Some(rest) = rest.strip_prefix(PREFIX) else {
                    continue;
                };
                let before = before.trim_end_matches([' ', '\t']);
                let ends_word = rest.chars().next().is_none_or(char::is_whitespace);
                if ends_word && (before.is_empty() || before.ends_with('\n')) {
                    found.extend(parse(rest.lines().next().unwrap_or_default()).transpose());
                }
            }
            _ => {}
        }
    }
    found
}

/// Whether a comment has what was meant as a command, but in code or after other words. A quotation is not meant.
pub fn is_misplaced(comment: &str) -> bool {
    let mut lines = comment
        .lines()
        .filter(|line| !line.trim_start().starts_with('>'));
    lines.any(|line| {
        let verb = line
            .split_once(PREFIX)
            .and_then(|(_, rest)| rest.strip_prefix(' ')?.split([' ', '`']).next());
        verb.and_then(Verb::parse).is_some()
    })
}

fn parse(mut line: &str) -> Result<Option<Line>, NotTaken> {
    let mut word = || {
        let trimmed = line.trim_start();
        let (word, rest) = trimmed
            .split_once(char::is_whitespace)
            .unwrap_or((trimmed, ""));
        line = rest;
        word
    };
    let verb = match word() {
        "check" => return Ok(None),
        other => Verb::parse(other).ok_or(NotTaken::UnknownVerb)?,
    };
    let review = |word| {
        ReviewId::parse(word).ok_or(NotTaken::Lacks(verb, "the review's id of 12 digits first"))
    };
    let commit = |word| Oid::parse(word).ok_or(NotTaken::Lacks(verb, "the head's full sha"));
    let optional = |word| {
        if str::is_empty(word) {
            Ok(None)
        } else {
            commit(word).map(Some)
        }
    };
    // The comment shows an id as code, and people copy that.
    let finding = |word: &str| match word.trim_matches(['`', ':', ',']) {
        id if id.contains('-') && id.len() <= 80 => Ok(FindingId::written(id)),
        _ => Err(NotTaken::Lacks(verb, "the finding's id first")),
    };
    let command = match verb {
        Verb::Accept => Command::Accept(review(word())?, commit(word())?),
        Verb::Resume => Command::Resume(review(word())?, commit(word())?),
        Verb::Override => Command::Override(commit(word())?),
        Verb::Dismiss => Command::Dismiss(finding(word())?),
        Verb::Fixed => Command::Fixed(finding(word())?),
        Verb::Dispute => Command::Dispute(finding(word())?),
        Verb::Review => Command::Review(optional(word())?),
        Verb::Fix => Command::Fix(optional(word())?),
    };
    let reason = Some(line.trim()).filter(|reason| !["", PLACEHOLDER].contains(reason));
    if reason.is_none() && verb.needs_reason() {
        let what = if command.finding().is_some() {
            "your reason after the id"
        } else {
            "your reason after the sha"
        };
        return Err(NotTaken::Lacks(verb, what));
    }
    let most = if verb == Verb::Dispute { 2_000 } else { 500 };
    Ok(Some(Line {
        command,
        reason: reason.map(|reason| untrusted::cut(&untrusted::line(reason), most)),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHA: &str = "0123456789abcdef0123456789abcdef01234567";

    #[test]
    fn only_a_line_of_plain_text_is_a_command() {
        let line = format!("/review-gate override {SHA} it is *urgent*");
        for taken in ["@", "Agreed.\r\n@\r\nThanks", "> earlier\n\n@", "  @"] {
            let found = find(&taken.replace('@', &line));
            assert_eq!(found.len(), 1, "{taken}");
            assert_eq!(
                found[0].as_ref().unwrap().reason.as_deref(),
                Some("it is *urgent*")
            );
        }
        let hidden = [
            "> @",
            "> lazy\n@",
            "```\n@\n```",
            "    @",
            "`a\n@`",
            "<!--\n@\n-->",
            "see @",
            "- @",
            "\\@",
        ];
        for text in hidden {
            assert_eq!(find(&text.replace('@', &line)), [], "{text}");
        }
    }

    #[test]
    fn a_malformed_command_says_what_it_lacks() {
        for (line, lack) in [
            ("/review-gate".into(), "the commands are"),
            (format!("/review-gate accept {SHA} why"), "id of 12 digits"),
            (
                "/review-gate accept 0123456789ab 0123456 why".into(),
                "full sha",
            ),
            (
                format!("/review-gate override {SHA} <reason>"),
                "your reason",
            ),
        ] {
            assert!(
                find(&line)[0]
                    .as_ref()
                    .unwrap_err()
                    .to_string()
                    .contains(lack),
                "{line}"
            );
        }
        assert_eq!(find("/review-gate check\n/review-gates accept"), []);
    }
}
