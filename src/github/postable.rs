//! The last step of every text on its way to GitHub.

use crate::system::console;
use crate::text::bot_commands;

/// Without our token, and without a command that a bot would obey.
pub fn postable(text: &str) -> String {
    bot_commands::defused(&console::concealed(text)).into_owned()
}
