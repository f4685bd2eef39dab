//! The files and folders that the configuration names, held against the place that it comes from.

use anyhow::Result;

use super::document::{Document, invalid, tables};
use super::read::parse;
use crate::model::{Config, Diagnostic, Globs, globs};
use crate::text::untrusted::quoted;
use crate::text::{Content, Faults, Member, Unreadable, Value, pointer_to};

/// A commit, or a work tree.
pub trait Tree {
    /// For each path, the file, if there is one.
    fn read(&self, paths: &[&str]) -> Result<Vec<Option<Content>>>;
    fn is_folder(&self, path: &str) -> Result<bool>;
}

/// What is wrong with one item of a list, if anything.
type Check = fn(&dyn Tree, &str) -> Result<Option<Diagnostic>>;

/// Like `parse`, with an error on each guideline that cannot be read, and on each of `paths` that is a folder.
pub fn parse_in(tree: &dyn Tree, path: &str, content: &Content) -> Result<Config> {
    let mut config = parse(path, content);
    let Ok(source) = content else {
        return Ok(config);
    };
    if !config.errors.is_empty() {
        return Ok(config);
    }
    let mut faults = Faults::new(path, source);
    for gate in tables(&Document::parse(source.text()).root, "gates") {
        check_items(tree, gate, "guidelines", check_guideline, &mut faults)?;
        check_items(tree, gate, "paths", check_area, &mut faults)?;
    }
    config.errors = faults.finish();
    Ok(config)
}

fn check_items(
    tree: &dyn Tree,
    gate: &Member,
    key: &str,
    check: Check,
    faults: &mut Faults,
) -> Result<()> {
    for (index, item) in gate.node.list(key).unwrap_or_default().iter().enumerate() {
        if let Value::Text(text) = &item.value
            && let Some(error) = check(tree, text)?
        {
            let pointer = format!("{}/{key}/{index}", pointer_to("/gates", &gate.key));
            faults.at_pointer(item.span.clone(), &pointer, error);
        }
    }
    Ok(())
}

fn check_guideline(tree: &dyn Tree, name: &str) -> Result<Option<Diagnostic>> {
    if globs::is_glob(name) {
        return Ok(None);
    }
    let problem = match tree.read(&[name])?.pop().flatten() {
        // A link is followed when the prompt is written.
        Some(Ok(_) | Err(Unreadable::Symlink)) => return Ok(None),
        Some(Err(cause)) => format!("cannot be used: {}", cause.diagnostic(name).message),
        None => "is not in the commit that the configuration comes from".into(),
    };
    let message = format!("the guideline {} {problem}", quoted(name));
    let help = "Commit it there as text, or take it out of `guidelines`.";
    Ok(Some(invalid(message, help)))
}

/// A glob matches files, so a folder's bare name matches nothing.
fn check_area(tree: &dyn Tree, pattern: &str) -> Result<Option<Diagnostic>> {
    if pattern.contains(['*', '?', '[', '\\']) {
        return Ok(None);
    }
    // With no wildcard, the roots are the names that its braces spell.
    for name in Globs::new(vec![pattern.into()]).roots() {
        if !name.is_empty() && tree.is_folder(name)? {
            let message = format!("{} is a folder, so it matches no file", quoted(name));
            let help = format!("Write {}.", quoted(&format!("{name}/**")));
            return Ok(Some(invalid(message, help)));
        }
    }
    Ok(None)
}
