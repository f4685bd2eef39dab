//! The parts of the Markdown that the comment and the check runs share.

use super::page::Page;
use super::prose::quote;
use super::vocabulary::Vocabulary;
use super::{finding, opinions, unread, wording};
use crate::model::words::count;
use crate::model::{Code, Command, Diagnostic, FindingState, Next, PREFIX, Severity, Status};
use crate::rules::Request;
use crate::rules::{GateReport, ListedFinding, News, Report, State};
use crate::text::escape::{Links, code, link, text};
use crate::text::untrusted::cut;

/// Of open findings, so that who acts next always fits below them.
const OPEN_BYTES: usize = 30_000;

pub struct Sections<'a> {
    pub page: Page,
    pub links: &'a Links,
    pub report: &'a Report,
    /// Whether there are several gates, so that each part has to say whose it is.
    pub names_gates: bool,
}

impl Sections<'_> {
    fn whose(&self, gate: &GateReport) -> String {
        if self.names_gates {
            format!(" ({})", wording::gate(gate))
        } else {
            String::new()
        }
    }

    /// Each open finding on one line, worst first.
    pub fn open(&mut self, gates: &[&GateReport]) {
        let mut open: Vec<_> = gates
            .iter()
            .flat_map(|gate| {
                gate.in_state(FindingState::Open)
                    .map(move |found| (gate, found))
            })
            .collect();
        open.sort_by_key(|(_, listed)| listed.entry.finding.severity);
        let is_mixed = open.iter().any(|(gate, _)| gate.key != open[0].0.key);
        let line = |(gate, listed): &(&&GateReport, &ListedFinding)| {
            let whose = if is_mixed {
                self.whose(gate)
            } else {
                String::new()
            };
            format!("- {}{whose}\n", finding::line(listed, self.links))
        };
        let lines: Vec<_> = open.iter().map(line).collect();
        if !open.is_empty()
            && open
                .iter()
                .all(|(gate, _)| gate.status == Status::ReadyForReview)
        {
            let round = Vocabulary::of(&open[0].0.spec).round;
            self.page.put(&format!(
                "**Open until the next {round} says otherwise**\n\n"
            ));
        }
        self.page.within(OPEN_BYTES, |page| {
            page.list_and_fold(10, "open finding", lines.into_iter())
        });
    }

    /// Who does what, in pieces. `gate` is `None` for a step that belongs to none.
    pub fn step(&self, gate: Option<&GateReport>, next: &Next) -> Vec<String> {
        let mut pieces = Vec::from_iter(gate.and_then(cause));
        let actor = wording::whose_step(gate, next).unwrap_or("Next");
        let whose = gate.map(|gate| self.whose(gate)).unwrap_or_default();
        let mut step = format!("**{actor}{whose}:** {}\n\n", text(&next.instruction));
        // Each comment gets a block of its own, for its copy button.
        let is_comment = |command: &&String| command.starts_with(PREFIX);
        let (comments, others): (Vec<_>, Vec<_>) = next.commands.iter().partition(is_comment);
        if !others.is_empty() {
            let lines: Vec<_> = others.into_iter().map(String::as_str).collect();
            step += &fence(&lines.join("\n"));
        }
        for comment in comments {
            step += &fence(comment);
        }
        let can_be_dismissed_in_thread = |listed: &ListedFinding| {
            let dismiss = Command::Dismiss(listed.entry.id.clone()).to_string();
            listed.entry.finding.url.is_some() && next.commands.contains(&dismiss)
        };
        if gate.is_some_and(|gate| gate.findings.iter().any(can_be_dismissed_in_thread)) {
            step += "A reply in the finding's own thread does too, and needs no id.\n\n";
        }
        pieces.push(step);
        pieces.extend(gate.and_then(|gate| self.changes_since_approvals(gate)));
        pieces
    }

    /// For each person whose approval has ended, a link to what is left for them to read.
    fn changes_since_approvals(&self, gate: &GateReport) -> Option<String> {
        let mut lines = String::new();
        for ended in gate.details.approvals.as_ref()?.ended.iter().take(10) {
            let link =
                self.links
                    .comparison("What has changed", &ended.commit, &self.report.head)?;
            let besides = match ended.is_on_older_base {
                true => ", together with what came from the base",
                false => "",
            };
            lines += &format!("{link} since {} approved{besides}.\n\n", code(&ended.login));
        }
        Some(lines)
    }

    /// `gate` is the one that they are of, if any.
    pub fn diagnostics<'a>(
        &mut self,
        gate: Option<&GateReport>,
        all: impl IntoIterator<Item = &'a Diagnostic>,
    ) {
        let item = |found: &Diagnostic| {
            let place = found.path.as_ref().map(|path| {
                self.links
                    .file(&self.report.head, path, found.line.map(|line| (line, line)))
            });
            let level = if found.is_error() { "Error" } else { "Warning" };
            let place = place
                .map(|place| format!(" in {place}"))
                .unwrap_or_default();
            let message = text(found.message.trim_end_matches('.'));
            if let Some(gate) = gate.filter(|_| wording::is_routine(found) && found.is_error()) {
                let unchecked = Vocabulary::of(&gate.spec).unchecked;
                return format!("- {unchecked}: {message}.\n");
            }
            format!(
                "- **{level}**{place}: {message}. {} `{}`\n",
                text(&found.help),
                found.code
            )
        };
        let (errors, warnings): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|found| found.is_error());
        self.page
            .list_and_fold(8, "error", errors.into_iter().map(item));
        self.page
            .list_and_fold(3, "warning", warnings.into_iter().map(item));
    }

    /// What is wrong with the gate, what its last review closed, and then, folded, the rest.
    pub fn details(&mut self, gate: &GateReport) {
        if gate.diagnostics.is_empty()
            && gate.findings.is_empty()
            && gate.details.opinions.is_none()
            && gate.summary.is_none()
            && unread::is_empty(gate)
        {
            return;
        }
        if self.names_gates && !self.page.put(&format!("#### {}\n\n", wording::gate(gate))) {
            return;
        }
        let is_shown_elsewhere = |found: &&Diagnostic| match found.code {
            Code::PanelReviewerFailed | Code::PanelUnstructured => gate.details.opinions.is_some(),
            code => code == Code::ReviewerFailed,
        };
        self.diagnostics(
            Some(gate),
            gate.diagnostics
                .iter()
                .filter(|found| !is_shown_elsewhere(found)),
        );

        let is_closed = |listed: &&ListedFinding| !listed.entry.stands();
        // A pass that rests on a presumption says so, however many reviews ago that was.
        let is_in_view = |listed: &&ListedFinding| {
            listed.news == News::Closed
                || gate.status.passes() && listed.entry.state == State::PresumedFixed
        };
        let (recent, earlier): (Vec<_>, Vec<_>) =
            gate.findings.iter().filter(is_closed).partition(is_in_view);
        if !recent.is_empty() {
            let are_all_news = recent.iter().all(|listed| listed.news == News::Closed);
            let round = Vocabulary::of(&gate.spec).round;
            self.page.put(&if are_all_news {
                format!("**Closed by the last {round}**\n\n")
            } else {
                "**Closed**\n\n".into()
            });
        }
        self.page
            .list_and_fold(5, "closed finding", recent.into_iter().map(finding::closed));
        match &gate.details.opinions {
            Some(view) => opinions::write(&mut self.page, self.links, &self.report.head, view),
            None => {
                self.serious_deferred(gate);
                self.in_full(gate);
            }
        }
        self.deferred(gate);
        unread::write(&mut self.page, gate);
        self.page.fold(
            &format!("{} closed before", count(earlier.len(), "finding")),
            earlier.into_iter().map(finding::closed),
        );
    }

    /// What would merge unfixed is not folded away, if it is serious.
    fn serious_deferred(&mut self, gate: &GateReport) {
        let mut serious = gate.sorted(FindingState::Deferred);
        serious.retain(|listed| {
            listed.is_late || listed.entry.finding.severity.is_at_least(Severity::High)
        });
        if !serious.is_empty() {
            self.page.put("**Deferred, not fixed**\n\n");
        }
        self.page.list(
            serious
                .iter()
                .take(5)
                .map(|listed| format!("- {}\n", finding::line(listed, self.links))),
        );
    }

    fn in_full(&mut self, gate: &GateReport) {
        let has_words = |listed: &&ListedFinding| {
            listed
                .entry
                .finding
                .body
                .as_ref()
                .is_some_and(|body| !body.trim().is_empty())
        };
        let open = gate
            .sorted(FindingState::Open)
            .into_iter()
            .filter(has_words);
        let open = open.map(|listed| {
            format!(
                "{}\n\n{}",
                finding::line(listed, self.links),
                finding::explanation(listed)
            )
        });
        let summary = gate
            .summary
            .iter()
            .map(|summary| quote("**Summary:** ", summary));
        self.page
            .fold(Vocabulary::of(&gate.spec).explanations, summary.chain(open));
    }

    fn deferred(&mut self, gate: &GateReport) {
        let deferred = gate.sorted(FindingState::Deferred);
        let item = |listed: &&ListedFinding| {
            let fate = match (listed.is_filed(), gate.spec.takes_findings()) {
                (false, _) => " · not filed".into(),
                (true, true) => String::new(),
                // These formats reuse their own ids, so `dismiss` takes this one.
                (true, false) => format!(" · {}", code(&listed.entry.archive_id.to_string())),
            };
            let body = listed
                .entry
                .finding
                .body
                .as_ref()
                .map(|body| quote("", &cut(body, 1_000)));
            format!(
                "{}{fate}\n\n{}{}",
                finding::line(listed, self.links),
                body.unwrap_or_default(),
                finding::other_wordings(listed)
            )
        };
        let all = count(deferred.len(), "deferred finding");
        let filing = wording::filing(self.report);
        let title = match deferred.iter().filter(|listed| listed.is_filed()).count() {
            0 => all,
            filed if filed == deferred.len() => format!("{all}, {filing}"),
            filed => format!("{all}, {filed} {filing}"),
        };
        self.page.fold(&title, deferred.iter().map(item));
    }
}

/// The stop or the failure that a gate's next step answers.
fn cause(gate: &GateReport) -> Option<String> {
    if let Request::Failed(error) = &gate.request {
        let message = text(error.message.trim_end_matches('.'));
        return Some(format!("> **Error:** {message}.\n\n"));
    }
    let stop = gate.stop.as_ref().filter(|stop| !stop.reason.is_empty())?;
    let lead = match gate
        .rounds
        .last()
        .and_then(|round| round.origin.url.as_ref())
    {
        Some(url) => link("Why it stopped", url),
        None => "Why it stopped".into(),
    };
    Some(quote(&format!("**{lead}:** "), &cut(&stop.reason, 4_000)))
}

/// Commands of our own, ready to copy.
pub fn fence(commands: &str) -> String {
    match crate::text::bot_commands::as_html(commands) {
        Some(command) => format!("<pre>{command}</pre>\n\n"),
        None => format!("```\n{commands}\n```\n\n"),
    }
}
