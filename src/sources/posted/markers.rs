//! Finds the markers of posted reviews, and says which can be trusted.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use crate::formats::saved::{self, Marker, SavedReview};
use crate::history::PullRequestFacts;
use crate::model::*;
use crate::sources::given::GivenReview;
use crate::sources::local;
use crate::sources::timeline::UnverifiableReview;

#[derive(Default)]
pub struct Markers<'a> {
    pub trusted: Vec<GivenReview<'a>>,
    /// Posts that may have been a rejection of any gate.
    pub doubts: Vec<UnverifiableReview>,
    /// Those who posted a marker, and are not in `posters`.
    strangers: BTreeSet<&'a str>,
}

impl<'a> Markers<'a> {
    pub fn of(pr: &PullRequestFacts<'a>) -> Self {
        let was_poster = |login: &str| {
            pr.history
                .earlier_configs
                .all()
                .any(|then| then.posters.contains(login))
        };
        Self::among(pr.info.reviews(), pr.config, was_poster)
    }

    fn among(
        reviews: &'a [PullReview],
        config: &Config,
        was_poster: impl Fn(&str) -> bool,
    ) -> Self {
        let mut markers = Self::default();
        for PullReview { post, .. } in reviews {
            let login = post.author.as_ref().map(|author| author.login.as_str());
            match login {
                Some(login) if config.posters.contains(login) => markers.read(post, login, true),
                Some(login) if was_poster(login) => markers.read(post, login, false),
                _ if saved::has_marker(&post.body) => {
                    let stranger = login.unwrap_or("a deleted account");
                    markers.strangers.insert(stranger);
                }
                _ => {}
            }
        }
        // Two runs may have posted one review at the same moment.
        let mut seen = HashSet::new();
        markers
            .trusted
            .retain(|given| seen.insert((given.digest, given.may_count)));
        markers
    }

    fn read(&mut self, post: &'a Post, login: &str, may_count: bool) {
        let why = match Marker::read(&post.body) {
            _ if post.is_tampered => "Someone else has edited a posted review",
            Marker::Unreadable => "The marker of a posted review cannot be read",
            Marker::LaterVersion => "A later version of review-gate posted a review",
            Marker::Absent => return,
            Marker::Found(saved, digest) => {
                return self.trusted.push(GivenReview {
                    saved: saved.into(),
                    digest,
                    time: Some(post.created),
                    origin: origin(post, login),
                    post: Some(post),
                    is_local: false,
                    may_count,
                });
            }
        };
        self.doubts.push(doubt(post, why));
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warning = |login: &&str| {
            let message = format!("a review by `{login}` has the gate's marker, and is ignored");
            Diagnostic::warning(Code::ForeignMarker, message)
        };
        self.strangers.iter().take(5).map(warning).collect()
    }
}

fn origin(post: &Post, login: &str) -> Origin {
    let author = if login.eq_ignore_ascii_case(WORKFLOW_ACCOUNT) {
        Author::AnyWorkflow(login.into())
    } else {
        Author::Poster(login.into())
    };
    Origin {
        path: None,
        url: Some(post.url.clone()),
        author,
    }
}

pub fn doubt(post: &Post, why: &str) -> UnverifiableReview {
    let edited = post.edited.map(|time| time.to_string()).unwrap_or_default();
    UnverifiableReview {
        digest: Digest::of(["doubt", &post.id.to_string(), &edited]),
        url: post.url.clone(),
        reason: format!("{why}. It may have been a rejection."),
    }
}

/// Each gate that has a posted review, with the review's format and the last rule that was stored.
pub fn gates_in(pr: &PullRequestFacts) -> BTreeMap<(Gate, Format), Option<Rule>> {
    let mut gates = BTreeMap::new();
    for given in Markers::of(pr).trusted {
        if let Some(stored) = given.stored() {
            let rule: &mut Option<Rule> = gates
                .entry((given.saved.gate.clone(), stored.format))
                .or_default();
            *rule = given.saved.scope.rule.clone().or(rule.take());
        }
    }
    gates
}

/// The gate's posted reviews and failures, oldest first.
pub fn saved_for(reviews: &[PullReview], config: &Config, gate: &Gate) -> Vec<Rc<SavedReview>> {
    let trusted = Markers::among(reviews, config, |_| false).trusted;
    let all = trusted.into_iter().map(|given| given.saved);
    all.filter(|saved| saved.gate == *gate).collect()
}

/// The commits that markers, reviews and threads are about.
pub fn reviewed_commits(conversation: &Conversation, config: &Config) -> Vec<Oid> {
    let mut commits = BTreeSet::new();
    for given in Markers::among(&conversation.reviews, config, |_| false).trusted {
        commits.extend(given.saved.commit());
    }
    for review in &conversation.reviews {
        commits.extend(review.commit.clone());
    }
    for thread in &conversation.threads {
        commits.extend(thread.commit.clone());
    }
    commits.into_iter().collect()
}

/// The gate's reviews of this commit, posted or remembered.
fn of_commit<'a>(pr: &PullRequestFacts<'a>, gate: &Gate, commit: &Oid) -> Vec<GivenReview<'a>> {
    let mut all = Markers::of(pr).trusted;
    if let Some(spec) = pr.config.gate(gate) {
        all.extend(local::remembered(pr, spec));
    }
    all.retain(|given| {
        given.may_count
            && given.saved.gate == *gate
            && given.saved.commit().as_ref() == Some(commit)
            && given.stored().is_some()
    });
    all
}

/// How many reviews of this commit the gate has.
pub fn reviews_of(pr: &PullRequestFacts, gate: &Gate, commit: &Oid) -> usize {
    of_commit(pr, gate, commit).len()
}

/// Whether the gate has this very review. Unless `is_due`, one of the same commit that says the
/// same will do.
pub fn has_review(pr: &PullRequestFacts, review: &GivenReview, is_due: bool) -> bool {
    let Some(commit) = review.saved.commit() else {
        return false;
    };
    let payload = |given: &GivenReview| given.stored()?.document().payload();
    let known = of_commit(pr, &review.saved.gate, &commit);
    known
        .iter()
        .any(|known| known.saved == review.saved || !is_due && payload(known) == payload(review))
}
