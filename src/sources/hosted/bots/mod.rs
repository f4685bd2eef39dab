//! What hosted review bots post. All that differs between them is data, in `table`.
//!
//! A bot's text can quote the pull request. So what lets a gate pass is read only from the bot's
//! own lines, and what blocks is read wherever it may stand.

mod badges;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod grammar;
mod lists;
mod mentions;
mod page;
mod pattern;
mod reading;
mod remark;
mod table;
#[cfg(test)]
mod tests;
mod title;

pub use badges::Badge;
#[cfg(any(test, fuzzing))]
pub use fuzz::fuzz;
use grammar::Grammar;
pub use grammar::{ListKind, Meaning, Surface};
pub use lists::Link;
pub use mentions::Mention;
pub use reading::{Counts, Reading};
pub use remark::Remark;
pub use title::short as short_title;

use crate::model::{Account, AccountKind};

#[derive(Debug)]
pub struct Bot {
    /// What people call it.
    pub title: &'static str,
    /// Without `[bot]`. It is also the slug of its App.
    pub login: &'static str,
    /// The id of its account.
    pub id: u64,
    /// The name of its commit status, if that must be read.
    pub status: Option<&'static str>,
    /// The name of its check run, if that must be read.
    pub check: Option<&'static str>,
    /// Whether its issue comments matter, so that the workflow must listen to them.
    pub speaks_in_comments: bool,
    /// Whether its maker's other products post from the same account.
    pub shares_account: bool,
    /// One sentence on how to ask for another review.
    pub ask: &'static str,
    /// The comment that does so.
    pub command: Option<&'static str>,
    grammar: Grammar,
}

impl Bot {
    /// Only the id counts: a name can be given up and taken, and Copilot has two.
    pub fn is(&self, account: Option<&Account>) -> bool {
        account.is_some_and(|account| account.kind == AccountKind::Bot(Some(self.id)))
    }

    pub fn lists_findings_in(&self, surface: Surface) -> bool {
        self.grammar
            .lists
            .iter()
            .any(|list| list.surfaces.contains(&surface) && !list.role.is_of_files())
    }
}
