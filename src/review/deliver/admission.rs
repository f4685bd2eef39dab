//! What a command makes of the answer to a submission.

use crate::judge::Submitted;
use crate::model::NoReview;
use crate::review::due;
use crate::rules::GateReport;

/// The gate as a review that counts leaves it.
pub fn gate_after(submitted: Submitted) -> Result<GateReport, NoReview> {
    match submitted {
        Submitted::Counts(gate) => Ok(gate),
        Submitted::Known(_) => Err(NoReview::known()),
        Submitted::Invalid(errors) => Err(NoReview::invalid(errors)),
        Submitted::OutOfTurn(gate, diagnostics) => {
            let why = due::next_step(&gate);
            Err(NoReview::out_of_turn(why, diagnostics))
        }
        Submitted::Ignored => {
            let why = "The base has this review already, or the branch is exempt.";
            Err(NoReview::out_of_turn(why, Vec::new()))
        }
    }
}
