//! The settings with which actionlint passes the workflows. Version 1.7.12 lacks two of GitHub's words.

use std::path::Path;

use super::choices::Choices;

struct Exception {
    /// By which settings show that they have it.
    word: &'static str,
    lines: &'static str,
}

const CACHE_MODE: Exception = Exception {
    word: "cache-mode",
    lines: r#"  .github/workflows/review-gate-*.yml:
    # This key keeps a pull request's tests from writing the cache. actionlint 1.7.12 does not know it.
    ignore: ['unexpected key "cache-mode"']
"#,
};

const COPILOT_REQUESTS: Exception = Exception {
    word: "copilot-requests",
    lines: r#"  .github/workflows/review-gate*.yml:
    # With this permission, Copilot CLI needs no secret. actionlint 1.7.12 does not know it.
    ignore: ['unknown permission scope "copilot-requests"']
"#,
};

/// What the `present` settings lack, if anything.
pub fn missing_settings(it: Choices, has_fix_workflow: bool, present: &str) -> Option<String> {
    let mut needed = Vec::new();
    let mut token_logins = it.reviewers().token_logins();
    if has_fix_workflow || it.args.tests {
        needed.push(CACHE_MODE);
    }
    if has_fix_workflow {
        token_logins.extend(it.fixers().token_logins());
    }
    if !token_logins.is_empty() {
        needed.push(COPILOT_REQUESTS);
    }
    needed.retain(|exception| !present.contains(exception.word));
    let lines: String = needed.iter().map(|exception| exception.lines).collect();
    (!lines.is_empty()).then(|| format!("paths:\n{lines}"))
}

/// For a repository whose own settings still refuse a workflow.
pub fn advice(it: Choices, has_fix_workflow: bool, root: &Path) -> Option<String> {
    let path = it.survey.actionlint_settings?;
    let present = std::fs::read_to_string(root.join(path)).unwrap_or_default();
    let missing = missing_settings(it, has_fix_workflow, &present)?;
    Some(format!(
        "\nFor actionlint to pass, add this to {path}:\n\n{missing}"
    ))
}
