//! Lines of shell, and how the configuration spells them.

pub fn quote(word: &str) -> String {
    // Only a NUL cannot be quoted, and no program can be given one.
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

pub fn in_folder(folder: &str, line: &str) -> String {
    if folder.is_empty() {
        return line.into();
    }
    // `cd` would take `-x` for an option.
    let start = if folder.starts_with('-') { "./" } else { "" };
    format!("(cd {start}{} && {line})", quote(folder))
}

/// Runs every line, and fails if one does.
pub fn each_of(lines: &[String]) -> String {
    if lines.len() < 2 {
        return lines.concat();
    }
    let lines = lines.iter().map(|line| format!("{line} || failed=1\n"));
    format!("{}exit ${{failed:-0}}", String::from_iter(lines))
}

/// A program and its arguments. It is a shell only if the script needs one.
pub fn as_toml(script: &str) -> String {
    let is_plain = !script.contains(['&', '|', ';', '<', '>', '$', '*', '?', '(', '~', '\n']);
    if let Some(mut words) = shlex::split(script).filter(|_| is_plain) {
        if words.first().is_some_and(|word| word.contains('=')) {
            words.insert(0, "env".into());
        }
        let words = Vec::from_iter(words.iter().map(|word| string(word)));
        return format!("[{}]", words.join(", "));
    }
    let is_literal =
        !script.contains("'''") && !script.contains(|c: char| c != '\n' && c.is_control());
    if is_literal && script.contains(['\n', '"']) {
        return format!("[\"sh\", \"-c\", '''\n{script}\n''']");
    }
    format!("[\"sh\", \"-c\", {}]", string(script))
}

/// JSON's strings are TOML's, but for one character.
fn string(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json.replace('\x7f', "\\u007f")
}
