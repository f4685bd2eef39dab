//! The checked-out branch as a fix's destination, and the patches that are kept beside it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::agents::is_program;
use crate::bench::HookedCommit;
use crate::fix::{Branch, Checked, Commit, Tester};
use crate::formats::fix::{Edit, Proposal};
use crate::git::{Filters, Lender, Local, Patch};
use crate::model::{Objection, Oid, TestResults, reproduced_in};
use crate::pull::Workspace;
use crate::rules::trial::Version;
use crate::system::files;
use crate::text::untrusted::quoted;

pub struct Checkout<'a> {
    workspace: &'a Workspace,
    local: &'a Local,
    lender: Lender,
    tester: Tester<'a>,
    /// As it was when the tests ended.
    has_hooks: bool,
}

pub fn has_hooks(lender: &Lender) -> Result<bool> {
    lender.has_commit_hooks(is_program)
}

impl Branch for Checkout<'_> {
    fn test(&mut self, checked: &Checked) -> Result<Option<TestResults>> {
        let results = self.tester.test(checked)?;
        self.has_hooks = has_hooks(&self.lender)?;
        if !self.has_hooks {
            self.tester.close_early();
        }
        Ok(results)
    }

    fn why_closed(&self) -> Result<Option<&'static str>> {
        let Some(branch) = self.local.branch("HEAD")? else {
            return Ok(None);
        };
        let default = self.local.default_base()?.map(|base| base.branch);
        let config = &self.workspace.opened.config;
        Ok(config.closed_branch(&branch, &default.unwrap_or_default()))
    }

    fn may_be_untested(&self) -> bool {
        true
    }

    fn committer(&self) -> String {
        let (name, email) = self.lender.identity().unwrap_or_default();
        format!("{name} <{email}>")
    }

    fn commit(&mut self, patch: &Patch, message: &str) -> Result<Commit> {
        let store = &self.workspace.opened.store;
        if let Some(path) = Filters::new(store, self.local).edits_stored_form(patch)? {
            let why = format!(
                "it edits {} as a filter stored it, and not its text",
                quoted(path)
            );
            return Ok(Commit::Refused(Objection::Offered(why), None));
        }
        let mut message = message.to_owned();
        if self.has_hooks
            && let Some(instead) = self.run_hooks(patch, &mut message)?
        {
            return Ok(instead);
        }
        if self.has_moved(&patch.head)? {
            return Ok(Commit::HeadMoved);
        }
        let tree = self.tester.tree(&Version::whole(&patch.files))?;
        let commit = self.local.commit_patch(store, patch, &tree, &message);
        Ok(Commit::Made {
            commit: commit.context("cannot commit the fix")?,
            starts_ci: false,
        })
    }
}

impl<'a> Checkout<'a> {
    pub fn new(workspace: &'a Workspace, tester: Tester<'a>) -> Result<Self> {
        let local = workspace.checkout()?;
        Ok(Self {
            workspace,
            local,
            lender: Lender::new(local)?,
            tester,
            has_hooks: true,
        })
    }

    /// `None` if they let the patch through as it is. They may rewrite the message.
    fn run_hooks(&mut self, patch: &Patch, message: &mut String) -> Result<Option<Commit>> {
        match self.tester.commit(&Version::whole(&patch.files), message)? {
            HookedCommit::Refused(run) => {
                let objection = match self.tester.commit(&Version::head(), message)? {
                    HookedCommit::Refused(_) => {
                        Objection::Offered("a commit hook fails even without it".into())
                    }
                    HookedCommit::Made { .. } => {
                        Objection::Failed("a commit hook refuses it".into())
                    }
                };
                Ok(Some(Commit::Refused(objection, Some(run.log))))
            }
            HookedCommit::Made {
                message: edited,
                rewritten,
            } if rewritten.is_empty() => {
                // A hook may have run the model's code, which must not write its own evidence.
                if reproduced_in(&edited) == reproduced_in(message) {
                    *message = edited.trim_end().into();
                }
                Ok(None)
            }
            HookedCommit::Made { rewritten, .. } => {
                let edit = |(path, content): (String, _)| {
                    let own = patch.files.iter().find(|file| file.path == path);
                    let own = own.and_then(|file| file.new.as_ref());
                    let is_executable = own.is_some_and(|new| new.is_executable);
                    Edit {
                        path,
                        content,
                        is_executable,
                    }
                };
                Ok(Some(Commit::Rewritten(
                    rewritten.into_iter().map(edit).collect(),
                )))
            }
        }
    }

    fn has_moved(&self, head: &Oid) -> Result<bool> {
        // With a pull request, `workspace.branch` is its name on GitHub.
        let has_switched = self.workspace.opened.info.number.is_none()
            && self.local.branch("HEAD")? != self.workspace.branch;
        Ok(has_switched || self.local.first_of(&["HEAD"])?.as_ref() != Some(head))
    }
}

/// The files that keep an agent's paid work, from when it has answered until its patch is committed.
pub struct Kept {
    root: PathBuf,
    folder: PathBuf,
}

impl Kept {
    pub fn new(local: &Local) -> Result<Self> {
        Ok(Self {
            root: files::real_path(&local.root)?,
            folder: local.git_dir.join("review-gate"),
        })
    }

    fn proposal_file(&self) -> PathBuf {
        self.folder.join("unfinished-fix.json")
    }

    fn patch_file(&self, patch: &Patch) -> PathBuf {
        self.folder
            .join(format!("fix-{}.patch", patch.tree.short()))
    }

    /// That of an attempt on this head which a signal cut off.
    pub fn unfinished(&self, head: &Oid) -> Option<Proposal> {
        let proposal = Proposal::from_file(&std::fs::read(self.proposal_file()).ok()?)?;
        (proposal.head == *head).then_some(proposal)
    }

    pub fn keep(&self, proposal: &Proposal, patch: &Patch) -> Result<()> {
        files::write(&self.patch_file(patch), &patch.diff)?;
        files::write(&self.proposal_file(), proposal.file("").as_bytes())
    }

    pub fn finish(&self) -> Result<()> {
        files::remove(&self.proposal_file())
    }

    pub fn discard(&self, patch: &Patch) -> Result<()> {
        files::remove(&self.patch_file(patch))
    }

    /// In any other folder than the root, `git apply` would skip the files outside it without a word.
    pub fn how_to_take(&self, patch: &Patch) -> Result<String> {
        let root = self.root.to_string_lossy();
        let file = self.patch_file(patch);
        let command = shlex::try_join(["git", "-C", &root, "apply", &file.to_string_lossy()])?;
        Ok(format!("Read its patch. To take it: {command}"))
    }
}
