//! `review`, with shell scripts for reviewers.

mod coverage;
mod destinations;
mod ending;
mod failures;
mod isolation;
mod logins;
mod outages;
mod panel;
pub mod parts;
mod programs;
mod quirks;
mod reading;
mod recovery;
mod several;
mod usage;

use std::path::PathBuf;

use crate::support::findings::{FILES, POSTED};
use crate::support::{Pr, Ran};

/// The `command` reviewer `mine`, which a test puts on PATH.
const MINE: &str = "reviewer = \"mine\"\n[reviewers.mine]\ncommand = [\"mine\"]\n";

fn in_files() -> Pr {
    Pr::shop(&format!("{FILES}{MINE}"))
}

fn posted() -> Pr {
    Pr::shop(&format!("{POSTED}{MINE}"))
}

fn uncommitted(pr: &Pr) -> String {
    pr.git(&["status", "--porcelain", "--untracked-files=all"])
}

/// What is left in the temporary folder.
fn leftovers(pr: &Pr) -> Vec<PathBuf> {
    pr.outside("tmp")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// The one file that was kept, which the error must name.
#[track_caller]
fn kept(pr: &Pr, ran: Ran) -> PathBuf {
    let [file] = leftovers(pr).try_into().unwrap();
    ran.says(file.to_str().unwrap());
    file
}
