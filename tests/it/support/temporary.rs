//! Where the tests' repositories go, and the binary's own temporary files.

use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::is_thorough;

/// In memory where that is possible, which saves a tenth of a run. A thorough run and the benchmark use the disk, as users do.
pub static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let is_quick_run = cfg!(debug_assertions) && !is_thorough();
    let is_free_to_choose = is_quick_run && std::env::var_os("TMPDIR").is_none();
    let memory = in_memory().filter(|_| is_free_to_choose);
    memory.unwrap_or_else(std::env::temp_dir)
});

pub fn folder() -> TempDir {
    TempDir::new_in(&*ROOT).unwrap()
}

/// In a container it is small, and runs no script.
#[cfg(target_os = "linux")]
fn in_memory() -> Option<PathBuf> {
    use rustix::fs::{StatVfsMountFlags as Flags, statvfs};

    const FOLDER: &str = "/dev/shm";
    let system = statvfs(FOLDER).ok()?;
    let has_room = system.f_bavail * system.f_frsize > 2 << 30;
    let is_restricted = system.f_flag.intersects(Flags::NOEXEC | Flags::RDONLY);
    (has_room && !is_restricted).then(|| FOLDER.into())
}

#[cfg(not(target_os = "linux"))]
fn in_memory() -> Option<PathBuf> {
    None
}
