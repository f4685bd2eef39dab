//! The payload: each gate's verdicts, and how they go with the findings.

use std::collections::HashSet;

use super::block::FORMAT;
use super::finding;
use super::prose::Outline;
use crate::model::words::words;
use crate::model::{
    Builtin, Code, Diagnostic, Gate, Identity, Review, Round, Ruling, Silence, Stop, StopKind,
    Verdict, limits,
};
use crate::text::{Faults, Field, Node, Object, Shape, Source, untrusted};

words! {
    Contract {
        Within = "in_contract",
        Scope = "scope_expansion",
        Architecture = "architecture_expansion",
        Acceptance = "acceptance_expansion",
        Evidence = "evidence_expansion",
        ThreatModel = "threat_model_expansion",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Approving,
    Rejecting,
    Stop,
    /// Approves with no active finding; with one, the controls are still to build.
    Conditional,
}

/// A gate's verdicts. The plainest of each stance comes first.
pub fn stances(gate: &Gate) -> &'static [(Verdict, Stance)] {
    use Stance::*;
    use Verdict::*;
    match gate.builtin() {
        Some(Builtin::Security) => &[
            (Approved, Approving),
            (ApprovedWithControls, Conditional),
            (Rejected, Rejecting),
        ],
        Some(Builtin::Qa) => &[(Complete, Approving), (Failed, Rejecting), (Blocked, Stop)],
        _ => &[
            (Approved, Approving),
            (ApprovedWithComments, Approving),
            (Rejected, Rejecting),
        ],
    }
}

impl Stance {
    pub fn of(word: &str, gate: &Gate) -> Option<(Verdict, Self)> {
        stances(gate)
            .iter()
            .copied()
            .find(|(verdict, _)| verdict.word() == word)
    }

    /// A verdict's stance, whichever gate has it.
    pub fn of_any(verdict: Verdict) -> Self {
        let mut all = Builtin::ALL
            .iter()
            .flat_map(|gate| stances(&(*gate).into()));
        all.find(|(known, _)| *known == verdict)
            .map_or(Self::Stop, |(_, stance)| *stance)
    }

    pub fn verdict(self, gate: &Gate) -> &'static str {
        let found = stances(gate).iter().find(|(_, stance)| *stance == self);
        found.map_or("", |(verdict, _)| verdict.word())
    }

    /// The column of the verdict table, given whether a finding is active.
    pub fn settled(self, any_active: Option<bool>) -> Option<Self> {
        match self {
            Self::Conditional => Some(if any_active? {
                Self::Rejecting
            } else {
                Self::Approving
            }),
            other => Some(other),
        }
    }
}

pub fn shape(gates: &[Gate], modes: &[Round]) -> Shape {
    let mut verdicts: Vec<_> = gates
        .iter()
        .flat_map(|gate| stances(gate))
        .map(|(v, _)| *v)
        .collect();
    verdicts.sort();
    verdicts.dedup();
    let verdicts = Shape::OneOf(verdicts.into_iter().map(Verdict::word).collect());
    let findings = Shape::List(
        Box::new(Shape::AnyOf(finding::shapes(modes))),
        Some(limits::FINDINGS),
    );
    Shape::Object(Object::closed(vec![
        Field::required("schemaVersion", Shape::one_of(&[FORMAT]), "")
            .code(Code::SchemaVersionInvalid),
        Field::required(
            "verdict",
            verdicts,
            "A rejection needs an active finding, and an approval has none.",
        ),
        Field::required(
            "contractDisposition",
            Shape::one_of(Contract::WORDS),
            "An expansion stops for a maintainer.",
        )
        .code(Code::DispositionInvalid),
        Field::required("findings", findings, "It may be empty."),
    ]))
}

/// As much as could be established, so that later checks still run on a faulty payload.
#[derive(Default)]
pub struct Payload {
    pub verdict: Option<(Verdict, Stance)>,
    pub any_active: Option<bool>,
    contract: Option<Contract>,
    findings: Option<Vec<finding::Finding>>,
}

impl Payload {
    pub fn stance(&self) -> Option<Stance> {
        self.verdict?.1.settled(self.any_active)
    }

    /// Whether it sends the work back for a correction.
    pub fn rejects(&self) -> bool {
        self.contract == Some(Contract::Within) && self.stance() == Some(Stance::Rejecting)
    }

    /// `json` is the payload as it was written, in `source`.
    pub fn review(
        self,
        json: &Node,
        source: &Source,
        outline: &Outline,
        path: &str,
    ) -> Option<Review> {
        let stance = self.stance()?;
        let stop = |kind| Stop::new(kind, outline.first_paragraph.clone().unwrap_or_default());
        let stop = match self.contract? {
            Contract::Within if stance == Stance::Stop => Some(Stop {
                label: "the reviewer could not test",
                ..stop(StopKind::Blocked)
            }),
            Contract::Within => None,
            Contract::Scope => Some(stop(StopKind::Scope)),
            Contract::Architecture => Some(stop(StopKind::Architecture)),
            Contract::Acceptance => Some(stop(StopKind::Acceptance)),
            Contract::Evidence => Some(stop(StopKind::Evidence)),
            Contract::ThreatModel => Some(stop(StopKind::ThreatModel)),
        };
        let is_stop = stop.is_some();
        let findings =
            self.findings?
                .into_iter()
                .zip(json.list("findings")?)
                .map(|(finding, node)| {
                    let section = outline.section(source.text(), &finding.finding_id);
                    finding.into_model(
                        (path.into(), source.line(node.span.start)),
                        section,
                        is_stop,
                    )
                });
        Some(Review {
            ruling: Some(match stance {
                Stance::Approving => Ruling::Approves,
                Stance::Stop | Stance::Rejecting | Stance::Conditional => Ruling::Rejects,
            }),
            silence: match stance {
                Stance::Stop => Silence::NoOpinion,
                _ => Silence::Closes,
            },
            identity: Identity::Given,
            verdict: Some(self.verdict?.0),
            findings: findings.collect(),
            stop,
            ..Review::default()
        })
    }
}

pub fn check(root: &Node, gate: &Gate, round: Round, faults: &mut Faults) -> Payload {
    shape(std::slice::from_ref(gate), &[]).check(
        root,
        "the payload",
        "",
        Code::OutcomeInvalid,
        faults,
    );
    let findings = root.list("findings");
    let mut ids = HashSet::new();
    let mut active = Vec::new();
    let mut unsure = findings.is_none();
    for (index, node) in findings.unwrap_or_default().iter().enumerate() {
        let pointer = format!("/findings/{index}");
        let id = node.text("findingId");
        if let Some(id) = id.filter(|id| !ids.insert(*id)) {
            let message = format!("`findingId` {} is used twice", untrusted::quoted(id));
            let error = Diagnostic::error(Code::FindingInvalid, message);
            faults.at_value(
                node,
                &pointer,
                "findingId",
                error.help("Give each finding its own id."),
            );
        }
        match finding::check(node, &pointer, round, faults) {
            Some(true) => active.push(id.map_or(pointer, untrusted::quoted)),
            Some(false) => {}
            None => unsure = true,
        }
    }
    let payload = Payload {
        verdict: root.text("verdict").and_then(|word| Stance::of(word, gate)),
        any_active: (!unsure || !active.is_empty()).then_some(!active.is_empty()),
        contract: root.text("contractDisposition").and_then(Contract::parse),
        findings: root.get("findings").and_then(Node::typed),
    };
    check_matrix(root, &payload, &active, gate, faults);
    payload
}

fn check_matrix(
    root: &Node,
    payload: &Payload,
    active: &[String],
    gate: &Gate,
    faults: &mut Faults,
) {
    let Some((verdict, stance)) = payload.verdict else {
        return;
    };
    let approve = Stance::Approving.verdict(gate);
    let reject = Stance::Rejecting.verdict(gate);
    let mut report = |key, code, message: String, help: String| {
        faults.at_value(root, "", key, Diagnostic::error(code, message).help(help));
    };
    match (stance, payload.contract, payload.any_active) {
        (Stance::Stop, contract, _) => {
            if root
                .list("findings")
                .is_some_and(|findings| !findings.is_empty())
            {
                let help = format!("Empty the list if you could not test, or use \"{reject}\".");
                report(
                    "findings",
                    Code::OutcomeInvalid,
                    format!("{verdict} has no findings"),
                    help,
                );
            }
            if contract.is_some_and(|contract| contract != Contract::Within) {
                let message = format!("{verdict} does not go with an expansion");
                let help = format!("Use \"in_contract\", or keep the expansion with \"{reject}\".");
                report("contractDisposition", Code::OutcomeInvalid, message, help);
            }
        }
        (Stance::Approving, Some(Contract::Within), Some(true)) => report(
            "verdict",
            Code::ApprovedActive,
            format!(
                "{verdict} has an active finding: {}",
                crate::model::words::some_of(active, 5)
            ),
            format!(
                "If it blocks, use \"{reject}\". If it is fixed, remove it. If it can wait, make it \
                 \"new\" and \"tbr_immediate\", with the seven archive fields."
            ),
        ),
        (Stance::Rejecting, Some(Contract::Within), Some(false)) => report(
            "verdict",
            Code::RejectionEmpty,
            format!("{verdict} has no active finding"),
            format!(
                "List each blocker with `relation` \"assigned\" and `disposition` \"active\". \
                 If there is none, use \"{approve}\"."
            ),
        ),
        _ => {}
    }
}
