//! The values of secret-looking variables, which no answer may carry to a pull request.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::model::words::regex;
use crate::text::secret::MASK;

/// Masking a shorter value would garble ordinary words.
const SHORTEST: usize = 8;

/// What development set-ups use for a password, and code for much else.
const STOCK_WORDS: [&str; 12] = [
    "postgres",
    "postgresql",
    "password",
    "changeme",
    "localhost",
    "database",
    "development",
    "rabbitmq",
    "keycloak",
    "minioadmin",
    "placeholder",
    "undefined",
];
/// A longer run of letters is a passphrase.
const LONGEST_WORD: usize = 15;

/// Each text to hide, with what takes its place.
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    /// Withheld variables count too: a program may find their values elsewhere.
    pub fn inherited(
        carried: impl Iterator<Item = (String, String)>,
        is_in_prompt: impl Fn(&str) -> bool,
    ) -> Self {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let inherited = std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value)));
        Self::among(
            BTreeSet::from_iter(inherited.chain(carried)).into_iter(),
            is_in_prompt,
        )
    }

    fn among(
        variables: impl Iterator<Item = (String, String)>,
        is_in_prompt: impl Fn(&str) -> bool,
    ) -> Self {
        let mut masks = Vec::new();
        // An ordinary word is hidden only where it stands as the secret, or it would garble paths and titles.
        let mut hide = |before: &str, value: &str, after: &str, is_public: bool| {
            if value.len() < SHORTEST {
                return;
            }
            let is_ordinary = is_word(value)
                && (is_public || STOCK_WORDS.contains(&value) || is_in_prompt(value));
            let (before, after) = if is_ordinary {
                (before, after)
            } else {
                ("", "")
            };
            let quoted = serde_json::Value::from(value).to_string();
            for spelling in [value, &quoted[1..quoted.len() - 1]] {
                masks.push((
                    format!("{before}{spelling}{after}"),
                    format!("{before}{MASK}{after}"),
                ));
            }
        };
        for (name, value) in variables {
            if is_secret(&name) {
                hide(&format!("{name}="), value.trim(), "", false);
            }
            for address in regex!(r"(\w*://[^/\s:@]*):([^/\s@]+)@([^\s,;?]*)").captures_iter(&value)
            {
                let (_, [user, password, place]) = address.extract();
                hide(
                    ":",
                    password,
                    "@",
                    user.contains(password) || place.contains(password),
                );
            }
        }
        // One value may be part of another.
        masks.sort_by_key(|(value, _)| Reverse(value.len()));
        Self(masks)
    }

    pub fn mask(&self, text: &str) -> String {
        // In JSON any character can be an escape, and the answer's reader would get the value back.
        let text = regex!(r#""(?:[^"\\\n]|\\.)*""#).replace_all(text, |found: &regex::Captures| {
            let plain = serde_json::from_str::<String>(&found[0]).unwrap_or_default();
            let masked = self.mask_plain(&plain);
            if masked == plain {
                found[0].to_owned()
            } else {
                serde_json::Value::from(masked).to_string()
            }
        });
        self.mask_plain(&text)
    }

    pub fn mask_plain(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (value, masked)| {
            text.replace(value, masked)
        })
    }
}

fn is_word(value: &str) -> bool {
    value.len() <= LONGEST_WORD
        && value
            .chars()
            .all(|c| c.is_ascii_lowercase() || c == '_' || c == '-')
}

pub(super) fn is_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    // Git's `GIT_CONFIG_KEY_0` holds a setting's name.
    !name.starts_with("GIT_CONFIG_KEY_")
        && regex!(r"(KEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|HEADERS)([_-]|$)|(^|_)(AUTH|PASS|PAT)$")
            .is_match(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_values_of_secrets_are_masked() {
        let variables = [
            ("API_KEY", "first-one"),
            ("npm_config__authToken", "first-one-longer\n"),
            ("DB_PASSWORD", "with \"quotes\""),
            ("HTTPS_PROXY", "http://me:in-a-url@proxy.example"),
            ("SHORT_TOKEN", "the"),
            ("KEYBOARD", "ordinary"),
        ];
        let secrets = Secrets::among(
            variables
                .into_iter()
                .map(|(name, value)| (name.into(), value.into())),
            |_| false,
        );
        assert_eq!(
            secrets.mask(r#"the ordinary first-one, first-one-longer, with "quotes", "with \"quotes\"", in-a-url"#),
            r#"the ordinary [masked], [masked], [masked], "[masked]", [masked]"#
        );
    }

    #[test]
    fn an_ordinary_word_is_masked_only_where_it_stands_as_the_password() {
        let variables = [
            ("DATABASE_URL", "postgres://postgres:postgres@localhost/app"),
            ("QUEUE_URL", "amqp://shop_test:shop_test@queue"),
            ("POSTGRES_PASSWORD", "password"),
            ("CACHE_PASSWORD", "inventory"),
            ("ADMIN_PASSWORD", "swordfish"),
            ("API_KEY", "Committed-by-mistake-1"),
        ];
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        let secrets = Secrets::among(variables, |word| {
            "src/inventory.rs has Committed-by-mistake-1".contains(word)
        });
        let ordinary =
            r#"{"path": "db/postgres/shop_test/inventory.sql", "title": "The password is logged"}"#;
        assert_eq!(secrets.mask(ordinary), ordinary);
        assert_eq!(
            secrets.mask("postgres://postgres:postgres@db CACHE_PASSWORD=inventory swordfish Committed-by-mistake-1"),
            "postgres://postgres:[masked]@db CACHE_PASSWORD=[masked] [masked] [masked]"
        );
    }
}
