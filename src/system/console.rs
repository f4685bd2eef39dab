//! The only way out to standard output and standard error.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;

use crate::output::Palette;
use crate::text::{secret, untrusted};

static CONCEALED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Keeps our own token out of the output, whatever it looks like.
pub fn conceal(token: &str) {
    // Masking a very short one would garble ordinary words.
    if token.len() >= 8
        && let Ok(mut concealed) = CONCEALED.lock()
    {
        concealed.push(token.into());
    }
}

pub fn concealed(text: &str) -> String {
    let tokens = CONCEALED
        .lock()
        .map(|tokens| tokens.clone())
        .unwrap_or_default();
    tokens
        .iter()
        .fold(text.into(), |text, token| text.replace(token, secret::MASK))
}

pub fn palette() -> Palette {
    let choice = anstream::AutoStream::choice(&std::io::stdout());
    Palette {
        colour: std::io::stdout().is_terminal() && choice != anstream::ColorChoice::Never,
    }
}

/// Prints rendered text. A reader that has gone away, as `head` does, changes no exit code.
pub fn print(text: &str) {
    workflow_command(&untrusted::without_commands(text));
}

/// Prints text that the Actions runner is meant to obey.
pub fn workflow_command(text: &str) {
    let text = concealed(text);
    let _ = match palette().colour {
        true => anstream::stdout().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
}

pub fn complain(text: &str) {
    let _ = std::io::stderr().write_all(untrusted::lines(&concealed(text)).as_bytes());
}

/// Standard error, for `tracing`.
pub struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        complain(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
