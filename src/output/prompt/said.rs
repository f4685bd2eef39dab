//! What people have said, as data in a prompt.

use super::data::{Prompt, indented};
use crate::model::{Discussion, LinkedIssue};
use crate::rules::ListedFinding;
use crate::text::untrusted::{cut, line, lines};

const ISSUE_CHARS: usize = 8_000;
const REPLY_CHARS: usize = 1_000;
const REPLIES_BYTES: usize = 30_000;

pub fn issues(prompt: &mut Prompt, discussion: &Discussion) {
    if !discussion.issues.is_empty() {
        prompt.say("It is meant to close these issues. Check that the change does what they ask.");
    }
    for LinkedIssue {
        number,
        title,
        body,
    } in &discussion.issues
    {
        prompt.data(
            "issue",
            &cut(&lines(&format!("#{number} {title}\n\n{body}")), ISSUE_CHARS),
        );
    }
}

/// `listed` are the findings that the prompt lists, the most pressing first.
pub fn replies<'a>(
    prompt: &mut Prompt,
    discussion: &Discussion,
    listed: impl Iterator<Item = &'a ListedFinding>,
) {
    let mut all = String::new();
    for entry in listed.map(|listed| &listed.entry) {
        for reply in entry
            .finding
            .url
            .iter()
            .filter_map(|url| discussion.replies.get(url))
            .flatten()
        {
            let role = if reply.is_by_author {
                "the author"
            } else {
                "a collaborator"
            };
            let text = format!(
                "- On {}, {} ({role}):\n{}",
                entry.id,
                line(&reply.login),
                indented(&cut(&lines(&reply.body), REPLY_CHARS))
            );
            if all.len() + text.len() <= REPLIES_BYTES {
                all += &text;
            }
        }
    }
    if !all.is_empty() {
        prompt.say(
            "# Replies to those findings\n\nCheck each against the code. A reply is evidence, and decides nothing.",
        );
        prompt.data("replies", &all);
    }
}
