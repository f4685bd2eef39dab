//! The configurations that the base had where the pull request met it.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::graph::{At, Graph};
use super::repository::Repository;
use crate::config;
use crate::model::{Config, Digest, Format, Gate, GateSpec, ReviewSource};

/// Only those that differ from today's, and have no errors.
#[derive(Clone, Default)]
pub struct EarlierConfigs(pub Vec<(At, Rc<Config>)>);

impl EarlierConfigs {
    pub fn read(graph: &Graph, repository: &dyn Repository, today: &Config) -> Result<Self> {
        let bases = (0..graph.len()).filter(|at| graph.commit(*at).on_base);
        let wanted: Vec<_> = bases.map(|at| (at, today.path.as_str())).collect();
        let mut parsed = HashMap::new();
        let mut configs = Vec::new();
        for ((at, path), file) in wanted.iter().zip(repository.files(&wanted)?) {
            let Some(Ok(source)) = file else { continue };
            let digest = Digest::of([source.text()]);
            if digest == today.digest {
                continue;
            }
            let parse = || Rc::new(config::parse(path, &Ok(source)));
            let config = parsed.entry(digest).or_insert_with(parse);
            if config.errors.is_empty() {
                configs.push((*at, config.clone()));
            }
        }
        Ok(Self(configs))
    }

    pub fn at(&self, base: At) -> Option<&Config> {
        let found = self.0.iter().find(|(at, _)| *at == base);
        found.map(|(_, config)| &**config)
    }

    pub fn all(&self) -> impl Iterator<Item = &Config> {
        self.0.iter().map(|(_, config)| &**config)
    }

    pub fn gates(&self) -> impl Iterator<Item = &GateSpec> {
        self.all().flat_map(Config::gates)
    }

    /// The gates with review files that today's configuration would not find. `changed` are the
    /// pull request's paths, among which a folder of reviews may have lost its gate.
    pub fn former_file_gates<'p>(
        &self,
        today: &Config,
        changed: impl Iterator<Item = &'p str>,
    ) -> Vec<GateSpec> {
        let named = self
            .gates()
            .filter(|spec| spec.is_named && spec.is_in_files());
        let orphans = changed
            .filter(|path| today.is_work(path))
            .filter_map(gate_of);
        let orphans =
            orphans.map(|name| GateSpec::new(name, ReviewSource::files(), Some(Format::Findings)));
        let mut gates: Vec<GateSpec> = Vec::new();
        for spec in named.cloned().chain(orphans) {
            let finds_the_same = |now: &GateSpec| {
                now.format == spec.format && now.artifacts.patterns() == spec.artifacts.patterns()
            };
            let is_found = today.gate(&spec.name).is_some_and(finds_the_same);
            if !is_found && gates.iter().all(|known| known.name != spec.name) {
                gates.push(spec);
            }
        }
        gates
    }
}

/// The gate for which `record` would have written this file.
fn gate_of(path: &str) -> Option<Gate> {
    let (name, file) = path.strip_prefix(".reviews/")?.split_once('/')?;
    Gate::parse(name).filter(|_| file.ends_with(".json"))
}
