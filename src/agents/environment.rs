//! The variables that a reviewer gets, and where its program may come from.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::model::words::regex;

/// Lists of folders that code is loaded from. An empty or relative entry would mean the pull request's copy.
const SEARCH_PATHS: [&str; 6] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "NODE_PATH",
    "PYTHONPATH",
];

const WITHHELD_PREFIXES: [&str; 8] = [
    "GITHUB_",
    "GH_",
    "ACTIONS_",
    "INPUT_",
    "GIT_",
    "COPILOT_GITHUB_TOKEN",
    // With these, Copilot CLI would trust its folder, or take orders from another.
    "COPILOT_ALLOW_ALL",
    "COPILOT_CUSTOM_INSTRUCTIONS_DIRS",
];

const GITHUB_TOKENS: [&str; 6] = [
    "COPILOT_GITHUB_TOKEN",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "INPUT_TOKEN",
];

pub struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    path: Vec<PathBuf>,
}

impl Environment {
    /// `carried` come from the user's settings, and win.
    pub fn inherited(carried: &[(String, String)]) -> Self {
        let checkout = checkout();
        let safe_folders = |list: &OsStr| -> Vec<PathBuf> {
            let is_in_checkout = |folder: &Path| {
                checkout
                    .as_ref()
                    .is_some_and(|root| is_inside(folder, root))
            };
            env::split_paths(list)
                .filter(|folder| folder.is_absolute() && !is_in_checkout(folder))
                .collect()
        };
        // A very short one would be found in other values by chance.
        let tokens: Vec<_> = GITHUB_TOKENS
            .iter()
            .filter_map(|name| env::var(name).ok())
            .filter(|token| token.len() >= 8)
            .collect();
        let mut variables = BTreeMap::new();
        let carried = carried
            .iter()
            .map(|(name, value)| (name.into(), value.into()));
        for (name, value) in BTreeMap::from_iter(env::vars_os().chain(carried)) {
            let upper = name.to_string_lossy().to_uppercase();
            if WITHHELD_PREFIXES
                .iter()
                .any(|prefix| upper.starts_with(prefix))
                || holds_a_token(&value, &tokens)
            {
                continue;
            }
            if !SEARCH_PATHS.contains(&upper.as_str()) {
                variables.insert(name, value);
            } else if let Some(list) = env::join_paths(safe_folders(&value))
                .ok()
                .filter(|list| !list.is_empty())
            {
                variables.insert(name, list);
            }
        }
        Self {
            variables,
            path: safe_folders(&env::var_os("PATH").unwrap_or_default()),
        }
    }

    /// The system's own search could end in the folder that the child starts in.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let endings: &[&str] = if cfg!(windows) {
            &[".exe", ".cmd", ".bat", ""]
        } else {
            &[""]
        };
        let in_folder = |folder| {
            endings
                .iter()
                .map(move |ending| Path::join(folder, format!("{name}{ending}")))
        };
        self.path
            .iter()
            .map(PathBuf::as_path)
            .flat_map(in_folder)
            .find(|file| is_program(file))
    }
}

/// Whether a reviewer could start this program here.
pub fn is_installed(program: &str) -> bool {
    find_program(program).is_some()
}

/// On PATH, and never in the checkout.
pub fn find_program(name: &str) -> Option<PathBuf> {
    Environment::inherited(&[]).find(name)
}

fn holds_a_token(value: &OsStr, tokens: &[String]) -> bool {
    let value = value.to_string_lossy();
    tokens.iter().any(|token| value.contains(token))
        || regex!(r"gh[pousr]_[A-Za-z0-9_]{16}|github_pat_[A-Za-z0-9_]{16}").is_match(&value)
}

/// The working tree that we were started in, which may hold the pull request's files.
pub fn checkout() -> Option<PathBuf> {
    let here = env::current_dir().ok()?.canonicalize().ok()?;
    let root = here
        .ancestors()
        .find(|folder| folder.join(".git").exists())?;
    // A home folder that is kept in git also holds its owner's programs.
    let is_home = env::home_dir()
        .and_then(|home| home.canonicalize().ok())
        .is_some_and(|home| home == root);
    if is_home { None } else { Some(root.into()) }
}

pub fn is_inside(path: &Path, checkout: &Path) -> bool {
    path.ancestors().any(|folder| {
        folder
            .canonicalize()
            .is_ok_and(|real| real.starts_with(checkout))
    })
}

#[cfg(unix)]
pub fn is_program(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata()
        .is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
pub fn is_program(file: &Path) -> bool {
    file.is_file()
}
