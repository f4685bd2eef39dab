//! What `cargo fuzz` calls. Each function feeds one parser, and renders what it finds.

use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::formats::answer::Answer;
use crate::formats::fix::{self, AttemptRecord, Proposal};
use crate::formats::outcome::FORMAT;
use crate::formats::panel::{Reply, ReplyKind};
use crate::formats::saved::{Marker, SavedReview};
use crate::formats::{Artifact, parse_file};
use crate::git;
use crate::model::{Builtin, Diagnostic, Format, Round, any_error, reproduced_in};
use crate::output::terminal::{self, Palette};
use crate::rules::commands;
use crate::text::{Source, escape, untrusted};

pub type Parser = fn(&[u8]);

pub const PARSERS: &[(&str, Parser)] = &[
    ("answer", answer),
    ("payload", payload),
    ("routing", routing),
    ("marker", marker),
    ("bots", crate::sources::hosted::bots::fuzz),
    ("comment", comment),
    ("git", git_output),
    ("config", config),
    ("fix", fix),
    ("junit", junit),
];

fn show(diagnostics: &[Diagnostic]) {
    for found in diagnostics.iter().take(5) {
        assert!(!terminal::diagnostic(found, Palette::default()).contains(untrusted::is_hazard));
        assert!(!escape::text(&found.message).contains('\n'));
    }
}

fn review(bytes: &[u8], format: Format) {
    let Ok(source) = Source::decode(bytes) else {
        return;
    };
    let body = parse_file(format, Ok(source), "");
    for (gate, round) in [
        (Builtin::Security, Round::INITIAL),
        (Builtin::Qa, Round::THIRD),
    ] {
        let reading = Artifact {
            gate: gate.into(),
            path: "1.md".into(),
            body: body.clone(),
        }
        .read(round);
        assert_eq!(reading.review.is_none(), any_error(&reading.diagnostics));
        show(&reading.diagnostics);
    }
}

fn answer(bytes: &[u8]) {
    let Ok(source) = Source::decode(bytes) else {
        return;
    };
    for format in [Format::Outcome, Format::Findings] {
        review(bytes, format);
        show(
            &Answer::parse(Rc::clone(&source), format, "-")
                .err()
                .unwrap_or_default(),
        );
    }
}

fn payload(bytes: &[u8]) {
    review(
        &[format!("```{FORMAT}\n").as_bytes(), bytes, b"\n```"].concat(),
        Format::Outcome,
    );
    let reply = Reply::parse(Source::decode(bytes));
    [ReplyKind::Review, ReplyKind::Synthesis]
        .into_iter()
        .for_each(|role| show(&reply.check(role, "1.json")));
}

fn routing(bytes: &[u8]) {
    let rest = r#""verdict": "APPROVED", "contractDisposition": "in_contract", "findings": []"#;
    let approval =
        format!("```{FORMAT}\n{{\"schemaVersion\": \"{FORMAT}\", {rest}}}\n```\n<!-- ROUTING");
    review(&[approval.as_bytes(), bytes].concat(), Format::Outcome);
}

/// The bytes are read as a review's body, and as what a marker holds, since random ones never unpack.
fn marker(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let packed = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1));
    let _ = (
        crate::formats::thread::marked_finding(&text),
        SavedReview::from_file(&text),
    );
    assert_eq!(Marker::read(&format!("> {text}")), Marker::Absent);
    for body in [&*text, &format!("<!-- review-gate:review v1 {packed} -->")] {
        let Marker::Found(saved, _) = Marker::read(body) else {
            continue;
        };
        assert_eq!(
            Marker::read(&format!("{}\n{text}", saved.marker())),
            Marker::Found(saved.clone(), saved.digest())
        );
        if let Ok(stored) = &saved.outcome {
            for form in stored.ever_shorter(&saved.gate).take(2) {
                show(&form.artifact(&saved.gate).read_in_any_round().1.diagnostics);
            }
        }
    }
}

fn comment(bytes: &[u8]) {
    let comment = String::from_utf8_lossy(bytes);
    commands::find(&comment, &commands::Place::Conversation);
    let thread = commands::Place::Thread(Ok(crate::model::FindingId::own("F-0")));
    commands::find(&comment, &thread);
    let quoted: String = comment
        .split(['\n', '\r'])
        .map(|line| format!("> {line}\n"))
        .collect();
    assert!(commands::find(&quoted, &thread).is_empty());
}

fn git_output(bytes: &[u8]) {
    let _ = (
        git::diff::parse(&mut &*bytes, |_| true),
        git::read_header(&mut &*bytes),
    );
    git::parse_commits(&String::from_utf8_lossy(bytes));
}

fn config(bytes: &[u8]) {
    let config = crate::config::parse("gate.toml", &Source::decode(bytes));
    show(&config.errors);
    config.kind_of(".reviews/qa/1.md");
}

fn junit(bytes: &[u8]) {
    for case in crate::formats::junit::read(bytes).unwrap_or_default() {
        let _ = case.line_in(&case.message);
    }
}

fn fix(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let packed = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1));
    let _ = (
        Proposal::from_file(bytes),
        AttemptRecord::read(&format!("<!-- review-gate:fix v1 {packed} -->")),
        reproduced_in(&text),
    );
    show(&fix::answer::claims(&text, &[]).err().unwrap_or_default());
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Stored files, and what a marker holds.
    fn samples() -> Vec<Vec<u8>> {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/stored");
        let mut paths: Vec<_> = std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths.sort();
        let files: Vec<_> = paths
            .iter()
            .filter_map(|path| std::fs::read(path).ok())
            .collect();
        let unpack = |file: &Vec<u8>| match Marker::read(&String::from_utf8_lossy(file)) {
            Marker::Found(saved, _) => serde_json::to_vec(&saved).ok(),
            _ => None,
        };
        let parcels: Vec<_> = files.iter().filter_map(unpack).collect();
        assert!(!parcels.is_empty());
        [files, parcels].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: crate::support::share_of(256), rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_damaged_file_breaks_no_parser(
            mut bytes in prop::sample::select(samples()),
            edits in prop::collection::vec((any::<Index>(), 0..9_usize, prop::collection::vec(any::<u8>(), 0..3)), 0..3),
        ) {
            for (place, length, new) in edits {
                let start = place.index(bytes.len());
                bytes.splice(start..bytes.len().min(start + length), new);
            }
            // The bots have samples of their own.
            PARSERS.iter().filter(|(name, _)| *name != "bots").for_each(|(_, parser)| parser(&bytes));
        }
    }
}
