//! A review that the gate asked for and was given, wherever it is kept.

use std::rc::Rc;

use crate::formats::saved::SavedReview;
use crate::formats::{Artifact, Stored};
use crate::model::{Digest, NoReviewKind, Origin, Post, Time};

#[derive(Clone)]
pub struct GivenReview<'a> {
    pub saved: Rc<SavedReview>,
    /// What its id is made of.
    pub digest: Digest,
    /// `None` for one that is being handed in.
    pub time: Option<Time>,
    pub origin: Origin,
    /// The post that holds it, if one does.
    pub post: Option<&'a Post>,
    /// Whether it was of the work in this checkout, which was the newest code at its time.
    pub is_local: bool,
    /// False if its poster is no longer in `posters`. Then it can only block.
    pub may_count: bool,
}

impl GivenReview<'_> {
    /// One that is not kept anywhere yet.
    pub fn handed_in(saved: &SavedReview) -> Self {
        Self {
            saved: saved.clone().into(),
            digest: saved.digest(),
            time: None,
            origin: Origin::default(),
            post: None,
            is_local: false,
            may_count: true,
        }
    }

    /// `None` if its reviewer gave no answer.
    pub fn stored(&self) -> Option<&Stored> {
        self.saved.outcome.as_ref().ok()
    }

    /// Why there is no answer, for the whole of it or for a part.
    pub fn failure(&self) -> Option<&String> {
        match &self.saved.outcome {
            Ok(_) => self.saved.scope.failure(),
            Err(none) => (none.kind == NoReviewKind::Failed).then_some(&none.why),
        }
    }

    pub fn artifact(&self) -> Option<Artifact> {
        Some(self.stored()?.artifact(&self.saved.gate))
    }
}
