//! Fills in the files that `init` writes.
//!
//! `%name%` is a value. A line such as `#if name !other` keeps the lines after it, up to the next `#if`
//! or `#end`, only if the first value is set and the second is not.

use std::collections::BTreeMap;

pub type Values = BTreeMap<&'static str, String>;

pub fn fill(template: &str, values: &Values) -> String {
    let (mut text, mut is_kept) = (String::new(), true);
    for line in template.lines() {
        if let Some(names) = line.strip_prefix("#if ") {
            is_kept = names.split(' ').all(|name| {
                values.contains_key(name.trim_start_matches('!')) != name.starts_with('!')
            });
        } else if line == "#end" {
            is_kept = true;
        } else if is_kept {
            text += &fill_line(line, values);
            text.push('\n');
        }
    }
    text
}

/// A value of several lines keeps the indentation of the first.
fn fill_line(line: &str, values: &Values) -> String {
    let new_line = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
    let fill = |line: String, (name, value): (_, &String)| {
        line.replace(&format!("%{name}%"), &value.replace('\n', &new_line))
    };
    values.iter().fold(line.into(), fill)
}
