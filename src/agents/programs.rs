//! The agent programs that need no configuration.
//!
//! `scripts/agents/run.sh` holds each entry to what the pinned version does.

use serde_json::json;

use super::login::{self, Login};
use crate::model::{ProgramName, Role};
use crate::text::Dialect;

pub struct Program {
    /// The reviewer's name in the configuration, and the program's on PATH.
    pub name: &'static str,
    pub title: &'static str,
    /// On npm.
    pub package: &'static str,
    pub version: &'static str,
    /// Whether it runs only after its install script has, which npm 12 skips unless told otherwise.
    pub needs_install_script: bool,
    /// The variable that holds the model's key.
    pub secret: &'static str,
    /// The variable that holds a subscription's token, which does as well.
    pub subscription: Option<&'static str>,
    /// Set if a job's own token will do for `secret`, given `write` on this permission.
    pub permission: Option<&'static str>,
    /// Whether a person can log in with the program itself, and then needs no key.
    pub has_own_login: bool,
    /// Reads the provider and the login from the user's own settings, where it is told to ignore those.
    pub(super) login: fn() -> anyhow::Result<Login>,
    /// With these it reads the prompt from standard input and prints JSON. See [`INSTALLATION`].
    pub arguments: &'static [&'static str],
    /// More of them, with which it may only read its copy, or may also edit it.
    pub to_review: &'static [&'static str],
    pub to_fix: &'static [&'static str],
    /// What comes before the prompt.
    pub preamble: &'static str,
    pub model_option: &'static str,
    /// The variable that chooses the model where no option does.
    pub model_variable: Option<&'static str>,
    pub effort_option: Option<&'static str>,
    /// Where the program's own default does not suit a review.
    pub usual_effort: Option<&'static str>,
    /// Names a file for what the run cost, if its output does not say that.
    pub usage_option: Option<&'static str>,
    pub schema_option: SchemaOption,
    pub dialect: Dialect,
    pub environment: &'static [(&'static str, &'static str)],
    /// With these too, it does not ask its model to repair an invalid answer.
    pub without_repair: &'static [(&'static str, &'static str)],
    /// Files to write into the reviewed copy, for settings that have no option.
    pub settings: fn(Role) -> Vec<(&'static str, String)>,
    /// Files and folders, at any depth, that it would obey or that would hide code from it. In lower case.
    pub obeys: &'static [&'static str],
    /// Where it looks for a repository's skills.
    pub skills: &'static str,
    /// Lines of shell that it needs on a GitHub-hosted runner.
    pub runner_setup: &'static [&'static str],
    pub signs: Signs,
}

impl Program {
    /// Each variable that is a login by itself.
    pub fn secrets(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.secret].into_iter().chain(self.subscription)
    }

    pub(super) fn login_advice(&self) -> String {
        let Self { name, secret, .. } = self;
        let mut advice = match self.permission {
            Some(permission) => format!(
                "In a workflow, give the job `{permission}: write`, and set {secret} to its token"
            ),
            None => format!("Set {secret}, which in a workflow is a secret"),
        };
        if self.has_own_login {
            advice += &format!(". On your own machine, `{name}` can log in instead");
        }
        advice
    }

    pub fn install_command(&self) -> String {
        let Self {
            package, version, ..
        } = self;
        let scripts = if self.needs_install_script {
            format!(" --allow-scripts={package}")
        } else {
            String::new()
        };
        format!("npm install --global {package}@{version}{scripts}")
    }
}

pub enum SchemaOption {
    Text(&'static str),
    File(&'static str),
    /// Only the prompt describes the answer.
    None,
}

/// Words, in lower case, by which a failure shows.
pub struct Signs {
    pub login: &'static [&'static str],
    /// A limit that lasts too long to wait for.
    pub quota: &'static [&'static str],
    pub half_installed: &'static [&'static str],
    /// What to do, if a run that succeeded could not read the copy. It gets standard output and error.
    pub blind: fn(&str, &str) -> Option<&'static str>,
}

/// In an argument, stands for the folder that the program is installed in, as a quoted string.
pub const INSTALLATION: &str = "{installation}";

pub fn find(name: &str) -> Option<&'static Program> {
    ProgramName::parse(name).map(|name| &PROGRAMS[name as usize])
}

/// The model that the user's own settings or variables choose for an agent program.
pub fn users_model(name: &str) -> Option<String> {
    let program = find(name)?;
    let login = (program.login)().ok()?;
    if login.model.is_some() {
        return login.model;
    }
    let variable = program.model_variable?;
    match login
        .variables
        .into_iter()
        .find(|(name, _)| name == variable)
    {
        Some((_, model)) => Some(model),
        None => std::env::var(variable).ok(),
    }
}

/// In the order of `ProgramName`.
pub static PROGRAMS: &[Program; ProgramName::ALL.len()] = &[CLAUDE, CODEX, GEMINI, COPILOT];

const CLAUDE: Program = Program {
    name: "claude",
    title: "Claude Code",
    package: "@anthropic-ai/claude-code",
    version: "2.1.358",
    needs_install_script: true,
    secret: "ANTHROPIC_API_KEY",
    subscription: Some("CLAUDE_CODE_OAUTH_TOKEN"),
    permission: None,
    has_own_login: true,
    login: login::claude,
    arguments: &[
        "--print",
        "--safe-mode",
        "--restricted",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        // Only the whole stream shows the answers that it refused before the last.
        "--output-format=stream-json",
        "--verbose",
    ],
    to_review: &["--permission-mode=dontAsk", "--tools=Read,Grep,Glob"],
    to_fix: &[
        "--permission-mode=acceptEdits",
        "--permission-prompts=none",
        "--tools=Read,Grep,Glob,Edit,Write",
    ],
    preamble: "",
    model_option: "--model",
    model_variable: Some("ANTHROPIC_MODEL"),
    effort_option: Some("--effort"),
    usual_effort: None,
    usage_option: None,
    schema_option: SchemaOption::Text("--json-schema"),
    // The model is not bound by the schema. Its answer is checked afterwards, and asked for again if it differs.
    dialect: Dialect::Lenient,
    environment: &[
        // Otherwise `@path` in the diff would attach that file.
        ("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1"),
        ("CLAUDE_CODE_MAX_RETRIES", "2"),
    ],
    without_repair: &[("MAX_STRUCTURED_OUTPUT_RETRIES", "1")],
    settings: |_| Vec::new(),
    obeys: &[
        "claude.md",
        "claude.local.md",
        "agents.md",
        ".claude",
        ".mcp.json",
        ".ignore",
        ".rgignore",
    ],
    skills: ".claude/skills",
    runner_setup: &[],
    signs: Signs {
        login: &["not logged in", "failed to authenticate", "invalid api key"],
        quota: &[
            "usage limit",
            "credit balance",
            "hit your ",
            "session limit",
            "weekly limit",
            "hour limit",
        ],
        half_installed: &["native binary not installed"],
        blind: |_, _| None,
    },
};

const CODEX: Program = Program {
    name: "codex",
    title: "Codex",
    package: "@openai/codex",
    version: "0.177.3",
    needs_install_script: false,
    secret: "CODEX_API_KEY",
    subscription: None,
    permission: None,
    has_own_login: true,
    login: login::codex,
    arguments: &[
        "exec",
        "--json",
        "--ephemeral",
        "--skip-git-repo-check",
        "--ignore-rules",
        // The user's tool servers would start in the copy, outside the sandbox.
        "--ignore-user-config",
        "--config=project_doc_max_bytes=0",
        "--config=approval_policy=\"never\"",
        // `--sandbox read-only` would override this profile, and let the shell read the whole disk.
        "--config=default_permissions=\"review\"",
        // Keeps the model's key from the shell.
        "--config=shell_environment_policy.inherit=\"core\"",
        "--config=allow_login_shell=false",
        "--config=web_search=\"disabled\"",
        "--config=skills.include_instructions=false",
        "--config=agents.enabled=false",
        "--config=features.hooks=false",
        "--config=features.apps=false",
        "--config=features.plugins=false",
        "--config=features.image_generation=false",
        "--config=features.view_image=false",
        "--config=features.goals=false",
        "--config=features.shell_snapshot=false",
        "--config=features.unbounded_connection_retries=false",
        "-",
    ],
    to_review: &[
        r#"--config=permissions.review.filesystem={":minimal"="read",":workspace_roots"="read",{installation}="read"}"#,
    ],
    to_fix: &[
        r#"--config=permissions.review.filesystem={":minimal"="read",":workspace_roots"="write",{installation}="read"}"#,
    ],
    preamble: "",
    model_option: "--model",
    model_variable: None,
    effort_option: Some("--config=model_reasoning_effort"),
    // With no settings of a user, as in CI, it would work at `low`.
    usual_effort: Some("high"),
    usage_option: None,
    schema_option: SchemaOption::File("--output-schema"),
    dialect: Dialect::Portable,
    environment: &[],
    without_repair: &[],
    settings: |_| Vec::new(),
    obeys: &[
        "agents.md",
        "agents.override.md",
        ".agents",
        ".codex",
        ".codex-plugin",
        ".claude-plugin",
        ".cursor-plugin",
    ],
    skills: ".agents/skills",
    runner_setup: &[
        "# Codex reads files in a sandbox, which needs user namespaces.",
        "sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0",
    ],
    signs: Signs {
        login: &["401 unauthorized", "not logged in"],
        quota: &["quota exceeded", "usage limit"],
        half_installed: &["missing optional dependency"],
        blind: codex_blindness,
    },
};

fn codex_blindness(stdout: &str, stderr: &str) -> Option<&'static str> {
    if stdout.contains("\"aggregated_output\":\"bwrap: ") {
        return Some("Allow unprivileged user namespaces, and install it with npm");
    }
    let has_run_a_command = stdout.contains("\"exit_code\":0");
    let is_blocked = stderr.contains("blocked by policy") && !has_run_a_command;
    is_blocked
        .then_some("On Windows, set up its sandbox: `sandbox` under [windows] in its config.toml")
}

const GEMINI: Program = Program {
    name: "gemini",
    title: "Gemini CLI",
    package: "@google/gemini-cli",
    version: "0.72.0",
    needs_install_script: false,
    secret: "GEMINI_API_KEY",
    subscription: None,
    permission: None,
    // Google ended its login for personal accounts in June 2026.
    has_own_login: false,
    login: || Ok(Login::default()),
    arguments: &[
        "--output-format=json",
        "--extensions=none",
        "--allowed-mcp-server-names=none",
    ],
    to_review: &["--approval-mode=default"],
    to_fix: &["--approval-mode=auto_edit"],
    // In a plain prompt, once any `@word` names a file, it attaches that file and puts a space before every `@`.
    // What follows a custom command reaches the model as it is.
    preamble: "/review-gate-task\n\n",
    model_option: "--model",
    model_variable: Some("GEMINI_MODEL"),
    effort_option: None,
    usual_effort: None,
    usage_option: None,
    schema_option: SchemaOption::None,
    dialect: Dialect::Portable,
    // It runs only in a trusted folder. The copy's only settings are those below.
    environment: &[("GEMINI_CLI_TRUST_WORKSPACE", "true")],
    without_repair: &[],
    settings: gemini_settings,
    obeys: &["gemini.md", ".gemini", ".geminiignore", ".agents", ".env"],
    skills: ".agents/skills",
    runner_setup: &[],
    signs: Signs {
        login: &[
            "(status 41)",
            "api key not valid",
            "no longer supported for",
            "ineligibletiererror",
        ],
        quota: &["exhausted your"],
        half_installed: &[],
        blind: |_, _| None,
    },
};

fn gemini_settings(role: Role) -> Vec<(&'static str, String)> {
    let mut tools = vec!["read_file", "list_directory", "glob", "grep_search"];
    if role == Role::Fix {
        tools.extend(["write_file", "replace"]);
    }
    let filtering = json!({"respectGitIgnore": false, "respectGeminiIgnore": false, "enableRecursiveFileSearch": false});
    let settings = json!({
        "general": {"maxAttempts": 3},
        "advanced": {"ignoreLocalEnv": true},
        "hooksConfig": {"enabled": false},
        "skills": {"enabled": false},
        "experimental": {"enableAgents": false},
        "tools": {"core": tools},
        "context": {"fileFiltering": filtering},
    });
    vec![
        (".gemini/settings.json", format!("{settings:#}\n")),
        (
            ".gemini/commands/review-gate-task.toml",
            "prompt = \"Your task follows the name of this command.\"\n".into(),
        ),
    ]
}

const COPILOT: Program = Program {
    name: "copilot",
    title: "GitHub Copilot CLI",
    package: "@github/copilot",
    version: "1.0.102",
    needs_install_script: false,
    secret: "COPILOT_GITHUB_TOKEN",
    subscription: None,
    permission: Some("copilot-requests"),
    has_own_login: true,
    login: login::copilot,
    // Never `--trust-folder`: it would run the branch's hooks and tool servers.
    arguments: &[
        "--output-format=json",
        "--stream=off",
        "--no-custom-instructions",
        "--disable-builtin-mcps",
        "--no-ask-user",
        "--no-auto-update",
        "--disallow-temp-dir",
        "--no-remote-export",
    ],
    // The names of the tools depend on the model.
    to_review: &["--available-tools=view,grep,glob,rg"],
    to_fix: &[
        "--available-tools=view,grep,glob,rg,create,edit,apply_patch",
        "--allow-tool=write",
    ],
    preamble: "",
    model_option: "--model",
    model_variable: Some("COPILOT_MODEL"),
    effort_option: Some("--reasoning-effort"),
    usual_effort: None,
    usage_option: Some("--usage-output-file"),
    schema_option: SchemaOption::None,
    dialect: Dialect::Portable,
    environment: &[],
    without_repair: &[],
    settings: |_| Vec::new(),
    // It heeds what is under `.github/` only in a trusted folder, so that can stay to be reviewed.
    obeys: &[
        "agents.md",
        ".agents",
        ".claude",
        ".mcp.json",
        ".ignore",
        ".rgignore",
    ],
    skills: ".agents/skills",
    runner_setup: &[],
    signs: Signs {
        login: &["no authentication information", "authentication failed"],
        quota: &["quota exceeded", "no quota"],
        half_installed: &["no platform package found"],
        blind: |_, _| None,
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Config, DEFAULT_PATH, Fixing, Testing};
    use crate::rules::protected::Protection;

    #[test]
    fn no_fix_is_pushed_that_changes_what_a_program_obeys() {
        let protection = Protection {
            config: &Config::absent(DEFAULT_PATH),
            fix: &Fixing::by("claude"),
            testing: &Testing::default(),
            imported: &[],
            scripts: &[],
            reported: &[],
        };
        for name in PROGRAMS.iter().flat_map(|program| program.obeys) {
            assert!(protection.of(&format!("src/{name}")).is_some(), "{name}");
        }
    }
}
