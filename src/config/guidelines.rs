//! The files that `guidelines` names, held against the place that the configuration comes from.

use std::collections::BTreeSet;

use anyhow::Result;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{convert, tables};
use crate::model::{Code, Config, Diagnostic, globs};
use crate::text::untrusted::quoted;
use crate::text::{Content, Faults, Unreadable, Value, pointer_to};

/// Like `parse`, with an error on each guideline that `read` cannot give as text.
pub fn parse_with_guidelines(
    path: &str,
    content: &Content,
    read: impl FnOnce(&[&str]) -> Result<Vec<Option<Content>>>,
) -> Result<Config> {
    let mut config = super::parse(path, content);
    let reviewing = config.gates().filter_map(|spec| spec.reviewing());
    let named: BTreeSet<_> = reviewing
        .flat_map(|reviewing| &reviewing.guidelines)
        .map(String::as_str)
        .filter(|name| !globs::is_glob(name))
        .collect();
    let (Ok(source), false) = (content, named.is_empty()) else {
        return Ok(config);
    };
    let named = Vec::from_iter(named);
    let files = read(&named)?;

    let table = DeTable::parse_recoverable(source.text()).0;
    let root = convert(&Spanned::new(
        table.span(),
        DeValue::Table(table.into_inner()),
    ));
    let mut faults = Faults::new(path, source);
    for gate in tables(&root, "gates") {
        for (index, item) in gate
            .node
            .list("guidelines")
            .unwrap_or_default()
            .iter()
            .enumerate()
        {
            let Value::Text(name) = &item.value else {
                continue;
            };
            let problem = match named.iter().zip(&files).find(|(named, _)| *named == name) {
                Some((_, None)) => "is not in the commit that the configuration comes from".into(),
                // A link is followed when the prompt is written.
                Some((_, Some(Err(cause)))) if *cause != Unreadable::Symlink => {
                    format!("cannot be used: {}", cause.diagnostic(name).message)
                }
                _ => continue,
            };
            let error = Diagnostic::error(
                Code::ConfigInvalid,
                format!("the guideline {} {problem}", quoted(name)),
            );
            let pointer = format!("{}/guidelines/{index}", pointer_to("/gates", &gate.key));
            faults.at_pointer(
                item.span.clone(),
                &pointer,
                error.help("Commit it there as text, or take it out of `guidelines`."),
            );
        }
    }
    config.errors = faults.finish();
    Ok(config)
}
