//! The questions that the rules ask of git.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::Result;

use super::{At, FilePatch, PatchOptions};
use crate::model::{Oid, Time};
use crate::text::Content;

/// The questions that are too costly to answer for every commit in advance.
///
/// The *own change* from one commit to another is what is left of their difference once the first
/// is merged with the base of the second. So a rebase, or "Update branch", is none.
pub trait Repository {
    /// The files with an own change.
    fn own_change(&self, from: At, to: At) -> Result<Rc<[String]>>;

    /// The same, where only `base..from` was reviewed. What `base` itself changes counts as new.
    fn own_change_over(&self, base: At, from: At, to: At) -> Result<Rc<[String]>>;

    /// Whether there is an own change to work that the base does not have already. Commits that
    /// were picked or squashed from the base are no correction. `is_work` must be the same in every
    /// call, and `counts` narrows it.
    fn is_corrected(
        &self,
        from: At,
        to: At,
        is_work: &dyn Fn(&str) -> bool,
        counts: &dyn Fn(&str) -> bool,
    ) -> Result<bool>;

    /// The files in which `at` differs from its merge base.
    fn changed_at(&self, at: At) -> Result<Rc<[String]>>;

    /// The newest commits that `at` shares with the base. There are several after a criss-cross merge.
    fn merge_bases(&self, at: At) -> Result<Vec<Oid>>;

    /// For each commit and path, the file, if there is one.
    fn files(&self, wanted: &[(At, &str)]) -> Result<Vec<Option<Content>>>;

    /// The own change since a commit, or else the whole change against the merge base. Sorted by path.
    fn patch(&self, since: Option<At>, to: At, options: &PatchOptions) -> Result<Vec<FilePatch>>;

    /// The lines of `path`, numbered as in `from`, that have an own change. An insertion counts as
    /// the lines on both sides of it. The ranges are in order, and do not touch.
    fn edited_lines(&self, from: At, to: At, path: &str) -> Result<Vec<RangeInclusive<u32>>>;

    /// For `hash_lines` of the file, if there is one.
    fn line_hashes(&self, at: At, path: &str) -> Result<Option<Rc<[u64]>>>;

    /// The name that a file of `from` has in `to`, which lacks `path`. `None` if it is deleted.
    fn renamed(&self, from: At, to: At, path: &str) -> Result<Option<String>>;

    /// Whether both commits make the same change to the work, each on its own base.
    fn is_same_change(&self, a: At, b: At, is_work: &dyn Fn(&str) -> bool) -> Result<bool>;

    /// Says that the lines of these files will be asked for, so that one download can bring them all.
    fn prefetch(&self, _commits: &[At], _paths: &[&str]) -> Result<()> {
        Ok(())
    }

    fn raw_commit(&self, commit: &Oid) -> Result<Vec<u8>>;
}

/// A number for each line. A BOM and the line endings are left out, so saving a file in another way changes none.
pub fn hash_lines(bytes: &[u8]) -> Rc<[u64]> {
    let lines = bytes
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(bytes)
        .split_inclusive(|byte| *byte == b'\n');
    lines
        .map(|line| BuildHasherDefault::<DefaultHasher>::default().hash_one(line.trim_ascii_end()))
        .collect()
}

/// Whether the commit's date is no later than `time`.
pub fn was_made_by(repository: &dyn Repository, commit: &Oid, time: Time) -> Result<bool> {
    let made = committed(&repository.raw_commit(commit)?);
    Ok(made.is_some_and(|made| made <= time.as_second()))
}

/// The committer's date, in seconds since 1970.
fn committed(raw: &[u8]) -> Option<i64> {
    let mut header = raw
        .split(|byte| *byte == b'\n')
        .take_while(|line| !line.is_empty());
    let line = String::from_utf8_lossy(header.find(|line| line.starts_with(b"committer "))?);
    line.rsplit(' ').nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_headers_date_is_read() {
        assert_eq!(
            committed(
                b"author A <a> 1 +0000\ncommitter B C <b> 22 -0700\n\ncommitter D <d> 3 +0000"
            ),
            Some(22)
        );
        assert_eq!(committed(b"tree 1\n\ncommitter D <d> 3 +0000"), None);
    }
}
