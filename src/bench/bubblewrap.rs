//! Linux's sandbox: a view of the machine, built from mounts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

pub enum Mount {
    Empty,
    ReadOnly(PathBuf),
    Writable(PathBuf),
    /// What is written goes to `upper`. Of the folders below it, the last one wins.
    Layers {
        below: Vec<PathBuf>,
        upper: PathBuf,
    },
}

/// Each mount has its place. The command's words are still to be added.
pub fn command(
    program: &Path,
    mut mounts: Vec<(PathBuf, Mount)>,
    folder: &Path,
    has_network: bool,
) -> Result<Command> {
    let mut command = Command::new(program);
    command.args(["--unshare-all", "--die-with-parent", "--new-session"]);
    // Root could otherwise undo the mounts.
    command.args(["--cap-drop", "ALL"]);
    if has_network {
        command.arg("--share-net");
    }
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    // A mount covers those inside it that came before it.
    mounts.sort_by_key(|(place, _)| place.components().count());
    for (place, mount) in mounts {
        match mount {
            Mount::Empty => command.arg("--tmpfs"),
            Mount::ReadOnly(source) => command.arg("--ro-bind").arg(source),
            Mount::Writable(source) => command.arg("--bind").arg(source),
            Mount::Layers { below, upper } => {
                let work = upper.with_extension("work");
                fs::create_dir_all(&upper)?;
                fs::create_dir_all(&work)?;
                for layer in below {
                    command.arg("--overlay-src").arg(layer);
                }
                command.arg("--overlay").arg(upper).arg(work)
            }
        };
        command.arg(place);
    }
    command.arg("--chdir").arg(folder).arg("--");
    Ok(command)
}

/// Makes a layer's entry that hides what the layers below it have at this path.
#[cfg(target_os = "linux")]
pub fn white_out(path: &Path) -> Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};

    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(mknodat(
        CWD,
        path,
        FileType::CharacterDevice,
        Mode::empty(),
        0,
    )?)
}

#[cfg(not(target_os = "linux"))]
pub fn white_out(_: &Path) -> Result<()> {
    anyhow::bail!("only Linux has layers")
}
