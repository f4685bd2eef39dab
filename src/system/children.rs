//! Child processes that end when we do, along with whatever they started.

use std::io;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command};

use super::cleanup::{self, Processes};

/// A child that is killed when this is dropped, and on SIGTERM, SIGHUP, SIGQUIT or Ctrl-C.
pub struct Supervised {
    child: Child,
    processes: Processes,
}

/// Starts `command` in a process group of its own.
pub fn spawn(command: &mut Command) -> io::Result<Supervised> {
    supervise(in_own_group(command), Processes::Group)
}

/// For a child whose own children may leave its process group. Ending it takes longer.
pub fn spawn_tree(command: &mut Command) -> io::Result<Supervised> {
    supervise(in_own_group(command), Processes::Tree)
}

fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// For a child that may ask for a passphrase. Only our own process group can read the terminal.
pub fn spawn_interactive(command: &mut Command) -> io::Result<Supervised> {
    let has_terminal = std::fs::File::open("/dev/tty").is_ok();
    if has_terminal {
        supervise(command, Processes::One)
    } else {
        spawn(command)
    }
}

fn supervise(command: &mut Command, kind: fn(u32) -> Processes) -> io::Result<Supervised> {
    let mut leftovers = cleanup::leftovers();
    let child = command.spawn()?;
    let processes = kind(child.id());
    leftovers.processes.push(processes);
    Ok(Supervised { child, processes })
}

impl Supervised {
    /// Kills the child and all that it started, and waits for the child.
    pub fn kill_all(&mut self) {
        let mut leftovers = cleanup::leftovers();
        // Only once: afterwards the number may be another process's.
        let Some(index) = leftovers
            .processes
            .iter()
            .position(|listed| *listed == self.processes)
        else {
            return;
        };
        leftovers.processes.swap_remove(index);
        let group_may_live_on = cfg!(unix) && !matches!(self.processes, Processes::One(_));
        if group_may_live_on || matches!(self.child.try_wait(), Ok(None)) {
            self.processes.kill();
        }
        drop(leftovers);
        // The child may have left its group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Deref for Supervised {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.child
    }
}

impl DerefMut for Supervised {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.child
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.kill_all();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    #[test]
    fn a_grandchild_goes_too_after_its_parent_has_ended() -> std::io::Result<()> {
        let mut shell = Command::new("sh");
        let mut child = super::spawn(
            shell
                .args(["-c", "(sleep 30; echo alive) &"])
                .stdout(Stdio::piped()),
        )?;
        let mut output = child.stdout.take().ok_or(std::io::ErrorKind::BrokenPipe)?;
        child.wait()?;
        drop(child);
        let mut said = String::new();
        output.read_to_string(&mut said)?;
        assert_eq!(said, "");
        Ok(())
    }
}
