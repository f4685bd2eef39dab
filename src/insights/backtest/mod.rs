//! Would this reviewer have caught the bugs that this repository shipped? No model judges that.

mod blame;
mod cases;
mod faulty;
mod fixes;
mod landings;
mod report;
mod tokens;
mod trial;
mod unattended;

pub use cases::find;
pub use report::Backtest;
pub use trial::{Instructions, Trials};
pub use unattended::unattended;
