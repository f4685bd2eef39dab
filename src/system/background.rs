//! Work on a thread of its own, beside what the caller does next.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

/// Dropping it waits for the work, so that nothing is left half done at exit.
#[must_use]
pub struct Background<T>(Option<JoinHandle<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Some(thread::spawn(work)))
    }

    pub fn wait(mut self) -> T {
        let thread = self.0.take().expect("only this and `drop` take it");
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}
