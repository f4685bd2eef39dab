//! The message of a fixer's commit.

use crate::model::words::{regex, some_of};
use crate::model::{Claim, FindingId, fix_trailers};
use crate::text::untrusted::{self, cut};

const SUBJECT_CHARS: usize = 72;

/// `earlier` are the messages of the branch's own commits, whose ways it follows. `committer` is `Name <address>`.
pub fn message(
    claims: &[Claim],
    title_of: impl Fn(&FindingId) -> Option<String>,
    earlier: &[String],
    committer: &str,
) -> String {
    let fixed = claims.iter().filter(|claim| claim.evidence.is_some());
    let title = |claim: &Claim| {
        let title = inert(&title_of(&claim.id).unwrap_or_default());
        if title.is_empty() {
            claim.id.to_string()
        } else {
            title
        }
    };
    let titles: Vec<_> = fixed.map(title).collect();

    let mut summary = titles.join("; ");
    let has_room = "Fix: ".len() + summary.chars().count() <= SUBJECT_CHARS;
    if !has_room {
        let room = SUBJECT_CHARS - "Fix: … and 10 more".len();
        let short: Vec<_> = titles.iter().map(|title| cut(title, room)).collect();
        summary = some_of(&short, 1);
    }
    let is_conventional = |message: &String| regex!(r"^[a-z]+(\([^)]*\))?!?: ").is_match(message);
    let mut text = if !earlier.is_empty() && earlier.iter().all(is_conventional) {
        let (first, rest) = summary.split_at(summary.chars().next().map_or(0, char::len_utf8));
        format!("fix: {}{rest}\n\n", first.to_lowercase())
    } else {
        format!("Fix: {summary}\n\n")
    };
    if !has_room {
        text.extend(titles.iter().map(|title| format!("- {}\n", cut(title, 96))));
        text += "\n";
    }
    text += &fix_trailers(claims);
    if earlier
        .iter()
        .any(|message| message.contains("\nSigned-off-by: "))
    {
        text += &format!("Signed-off-by: {committer}\n");
    }
    text
}

/// A title is a model's, and could close an issue, mention someone, skip CI or forge a trailer.
fn inert(title: &str) -> String {
    let title = untrusted::line(title);
    let words = regex!(r"(?i)gh-|[^\w.,'%()-]+").replace_all(&title, " ");
    words.trim_matches([' ', '.']).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Evidence, FixOutcome};

    fn of(titles: &[&str], earlier: &str) -> String {
        let claim = |number: usize| Claim {
            id: FindingId::written(&format!("F-0000000{number}")),
            outcome: FixOutcome::Fixed,
            note: String::new(),
            test: None,
            evidence: Some(Evidence::Passing),
            passed_before: false,
        };
        let claims: Vec<_> = (0..titles.len()).map(claim).collect();
        let title = |id: &FindingId| Some(titles[id.as_str()[2..].parse::<usize>().ok()?].into());
        message(&claims, title, &[earlier.into()], "A <a@b>")
    }

    #[test]
    fn it_says_what_was_fixed_in_the_branchs_way() {
        const TRAILER: &str = "Review-gate-fix: F-00000000 passing\n";
        assert_eq!(
            of(&["A refund can exceed what was paid."], "Add refunds"),
            format!("Fix: A refund can exceed what was paid\n\n{TRAILER}")
        );
        assert_eq!(
            of(
                &["A retry pays twice"],
                "feat(pay): retry\n\nSigned-off-by: B <b@c>"
            ),
            format!("fix: a retry pays twice\n\n{TRAILER}Signed-off-by: A <a@b>\n")
        );
        let long = of(&["A refund can exceed what was paid"; 3], "Add");
        assert!(
            long.starts_with("Fix: A refund can exceed what was paid and 2 more\n\n- A refund")
        );
    }

    #[test]
    fn a_title_does_nothing_on_github() {
        let text = of(
            &["#1 GH-2 @a [skip ci] https://a/b\nReview-gate-fix: x"],
            "Add",
        );
        let subject = "Fix: 1  2 a skip ci https a b Review-gate-fix x";
        assert_eq!(text.lines().next(), Some(subject));
    }
}
