//! One prompt that needs an answer, and what came of it.

use super::failure::Failure;
use crate::model::{InvalidAnswer, NoReview, Reviewer, Usage};
use crate::text::Shape;

pub struct Job {
    /// The first is asked, and each of the others only while there is no answer.
    pub reviewers: Vec<Reviewer>,
    /// Such as "part 2 of 8".
    pub label: Option<String>,
    pub prompt: String,
    /// What the answer looks like. Each program gets it as a schema, in the dialect that suits it.
    pub schema: Shape,
    /// Whether the answer may have prose around that. Then only a `command` gets the schema.
    pub is_prose: bool,
    pub on_invalid: OnInvalid,
}

/// What happens if an answer does not fit its schema.
#[derive(Clone, Copy)]
pub enum OnInvalid {
    /// No model is asked to repair it, not even by its own program.
    Fail,
    /// The program may ask its model again, within the same run.
    ProgramRetries,
    /// So it may. If this check still fails, the reviewer is asked once more, and then the next one.
    /// Each is shown the answers so far.
    AskAgain(fn(&Reply, &[InvalidAnswer]) -> Result<(), NoReview>),
}

/// What one run of a program gave.
pub struct Reply {
    pub text: String,
    /// The answers that the program itself had refused before, in that run.
    pub drafts: Vec<String>,
}

pub struct Done {
    /// Without its envelope, and with the values of secret variables masked.
    pub answer: Result<String, Failure>,
    /// Of the try that answered, and of each other that says it cost something.
    pub usage: Vec<Usage>,
    /// If there is no answer: what was given in place of one. It may name a defect.
    pub invalid: Vec<InvalidAnswer>,
}
