//! What a gate's reviews went without: changed files that none read, and guidelines that had no room.

use super::page::Page;
use crate::rules::GateReport;
use crate::text::escape::code;
use crate::text::untrusted;

const IN_VIEW: usize = 5;

pub fn is_empty(gate: &GateReport) -> bool {
    gate.unread.is_empty() && guidelines(gate).is_empty()
}

pub fn write(page: &mut Page, gate: &GateReport) {
    let item = |path: &String| format!("- {}\n", code(&untrusted::line(path)));
    if !gate.unread.is_empty() {
        page.put("**Not read by any reviewer**\n\n");
        page.list_and_fold(IN_VIEW, "file", gate.unread.iter().map(item));
    }
    if !guidelines(gate).is_empty() {
        page.put("**Guidelines left out**, as too long or not readable\n\n");
        page.list_and_fold(IN_VIEW, "guideline", guidelines(gate).iter().map(item));
    }
}

fn guidelines(gate: &GateReport) -> &[String] {
    match gate.rounds.last() {
        Some(last) => &last.scope.guidelines_left_out,
        None => &[],
    }
}
