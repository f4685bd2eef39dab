//! The parts of the Markdown that the comment and the check runs share.

use super::page::Page;
use super::prose::quote;
use super::{finding, opinions, unread, wording};
use crate::model::words::count;
use crate::model::{Actor, Code, Diagnostic, FindingState, Next, Severity, Status, Stop};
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
            self.page
                .put("**Open until the next review says otherwise**\n\n");
        }
        self.page.within(OPEN_BYTES, |page| {
            page.list_and_fold(10, "open finding", lines.into_iter())
        });
    }

    pub fn next(&mut self, gate: Option<&GateReport>, next: &Next) {
        if let Some(Stop { reason, .. }) = gate
            .and_then(|gate| gate.stop.as_ref())
            .filter(|stop| !stop.reason.is_empty())
        {
            let url = gate.and_then(|gate| gate.rounds.last()?.origin.url.as_ref());
            let lead = format!(
                "**{}:** ",
                url.map_or("Why it stopped".into(), |url| link("Why it stopped", url))
            );
            self.page.put(&quote(&lead, &cut(reason, 4_000)));
        }
        if let Some(Request::Failed(error)) = gate.map(|gate| &gate.request) {
            self.page.put(&format!(
                "> **Error:** {}. `{}`\n\n",
                text(error.message.trim_end_matches('.')),
                error.code
            ));
        }
        // Each comment gets a block of its own, for its copy button.
        let commands = match next.actor {
            Actor::Maintainer => next.commands.iter().map(|command| fence(command)).collect(),
            _ if next.commands.is_empty() => String::new(),
            _ => fence(&next.commands.join("\n")),
        };
        let actor = wording::actor(next.actor);
        let whose = gate.map(|gate| self.whose(gate)).unwrap_or_default();
        self.page.put(&format!(
            "**{actor}{whose}:** {}\n\n{commands}",
            text(&next.instruction)
        ));
    }

    pub fn diagnostics<'a>(&mut self, all: impl IntoIterator<Item = &'a Diagnostic>) {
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
            if wording::is_routine(found) && found.is_error() {
                return format!("- Not reviewed yet: {message}. `{}`\n", found.code);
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
            self.page.put(if are_all_news {
                "**Closed by the last review**\n\n"
            } else {
                "**Closed**\n\n"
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
            .fold("What the reviewer says", summary.chain(open));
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

/// Commands of our own, ready to copy.
pub fn fence(commands: &str) -> String {
    match crate::text::bot_commands::as_html(commands) {
        Some(command) => format!("<pre>{command}</pre>\n\n"),
        None => format!("```\n{commands}\n```\n\n"),
    }
}
