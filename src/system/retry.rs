//! How long to wait for a server, for git and the API alike.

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

    /// One, two and then four seconds.
    pub fn back_off(self, failures: u32) {
        self.pause(1 << (failures - 1));
    }
}
