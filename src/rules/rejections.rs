//! The rejections in a row that count against `rounds`.

use crate::history::At;

/// Since the last approval or decision.
#[derive(Clone, Default)]
pub struct Rejections {
    pub count: usize,
    /// The code before and after the correction that each of them followed.
    pub corrections: Vec<(At, At)>,
    /// Whether one of them followed a dispute, with no change to the code.
    pub spent_on_dispute: bool,
    /// The correction that a bot has reviewed, and whose round the agent behind it decides.
    pub left_to_agent: Option<(At, At)>,
}

impl Rejections {
    /// `correction` is `None` for the first review of all.
    pub fn add(&mut self, correction: Option<(At, At)>, follows_dispute: bool) {
        self.count += 1;
        self.corrections.extend(correction);
        self.spent_on_dispute |= follows_dispute;
    }
}
