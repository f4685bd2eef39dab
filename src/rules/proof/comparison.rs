//! A comparison under way: what has run, and what is to be said so far.

use super::change::Change;
use super::runs::{Lab, Runs};
use crate::model::{Loss, Proof, ProofKind, TestCase};

pub struct Comparison<'a> {
    pub lab: Lab<'a>,
    pub change: Change<'a>,
    pub base: Runs,
    pub head: Runs,
    pub proof: Proof,
    pub remarks: Vec<Remark>,
}

/// What is to be said of one test.
pub struct Remark {
    pub kind: ProofKind,
    pub loss: Option<Loss>,
    /// Its `message` is the failure to show.
    pub test: TestCase,
}

impl Comparison<'_> {
    pub fn remark(&mut self, kind: ProofKind, loss: Option<Loss>, test: TestCase) {
        self.remarks.push(Remark { kind, loss, test });
    }
}
