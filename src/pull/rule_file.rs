//! How the agents' own files of rules say what they apply to, and what they import.

use std::collections::HashSet;

use crate::model::words::regex;
use crate::model::{Globs, globs};

/// Empty, or with a slash at its end.
pub fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or("", |end| &path[..=end])
}

/// The folder that the rules at `path` are about. A tool's folder, such as `.claude/` or `.github/`,
/// has the rules for the folder above it.
pub fn folder_ruled(path: &str) -> &str {
    let folder = folder_of(path);
    if folder.starts_with('.') {
        return "";
    }
    folder.find("/.").map_or(folder, |end| &folder[..=end])
}

/// `target` as seen from `folder`. `None` if it leaves the repository.
pub fn resolve(folder: &str, target: &str) -> Option<String> {
    let mut names: Vec<_> = folder.split_terminator('/').collect();
    for name in target.split('/') {
        match name {
            "" => return None,
            "." => {}
            ".." => {
                names.pop()?;
            }
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// A rule between two horizontal lines is no front matter, so that must start with a key.
pub fn split_front_matter(text: &str) -> (&str, &str) {
    let front_matter = regex!(r"(?s)\A---[ \t]*\n(?:[\w-]+:.*?\n)?---[ \t]*(?:\n|\z)").find(text);
    text.split_at(front_matter.map_or(0, |found| found.end()))
}

/// Copilot's `applyTo`, Claude Code's `paths` or Cursor's `globs`. `None` if the rules are for every
/// file, as they are in doubt. Cursor's is no YAML, since it leaves a `*` unquoted.
pub fn globs(front_matter: &str) -> Option<Globs> {
    if regex!(r"(?m)^alwaysApply: *true").is_match(front_matter) {
        return None;
    }
    let entry = regex!(r"(?m)^(?:applyTo|paths|globs):(.*(?:\n(?:[ \t]|- ).*)*)");
    let value = entry.captures(front_matter)?.get(1)?.as_str();
    let value = regex!(r"(?m)(?:^|\s)#.*$|^\s*- |\A\s*\[|\]\s*\z").replace_all(value, " ");
    let mut patterns = Vec::new();
    // A comma parts two globs, unless it is between braces.
    for found in regex!(r#"(?:\{[^}]*\}|[^,"'\n])+"#).find_iter(&value) {
        let written = found.as_str().trim();
        let pattern = match written.trim_start_matches("./").trim_start_matches('/') {
            "" => continue,
            "**" | "**/*" | "*" | ">" | ">-" | "|" => return None,
            folder if folder.ends_with('/') => format!("{folder}**"),
            path if path.contains('/') => path.into(),
            name => format!("**/{name}"),
        };
        globs::compile(&pattern).ok()?;
        patterns.push(pattern);
    }
    (!patterns.is_empty()).then(|| Globs::new(patterns))
}

/// What each `@path` outside code names, whether or not there is such a file.
pub fn imports(text: &str) -> Vec<&str> {
    let code_or_import =
        regex!(r"(?ms)^[ \t]*```.*?^[ \t]*```|`[^`\n]*`|(?:^|[\s(\[*_])@([^\s`]+)");
    let targets = code_or_import
        .captures_iter(text)
        .filter_map(|found| found.get(1));
    let is_punctuation = |c| ".,;:!?)]*_\"'".contains(c);
    targets
        .map(|target| target.as_str().trim_end_matches(is_punctuation))
        .collect()
}

/// Without the lines that hold nothing but one of these imports.
pub fn without_import_lines(text: &str, targets: &HashSet<&str>) -> String {
    let is_import = |line: &str| {
        let target = line.trim().strip_prefix('@');
        target.is_some_and(|target| targets.contains(target))
    };
    let kept: String = text
        .split_inclusive('\n')
        .filter(|line| !is_import(line))
        .collect();
    kept.trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_folder_has_the_rules_for_the_folder_above() {
        for (path, folder) in [
            ("CLAUDE.md", ""),
            (".claude/CLAUDE.md", ""),
            (".github/instructions/web/ui.instructions.md", ""),
            ("web/.cursor/BUGBOT.md", "web/"),
            ("web/ui/.rules.md", "web/ui/"),
        ] {
            assert_eq!(folder_ruled(path), folder);
        }
    }

    #[test]
    fn each_tools_way_to_name_files_is_read() {
        let of = |keys: &str| {
            let globs = globs(&format!("---\n{keys}\n---\n"))?;
            Some(globs.patterns().join(" "))
        };
        for keys in [
            "applyTo: \"web/**, **/*.{ts,tsx}\"",
            "description: UI\nglobs: web/,*.{ts,tsx}\nalwaysApply: false",
            "paths:\n  - 'web/**' # the front end\n  - \"**/*.{ts,tsx}\"\nname: ui",
            "paths: [\"./web/**\", \"**/*.{ts,tsx}\"]",
        ] {
            assert_eq!(of(keys).as_deref(), Some("web/** **/*.{ts,tsx}"), "{keys}");
        }
        for keys in [
            "name: a",
            "globs:",
            "applyTo: '**'",
            "applyTo: a/{b",
            "globs: a/**\nalwaysApply: true",
        ] {
            assert_eq!(of(keys), None, "{keys}");
        }
    }

    #[test]
    fn an_import_may_stand_in_a_sentence_but_not_in_code() {
        let text = "@a.md\nFollow @docs/money.md closely (and @b.md). Not `@c.md`, or me@d.md.\n```\n@e.md\n```\nSee @f.md.";
        assert_eq!(imports(text), ["a.md", "docs/money.md", "b.md", "f.md"]);
    }
}
