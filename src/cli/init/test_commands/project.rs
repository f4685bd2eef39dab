//! A repository's files, as far as they tell how it is tested.

use std::collections::BTreeSet;

use crate::model::file_name;
use crate::model::words::regex;

pub struct Project<'a> {
    paths: BTreeSet<String>,
    /// The error says why a file is no text.
    read: &'a dyn Fn(&str) -> Result<String, String>,
}

impl<'a> Project<'a> {
    pub fn new(paths: Vec<String>, read: &'a dyn Fn(&str) -> Result<String, String>) -> Self {
        let paths = paths.into_iter().collect();
        Self { paths, read }
    }

    pub(super) fn has(&self, folder: &str, name: &str) -> bool {
        self.paths.contains(&join(folder, name))
    }

    /// Empty if it is missing or unreadable.
    pub(super) fn text(&self, folder: &str, name: &str) -> String {
        self.read(folder, name).unwrap_or_default()
    }

    /// Empty if it is missing.
    pub(super) fn read(&self, folder: &str, name: &str) -> Result<String, String> {
        if !self.has(folder, name) {
            return Ok(String::new());
        }
        (self.read)(&join(folder, name)).map_err(|why| format!("{name} cannot be read ({why})"))
    }

    /// Likewise.
    pub(super) fn toml(&self, folder: &str, name: &str) -> Result<toml::Value, String> {
        let table = self.read(folder, name)?.parse::<toml::Table>();
        let table = table.map_err(|error| format!("{name} is not TOML ({})", error.message()))?;
        Ok(table.into())
    }

    /// The files in `folder` and below, from there.
    pub(super) fn files_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = join(folder, "");
        let later = self.paths.range(start.clone()..);
        later.map_while(move |path| path.strip_prefix(&start))
    }

    /// For each folder that has a file of one of these names, the first such. Outer folders come first.
    pub(super) fn manifests(&self, names: &[&str]) -> Vec<&str> {
        let rank = |path: &str| names.iter().position(|name| *name == file_name(path));
        let mut found = Vec::from_iter(self.files_in("").filter(|path| rank(path).is_some()));
        found.retain(|path| !is_aside(path));
        found.sort_by_key(|path| (folder_of(path), rank(path)));
        found.dedup_by_key(|path| folder_of(path));
        found
    }

    /// The files of `manifest`'s folder that no other of the `manifests` is closer to.
    pub(super) fn own_files(&self, manifest: &str, manifests: &[&str]) -> Vec<&str> {
        let inner = inner_folders(manifest, manifests);
        let is_own = |file: &&str| inner.iter().all(|inner| below(inner, file).is_none());
        self.files_in(folder_of(manifest)).filter(is_own).collect()
    }
}

/// Samples, fixtures and other people's code have manifests too.
fn is_aside(manifest: &str) -> bool {
    regex!(
        r"(?x)(^|/)(\.[^/]*|examples?|samples?|demos?|playground|templates?|docs?|website|bench|benches|benchmarks?|fuzz
        |tests?|__tests__|spec|e2e|testdata|fixtures?|__fixtures__|vendor|third[-_]party|node_modules|site-packages)/"
    )
    .is_match(manifest)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn join(folder: &str, name: &str) -> String {
    match folder {
        "" => name.into(),
        _ => format!("{folder}/{name}"),
    }
}

/// `path` from `folder`, if it lies in it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(&join(folder, ""))?;
    (!rest.is_empty()).then_some(rest)
}

/// The folders of those `manifests` that lie below this one, from its folder.
pub fn inner_folders<'p>(manifest: &str, manifests: &[&'p str]) -> Vec<&'p str> {
    let from_here = |other: &&'p str| below(folder_of(manifest), folder_of(other));
    manifests.iter().filter_map(from_here).collect()
}

/// The value at a path such as `tool.uv.workspace`.
pub fn at<'v>(value: &'v toml::Value, path: &str) -> Option<&'v toml::Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

/// The strings in the list there.
pub fn strings_at<'v>(value: &'v toml::Value, path: &str) -> Vec<&'v str> {
    let list = at(value, path).and_then(toml::Value::as_array);
    let items = list.into_iter().flatten();
    items.filter_map(toml::Value::as_str).collect()
}
