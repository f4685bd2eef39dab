//! The `/review-gate` commands in a pull request's comments.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::model::words::regex;
use crate::model::{Command, FindingId, NotTaken, Oid, PLACEHOLDER, PREFIX, ReviewId, Verb};
use crate::text::untrusted;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub command: Command,
    pub reason: Option<String>,
}

/// Where a command was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Conversation,
    /// The text of a review. GitHub does not say whether an App wrote one, so no command counts there.
    Review,
    /// With the finding that a command there is about if it names none, or why that is not known.
    Thread(Result<FindingId, NotTaken>),
}

/// Each command that starts a line outside quotes, code and HTML, or what is wrong with it.
/// `check` is left out: the run that it starts is its whole effect.
pub fn find(comment: &str, place: &Place) -> Vec<Result<Line, NotTaken>> {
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
                    let line = rest.lines().next().unwrap_or_default();
                    found.extend(parse(line, place).transpose());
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

/// Takes the next word off the line.
fn word<'a>(line: &mut &'a str) -> &'a str {
    let trimmed = line.trim_start();
    let (word, rest) = trimmed
        .split_once(char::is_whitespace)
        .unwrap_or((trimmed, ""));
    *line = rest;
    word
}

/// Takes the finding's id off the line. In a thread there need be none.
fn finding(line: &mut &str, verb: Verb, place: &Place) -> Result<FindingId, NotTaken> {
    let mut rest = *line;
    // The comment shows an id as code, and people copy that.
    let id = word(&mut rest).trim_matches(['`', ':', ',']);
    match place {
        // An id with a slip in it must not be taken for the start of the reason.
        Place::Thread(own) if !regex!(r"(?i)^(f-\w*\d|f-[a-f]{6}|tbr-)").is_match(id) => {
            return own.clone();
        }
        _ if !id.contains('-') || id.len() > 80 => {
            return Err(NotTaken::Lacks(verb, "the finding's id first"));
        }
        _ => {}
    }
    *line = rest;
    Ok(FindingId::written(id))
}

fn parse(mut line: &str, place: &Place) -> Result<Option<Line>, NotTaken> {
    let rest = &mut line;
    let verb = match word(rest) {
        "check" => return Ok(None),
        other => Verb::parse(other).ok_or(NotTaken::UnknownVerb)?,
    };
    if *place == Place::Review {
        return Err(NotTaken::InReview);
    }
    let is_in_thread = *place != Place::Conversation;
    if is_in_thread && !verb.counts_in_thread() {
        return Err(NotTaken::NotInThread);
    }
    let review = |word| {
        ReviewId::parse(word).ok_or(NotTaken::Lacks(verb, "the review's id of 12 digits first"))
    };
    let commit = |word| Oid::parse(word).ok_or(NotTaken::Lacks(verb, "the head's full sha"));
    let optional = |word| {
        if str::is_empty(word) {
            Ok(None)
        } else {
            let lack = NotTaken::Lacks(verb, "nothing after it, or the head's full sha");
            Oid::parse(word).map(Some).ok_or(lack)
        }
    };
    let command = match verb {
        Verb::Accept => Command::Accept(review(word(rest))?, commit(word(rest))?),
        Verb::Resume => Command::Resume(review(word(rest))?, commit(word(rest))?),
        Verb::Override => Command::Override(commit(word(rest))?),
        Verb::Apply => Command::Apply(commit(word(rest))?),
        Verb::Dismiss => Command::Dismiss(finding(rest, verb, place)?),
        Verb::Fixed => Command::Fixed(finding(rest, verb, place)?),
        Verb::Dispute => Command::Dispute(finding(rest, verb, place)?),
        Verb::Review => Command::Review(optional(word(rest))?),
        Verb::Fix => Command::Fix(optional(word(rest))?),
    };
    let reason = Some(line.trim()).filter(|reason| !["", PLACEHOLDER].contains(reason));
    if reason.is_none() && verb.needs_reason() {
        let what = if is_in_thread {
            "your reason, on the same line"
        } else if command.finding().is_some() {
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

    fn find(comment: &str) -> Vec<Result<Line, NotTaken>> {
        super::find(comment, &Place::Conversation)
    }

    #[test]
    fn in_a_thread_only_what_looks_like_an_id_is_one() {
        let thread = Place::Thread(Ok(FindingId::written("F-0ef69954")));
        for (words, id, reason) in [
            ("it is keyed", "F-0ef69954", "it is keyed"),
            ("false-positive", "F-0ef69954", "false-positive"),
            ("f-strings escape", "F-0ef69954", "f-strings escape"),
            ("`f-1234ABCD` keyed", "F-1234abcd", "keyed"),
            ("F-12x keyed", "F-12x", "keyed"),
            ("F-abcdefab keyed", "F-abcdefab", "keyed"),
        ] {
            let line = Line {
                command: Command::Dismiss(FindingId::own(id)),
                reason: Some(reason.into()),
            };
            let found = super::find(&format!("/review-gate dismiss {words}"), &thread);
            assert_eq!(found, [Ok(line)], "{words}");
        }
    }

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
            ("/review-gate fix please".into(), "nothing after it"),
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
