//! The system's sandbox, and what it is told about one run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::process;
use crate::agents;

const OR_GO_WITHOUT: &str = "To run the code without one, as you would your own, pass --no-sandbox";

/// One that has been seen to start.
#[derive(Clone)]
pub enum Sandbox {
    Bubblewrap(PathBuf),
    /// macOS's `sandbox-exec`.
    Seatbelt,
}

pub const SEATBELT: &str = "/usr/bin/sandbox-exec";

impl Sandbox {
    /// A CI job is thrown away, so it goes without one if none can start.
    pub fn unless_waived(is_waived: bool) -> Result<Option<Self>> {
        if is_waived {
            return Ok(None);
        }
        match Self::find() {
            Err(_) if std::env::var_os("CI").is_some_and(|value| !value.is_empty()) => Ok(None),
            found => found.map(Some),
        }
    }

    /// The error says how to get one, or go without.
    pub fn find() -> Result<Self> {
        if cfg!(target_os = "macos") {
            let profile = ["-p", "(version 1) (allow default)", "/usr/bin/true"];
            let started = process::output(Command::new(SEATBELT).args(profile));
            return match started {
                Ok(_) => Ok(Self::Seatbelt),
                Err(error) => bail!("no sandbox can start here: {error}. {OR_GO_WITHOUT}"),
            };
        }
        if !cfg!(target_os = "linux") {
            bail!("this system has no sandbox for the tests. {OR_GO_WITHOUT}");
        }
        let program = agents::find_program("bwrap").with_context(|| {
            format!("there is no sandbox for the tests. Install bubblewrap. {OR_GO_WITHOUT}")
        })?;
        if let Err(error) = process::output(&mut trial(&program)) {
            bail!(
                "bubblewrap cannot start a sandbox here: {error}. Allow it user namespaces. {OR_GO_WITHOUT}"
            );
        }
        Ok(Self::Bubblewrap(program))
    }
}

fn trial(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc"]);
    command.arg(program).arg("--version");
    command
}
