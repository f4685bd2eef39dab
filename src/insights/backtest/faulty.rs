//! Which of the lines that a fix changes were the bug.

use std::collections::HashSet;

use crate::model::words::regex;
use crate::text::hunks;

/// What a fix does to its source files.
pub struct Repair {
    pub files: Vec<RepairedFile>,
    /// Rust keeps its unit tests in the file that they test.
    pub adds_inline_test: bool,
}

pub struct RepairedFile {
    pub path: String,
    /// With no context, and without those of tests.
    pub hunks: String,
    /// The lines of code that the fix changes or removes, and does not only move.
    pub faulty: Vec<usize>,
}

impl Repair {
    /// From each file's path and hunks.
    pub fn of(changed: Vec<(String, String)>) -> Self {
        let adds_inline_test = changed.iter().any(|(_, hunks)| adds_test(hunks));
        let mut files = Vec::new();
        for (path, all) in changed {
            let hunks = hunks::each(&all).filter(|hunk| !is_test(hunk)).collect();
            files.push(RepairedFile {
                path,
                hunks,
                faulty: Vec::new(),
            });
        }
        let added: HashSet<_> = files
            .iter()
            .flat_map(|file| added_code(&file.hunks))
            .map(behaviour)
            .collect();
        for file in &mut files {
            file.faulty = hunks::removed(&file.hunks)
                .filter(|(_, line)| is_code(line) && !added.contains(&behaviour(line)))
                .map(|(number, _)| number)
                .collect();
        }
        Self {
            files,
            adds_inline_test,
        }
    }

    /// The lines of code that it adds and removes.
    pub fn size(&self) -> usize {
        let lines = self.files.iter().flat_map(|file| file.hunks.lines());
        let changed = lines.filter_map(|line| line.strip_prefix(['+', '-']));
        changed.filter(|line| is_code(line)).count()
    }

    /// Whether most of its new code is away from the faulty lines. Those may then only have made
    /// room for it.
    pub fn is_mostly_elsewhere(&self) -> bool {
        let mut at_fault = 0;
        let mut elsewhere = 0;
        for file in &self.files {
            for hunk in hunks::each(&file.hunks) {
                let added = added_code(hunk).count();
                if hunks::removed(hunk).any(|(number, _)| file.faulty.contains(&number)) {
                    at_fault += added;
                } else {
                    elsewhere += added;
                }
            }
        }
        let has_fault = self.files.iter().any(|file| !file.faulty.is_empty());
        has_fault && elsewhere > at_fault
    }
}

fn adds_test(hunks: &str) -> bool {
    regex!(r"(?m)^\+\s*#\[(?:\w+::)?test\b").is_match(hunks)
}

/// Git names the enclosing item after a hunk's numbers.
fn is_test(hunk: &str) -> bool {
    adds_test(hunk) || regex!(r"^@@ [^@]* @@ (?:pub )?mod tests?\b").is_match(hunk)
}

fn added_code(hunks: &str) -> impl Iterator<Item = &str> {
    let added = hunks.lines().filter_map(|line| line.strip_prefix('+'));
    added.filter(|line| is_code(line))
}

/// No comment, import, version number or lone bracket.
pub fn is_code(line: &str) -> bool {
    let does_nothing = regex!(concat!(
        r"^\s*(?://|/\*|[#*]\s|--\s|import\s|from \S+ import|use \S+::|#include)",
        r#"|= require\(|^\W*(?i:version)\W*[=:]\W*[0-9]|^\t"[\w./-]+"\s*$"#
    ));
    line.contains(char::is_alphanumeric) && !is_prose(line) && !does_nothing.is_match(line)
}

/// As in a docstring: a run of plain words, where no keyword, quote or operator shows code.
fn is_prose(line: &str) -> bool {
    let has_code = regex!(
        r#"^\s*(?:["'`]|(?:and|assert|elif|for|if|not|or|raise|return|while|yield)\b)|[=({;]"#
    );
    regex!(r"(?:[A-Za-z]+[,.]? ){4}[A-Za-z]").is_match(line) && !has_code.is_match(line)
}

/// The line without its white space, its comment and the words of its messages. An `if` is the same
/// after a new branch is put before it.
fn behaviour(line: &str) -> String {
    let wording =
        regex!(r#"\s#\s.*|\s//\s[A-Za-z]+\s[A-Za-z].*|"[^"]*[a-z]+ [a-z]+ [a-z]+[^"]*"|\s"#);
    let line = regex!(r"^\W*(?:else |els?)if\b").replace(line, "if");
    wording.replace_all(&line, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repair(files: &[&str]) -> Repair {
        let named = files.iter().map(|hunks| ("a.rs".into(), (*hunks).into()));
        Repair::of(named.collect())
    }

    #[test]
    fn comments_brackets_and_moved_lines_are_not_the_bug() {
        assert!(is_prose("    It must match the name of the package."));
        assert!(!is_prose("    if paid is not None and late:"));
        let one = "@@ -3,4 +3 @@\n-// Twice\n-charge(2);\n-}\n-  log(a, b);\n+charge(1);\n@@ -20 +16,0 @@\n-*total += 1;\n";
        let files = repair(&[one, "@@ -0,0 +1 @@\n+log(a,b);\n"]).files;
        assert_eq!(
            [&files[0].faulty[..], &files[1].faulty],
            [&[4, 20][..], &[]]
        );
    }

    #[test]
    fn a_reworded_line_is_not_the_bug() {
        for (old, new, is_faulty) in [
            ("pay(a)  # type: int", "pay(a)  # type: float", false),
            ("fail(\"it is paid\")", "fail(\"it is not due\")", false),
            ("\t\"net/url\"", "\t\"regexp\"", false),
            ("if due {", "} else if due {", false),
            ("Version = \"4.1\"", "Version = \"4.2\"", false),
            ("pay(\"eur\")", "pay(\"usd\")", true),
            ("a = b // 2", "a = b / 2", true),
            ("a = b // count", "a = b // total", true),
        ] {
            let found = repair(&[&format!("@@ -1 +1 @@\n-{old}\n+{new}\n")]);
            assert_eq!(!found.files[0].faulty.is_empty(), is_faulty, "{old}");
        }
    }

    #[test]
    fn a_test_in_the_same_file_is_no_part_of_the_repair() {
        let found = repair(&["@@ -1 +1 @@ fn pay() {\n-a(1);\n+a(2);\n\
            @@ -8 +8 @@ mod tests {\n-assert(1);\n+assert(2);\n\
            @@ -9,0 +10,3 @@\n+#[test]\n+fn twice() {\n+b();\n"]);
        assert_eq!(found.files[0].faulty, [1]);
        assert_eq!(found.size(), 2);
        assert!(found.adds_inline_test && !found.is_mostly_elsewhere());
    }

    #[test]
    fn a_line_that_only_makes_room_for_new_code_is_doubted() {
        let call = "@@ -1 +1 @@\n-pay(a)\n+pay(a, b)\n";
        let one_more = format!("{call}@@ -5,0 +6,2 @@\n+# Why\n+b = 1\n");
        assert!(!repair(&[&one_more]).is_mostly_elsewhere());
        assert!(repair(&[&one_more, "@@ -5,0 +6 @@\n+c = 2\n"]).is_mostly_elsewhere());
    }
}
