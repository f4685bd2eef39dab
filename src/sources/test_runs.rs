//! The source `tests`. A run's result is kept as a posted review is, but it costs nothing and needs
//! no key, so nobody has to ask for it: a workflow of its own runs it on each push.

use std::rc::Rc;

use anyhow::Result;

use super::feed::Replayed;
use super::{advice, posted};
use crate::history::PullRequestFacts;
use crate::model::{Actor, Command, GateSpec, Next};
use crate::rules::Request;

pub fn replay<'a>(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Result<Replayed<'a>> {
    let Replayed { feed, mut state } = posted::replay(pr, spec)?;
    let instruction = "Mend the code, or let the tests run again, and push. \
        `review-gate test` shows the same on your machine. For the details:";
    state.correct = advice::correct_with_brief(pr, spec, instruction);
    if let Request::Failed(error) = &mut state.request {
        error.message = error
            .message
            .replacen("the reviewer failed", "the tests could not run", 1);
        let instruction = "Mend the cause, then have the tests run again, or push.";
        let commands = std::mem::take(&mut state.ask.commands);
        state.ask = Next::new(Actor::Maintainer, "run the tests again", instruction);
        state.ask.commands = commands;
        return Ok(Replayed { feed, state });
    }
    let instruction = match pr.info.number {
        Some(_) => format!(
            "The tests' workflow posts its result. If none comes, start its run again, or comment `{}`.",
            Command::Review(None)
        ),
        None => format!("Run `review-gate review --gate {}`.", spec.name),
    };
    state.ask =
        Next::new(Actor::Reviewer, "run the tests", instruction).headline("waiting for the tests");
    // Never `Due`, which would hand it to the job that has a model's key.
    state.request = if pr.info.is_closed {
        Request::ByHand
    } else {
        Request::Awaited
    };
    Ok(Replayed { feed, state })
}
