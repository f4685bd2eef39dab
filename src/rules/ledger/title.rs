//! Whether two titles name one defect.

use std::collections::BTreeSet;

/// The share of common words from which two titles are alike.  It only saves
/// duplicates, so a wrong guess either way changes no verdict.
const ALIKE: f64 = 0.35;
/// Signs such as `<`, `=` and `!=` are not among these: they change what a title says.
const PUNCTUATION: &str = ".,;:?'\"`()[]‘’“”«»…–—。、，：；？「」";
const FILLERS: [&str; 29] = [
    "a", "an", "the", "is", "are", "was", "be", "to", "of", "in", "on", "for", "and", "or", "with",
    "that", "its", "it", "not", "no", "never", "when", "by", "at", "from", "as", "so", "can", "s",
];

#[derive(Clone, Debug)]
pub struct Title {
    pub text: String,
    /// Without case, spacing and punctuation.
    plain: String,
    words: BTreeSet<String>,
    numbers: Vec<String>,
}

impl Title {
    pub fn new(text: &str) -> Self {
        let plain = plain(text);
        let mut words = BTreeSet::new();
        let mut numbers = Vec::new();
        for word in plain
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
        {
            let letters: Vec<_> = word.chars().collect();
            if letters.len() > 2 && letters.iter().any(|c| is_written_without_spaces(*c)) {
                words.extend(letters.windows(2).map(String::from_iter));
            } else if !FILLERS.contains(&word) {
                numbers.extend(
                    letters
                        .iter()
                        .all(char::is_ascii_digit)
                        .then(|| word.to_owned()),
                );
                words.insert(
                    if word.len() > 3 {
                        word.trim_end_matches('s')
                    } else {
                        word
                    }
                    .to_owned(),
                );
            }
        }
        Self {
            text: text.into(),
            plain,
            words,
            numbers,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.plain == other.plain && (!self.plain.is_empty() || self.text == other.text)
    }

    /// From 0 to 1, if they are alike. "Step 2 fails" and "Step 3 fails" are not.
    pub fn likeness(&self, other: &Self) -> Option<f64> {
        if self.is_same(other) {
            return Some(1.0);
        } else if !self.numbers.is_empty()
            && !other.numbers.is_empty()
            && self.numbers != other.numbers
        {
            return None;
        }
        let common = self.words.intersection(&other.words).count();
        Some(2.0 * common as f64 / (self.words.len() + other.words.len()).max(1) as f64)
            .filter(|share| *share >= ALIKE)
    }
}

fn plain(title: &str) -> String {
    let lower = title.trim_end().trim_end_matches('!').to_lowercase();
    let mut unhyphenated = String::new();
    let mut chars = lower.chars().peekable();
    while let Some(c) = chars.next() {
        // Before a number it is a sign.
        let is_hyphen = c == '-' && !chars.peek().is_some_and(char::is_ascii_digit);
        unhyphenated.push(if is_hyphen { ' ' } else { c });
    }
    let parts = unhyphenated.split(|c: char| c.is_whitespace() || PUNCTUATION.contains(c));
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" ")
}

/// Thai, Lao, Japanese and Chinese. There, each pair of characters stands for a word.
fn is_written_without_spaces(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{9fff}')
}

#[cfg(test)]
mod tests {
    use super::Title;

    #[test]
    fn only_case_and_punctuation_leave_a_title_the_same() {
        for (first, second, is_same) in [
            ("Off-by-one in `total()`!", "off by one in total", true),
            ("Returns -1 on error", "Returns 1 on error", false),
            ("Fails if a != b", "Fails if a == b", false),
            ("Fails if a < b", "Fails if a > b", false),
        ] {
            assert_eq!(
                Title::new(first).is_same(&Title::new(second)),
                is_same,
                "{first}"
            );
        }
    }

    #[test]
    fn a_share_of_common_words_makes_titles_alike() {
        for (first, second, is_alike) in [
            (
                "A retry charges the card again",
                "The card is charged twice on a retry",
                true,
            ),
            ("Unchecked  NULL.", "unchecked null", true),
            (
                "A retry charges the card again",
                "The card number is written to the log",
                false,
            ),
            (
                "The total is not rounded",
                "The lock is not released",
                false,
            ),
            ("Step 2 fails", "Step 3 fails", false),
            ("重试会再次扣款", "重试时会再次扣款两次", true),
            ("重试会再次扣款", "日志中写入了卡号", false),
            ("???", "!!!", false),
        ] {
            assert_eq!(
                Title::new(first).likeness(&Title::new(second)).is_some(),
                is_alike,
                "{first} | {second}"
            );
        }
    }
}
