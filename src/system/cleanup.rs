//! What must not outlive this process, even if a signal ends it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use super::{files, signals};

pub struct Leftovers {
    pub processes: Vec<Processes>,
    pub folders: Vec<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers {
    processes: Vec::new(),
    folders: Vec::new(),
});

/// Hold this while making a thing and listing it, so that no signal falls between the two.
pub fn leftovers() -> MutexGuard<'static, Leftovers> {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        if let Err(error) = signals::listen(clean_up_and_exit) {
            tracing::warn!("a signal would leave temporary files behind: {error}");
        }
    });
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the lock to the end. So other threads start nothing more, and report no killed child as a failure.
fn clean_up_and_exit(code: i32) {
    let _finished = signals::WRITING.lock();
    let leftovers = leftovers();
    for processes in &leftovers.processes {
        processes.kill();
    }
    // Another thread may write to one again, while a larger one is being removed.
    for _ in 0..2 {
        for folder in &leftovers.folders {
            remove(folder);
        }
    }
    std::process::exit(code);
}

/// A child that was just killed may still finish writing a file.
pub fn remove(folder: &Path) {
    for _ in 0..20 {
        if files::remove(folder).is_ok() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Processes {
    /// A child that leads a process group, and all that it started.
    Group(u32),
    /// Likewise, and also those that have made process groups of their own.
    Tree(u32),
    One(u32),
}

impl Processes {
    /// They may have ended already, so failure means nothing.
    #[cfg(unix)]
    pub fn kill(self) {
        use rustix::io::Errno;
        use rustix::process::{
            Pid, Signal, kill_process, kill_process_group, test_kill_process_group,
        };

        let (Self::Group(id) | Self::Tree(id) | Self::One(id)) = self;
        let Some(pid) = i32::try_from(id).ok().and_then(Pid::from_raw) else {
            return;
        };
        let _ = match self {
            Self::Group(_) => kill_process_group(pid, Signal::KILL),
            // With the group gone, nothing leads to what it started.
            Self::Tree(_) if test_kill_process_group(pid) == Err(Errno::SRCH) => return,
            Self::Tree(_) => {
                for group in super::process_tree::groups(id) {
                    Self::Group(group).kill();
                }
                return;
            }
            Self::One(_) => kill_process(pid, Signal::TERM),
        };
    }

    #[cfg(windows)]
    pub fn kill(self) {
        let (Self::Group(id) | Self::Tree(id) | Self::One(id)) = self;
        let _ = std::process::Command::new("taskkill")
            .args(["/F", "/T", "/PID", &id.to_string()])
            .output();
    }
}
