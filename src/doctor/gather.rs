//! Gathers the facts about a repository's set-up, from the work tree and from GitHub.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::calls::Fetch;
use super::trees::WorkTree;
use crate::agents;
use crate::doctor::settings::{self, Branch};
use crate::doctor::{self, Copies, Diagnosis, Facts, Repository, Seen, Settings, Setup, Unseen};
use crate::git::{CommitTree, Local};
use crate::github::{Client, Site, token};
use crate::model::Advised;

struct GitHub {
    client: Client,
    repository: Repository,
    default_branch: Seen<Branch>,
}

pub fn examine(prefers_work_tree: bool) -> Result<Diagnosis> {
    let root = match Local::root_of(Path::new(".")) {
        Err(error) if prefers_work_tree => return Err(error),
        root => root.ok(),
    };
    let github = GitHub::open(root.as_deref());
    let fetch = |name: &str| github.as_ref().map_err(Clone::clone)?.called_workflow(name);
    let copies = Copies {
        default_branch: github
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|github| github.files(&fetch)),
        work_tree: root
            .as_deref()
            .map(|root| Setup::read(None, &WorkTree(root), &fetch))
            .transpose()?,
        prefers_work_tree,
    };
    let setup = copies.judged().map_err(|Unseen { why, fix }| {
        anyhow!("there is no git repository here, and GitHub cannot be read: {why}. {fix}")
    })?;
    let settings = match &github {
        Ok(github) => settings::read(
            &github.client,
            &github.repository,
            &github.default_branch,
            setup,
        ),
        Err(cause) => Settings::unseen(cause),
    };
    let installed = setup
        .programs()
        .filter(|program| agents::is_installed(program))
        .collect();
    Ok(doctor::examine(&Facts {
        copies: &copies,
        setup,
        settings,
        installed,
    }))
}

impl GitHub {
    fn open(root: Option<&Path>) -> Seen<Self> {
        let token = token().ok_or(Unseen::new(
            "there is no token",
            "Set GITHUB_TOKEN or GH_TOKEN, for example to $(gh auth token).",
        ))?;
        let remote = root.and_then(Local::project_url);
        let client = Site::from_env(token, remote.as_deref())
            .and_then(Client::new)
            .map_err(|error| unseen(&error))?;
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

    fn files(&self, fetch: Fetch) -> Seen<Setup> {
        let tip = self.default_branch.as_ref().map_err(Clone::clone)?.tip();
        let read = |store| {
            Setup::read(
                Some(self.repository.default_branch.clone()),
                &CommitTree {
                    store: &store,
                    commit: tip,
                },
                fetch,
            )
        };
        self.client
            .site
            .remote()
            .download_commit(tip)
            .and_then(read)
            .map_err(|error| unseen(&error))
    }
}

fn unseen(error: &anyhow::Error) -> Unseen {
    match error.downcast_ref() {
        Some(Advised { why, fix }) => Unseen::new(why, format!("{fix}.")),
        None => Unseen::new(format!("{error:#}"), "Correct that, and run this again."),
    }
}
