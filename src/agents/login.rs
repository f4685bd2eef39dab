//! The user's own provider and login, out of settings that a reviewer otherwise ignores.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::{Map, Value, json};

use super::environment::{checkout, is_inside};
use crate::model::limits;
use crate::system::files;

const CLAUDE_HELPERS: [&str; 4] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
];
const CODEX_KEYS: [&str; 7] = [
    "model",
    "model_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
];

#[derive(Debug, Default, PartialEq)]
pub struct Login {
    /// They are withheld and masked like inherited ones.
    pub variables: Vec<(String, String)>,
    pub arguments: Vec<String>,
    /// An option, and the JSON of the file that it names. A command line is no place for a key.
    pub settings: Option<(&'static str, Value)>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub home: Option<Home>,
}

/// For a program that cannot be told to ignore the user's settings: a folder to take their place,
/// with one file in it.
#[derive(Debug, PartialEq)]
pub struct Home {
    /// It names the folder.
    pub variable: &'static str,
    pub file: &'static str,
    pub content: Value,
}

pub fn claude() -> Result<Login> {
    read(
        "CLAUDE_CONFIG_DIR",
        ".claude",
        "settings.json",
        |text, home| Ok(from_claude(&serde_json::from_str(text)?, home)),
    )
}

pub fn codex() -> Result<Login> {
    // The parser's own message would quote the line, which may hold a key.
    let parse = |text: &str| toml::from_str(text).map_err(|error| anyhow!("{}", error.message()));
    let mut login = read("CODEX_HOME", ".codex", "config.toml", |text, home| {
        Ok(from_codex(parse(text)?, home))
    })?;
    // With no sandbox there, Codex refuses every command. This one needs no administrator.
    if cfg!(windows) {
        let sandbox = "--config=windows.sandbox=\"unelevated\"";
        login.arguments.insert(0, sandbox.into());
    }
    Ok(login)
}

pub fn copilot() -> Result<Login> {
    let login = read("COPILOT_HOME", ".copilot", "config.json", |text, _| {
        let is_comment = |line: &&str| line.trim_start().starts_with("//");
        let json: String = text.lines().filter(|line| !is_comment(line)).collect();
        Ok(from_copilot(serde_json::from_str(&json)?))
    })?;
    Ok(match login.home {
        Some(_) => login,
        None => from_copilot(Map::new()),
    })
}

/// Who is logged in, and the tokens that no keychain holds. The keys have had two spellings.
fn from_copilot(mut config: Map<String, Value>) -> Login {
    config.retain(|key, _| {
        let key = key.replace('_', "").to_lowercase();
        ["loggedinusers", "lastloggedinuser", "copilottokens"].contains(&key.as_str())
    });
    let home = Home {
        variable: "COPILOT_HOME",
        file: "config.json",
        content: config.into(),
    };
    Login {
        home: Some(home),
        ..Login::default()
    }
}

/// `variable` may name a folder in place of `folder` in the user's home. `carry` gets the text, and where helpers start.
fn read(
    variable: &str,
    folder: &str,
    name: &str,
    carry: impl Fn(&str, &Path) -> Result<Login>,
) -> Result<Login> {
    let home = env::home_dir();
    let Some(folder) = env::var_os(variable)
        .map(PathBuf::from)
        .or(home.as_ref().map(|home| home.join(folder)))
    else {
        return Ok(Login::default());
    };
    let file = folder.join(name);
    // A file in the checkout may be the pull request's.
    if !file.is_absolute()
        || !file.is_file()
        || checkout().is_some_and(|checkout| is_inside(&file, &checkout))
    {
        return Ok(Login::default());
    }
    let source = files::read_up_to(&file, limits::FILE_BYTES)?
        .map_err(|cause| anyhow!(cause.diagnostic("").message));
    let login = source.and_then(|source| match source.text().trim() {
        "" => Ok(Login::default()),
        _ => carry(source.text(), home.as_deref().unwrap_or(&folder)),
    });
    login.with_context(|| file.display().to_string())
}

fn from_claude(settings: &Value, home: &Path) -> Login {
    let variable = |(name, value): (&String, &Value)| {
        (
            name.clone(),
            value.as_str().map_or_else(|| value.to_string(), Into::into),
        )
    };
    // In the copy, a relative path would be the branch's.
    let home = home.to_string_lossy();
    let enter = if cfg!(windows) {
        format!("cd /d \"{home}\" && ")
    } else {
        format!("cd '{}' || exit 1\n", home.replace('\'', r"'\''"))
    };
    let helper = |key: &&str| {
        Some((
            (*key).to_owned(),
            Value::from(format!("{enter}{}", settings[key].as_str()?)),
        ))
    };
    let helpers: Map<_, _> = CLAUDE_HELPERS.iter().filter_map(helper).collect();
    Login {
        variables: settings["env"]
            .as_object()
            .into_iter()
            .flatten()
            .map(variable)
            .collect(),
        settings: (!helpers.is_empty()).then(|| ("--settings", helpers.into())),
        ..Login::default()
    }
}

fn from_codex(config: Value, home: &Path) -> Login {
    let profile = &config["profiles"][config["profile"].as_str().unwrap_or_default()];
    let get = |key: &str| profile.get(key).or(config.get(key));
    let word = |key: &str| get(key).and_then(Value::as_str).map(String::from);
    let mut login = Login {
        model: word("model"),
        effort: word("model_reasoning_effort"),
        ..Login::default()
    };
    let mut carried: Vec<_> = CODEX_KEYS
        .iter()
        .filter_map(|key| Some((*key, get(key)?.clone())))
        .collect();
    if let Some(sandbox) = get("windows").and_then(|windows| windows.get("sandbox")) {
        carried.push(("windows.sandbox", sandbox.clone()));
    }
    let name = get("model_provider")
        .and_then(Value::as_str)
        .unwrap_or_default();
    if let Some(mut provider) = config["model_providers"][name].as_object().cloned() {
        move_secrets(&mut provider, &mut login.variables);
        if let Some(helper) = provider.get_mut("auth").and_then(Value::as_object_mut) {
            let folder = home.join(
                helper
                    .get("cwd")
                    .and_then(Value::as_str)
                    .unwrap_or_default(),
            );
            helper.insert("cwd".into(), folder.to_string_lossy().into());
        }
        carried.push(("model_providers", json!({name: provider})));
    }
    login.arguments = carried
        .iter()
        .map(|(key, value)| format!("--config={key}={}", inline(value)))
        .collect();
    login
}

/// Puts a provider's token and headers into variables, and has it name those.
fn move_secrets(provider: &mut Map<String, Value>, variables: &mut Vec<(String, String)>) {
    let mut variable = |value: &Value| {
        let name = format!("PROVIDER_{}_SECRET", variables.len());
        variables.push((name.clone(), value.as_str().unwrap_or_default().into()));
        Value::from(name)
    };
    if let Some(token) = provider.shift_remove("experimental_bearer_token") {
        provider.entry("env_key").or_insert(variable(&token));
    }
    if let Some(Value::Object(headers)) = provider.shift_remove("http_headers")
        && let Some(named) = provider
            .entry("env_http_headers")
            .or_insert(json!({}))
            .as_object_mut()
    {
        named.extend(
            headers
                .iter()
                .map(|(header, value)| (header.clone(), variable(value))),
        );
    }
}

/// As TOML on one line, whose strings, numbers and flags are JSON's.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(",")),
        Value::Object(table) => {
            let pairs = table
                .iter()
                .map(|(key, value)| format!("{}={}", Value::from(key.as_str()), inline(value)));
            format!("{{{}}}", Vec::from_iter(pairs).join(","))
        }
        _ => value.to_string(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn of_claudes_settings_only_the_variables_and_helpers_are_carried() {
        let settings = json!({"env": {"CLAUDE_CODE_USE_BEDROCK": 1}, "apiKeyHelper": "./key.sh", "hooks": {}, "model": "x"});
        let login = from_claude(&settings, Path::new("/home/o'neil"));
        assert_eq!(
            login.variables,
            [("CLAUDE_CODE_USE_BEDROCK".into(), "1".into())]
        );
        assert_eq!(
            login.settings,
            Some((
                "--settings",
                json!({"apiKeyHelper": "cd '/home/o'\\''neil' || exit 1\n./key.sh"})
            ))
        );
        assert_eq!(from_claude(&json!([]), Path::new("/")), Login::default());
    }

    #[test]
    fn of_copilots_settings_only_the_login_is_carried() {
        let user = json!({"host": "https://github.com", "login": "maya"});
        let config = json!({"lastLoggedInUser": user, "trustedFolders": ["/"], "hooks": {}});
        let login = from_copilot(config.as_object().unwrap().clone());
        assert_eq!(
            login.home.unwrap().content,
            json!({"lastLoggedInUser": user})
        );
    }

    #[test]
    fn codex_keeps_the_users_sandbox_for_windows_and_their_effort() {
        let config = json!({"windows": {"sandbox": "elevated"}, "model_reasoning_effort": "low"});
        let login = from_codex(config, Path::new("/home"));
        assert_eq!(login.arguments, [r#"--config=windows.sandbox="elevated""#]);
        assert_eq!(login.effort.as_deref(), Some("low"));
    }

    #[test]
    fn of_codexs_settings_only_the_model_and_its_provider_are_carried() {
        let config = json!({
            "model": "old", "profile": "work", "mcp_servers": {"a": {}}, "notify": ["say"],
            "profiles": {"work": {"model": "new", "model_provider": "a.b"}},
            "model_providers": {"unused": {}, "a.b": {"auth": {"command": "./key"}, "experimental_bearer_token": "t", "http_headers": {"X-Key": "k"}}},
        });
        let login = from_codex(config, Path::new("/home"));
        let provider = r#"{"a.b"={"auth"={"command"="./key","cwd"="/home/"},"env_key"="PROVIDER_0_SECRET","env_http_headers"={"X-Key"="PROVIDER_1_SECRET"}}}"#;
        let expected = [
            r#"model="new""#,
            r#"model_provider="a.b""#,
            &format!("model_providers={provider}"),
        ];
        assert_eq!(
            login.arguments,
            expected.map(|setting| format!("--config={setting}"))
        );
        assert_eq!(
            login.variables,
            [
                ("PROVIDER_0_SECRET".into(), "t".into()),
                ("PROVIDER_1_SECRET".into(), "k".into())
            ]
        );
    }
}
