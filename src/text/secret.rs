//! Suspected credentials: finding them, so that a finding is refused, and masking them in output.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

use crate::model::words::regex;

pub const MASK: &str = "[masked]";

/// What the text looks like and the words that do, if the outcome format forbids it as a credential.
pub fn forbidden(text: &str) -> Option<(&'static str, &str)> {
    if !mentions(text, &NAMES) && !mentions(text, &PREFIXES) {
        return None;
    }
    let rules: [(&Regex, &str); 4] = [
        (
            regex!(r"(?i)(?:api[_-]?key|password|secret)\s*[=:]|authorization\s*:"),
            "a credential's name followed by `=` or `:`",
        ),
        (bearer(), "a bearer token"),
        (github_token(), "a GitHub token"),
        (private_key(), "a private key"),
    ];
    rules
        .iter()
        .find_map(|(rule, kind)| Some((*kind, rule.find(text)?.as_str())))
}

const NAMES: [&str; 6] = ["key", "passw", "secret", "authorization", "bearer", "token"];
#[rustfmt::skip]
const PREFIXES: [&str; 27] = [
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "private key", "sk-", "k_live_", "k_test_", "whsec_", "glpat-",
    "glrt-", "xox", "xapp-", "akia", "asia", "aiza", "ya29.", "npm_", "pypi-", "hf_", "sg.", "eyj", "xai-", "gsk_", "dop_v1_",
];

/// Spares nearly every text the cost of compiling the patterns.
fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_uppercase().to_lowercase();
    words.iter().any(|word| text.contains(word))
}

// In each pattern, the first group is the part to hide.

fn bearer() -> &'static Regex {
    regex!(r"(?i)bearer\s+([a-z0-9._-]{16}[a-z0-9._~+/=-]*)")
}

fn github_token() -> &'static Regex {
    regex!(r"(?i)(gh[pousr]_[a-z0-9]{16}[a-z0-9_]*|github_pat_[a-z0-9_]{16,})")
}

fn private_key() -> &'static Regex {
    regex!(r"(?is)(-----BEGIN [a-z0-9 ]*PRIVATE KEY[a-z ]*-----.*?(?:-----END [a-z0-9 ]*-----|\z))")
}

/// Only the key's own digits. Else a header in a comment would hide the code after it from a reviewer.
fn private_key_digits() -> &'static Regex {
    regex!(
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:(?:\\n|\r?\n)[-+ \t]*[A-Za-z0-9+/=]{20,})+)"
    )
}

fn vendor_key() -> &'static Regex {
    regex!(concat!(
        r"(?-u)\b(ghs_[0-9]+_[\w.-]{16,}|sk-(?:ant|proj|svcacct|admin|or)-[\w-]{12,}|sk-[A-Za-z0-9]{32,}",
        r"|[sr]k_(?:live|test)_\w{16,}|whsec_\w{16,}|gl(?:pat|rt)-[\w.-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}",
        r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|(?:npm_|hf_|gsk_|dop_v1_|xai-)[A-Za-z0-9]{30,}",
        r"|pypi-Ag[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"
    ))
}

/// A credential's name and the value after it, which is quoted or else one word.
fn assignment() -> &'static Regex {
    regex!(concat!(
        r#"(?i)(?:api[_-]?key|(?:secret|access|private)[_-]?key|passw(?:or)?d|secret|token|authorization)"#,
        r#"(?:\\?["'])?\s*[=:][ \t=:>]*(?:(?:basic|digest|token|negotiate) +)?"#,
        r#"("(?:[^"\\\n]|\\.)+"\B|\\"[^"\n]+"|'[^'\n]+'\B|`[^`\n]+`\B|[^\s"'`,;]+)"#
    ))
}

fn address_password() -> &'static Regex {
    regex!(r"://[^\s:/@]+:([^\s/@$<{]{3,})@")
}

/// Whether what follows a credential's name is a value, and not prose, a type or a call.
fn is_value(whole: &str, value: &str) -> bool {
    let label = whole[..whole.len() - value.len()].to_lowercase();
    if value.starts_with(MASK) {
        return false;
    }
    // `token` is also a parser's word, and code follows it more often than a secret does.
    if value.starts_with(['"', '\'', '`', '\\']) && !label.starts_with("token") {
        return true;
    }
    let word = value.trim_end_matches(['.', ')', ']', '}']);
    if word.contains(['(', '[', '<', '{']) || word.starts_with(['$', '&']) {
        return false;
    }
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_name = word
        .chars()
        .all(|c| c.is_ascii_alphabetic() || "_.-:".contains(c))
        || !word.is_ascii();
    let is_setting = label.ends_with('=') && !label.contains(' ') && !label.starts_with("token");
    let has_scheme =
        label.starts_with("authorization") && label.trim_end().ends_with(char::is_alphabetic);
    (is_setting && word.len() >= 4)
        || (word.len() >= 6 && (has_digit && word.is_ascii() || !is_name))
        || (has_scheme && word.len() >= 16)
}

fn captured(rule: &Regex, text: &str) -> Vec<Range<usize>> {
    rule.captures_iter(text)
        .filter_map(|captures| Some(captures.get(1)?.range()))
        .collect()
}

/// What is a credential by its own shape.
fn tokens(text: &str, private_key: fn() -> &'static Regex) -> Vec<Range<usize>> {
    if !mentions(text, &PREFIXES) {
        return Vec::new();
    }
    [github_token(), private_key(), vendor_key()]
        .into_iter()
        .flat_map(|rule| captured(rule, text))
        .collect()
}

/// Those, and what is one by its place.
fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = tokens(text, private_key);
    if mentions(text, &NAMES) {
        found.extend(captured(bearer(), text));
        let values = assignment()
            .captures_iter(text)
            .filter(|captures| is_value(&captures[0], &captures[1]));
        found.extend(values.filter_map(|captures| Some(captures.get(1)?.range())));
    }
    if text.contains("://") && text.contains('@') {
        found.extend(captured(address_password(), text));
    }
    found
}

/// For code that a reviewer has to read as it is: hides only what is certainly a credential.
pub fn mask_tokens(text: &str) -> Cow<'_, str> {
    // A key's line breaks stay, so that the lines after it keep their numbers.
    replace(text, tokens(text, private_key_digits), |secret| {
        MASK.to_owned() + &"\n".repeat(secret.matches('\n').count())
    })
}

pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, credentials(text), |_| MASK.into())
}

/// Masks byte for byte, so that offsets into the text still hold.
pub fn mask_in_place(text: &str) -> Cow<'_, str> {
    replace(text, credentials(text), |secret| {
        secret
            .bytes()
            .map(|b| if b == b'\n' { '\n' } else { '*' })
            .collect()
    })
}

fn replace(
    text: &str,
    mut found: Vec<Range<usize>>,
    cover: impl Fn(&str) -> String,
) -> Cow<'_, str> {
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    if found.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in found {
        masked += &text[done..range.start];
        done = range.end;
        masked += &cover(&text[range]);
    }
    (masked + &text[done..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masking_hides_the_value_and_keeps_the_rest() {
        for (text, masked) in [
            (
                "the password = hunter2 here\nnext",
                "the password = [masked] here\nnext",
            ),
            ("PASSWORD=swordfish make", "PASSWORD=[masked] make"),
            (
                "postgres://app:letmein@db/shop",
                "postgres://app:[masked]@db/shop",
            ),
            (
                "secret: `abc` is in main.rs",
                "secret: [masked] is in main.rs",
            ),
            (
                r#"{"api_key": "a\"b", "x": 1}"#,
                r#"{"api_key": [masked], "x": 1}"#,
            ),
            (
                "Authorization: Basic dXNlcg==",
                "Authorization: Basic [masked]",
            ),
            (
                "use Bearer abcdefghijklmnop+q= now",
                "use Bearer [masked] now",
            ),
            ("x ghp_0123456789abcdefgh y", "x [masked] y"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nAAA\n-----END RSA PRIVATE KEY-----\nz",
                "[masked]\nz",
            ),
            (
                "the password field is unchecked",
                "the password field is unchecked",
            ),
        ] {
            assert_eq!(mask(text), masked);
            assert_eq!(mask(masked), masked, "masking twice changes nothing");
            assert_eq!(mask_in_place(text).len(), text.len());
        }
    }

    #[test]
    fn the_common_vendors_keys_are_masked_whole() {
        let random = "Zq9".repeat(14);
        let prefixes = [
            "sk-ant-api03-",
            "sk-proj-",
            "sk-",
            "glpat-",
            "xoxb-1-",
            "AIza",
            "npm_",
            "hf_",
            "sk_live_",
        ];
        let keys = prefixes.map(|prefix| format!("{prefix}{random}"));
        let others = [
            format!("ghs_15368_eyJ{random}.eyJ{random}.{random}"),
            format!("AKIA{}", "Z9".repeat(8)),
        ];
        for key in keys.iter().chain(&others) {
            assert_eq!(mask(&format!("uses {key} here")), "uses [masked] here");
        }
    }

    #[test]
    fn words_about_credentials_stay() {
        for text in [
            "Missing authorization: any user can refund",
            "login(password: String) logs its argument",
            "Hard-coded secret: the signing key is in the source",
            "let token = next_token(); password = self.password",
            "api_key: ${{ secrets.KEY }}",
            "the task-force-for-something-quite-long-and-dull",
            "Missing authorization: 任何用户都可以退款",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
