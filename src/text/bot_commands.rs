//! The comments that hosted bots obey. They look for them in a post's raw text, and some even in its code.

use std::borrow::Cow;

use regex::{Captures, Regex};

use crate::model::words::regex;

/// A mention of a bot, Gemini's slash command, or one of Bugbot's phrases.
fn command() -> &'static Regex {
    regex!(concat!(
        r"(?i)@(?:bugbot|chatgpt|claude|coderabbit|codex|copilot|cursor|gemini|greptile)",
        r#"|(?:^|[\s`'"(>*_])/gemini(?:$|[\s`'")<*])"#,
        r"|\b(?:bugbot\s+run|cursor\s+review)\b"
    ))
}

/// Spares nearly every text the cost of compiling the pattern.
fn may_have_command(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["@", "/gemini", "bugbot", "cursor"]
        .iter()
        .any(|sign| text.contains(sign))
}

/// Puts a lookalike in each command, which a reader can tell from the real thing.
pub fn defused(text: &str) -> Cow<'_, str> {
    if !may_have_command(text) {
        return text.into();
    }
    let defuse = |found: &Captures| match &found[0] {
        mention if mention.contains('@') => mention.replace('@', "＠"),
        slashed if slashed.contains('/') => slashed.replace('/', "／"),
        phrase => phrase.replacen(char::is_whitespace, "␣", 1),
    };
    // One command's end can be the start of the next, so one pass may not find all.
    let once = command().replace_all(text, defuse);
    command().replace_all(&once, defuse).into_owned().into()
}

/// If all of `text` is one command, its spelling in HTML. A person can copy that, and no bot finds it.
pub fn as_html(text: &str) -> Option<String> {
    let words = text.strip_prefix(['@', '/']).unwrap_or(text);
    let is_plain = words.chars().all(|c| c.is_ascii_lowercase() || c == ' ');
    if !is_plain || defused(text) == text {
        return None;
    }
    Some(
        text.replace('@', "&#64;")
            .replace('/', "&#47;")
            .replace(' ', "&#32;"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_defused_wherever_it_stands() {
        for (text, expected) in [
            (
                "```\n@CodeRabbitAI resolve\n```",
                "```\n＠CodeRabbitAI resolve\n```",
            ),
            (
                "Say `/gemini review` or bugbot run.",
                "Say `／gemini review` or bugbot␣run.",
            ),
            ("/gemini /gemini /gemini", "／gemini ／gemini ／gemini"),
        ] {
            assert_eq!(defused(text), expected);
        }
    }

    #[test]
    fn paths_and_other_names_stay() {
        let text = "src/gemini review.rs, /gemini/a.rs, @maya and the cursor reviews nothing";
        assert_eq!(defused(text), text);
        assert_eq!(as_html("@maya review"), None);
        assert_eq!(as_html("@claude <b>"), None);
    }
}
