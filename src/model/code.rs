//! Every diagnostic code, with what it means and how to fix it. `explain` and `docs/codes.md` both
//! come from this table.

use crate::model::words::words;

macro_rules! codes {
    ($($variant:ident = $word:literal: $meaning:literal => $fix:literal;)+) => {
        words! { Code { $($variant = $word),+ } }

        impl Code {
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),+ }
            }

            pub fn fix(self) -> &'static str {
                match self { $(Self::$variant => $fix),+ }
            }
        }
    };
}

codes! {
    Unreadable = "REVIEW_ARTIFACT_UNREADABLE":
        "The file is not text: its bytes do not decode, or it is a symlink, a submodule or a Git LFS pointer."
        => "Commit it as a regular file in UTF-8, outside Git LFS.";
    ArtifactTooLarge = "REVIEW_ARTIFACT_TOO_LARGE":
        "A file is over 512 KiB, or a panel run has more than 200 review files."
        => "Leave out logs and pasted source, or use fewer reviewers.";
    OutcomeMissing = "STRUCTURED_OUTCOME_MISSING":
        "The review has no top-level fenced block whose info string is `pidex-review-outcome-v1`. One inside a quote, a list, another fence or HTML does not count."
        => "Add the block at the start of a line, after a blank line. `review-gate prompt` prints an example.";
    OutcomeDuplicate = "STRUCTURED_OUTCOME_DUPLICATE":
        "The review has more than one outcome block, or its block stands inside a model's reasoning, where it may be a draft."
        => "Keep the block of the current round and delete the others. Git keeps earlier rounds.";
    OutcomeTooLarge = "STRUCTURED_OUTCOME_TOO_LARGE":
        "The outcome block is over 128 KiB."
        => "Move explanations out of the block, into the Markdown around it.";
    OutcomeParse = "STRUCTURED_OUTCOME_PARSE":
        "The outcome block is never closed, is not strict JSON, or has a key twice in one object."
        => "Write plain JSON: double quotes, no comments, no trailing commas, each key once. Close the fence.";
    OutcomeInvalid = "REVIEW_OUTCOME_INVALID":
        "The payload is not an object with exactly `schemaVersion`, `verdict`, `contractDisposition` and `findings`, its verdict is not this gate's, it has more than 20 findings, or qa's `BLOCKED` comes with findings or an expansion."
        => "Change the key or value that the error points at. `review-gate schema outcome --gate GATE` prints the shape.";
    SchemaVersionInvalid = "REVIEW_SCHEMA_VERSION_INVALID":
        "`schemaVersion` names another format."
        => "Set it to `pidex-review-outcome-v1`.";
    DispositionInvalid = "REVIEW_DISPOSITION_INVALID":
        "`contractDisposition` is not a known value."
        => "Use `in_contract`, or one of the five expansions if a maintainer has to decide on the scope.";
    FindingInvalid = "REVIEW_FINDING_INVALID":
        "A finding has a missing, extra or wrong field, a repeated `findingId`, a `disposition` that its other fields contradict, or text that the format forbids."
        => "Change the field that the error points at. An active finding has seven fields before `review2`; any other has fourteen.";
    ApprovedActive = "REVIEW_MATRIX_APPROVED_ACTIVE":
        "The verdict approves, yet a finding is active."
        => "Reject if the finding blocks. Remove it if it is fixed. Defer it as `new` and `tbr_immediate` if it can wait.";
    RejectionEmpty = "REVIEW_REJECTION_EMPTY":
        "The verdict rejects, yet no finding is active."
        => "List each blocker as `assigned` and `active`, or approve.";
    RoutingMismatch = "STRUCTURED_ROUTING_MISMATCH":
        "The last ROUTING disagrees with the payload's verdict, or its `context_file` names another file."
        => "Make ROUTING repeat the payload's verdict and this file's name, or delete it.";
    RouteMismatch = "REVIEW_ROUTE_MISMATCH":
        "A rejection's ROUTING does not send the work back to whoever corrects it."
        => "Make `route_to` end in `planner` for critic, and in `implementer` for the other gates.";
    PanelReviewInvalid = "PANEL_REVIEW_INVALID":
        "A panel review is a JSON object that breaks the format: a missing key, a wrong type or value, a repeated id or key."
        => "Change what the error points at, or run that reviewer again. `review-gate schema panel-review` prints the shape.";
    PanelSynthesisInvalid = "PANEL_SYNTHESIS_INVALID":
        "A synthesis breaks the format, has a `contested` finding without a `disagreement`, or has no review beside it."
        => "Change what the error points at, or run the synthesis again. `review-gate schema panel-synthesis` prints the shape.";
    PanelUnstructured = "PANEL_UNSTRUCTURED":
        "Warning: a reviewer or the synthesis did not answer with one JSON object. The text is shown, and no verdict is taken from it."
        => "Read it, or run that model again and ask for JSON alone.";
    PanelReviewerFailed = "PANEL_REVIEWER_FAILED":
        "Warning: the run's manifest says that a reviewer timed out, failed or printed nothing."
        => "Run the panel again if that reviewer's opinion matters.";
    PanelManifestIgnored = "PANEL_MANIFEST_IGNORED":
        "Warning: the run's `manifest.json` cannot be read, so failed reviewers are not shown."
        => "Commit the manifest as the panel wrote it, or delete it.";
    PanelTagSuspect = "PANEL_TAG_SUSPECT":
        "Warning: a synthesis finding's tag does not fit its sources, or a source is no reviewer of the run."
        => "Check the finding against the reviews, or run the synthesis again.";
    PanelBlockerShipped = "PANEL_BLOCKER_SHIPPED":
        "Warning: the synthesis says `ship`, although a reviewer said `reject` or there is a `blocker` finding."
        => "Read the objection before you merge. With `blocker` in `hold`, a maintainer has to accept it.";
    Ambiguous = "REVIEW_ARTIFACT_AMBIGUOUS":
        "One commit brings two valid reviews for the same gate and plan, so neither is known to be the later."
        => "Delete them in one commit, then commit one review in the next.";
    HistoryInvalid = "REVIEW_HISTORY_INVALID":
        "A review cannot count where it stands: it comes after the last round, an approval from a side branch that never saw the rejection, or an earlier review put back in place of the latest."
        => "Restore the latest counted review, or write a new one if a round is due. After the last round, only a maintainer's `resume` opens another.";
    CorrectionMissing = "REVIEW_CORRECTION_MISSING":
        "A review would pass the gate, but nothing changed since the rejection. That text never counts."
        => "Commit a correction, then write a new review in its place. If the rejection was wrong, a maintainer can `accept`.";
    Removed = "REVIEW_ARTIFACT_REMOVED":
        "The latest review was deleted before the gate passed."
        => "Restore the file from the commit that the error names.";
    Unsigned = "REVIEW_UNSIGNED":
        "The gate has `signers`, and the commit that brings this review has no valid SSH signature by one of them."
        => "Have the reviewer amend and sign that commit, or record and sign a new review. If a force-push replaced a signed commit, check with `--pr N` or `--previous-head SHA`.";
    NotCounted = "REVIEW_NOT_COUNTED":
        "Warning: this review came while the gate was waiting for a maintainer, so it does not count."
        => "A maintainer comments `accept` or `resume`. After `resume`, write a new review.";
    FindingNotAssigned = "REVIEW_FINDING_NOT_ASSIGNED":
        "Warning: a later review calls a finding `assigned` that was not active in the round before."
        => "Keep the ids of the round before. Mark anything else `new` or `fix_induced`.";
    NoteIgnored = "REVIEW_NOTE_IGNORED":
        "Warning: a file among a gate's reviews has no outcome block and no ROUTING, and is taken as a note."
        => "Add an outcome block if it is a review. Otherwise move it, or list it in `ignore`.";
    PayloadForbidden = "CORRECTION_PAYLOAD_FORBIDDEN":
        "A correction's handoff holds an outcome block. Only reviewers give verdicts."
        => "Delete the block from the handoff.";
    CorrectionRouting = "CORRECTION_ROUTING_INVALID":
        "A correction's last ROUTING does not say `COMPLETE`, or does not go back to a waiting reviewer."
        => "End the handoff with `verdict: COMPLETE` and a `route_to` that ends in the reviewer's name, even if findings remain.";
    Stale = "REVIEW_STALE":
        "The pull request's own change is no longer what was reviewed. This blocks with `stale = \"block\"`, and is a warning with `\"warn\"`."
        => "Review the current code, or have a maintainer `accept` it.";
    ReleaseHold = "REVIEW_RELEASE_HOLD":
        "A gate passes with a serious finding deferred. This blocks if the severity is in `hold`, and is a warning for `Critical` and `Security` otherwise."
        => "A maintainer reads the finding and comments `accept`.";
    HistoryIncomplete = "HISTORY_INCOMPLETE":
        "A head that a force-push replaced is unknown or can no longer be fetched, so a rejection may be missing."
        => "A maintainer checks the pull request's timeline and comments `override`.";
    LimitExceeded = "LIMIT_EXCEEDED":
        "The pull request has more commits, files, reviews, errors or force-pushes than the gate reads, and was not judged."
        => "Split it, or have a maintainer comment `override`.";
    ConfigChanged = "CONFIG_CHANGED":
        "Warning: the pull request changes the gate's configuration. The change applies only once it is on the default branch."
        => "A maintainer reads the change before merging.";
    ConfigInvalid = "CONFIG_INVALID":
        "The configuration is not valid TOML, or has an unknown key or a wrong value."
        => "Change the line that the error points at. If the broken file is already in force, a maintainer comments `override` on the pull request that repairs it.";
    GitIgnored = "REVIEW_ARTIFACT_GIT_IGNORED":
        "Warning: there is no review in git, but git ignores files that look like reviews."
        => "Bring one into git with `review-gate record --gate GATE FILE`.";
    AnswerInvalid = "REVIEW_ANSWER_INVALID":
        "The answer is prose, is cut off, comes from a failed run, gives two verdicts, or names a commit that is not the pull request's. The gate never picks a verdict out of such text."
        => "Run the reviewer again, with `review-gate review` or the output of `review-gate prompt`.";
    NoReview = "NOT_A_REVIEW":
        "`validate` was given a file that is in none of the three formats."
        => "Name a review, or pass `--gate` to see what this file lacks to be one.";
    Unwatched = "REVIEW_ARTIFACT_UNWATCHED":
        "Warning: a changed file beside the review folders holds an outcome block, but belongs to no gate, so its verdict counts for nothing."
        => "Move it to a gate's folder, such as `.reviews/code-review/`, or add its folder to that gate's `artifacts`.";
    FindingsInvalid = "FINDINGS_INVALID":
        "A review in the findings format is not one JSON object, lacks a key, has an unknown key or a wrong value, or has more than 100 findings."
        => "Change what the error points at. `review-gate schema findings` prints the shape.";
    NotAnswered = "FINDING_NOT_ANSWERED":
        "Warning: the latest review says nothing about an open finding, so it stays open."
        => "The next review lists it in `earlier` as `fixed`, `open` or `withdrawn`.";
    UnknownFinding = "FINDING_UNKNOWN":
        "Warning: `earlier` names an id that no finding of this gate has. That entry is left out."
        => "Copy each id from the prompt.";
    NotPlaced = "FINDING_NOT_PLACED":
        "Warning: a finding names a path or line that the reviewed commit lacks. It counts, without a location."
        => "Give the path from the repository's root, and the line as it is numbered after the change.";
    NothingChanged = "REVIEW_OF_UNCHANGED_CODE":
        "Warning: a review closes a finding although the code is the same as at the last review. The finding stays."
        => "Commit a fix, or comment `/review-gate dispute` with the finding's id and your reason.";
    ReviewsUnseen = "REVIEWS_NOT_VISIBLE":
        "A gate keeps its reviews on the pull request, and this command was not told which one."
        => "Run it again with `--pr N`, and a token in GITHUB_TOKEN or GH_TOKEN.";
    ReviewerFailed = "REVIEWER_FAILED":
        "The reviewer gave no usable answer for this commit. That spent no round."
        => "Mend the cause, then comment `/review-gate review`. A new push is reviewed too.";
    ForeignMarker = "REVIEW_POSTER_UNKNOWN":
        "Warning: a review on the pull request carries the gate's marker, but its account is not in `posters`. It is ignored."
        => "If that account is your reviewer's, add it to `posters` on the default branch.";
    BotNotice = "BOT_NOTICE":
        "Warning: a hosted bot said that it skipped this commit, failed or ran out of quota. That is no review."
        => "Mend the cause, then ask the bot again.";
    BotUnrecognised = "BOT_TEXT_UNRECOGNISED":
        "Warning: a hosted bot posted something that the gate does not know. It does not count as a finished review."
        => "Ask the bot again. If its wording has changed, update review-gate; until then a maintainer can `override`.";
    BotSkippedFiles = "BOT_FILES_SKIPPED":
        "Warning: a hosted bot's latest review left out some changed files. Those that it could not review are still due."
        => "Ask the bot again. If it cannot review them, a maintainer reads them and comments `accept`.";
    NotCovered = "FILES_NOT_REVIEWED":
        "Warning: no review was shown these files as they are, because the change is too large or a part of its review failed."
        => "After a failure, ask for the review again: only these files are sent. Otherwise raise `max_parts`, or a maintainer decides.";
    SubmoduleMoved = "SUBMODULE_NOT_REVIEWED":
        "Warning: a submodule points to another commit. A reviewer sees the two commit names, and none of the code."
        => "Read what changed in the submodule yourself.";
    ApprovalNotCounted = "APPROVAL_NOT_COUNTED":
        "Warning: a `people` gate does not count this approval. Its writer has no say in the gate or had a part in the change, or it cannot be tied to this code."
        => "Have the current code approved by someone who may, and who wrote none of it.";
}
