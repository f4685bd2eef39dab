//! What people tell the gate in comments.

use std::fmt;

use super::words::words;
use super::{FindingId, Oid, ReviewId, Time};

pub const PREFIX: &str = "/review-gate";
/// Starts the gate's own comment. Those that are already posted are found by it, so it can never change.
pub const COMMENT_MARKER: &str = "<!-- review-gate:comment -->";
/// Starts every marker of the gate's.
pub const MARKER_PREFIX: &str = "<!-- review-gate:";
pub const PLACEHOLDER: &str = "<reason>";

words! {
    Verb {
        Accept = "accept",
        Resume = "resume",
        Override = "override",
        Dismiss = "dismiss",
        Fixed = "fixed",
        Dispute = "dispute",
        Review = "review",
        Fix = "fix",
        Apply = "apply",
    }
}

impl Verb {
    /// Whether it can let a pull request merge, and so is for a maintainer.
    pub fn decides(self) -> bool {
        !matches!(self, Self::Dispute | Self::Review | Self::Fix | Self::Apply)
    }

    /// A patch that is applied is reviewed like any other push, so that decides nothing.
    pub fn needs_maintainer(self) -> bool {
        self.decides() || self == Self::Apply
    }

    pub fn counts_in_thread(self) -> bool {
        matches!(
            self,
            Self::Dismiss | Self::Fixed | Self::Dispute | Self::Fix
        )
    }

    pub fn needs_reason(self) -> bool {
        !matches!(self, Self::Resume | Self::Review | Self::Fix | Self::Apply)
    }
}

/// Each commit is the head that its writer saw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Accept(ReviewId, Oid),
    Resume(ReviewId, Oid),
    Override(Oid),
    Dismiss(FindingId),
    /// The finding was real, and is mended.
    Fixed(FindingId),
    Dispute(FindingId),
    Review(Option<Oid>),
    Fix(Option<Oid>),
    /// Push the patch that the fixer offers.
    Apply(Oid),
}

impl Command {
    pub fn verb(&self) -> Verb {
        match self {
            Self::Accept(..) => Verb::Accept,
            Self::Resume(..) => Verb::Resume,
            Self::Override(_) => Verb::Override,
            Self::Dismiss(_) => Verb::Dismiss,
            Self::Fixed(_) => Verb::Fixed,
            Self::Dispute(_) => Verb::Dispute,
            Self::Review(_) => Verb::Review,
            Self::Fix(_) => Verb::Fix,
            Self::Apply(_) => Verb::Apply,
        }
    }

    pub fn review(&self) -> Option<&ReviewId> {
        match self {
            Self::Accept(review, _) | Self::Resume(review, _) => Some(review),
            _ => None,
        }
    }

    pub fn commit(&self) -> Option<&Oid> {
        match self {
            Self::Accept(_, commit)
            | Self::Resume(_, commit)
            | Self::Override(commit)
            | Self::Apply(commit) => Some(commit),
            Self::Review(commit) | Self::Fix(commit) => commit.as_ref(),
            Self::Dismiss(_) | Self::Fixed(_) | Self::Dispute(_) => None,
        }
    }

    pub fn finding(&self) -> Option<&FindingId> {
        match self {
            Self::Dismiss(finding) | Self::Fixed(finding) | Self::Dispute(finding) => Some(finding),
            _ => None,
        }
    }

    pub fn finding_mut(&mut self) -> Option<&mut FindingId> {
        match self {
            Self::Dismiss(finding) | Self::Fixed(finding) | Self::Dispute(finding) => Some(finding),
            _ => None,
        }
    }
}

/// The command as someone copies it.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [
            Some(format!("{PREFIX} {}", self.verb())),
            self.review().map(ToString::to_string),
            self.finding().map(ToString::to_string),
            self.commit().map(ToString::to_string),
            self.verb().needs_reason().then(|| PLACEHOLDER.into()),
        ];
        f.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

/// A command, who gave it, and whether it was taken.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The id of its comment.
    pub comment: u64,
    /// If it was typed in a thread, the id of the comment that starts that.
    pub thread: Option<u64>,
    pub time: Time,
    /// `None` for a deleted account.
    pub by: Option<String>,
    pub standing: Standing,
    pub url: String,
    /// `None` if the line is no command that the gate knows.
    pub command: Option<Command>,
    pub reason: Option<String>,
    pub effect: Effect,
}

/// What its writer is to the pull request and the repository.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    pub is_author: bool,
    pub is_admin: bool,
    /// Whether they typed it on this machine, about a review that only this machine remembers.
    pub is_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Its writer may give it, and no gate has taken it yet. A report has none of these.
    Pending,
    Applied,
    Refused(NotTaken),
}

impl From<Result<(), NotTaken>> for Effect {
    fn from(result: Result<(), NotTaken>) -> Self {
        result.map_or_else(Self::Refused, |()| Self::Applied)
    }
}

impl Decision {
    pub fn in_force(&self) -> Option<&Command> {
        self.command.as_ref().filter(|_| self.not_taken().is_none())
    }

    pub fn not_taken(&self) -> Option<NotTaken> {
        if let Effect::Refused(why) = self.effect {
            Some(why)
        } else {
            None
        }
    }
}

/// Why a command has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum NotTaken {
    #[display("`{_0}` needs {_1}")]
    Lacks(Verb, &'static str),
    #[display(
        "the commands are accept, resume, override, dismiss, fixed, dispute, review, fix, apply and check"
    )]
    UnknownVerb,
    #[display(
        "a command starts a line of its own, with no backticks around it, and a blank line after any quotation"
    )]
    Misplaced,
    #[display("a review's summary takes no command. Comment this on the pull request itself")]
    InReview,
    #[display("its writer's account is deleted")]
    DeletedAccount,
    #[display("only a person can decide")]
    NotAPerson,
    #[display("an App wrote it for that person, and `decisions.allow_apps` is false")]
    ThroughApp,
    #[display(
        "in a thread the pull request's author can only `dispute` or ask for a `fix`, since an agent \
         may write in their name. Another maintainer can decide here. An author who may decide \
         comments on the pull request itself, with the finding's id"
    )]
    AuthorInThread,
    #[display(
        "a thread takes only dismiss, fixed, dispute and fix. Comment this on the pull request itself"
    )]
    NotInThread,
    #[display(
        "someone else has edited the thread's first comment. Give the finding's id, from the gate's comment"
    )]
    ThreadEdited,
    #[display("the gate lists no finding for this thread. Give the id of one from its comment")]
    NoFindingInThread,
    #[display(
        "this thread's finding is one of several, or was also reported in other words. Read them \
         in the gate's comment, and give the id"
    )]
    SeveralInThread,
    #[display("the comment was edited, so write a new one")]
    Edited,
    #[display("its writer is not in `decisions.users`")]
    NotListed,
    #[display("its writer is not one of that gate's `owners`")]
    NotAnOwner,
    #[display("the pull request's author may not decide on it")]
    OwnPullRequest,
    #[display(
        "the pull request's author decides on it only as an admin. Ask another maintainer, or with \
         only one, set `decisions.allow_author = true`"
    )]
    AuthorIsNoAdmin,
    #[display(
        "the pull request's author cannot decide against a severity in `hold`, or a `people` gate. Ask another \
         maintainer, or with only one, set `decisions.allow_author = true`"
    )]
    OwnHold,
    #[display("a gate with `owners` blocks, so one of those or an admin has to give it")]
    OverridesOwners,
    #[display("the code has not changed since that finding. Push the fix, or `dismiss` it")]
    NotCorrected,
    #[display("its writer has no write access")]
    NoWriteAccess,
    #[display("no review was read")]
    NothingRead,
    #[display("this branch is exempt")]
    ExemptBranch,
    #[display("it names another commit than the head")]
    NotTheHead,
    #[display("that commit is not in this pull request")]
    ForeignCommit,
    #[display("that review is not the latest at that commit")]
    NotTheLatest,
    #[display("a later comment replaces it")]
    Replaced,
    #[display("`resume` follows only a stop or a close")]
    NothingToResume,
    #[display("no finding has that id")]
    UnknownFinding,
    #[display("that finding is not open, so it does not block")]
    AlreadyClosed,
    #[display(
        "that finding is dismissed already. A new one that resembles it blocks, so give that one's id, \
         from the gate's comment"
    )]
    ReportedAgain,
    #[display(
        "in this format the verdict decides. A maintainer can `accept` the review, or `dismiss` a `TBR-` id"
    )]
    RuledByVerdict,
    #[display(
        "a review that may have come later rates it worse. Dismiss it again if you still agree"
    )]
    MayBeWorse,
    #[display("a finding can be disputed once")]
    DisputedBefore,
    #[display("no review is left to hear it, so a maintainer decides")]
    NoRoundLeft,
    #[display(
        "a hosted bot takes no dispute. Answer it in the finding's thread in plain words, or ask a \
         maintainer to `dismiss` it"
    )]
    DisputeInThread,
    #[display("for a draft or a fork, it needs the head's full sha")]
    NeedsCommit,
    #[display("the workflow runs no reviewer here. The step above says how to get a review")]
    NothingDue,
    #[display("the configuration has no `[fix]`")]
    NoFixer,
    #[display("the fixer offers no patch for this commit")]
    NoOffer,
    #[display("the patch was offered after it. Read that one, and comment again")]
    OfferedLater,
    #[display("the patch cannot be shown whole and exactly as it is, so take it with `git apply`")]
    NotShownWhole,
    #[display("the patch changes `.github/` or the configuration, so take it with `git apply`")]
    PatchesSetUp,
    #[display("the gate pushes to no fork and no protected branch, so take it with `git apply`")]
    ClosedBranch,
    #[display("another `apply` has pushed that patch")]
    PushedAlready,
    #[display("the patch could not be pushed")]
    NotPushed,
}
