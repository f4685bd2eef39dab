//! Hears the signals that ask a program to end.

use std::io;
use std::sync::Mutex;

use signal_hook::consts::signal::*;

/// Whoever answers a signal takes this first.
pub static WRITING: Mutex<()> = Mutex::new(());

/// A signal waits until `write` has returned, so that it leaves nothing half done. Calls must not nest.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _writing = WRITING.lock();
    write()
}

/// Calls `on_signal` on a thread of its own, with the exit code that shells use for that signal.
/// No signal is missed once this has returned.
#[cfg(unix)]
pub fn listen(on_signal: fn(i32)) -> io::Result<()> {
    // `nohup` tells us to ignore SIGHUP. Only Linux says which signals those are.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask
        .and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0);
    let heard = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|signal| ignored & (1 << (signal - 1)) == 0);
    let mut signals = signal_hook::iterator::Signals::new(heard)?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            on_signal(128 + signal);
        }
    })?;
    Ok(())
}

#[cfg(windows)]
pub fn listen(on_signal: fn(i32)) -> io::Result<()> {
    let is_asked = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, is_asked.clone())?;
    signal_hook::flag::register(SIGBREAK, is_asked.clone())?;
    let watch = move || {
        while !is_asked.load(std::sync::atomic::Ordering::Relaxed) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        on_signal(130);
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
