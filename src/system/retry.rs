//! Trying again, and how long to wait for a server: for git, the API and the agents alike.

use std::time::Duration;

use anyhow::{Context, Result};

pub const ATTEMPTS: u32 = 4;

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    /// How long a server may stay silent.
    pub timeout: Duration,
    /// Multiplies every pause.
    scale: f64,
}

/// What one attempt came to.
pub enum Tried<T> {
    Done(T),
    AgainAfter { seconds: u64 },
}

impl<T> Tried<T> {
    /// One second after the first attempt, then two, then four.
    pub fn back_off(attempt: u32) -> Self {
        Self::AgainAfter {
            seconds: 1 << (attempt - 1),
        }
    }
}

impl RetryPolicy {
    pub fn from_env() -> Result<Self> {
        let number = |name: &str, default: f64| match std::env::var(name) {
            Ok(text) => {
                let number = text
                    .parse()
                    .ok()
                    .filter(|number| (0.0..=3600.0).contains(number));
                number.with_context(|| format!("{name} must be a number from 0 to 3600"))
            }
            Err(_) => Ok(default),
        };
        let timeout = Duration::from_secs_f64(number("REVIEW_GATE_TIMEOUT", 60.0)?);
        Ok(Self {
            timeout,
            scale: number("REVIEW_GATE_TIME_SCALE", 1.0)?,
        })
    }

    pub fn scaled(self, seconds: u64) -> Duration {
        Duration::from_secs(seconds).mul_f64(self.scale)
    }

    pub fn pause(self, seconds: u64) {
        std::thread::sleep(self.scaled(seconds));
    }

    /// Calls `try_once` with 1, 2 and so on, until it is done or gives an error.
    pub fn repeat<T, E>(
        self,
        mut try_once: impl FnMut(u32) -> Result<Tried<T>, E>,
    ) -> Result<T, E> {
        let mut attempt = 1;
        loop {
            match try_once(attempt)? {
                Tried::Done(value) => return Ok(value),
                Tried::AgainAfter { seconds } => self.pause(seconds),
            }
            attempt += 1;
        }
    }

    /// Gives a server some seconds to show what was just written. Says whether it did.
    pub fn wait_until(self, mut is_shown: impl FnMut(u32) -> Result<bool>) -> Result<bool> {
        self.repeat(|attempt| {
            let is_shown = is_shown(attempt)?;
            if is_shown || attempt == ATTEMPTS {
                return Ok(Tried::Done(is_shown));
            }
            Ok(Tried::back_off(attempt))
        })
    }
}
