//! Finds the reports of one run, and of no earlier one.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::formats::junit;
use crate::model::{Globs, ReportError, TestCase, limits};
use crate::system::files;

pub struct Places<'a> {
    /// What `{report}` stands for. A runner may make a file or a folder of it.
    pub given: PathBuf,
    /// Where what a run writes in the checkout arrives.
    pub root: PathBuf,
    pub glob: Option<&'a str>,
}

impl Places<'_> {
    pub fn clear(&self) -> Result<()> {
        files::remove(&self.given)?;
        self.matched()
            .iter()
            .try_for_each(|file| files::remove(file))
    }

    pub fn read(&self) -> Result<Vec<TestCase>, ReportError> {
        let mut found = self.matched();
        if self.given.symlink_metadata().is_ok_and(|it| it.is_file()) {
            found.push(self.given.clone());
        }
        found.extend(matching(&self.given, "**/*.xml"));
        if found.is_empty() {
            return Err(ReportError::Missing);
        }
        let mut cases = Vec::new();
        let mut room = limits::REPORT_BYTES;
        for path in found {
            let file = File::open(path).map_err(|_| ReportError::Missing)?;
            let size = file.metadata().map_err(|_| ReportError::Missing)?.len();
            let too_large = || ReportError::TooLarge(format!("{} MiB", limits::REPORT_BYTES >> 20));
            room = room.checked_sub(size).ok_or_else(too_large)?;
            let mut bytes = Vec::new();
            let read = file.take(size).read_to_end(&mut bytes);
            read.map_err(|_| ReportError::CutShort)?;
            cases.extend(junit::read(&bytes)?);
        }
        Ok(cases)
    }

    fn matched(&self) -> Vec<PathBuf> {
        self.glob
            .map_or(Vec::new(), |glob| matching(&self.root, glob))
    }
}

/// Regular files only, and through no link: a test could point one at any file of the user's.
fn matching(root: &Path, glob: &str) -> Vec<PathBuf> {
    let globs = Globs::new(vec![glob.trim_start_matches("./").into()]);
    let may_hold_one = |folder: &Path| {
        let mut starts = globs.roots().iter().map(Path::new);
        let is_skipped = folder.ends_with(".git") || folder.ends_with("node_modules");
        starts.any(|start| start.starts_with(folder) || folder.starts_with(start) && !is_skipped)
    };
    let mut found = Vec::new();
    let mut folders = Vec::from_iter((!root.is_symlink()).then(PathBuf::new));
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let path = folder.join(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && may_hold_one(&path) => folders.push(path),
                Ok(kind) if kind.is_file() && globs.matches(&files::name(&path)) => {
                    found.push(entry.path());
                }
                _ => {}
            }
        }
    }
    found.sort();
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::scratch;

    #[test]
    fn a_report_that_is_missing_old_or_huge_is_a_named_error() -> Result<()> {
        let folder = scratch::folder()?;
        let places = Places {
            given: folder.path().join("given.xml"),
            root: folder.path().into(),
            glob: Some("**/reports/*.xml"),
        };
        for name in [
            "a/reports/1.xml",
            "reports/2.xml",
            "given.xml/3.xml",
            "4.xml",
        ] {
            folder.write(name, "<testsuite><testcase name='a'/></testsuite>")?;
        }
        assert_eq!(places.read().map(|cases| cases.len()), Ok(3));
        places.clear()?;
        assert_eq!(places.read(), Err(ReportError::Missing));
        File::create(&places.given)?.set_len(limits::REPORT_BYTES + 1)?;
        assert_eq!(places.read(), Err(ReportError::TooLarge("256 MiB".into())));
        Ok(())
    }
}
