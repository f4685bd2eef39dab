//! What each finding's thread should say now, and has not said yet.

use std::collections::{HashMap, HashSet};

use super::wording;
use crate::formats::thread::{self, Told};
use crate::model::{
    Command, Config, Decision, FindingId, FindingState, Logins, NotTaken, Post, Thread, Verb,
    limits,
};
use crate::rules::{Dispute, GateReport, ListedFinding, Report, State, TrackedFinding, Waiver};
use crate::text::escape::{code, link, text};
use crate::text::untrusted::{cut, line};

const NOTE_CHARS: usize = 300;
const LAST_LINE_START: &str = "<sub>";

/// What is to be done in one thread.
pub struct Update<'a> {
    pub thread: &'a Thread,
    /// Whether it should be resolved, if that is to change.
    pub resolve: Option<bool>,
    /// The new text of its first comment.
    pub first: Option<String>,
    /// Each starts with its marker.
    pub replies: Vec<(Told, String)>,
}

type Found<'a> = (&'a GateReport, &'a ListedFinding);

/// Only for the threads in which something is to be done.
pub fn updates<'a>(threads: &'a [Thread], report: &Report, config: &Config) -> Vec<Update<'a>> {
    // With no review read, every finding would look gone.
    if !report.evaluated {
        return Vec::new();
    }
    let findings = by_name(report);
    let mut refusals = refusals(report);
    let mut updates = Vec::new();
    for thread in threads {
        let own_id = thread::finding_of(&thread.post, &config.posters);
        let name = own_id.clone().or(FindingId::of_thread(&thread.post.url));
        let found = name.and_then(|name| findings.get(&name).copied());
        let view = View {
            thread,
            report,
            config,
            // Whoever edited its first comment may have made it another finding's.
            found: found.filter(|_| !thread.post.is_tampered),
            own_id,
            told: told(thread, &config.posters).collect(),
        };
        let update = view.update(refusals.remove(&thread.post.id).unwrap_or_default());
        if update.resolve.is_some() || update.first.is_some() || !update.replies.is_empty() {
            updates.push(update);
        }
    }
    updates
}

/// The gate's replies in a thread, oldest first.
pub fn told<'a>(thread: &'a Thread, posters: &Logins) -> impl Iterator<Item = (Told, &'a Post)> {
    let posts = thread.replies.iter().map(|reply| &reply.post);
    posts.filter_map(|post| Some((Told::read(post, posters)?, post)))
}

/// The gate's replies that only say again what one before them said, as two runs at once can leave.
pub fn repeats<'a>(thread: &'a Thread, posters: &Logins) -> Vec<&'a Post> {
    let mut in_force = HashSet::new();
    let mut repeats = Vec::new();
    for (told, post) in told(thread, posters) {
        match told {
            Told::Closed => in_force.remove(&Told::Reopened),
            Told::Reopened => in_force.remove(&Told::Closed),
            Told::Upheld | Told::Refused(_) => false,
        };
        if !in_force.insert(told) && post.is_ours {
            repeats.push(post);
        }
    }
    repeats
}

/// Each finding under its ids and its threads. Of several with one name, one that still stands.
fn by_name(report: &Report) -> HashMap<&FindingId, Found<'_>> {
    let mut named = HashMap::new();
    for gate in &report.gates {
        for listed in &gate.findings {
            let entry = &listed.entry;
            let ids = [&entry.id].into_iter().chain(&entry.aliases);
            for name in ids.chain(entry.threads()) {
                let known: &mut Found = named.entry(name).or_insert((gate, listed));
                if entry.state() < known.1.entry.state() {
                    *known = (gate, listed);
                }
            }
        }
    }
    named
}

/// By thread, the first refused command of each comment.
fn refusals(report: &Report) -> HashMap<u64, Vec<&Decision>> {
    let mut by_thread: HashMap<_, Vec<_>> = HashMap::new();
    let mut comments = HashSet::new();
    let mut by_writer = HashMap::new();
    for decision in &report.decisions {
        let Some(thread) = decision.thread else {
            continue;
        };
        if decision.not_taken().is_none() || !comments.insert(decision.comment) {
            continue;
        }
        let count = by_writer.entry(&decision.by).or_insert(0);
        *count += 1;
        if *count <= limits::REFUSALS_PER_WRITER {
            by_thread.entry(thread).or_default().push(decision);
        }
    }
    by_thread
}

/// One thread, with all that decides what it should say.
struct View<'a, 'r> {
    thread: &'a Thread,
    report: &'r Report,
    config: &'r Config,
    found: Option<Found<'r>>,
    /// The finding that the gate has started it for. `None` for a bot's thread, or a person's.
    own_id: Option<FindingId>,
    told: Vec<(Told, &'a Post)>,
}

impl<'a> View<'a, '_> {
    fn update(&self, refused: Vec<&Decision>) -> Update<'a> {
        let news = self.news();
        let first = self.first_comment();
        let has_changed = news.is_some() || first.is_some();
        let closes_now = matches!(news, Some((Told::Closed, _)));
        let unanswered = refused
            .into_iter()
            .filter(|decision| !self.is_answered(decision, closes_now));
        let refusals = unanswered.filter_map(|it| self.refusal(it));
        let marked = |(told, words): (Told, String)| (told, format!("{}\n{words}", told.marker()));
        Update {
            thread: self.thread,
            resolve: self.resolution(has_changed),
            first,
            replies: refusals.chain(news).map(marked).collect(),
        }
    }

    fn has_told(&self, wanted: Told) -> bool {
        self.told.iter().any(|(told, _)| *told == wanted)
    }

    /// Whether the last thing that it was told of its finding is that it is closed.
    fn says_closed(&self) -> bool {
        let mut told = self.told.iter().map(|(told, _)| *told);
        told.rfind(|told| matches!(told, Told::Closed | Told::Reopened)) == Some(Told::Closed)
    }

    fn has_taken(&self, verb: Verb) -> bool {
        self.report.decisions.iter().any(|decision| {
            let taken = decision.in_force().map(|command| command.verb());
            decision.thread == Some(self.thread.post.id) && taken == Some(verb)
        })
    }

    fn news(&self) -> Option<(Told, String)> {
        let (gate, listed) = self.found?;
        let entry = &listed.entry;
        if !entry.stands() {
            // A bot has many remarks that never blocked, and nobody waits to hear of those.
            let is_awaited = self.own_id.is_some()
                || entry.was_open
                || self.has_taken(Verb::Dismiss)
                || self.has_taken(Verb::Fixed);
            let is_news = is_awaited && !self.says_closed();
            return is_news.then(|| (Told::Closed, closed(self.report, gate, listed)));
        }
        if self.says_closed() {
            let head = self.report.head.short();
            return Some((
                Told::Reopened,
                noted(&format!("Open again at {head}."), entry),
            ));
        }
        let is_upheld = entry.dispute == Dispute::Refused && self.has_taken(Verb::Dispute);
        (is_upheld && !self.has_told(Told::Upheld)).then(|| {
            let words = "The reviewer has heard the dispute, and keeps this finding.";
            (Told::Upheld, noted(words, entry))
        })
    }

    /// Whether it is a dispute that is refused only in hindsight, and whose answer is another reply.
    fn is_answered(&self, decision: &Decision, closes_now: bool) -> bool {
        if !matches!(decision.command, Some(Command::Dispute(_))) {
            return false;
        }
        let closed_since =
            |(told, post): &(Told, &Post)| *told == Told::Closed && post.created > decision.time;
        match decision.not_taken() {
            Some(NotTaken::AlreadyClosed) => closes_now || self.told.iter().any(closed_since),
            Some(NotTaken::Edited) => self
                .found
                .is_some_and(|(_, listed)| listed.entry.dispute.was_heard()),
            _ => false,
        }
    }

    fn refusal(&self, decision: &Decision) -> Option<(Told, String)> {
        let told = Told::Refused(decision.comment);
        if self.has_told(told) || self.is_by_other_bot(decision) {
            return None;
        }
        let label = link("Not taken", &decision.url);
        Some((
            told,
            format!("{label}: {}.", text(&wording::why(decision)?)),
        ))
    }

    /// A bot that quotes a command may answer the refusal with another quotation.
    fn is_by_other_bot(&self, decision: &Decision) -> bool {
        let is_bot = decision.by.as_ref().is_none_or(|by| by.ends_with("[bot]"));
        is_bot && !decision.standing.is_author
    }

    fn first_comment(&self) -> Option<String> {
        let first = &self.thread.post;
        // An edit of another account's comment would count as tampering.
        if !first.is_ours || first.is_tampered {
            return None;
        }
        let (finding, old) = first.body.trim_end().rsplit_once('\n')?;
        let new = last_line(self.standing()?, self.own_id.as_ref()?);
        (old.starts_with(LAST_LINE_START) && old != new).then(|| format!("{finding}\n{new}"))
    }

    fn standing(&self) -> Option<&'static str> {
        let Some((_, listed)) = self.found else {
            return self.is_green().then_some("It does not block");
        };
        Some(match listed.entry.is_open() {
            true if self.report.is_merged => "It was open at the merge",
            true if self.report.waiver == Some(Waiver::Override) => {
                "It is open, and an override lets this commit merge"
            }
            _ => standing(&listed.entry, self.config.advisory),
        })
    }

    /// An advisory gate never blocks, and its open findings should stay in view.
    fn is_green(&self) -> bool {
        !self.report.blocked && self.report.waiver != Some(Waiver::Advisory)
    }

    fn resolution(&self, has_changed: bool) -> Option<bool> {
        if !self.config.resolve_threads || self.own_id.is_none() || self.report.is_merged {
            return None;
        }
        let entry = self.found.map(|(_, listed)| &listed.entry);
        // Where conversations must be resolved, a deferred finding's would hold the merge up.
        if self.is_green() || entry.is_some_and(|entry| !entry.stands()) {
            return (!self.thread.is_resolved).then_some(true);
        }
        // A person may resolve an open one, and is not argued with.
        let blocks_again = has_changed && entry.is_some_and(TrackedFinding::is_open);
        (blocks_again && self.thread.is_resolved).then_some(false)
    }
}

pub(super) fn standing(entry: &TrackedFinding, is_advisory: bool) -> &'static str {
    match entry.state() {
        FindingState::Open if is_advisory => {
            "It would block the merge, if the gate were not advisory"
        }
        FindingState::Open => "It blocks the merge",
        FindingState::Deferred => "It is deferred, and does not block",
        FindingState::Fixed => "It is fixed",
        FindingState::Withdrawn => "It is withdrawn",
        FindingState::Dismissed => "It is dismissed",
    }
}

/// Of a thread's first comment.
pub(super) fn last_line(standing: &str, id: &FindingId) -> String {
    format!("{LAST_LINE_START}{standing}: {}</sub>", code(id.as_str()))
}

fn closed(report: &Report, gate: &GateReport, listed: &ListedFinding) -> String {
    let entry = &listed.entry;
    let by = |verb| {
        let is_it = |decision: &&Decision| {
            decision.in_force().is_some_and(|command| {
                command.verb() == verb && command.finding().is_some_and(|id| listed.is_named(id))
            })
        };
        let decision = report.decisions.iter().rfind(is_it)?;
        Some(link(&code(decision.by.as_deref()?), &decision.url))
    };
    let mut rounds = gate.rounds.iter();
    let round = rounds.rfind(|round| Some(&round.review_id) == entry.closed_in.as_ref());
    let commit = round.map_or(&report.head, |round| &round.commit).short();
    let maintainer = |verb| by(verb).unwrap_or("a maintainer".into());
    match entry.state {
        State::Dismissed => format!("Dismissed by {}.", maintainer(Verb::Dismiss)),
        State::Withdrawn => noted("Withdrawn by the reviewer.", entry),
        State::PresumedFixed => {
            format!("Presumed fixed in {commit}: its lines changed, and it was not reported again.")
        }
        _ if entry.closed_in.is_none() => format!("Fixed, says {}.", maintainer(Verb::Fixed)),
        _ => format!("Fixed in {commit}."),
    }
}

/// With what was last said of the finding.
fn noted(words: &str, entry: &TrackedFinding) -> String {
    match &entry.note {
        Some(note) => format!("{words} {}", text(&cut(&line(note), NOTE_CHARS))),
        None => words.into(),
    }
}
