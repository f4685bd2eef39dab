//! What every part with input and output needs from the operating system.

mod background;
pub mod cache;
pub mod children;
mod cleanup;
pub mod console;
pub mod files;
pub mod origin;
#[cfg(unix)]
mod process_tree;
pub mod retry;
pub mod scratch;
mod signals;

pub use background::Background;
pub use signals::uninterrupted;
