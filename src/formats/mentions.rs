//! The severities that the prose around an answer names. That prose is not stored, so a defect in it would be lost.

use crate::model::Severity;
use crate::model::words::regex;
use crate::text::spelled;

/// A mention counts unless it is of a kind that is known to be harmless.
pub fn worst(prose: &str) -> Option<Severity> {
    let sentences = regex!(r"[.!?]\s+|\n\s*\n").split(prose);
    sentences.filter_map(worst_in_sentence).min()
}

fn worst_in_sentence(sentence: &str) -> Option<Severity> {
    let mut rest = sentence.to_lowercase();
    let other_sense =
        regex!(r"\bhigh[- ](?:level|quality|confidence)\b|\bsecurity (?:review|audit|analysis)\b");
    rest = other_sense.replace_all(&rest, " ").into();

    // "No critical issues except the injection" names one.
    let exception = regex!(
        r"\b(?:but|except|besides|beyond|apart|aside|other|else|however|though|although|unless|until|once|if)\b"
    );
    if !exception.is_match(&rest) {
        // It takes the noun, since "no security check" is a defect.
        let denial = regex!(
            r"(?x)
            (?:\b(?:no|zero|0|without(?:\ any)?) | (?:\bnot|n['’]t)\ (?:find|found|see)\ any)
            (?:[\ ,/*`-]+(?:critical|security|high|medium|low|severity|priority|new|obvious|correctness|or|nor))+
            [\ *`]+(?:issue|finding|problem|defect|bug|concern|vulnerabilit|risk|flaw|impact|implication)
            | \bnothing\ (?:critical|high)\b"
        );
        rest = denial.replace_all(&rest, " ").into();
        let all_clear = regex!(
            r"(?mx)
            \b(?:critical|security|high|medium|low|info)[*`]*
            (?::[*`]*|\ looks|\ seems|\ is)\ +(?:looks\ )?
            (?:fine|good|ok|okay|none|0|no\ (?:issues|findings|concerns))[.\s]*$"
        );
        rest = all_clear.replace_all(&rest, " ").into();
    }

    // "Low" and "info" are everyday words, so they count only as a label.
    let mention =
        regex!(r"(?m)(?:\b|_)(critical|security|high|medium)(?:\b|_)|^[\W\d]*(low|info)[*`]*[:\]]");
    let words = mention.captures_iter(&rest);
    words
        .filter_map(|found| found.get(1).or(found.get(2)))
        .filter_map(|word| Severity::parse(spelled(word.as_str(), Severity::WORDS)?))
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_severity_is_found_in_any_case() {
        for (prose, severity) in [
            ("CRITICAL: SQL injection in uuid.go", Severity::Critical),
            ("I found a critical SQL injection.", Severity::Critical),
            (
                "No critical issues except an injection.",
                Severity::Critical,
            ),
            ("No critical issues. One _high_: a race.", Severity::High),
            ("No critical issues, one high issue.", Severity::High),
            ("There is no security check.", Severity::Security),
            ("Security: none of it is checked.", Severity::Security),
            ("High-level: a medium leak.", Severity::Medium),
            ("Notes\n- **Low**: a typo", Severity::Low),
        ] {
            assert_eq!(worst(prose), Some(severity), "{prose}");
        }
    }

    #[test]
    fn a_denied_or_harmless_mention_is_none() {
        for prose in [
            "No Critical or High issues found.",
            "I didn't find any critical, security or high-severity problems.",
            "High-level: looks fine.",
            "Security looks fine.\n```json\n\n```",
            "Critical: none\nHigh: 0\n",
            "Here is my security review of this low-risk change:",
        ] {
            assert_eq!(worst(prose), None, "{prose}");
        }
    }
}
