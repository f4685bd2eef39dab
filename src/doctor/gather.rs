//! Gathers the facts about a repository's set-up, from the work tree and from GitHub.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::diagnosis::Diagnosis;
use super::facts::{Copies, Facts, Repository, Settings};
use super::note::{Seen, Unseen};
use super::repair::{Repair, Ruleset};
use super::settings::{self, Branch};
use super::setup::Setup;
use super::trees::WorkTree;
use crate::agents;
use crate::git::{CommitTree, Local};
use crate::github::{Client, Site, token};
use crate::model::Advised;

pub struct Doctor {
    copies: Copies,
    github: Seen<GitHub>,
}

struct GitHub {
    client: Client,
    repository: Repository,
    default_branch: Seen<Branch>,
}

impl Doctor {
    /// Reads the set-up's files, from the default branch and from the work tree.
    pub fn open(prefers_work_tree: bool) -> Result<Self> {
        let root: Option<PathBuf> = match Local::root_of(Path::new(".")) {
            Err(error) if prefers_work_tree => return Err(error),
            root => root.ok(),
        };
        let github = GitHub::open(root.as_deref());
        let reachable = || github.as_ref().map_err(Unseen::clone);
        let fetch = |name: &str| reachable()?.called_workflow(name);
        let work_tree = match &root {
            Some(root) => Some(Setup::read(None, &WorkTree(root), &fetch)?),
            None => None,
        };
        let copies = Copies {
            default_branch: reachable().and_then(GitHub::files),
            work_tree,
            prefers_work_tree,
        };
        Ok(Self { copies, github })
    }

    /// Reads the repository's settings as they are now.
    pub fn examine(&self) -> Result<(Diagnosis, Repair)> {
        let setup = self.copies.judged().map_err(|Unseen { why, fix }| {
            anyhow!("there is no git repository here, and GitHub cannot be read: {why}. {fix}")
        })?;
        let settings = match &self.github {
            Ok(github) => github.settings(setup),
            Err(cause) => Settings::unseen(cause),
        };
        let installed = setup.programs().filter(|name| agents::is_installed(name));
        let facts = Facts {
            copies: &self.copies,
            setup,
            settings,
            installed: installed.collect(),
        };
        let diagnosis = Diagnosis::of(&facts);
        let repair = Repair::of(&facts, &diagnosis);
        Ok((diagnosis, repair))
    }

    pub fn add(&self, ruleset: &Ruleset) -> Result<()> {
        let github = self
            .github
            .as_ref()
            .map_err(|unseen| anyhow!("{}", unseen.why))?;
        settings::add_ruleset(&github.client, ruleset)
    }

    /// As `owner/name`, if GitHub could be read.
    pub fn repository(&self) -> Option<String> {
        Some(self.github.as_ref().ok()?.client.site.repository())
    }
}

impl GitHub {
    fn open(root: Option<&Path>) -> Seen<Self> {
        let token = token().ok_or(Unseen::new(
            "there is no token",
            "Set GITHUB_TOKEN or GH_TOKEN, for example to $(gh auth token).",
        ))?;
        let remote = root.and_then(Local::project_url);
        let site = Site::from_env(token, remote.as_deref()).map_err(unseen)?;
        let client = Client::new(site).map_err(unseen)?;
        let repository = settings::repository(&client)?;
        let default_branch = Branch::read(&client, &repository.default_branch);
        Ok(Self {
            client,
            repository,
            default_branch,
        })
    }

    fn called_workflow(&self, name: &str) -> Seen<String> {
        settings::called_workflow(&self.client, name)
    }

    fn files(&self) -> Seen<Setup> {
        let commit = self.default_branch.as_ref().map_err(Unseen::clone)?.tip();
        let remote = self.client.site.remote();
        let store = &remote.download_commit(commit).map_err(unseen)?;
        let branch = Some(self.repository.default_branch.clone());
        let fetch = |name: &str| self.called_workflow(name);
        Setup::read(branch, &CommitTree { store, commit }, &fetch).map_err(unseen)
    }

    fn settings(&self, setup: &Setup) -> Settings {
        settings::read(&self.client, &self.repository, &self.default_branch, setup)
    }
}

fn unseen(error: anyhow::Error) -> Unseen {
    match error.downcast_ref() {
        Some(Advised { why, fix }) => Unseen::new(why, format!("{fix}.")),
        None => Unseen::new(format!("{error:#}"), "Correct that, and run this again."),
    }
}
