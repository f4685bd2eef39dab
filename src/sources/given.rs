//! A review that the gate asked for and was given, wherever it is kept.

use std::rc::Rc;

use crate::formats::saved::{Delivery, SavedReview};
use crate::formats::{Artifact, Stored};
use crate::model::{Digest, Origin, Post, Time};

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
    /// Whether a review of newer code can have come before it.
    pub may_be_late: bool,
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
            may_be_late: true,
        }
    }

    /// `None` if its reviewer gave no answer.
    pub fn stored(&self) -> Option<&Stored> {
        match &self.saved.outcome {
            Delivery::Review(stored) => Some(stored),
            Delivery::Failure(_) | Delivery::Skipped(_) => None,
        }
    }

    /// Why there is no answer, for the whole of it or for a part.
    pub fn failure(&self) -> Option<&String> {
        match &self.saved.outcome {
            Delivery::Failure(why) => Some(why),
            Delivery::Review(_) | Delivery::Skipped(_) => self.saved.scope.failure(),
        }
    }

    pub fn artifact(&self) -> Option<Artifact> {
        Some(self.stored()?.artifact(&self.saved.gate))
    }
}
