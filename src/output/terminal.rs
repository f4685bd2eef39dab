//! Reports and diagnostics for a terminal.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::wording;
use crate::model::words::some_of;
use crate::model::{
    Attempt, Diagnostic, FindingState, FixOutcome, FixResult, Next, Severity, Status,
};
use crate::rules::{GateReport, ListedFinding, News, Report, State};
use crate::text::untrusted::{cut, line};
use crate::text::{columns, untrusted};

#[derive(Clone, Copy, Default)]
pub struct Palette {
    pub colour: bool,
}

impl Palette {
    fn renderer(self) -> Renderer {
        if self.colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        }
        .term_width(400)
    }

    pub fn verdict(self, good: bool, text: &str) -> String {
        let colour = if good {
            AnsiColor::Green
        } else {
            AnsiColor::Red
        };
        let style = if self.colour {
            colour.on_default().bold()
        } else {
            Style::new()
        };
        format!("{style}{text}{style:#}")
    }
}

/// As a compiler prints it.
pub fn diagnostic(diagnostic: &Diagnostic, palette: Palette) -> String {
    let level = match diagnostic.is_error() {
        true if wording::is_routine(diagnostic) => Level::NOTE,
        true => Level::ERROR,
        false => Level::WARNING,
    };
    let mut group = Group::with_title(
        level
            .primary_title(line(&diagnostic.message))
            .id(diagnostic.code.word()),
    );
    let position = wording::position(diagnostic).map(|position| line(&position));
    if let (Some(snippet), Some(number)) = (&diagnostic.snippet, diagnostic.line) {
        let label = diagnostic
            .pointer
            .as_deref()
            .filter(|pointer| !pointer.is_empty())
            .map(line);
        let mark = AnnotationKind::Primary
            .span(snippet.mark.clone())
            .label(label);
        group = group.element(
            Snippet::source(&snippet.text)
                .path("@")
                .line_start(number)
                .annotation(mark),
        );
    } else if position.is_some() {
        group = group.element(Origin::path("@"));
    }
    let text = palette
        .renderer()
        .render(&[group.element(Level::HELP.message(line(&diagnostic.help)))]);
    // The renderer counts the column within the cut snippet, so the true position replaces its own.
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    if let (Some(position), Some(origin)) = (position, lines.get_mut(1)) {
        origin.replace_range(origin.find('@').unwrap_or(0).., &position);
    }
    lines.join("\n") + "\n\n"
}

pub fn diagnostics(all: &[Diagnostic], palette: Palette) -> String {
    all.iter().map(|found| diagnostic(found, palette)).collect()
}

/// The verdict comes last, where a terminal leaves it in view.
pub fn report(report: &Report, palette: Palette) -> String {
    let mut text: String = report
        .all_diagnostics()
        .map(|found| diagnostic(found, palette))
        .collect();
    for found in &report.gates {
        let next = found
            .next
            .clone()
            .filter(|_| wording::has_next_step(report));
        text += &gate(
            &GateReport {
                next,
                ..found.clone()
            },
            palette,
        );
    }
    let mut rows = Vec::new();
    for decision in &report.decisions {
        let why = wording::why(decision)
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        rows.push((
            wording::label(decision, report),
            wording::decision(decision) + &why,
        ));
    }

    for attempt in &report.fixes {
        rows.push((
            "fix",
            format!("attempt {} {}", attempt.number, wording::attempt(attempt)),
        ));
    }
    if let Some(end) = report.fixes.last().and_then(|last| last.end.as_ref()) {
        for claim in &end.findings {
            if claim.outcome != FixOutcome::Fixed {
                rows.push(("fixer", format!("{} {}", claim.id, claim.note)));
            }
        }
    }
    if wording::has_next_step(report)
        && let Some(step) = &report.next
    {
        rows.extend(next(None, step));
    }
    if report.status == Status::NoReviews && report.waiver.is_none() {
        for glob in &report.searched {
            rows.push(("looked in", glob.clone()));
        }
    }
    let uncommitted = if report.uncommitted {
        " and uncommitted work"
    } else {
        ""
    };
    let verdict = palette.verdict(!report.blocked, &wording::headline(report));
    let base = report
        .base_name
        .as_ref()
        .map(|name| format!(", against {}", line(name)))
        .unwrap_or_default();
    format!(
        "{text}{verdict} ({} at {}{uncommitted}{base})\n{}",
        report.status,
        report.head.short(),
        table(rows)
    )
}

pub fn gate(gate: &GateReport, palette: Palette) -> String {
    let origin = gate.rounds.last().map(|round| {
        format!(
            "{}, {}",
            round.review_id,
            wording::author(&round.origin.author).replace('`', "")
        )
    });
    in_full(gate.sorted(FindingState::Open), palette) + &summary(origin, gate, palette)
}

/// A review that has just come is not yet committed or signed, and may never be posted. So its origin is left out.
pub fn just_reviewed(gate: &GateReport, palette: Palette) -> String {
    // Nothing else shows why these were reported, and they are often real.
    let mut minor = gate.sorted(FindingState::Deferred);
    minor.retain(|listed| {
        listed.news == News::Stated && listed.entry.finding.severity.is_at_least(Severity::Medium)
    });
    let explained = gate.sorted(FindingState::Open).into_iter().chain(minor);
    in_full(explained, palette) + &summary(None, gate, palette)
}

fn in_full<'a>(findings: impl IntoIterator<Item = &'a ListedFinding>, palette: Palette) -> String {
    let findings = findings.into_iter();
    findings
        .filter_map(|listed| on_source(listed, palette))
        .collect()
}

fn summary(origin: Option<String>, gate: &GateReport, palette: Palette) -> String {
    let mut rows = Vec::new();
    if !gate.rounds.is_empty() {
        rows.push(("rounds", wording::story(gate)));
    }
    if let Some(origin) = origin {
        rows.push(("review", origin));
    }
    if let Some(summary) = &gate.summary {
        rows.push(("summary", cut(&line(summary), 600)));
    }
    if let Some(stop) = &gate.stop {
        rows.push(("stopped", cut(&line(&stop.reason), 600)));
    }
    for opinion in gate.details.opinions.iter().flat_map(|all| &all.reviewers) {
        rows.push((
            "reviewer",
            format!(
                "{}: {}",
                line(&opinion.id),
                opinion.verdict.map_or(opinion.status.word(), |v| v.word())
            ),
        ));
    }
    if !gate.unread.is_empty() {
        let paths: Vec<_> = gate.unread.iter().map(|path| line(path)).collect();
        rows.push(("not read", some_of(&paths, 10)));
    }
    for listed in gate.sorted(FindingState::Open) {
        rows.push(("open", finding(listed)));
    }
    for listed in gate.sorted(FindingState::Deferred) {
        let filed = match (listed.is_filed(), gate.spec.takes_findings()) {
            (false, _) => String::new(),
            (true, true) => ", to be filed".into(),
            // These formats reuse their own ids, so `dismiss` takes this one.
            (true, false) => format!(", to be filed as {}", listed.entry.archive_id),
        };
        rows.push(("deferred", finding(listed) + &filed));
    }
    for listed in gate
        .findings
        .iter()
        .filter(|listed| listed.news == News::Closed)
    {
        let presumed = if listed.entry.state == State::PresumedFixed {
            ", presumed fixed"
        } else {
            ""
        };
        rows.push((listed.entry.state().word(), finding(listed) + presumed));
    }
    if let Some(step) = &gate.next {
        rows.extend(next(Some(gate), step));
    }
    format!(
        "{}: {}\n{}\n",
        gate.key,
        palette.verdict(gate.status.passes(), gate.status.word()),
        table(rows)
    )
}

/// What an attempt did, with the evidence for each finding.
pub fn attempt(attempt: &Attempt, palette: Palette) -> String {
    let mut rows = Vec::new();
    for claim in attempt.end.iter().flat_map(|end| &end.findings) {
        rows.push(("finding", format!("{} {}", claim.id, claim.note)));
        let test = claim
            .test
            .as_ref()
            .map(|name| format!(": {name}"))
            .unwrap_or_default();
        rows.push(("evidence", format!("{}{test}", wording::evidence(claim))));
    }
    let what = line(&wording::attempt(attempt));
    let what = palette.verdict(attempt.result() == Some(FixResult::Pushed), &what);
    format!("Fix attempt {} {what}\n{}", attempt.number, table(rows))
}

/// Id, severity, title and place, on one line.
pub fn finding(listed: &ListedFinding) -> String {
    let finding = &listed.entry.finding;
    let words = [
        Some(listed.entry.id.as_str()),
        Some(finding.severity_word()),
        finding.title.as_deref(),
    ];
    let words: Vec<_> = words
        .into_iter()
        .flatten()
        .map(|word| cut(&line(word), 200))
        .collect();
    let stated = listed
        .stated
        .as_ref()
        .map(|stated| format!("{}:{}", stated.path, stated.line));
    let place = finding
        .location
        .as_ref()
        .map(ToString::to_string)
        .or(stated);
    let mut text = words.join(" ");
    if let Some(place) = place {
        text += &format!(" ({})", line(&place));
    }
    if let Some(by) = wording::reporters(finding) {
        text += &format!(", {by}");
    }
    text
}

/// A finding as a compiler would show it. `None` if it has no words.
fn on_source(listed: &ListedFinding, palette: Palette) -> Option<String> {
    let entry = &listed.entry;
    let finding = &entry.finding;
    let title = cut(&line(finding.title.as_ref()?), 200);
    let level = if entry.is_open() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let level = level.with_name(finding.severity_word());
    let mut group = Group::with_title(level.primary_title(title).id(line(entry.id.as_str())));
    let source: Vec<_> = untrusted::lines(&listed.excerpt.join("\n"))
        .lines()
        .map(|text| cut(&text.replace('\t', "    "), 200))
        .collect();
    let source = source.join("\n");
    match (finding.path(), finding.lines()) {
        (Some(path), Some((first, _))) if !source.trim().is_empty() => {
            let mark = AnnotationKind::Primary
                .span(source.len() - source.trim_start().len()..source.trim_end().len());
            group = group.element(
                Snippet::source(&source)
                    .path(line(path))
                    .line_start(first as usize)
                    .fold(false)
                    .annotation(mark),
            );
        }
        (Some(path), _) => group = group.element(Origin::path(line(path))),
        (None, _) => {}
    }
    let shown = |text: &String| {
        cut(
            untrusted::lines(text).replace('\t', "    ").trim_end(),
            2_000,
        )
    };
    group = group.elements(
        finding
            .body
            .iter()
            .map(|body| Level::NOTE.with_name("why").message(shown(body))),
    );
    group = group.elements(
        finding
            .suggestion
            .iter()
            .map(|lines| Level::HELP.with_name("instead").message(shown(lines))),
    );
    Some(palette.renderer().render(&[group]) + "\n\n")
}

fn next(gate: Option<&GateReport>, next: &Next) -> Vec<(&'static str, String)> {
    let mut rows = vec![("next", wording::step(gate, next))];
    for command in &next.commands {
        rows.push(("", format!("  {command}")));
    }
    rows
}

fn table(rows: Vec<(&str, String)>) -> String {
    let mut table = String::new();
    for (label, text) in rows {
        let label = columns::left(&label.to_lowercase(), 9);
        table += &format!("  {label} {}\n", line(&text));
    }
    table
}
