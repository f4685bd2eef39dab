//! Puts the files of a large diff into parts.

use std::collections::{BTreeMap, HashMap};

use crate::history::{FilePatch, PatchBody, PatchKind};
use crate::model::file_name;
use crate::model::words::regex;
use crate::text::hunks;

pub struct Packed {
    pub parts: Vec<Vec<FilePatch>>,
    pub left_out: Vec<FilePatch>,
    /// Of each part.
    sizes: Vec<usize>,
    part_bytes: usize,
    max_parts: usize,
}

pub fn pack(patches: Vec<FilePatch>, part_bytes: usize, max_parts: usize) -> Packed {
    let mut packed = Packed {
        parts: Vec::new(),
        left_out: Vec::new(),
        sizes: Vec::new(),
        part_bytes,
        max_parts,
    };
    for group in groups(patches) {
        packed.add_group(group);
    }
    // What is still out has had no part of its own. It may yet fit into the room that the others leave.
    for patch in std::mem::take(&mut packed.left_out) {
        match packed.pieces_for_gaps(&patch) {
            Some(pieces) => {
                for (index, piece) in pieces {
                    packed.put(index, piece);
                }
            }
            None => packed.left_out.push(patch),
        }
    }
    packed
}

/// The same file, with only some of its hunks.
fn piece_of(patch: &FilePatch, hunks: String) -> FilePatch {
    FilePatch {
        path: patch.path.clone(),
        kind: patch.kind.clone(),
        entry: patch.entry,
        body: PatchBody::Hunks(hunks),
    }
}

impl Packed {
    /// The files of a group go into one part if they fit, and else each by itself.
    fn add_group(&mut self, group: Vec<FilePatch>) {
        let can_be_shown = group.iter().all(|patch| patch.body != PatchBody::TooLarge);
        let place = self.place(group.iter().map(FilePatch::size).sum());
        for patch in group {
            match place {
                Some(index) if can_be_shown => self.put(index, patch),
                _ => self.add(patch),
            }
        }
    }

    /// The last part, so that neighbours stay together, or a new one. Failing that, any that has room.
    fn place(&self, bytes: usize) -> Option<usize> {
        let count = self.sizes.len();
        let fits = |size: &usize| size + bytes <= self.part_bytes;
        if self.sizes.last().is_some_and(fits) {
            Some(count - 1)
        } else if count < self.max_parts && fits(&0) {
            Some(count)
        } else {
            self.sizes.iter().position(fits)
        }
    }

    /// Cuts a file to fill the room that is left in each part. `None` if that is not enough for all of it.
    fn pieces_for_gaps(&self, patch: &FilePatch) -> Option<Vec<(usize, FilePatch)>> {
        let PatchBody::Hunks(all) = &patch.body else {
            return None;
        };
        let room_in = |index: usize| {
            let used = self.sizes.get(index).unwrap_or(&0) + patch.size() - all.len();
            self.part_bytes.saturating_sub(used)
        };
        if (0..self.max_parts).map(room_in).sum::<usize>() < all.len() {
            return None;
        }
        let mut rest = all.clone();
        let mut pieces = Vec::new();
        for index in 0..self.max_parts {
            let room = room_in(index);
            let (piece, after) = hunks::take(&rest, room);
            if piece.is_empty() && index >= self.parts.len() {
                // Its next line is longer than a whole part.
                return None;
            }
            if !piece.is_empty() {
                pieces.push((index, piece_of(patch, piece)));
                rest = after;
            }
            if rest.is_empty() {
                return Some(pieces).filter(|pieces| !pieces.is_empty());
            }
        }
        None
    }

    fn put(&mut self, index: usize, patch: FilePatch) {
        if index == self.parts.len() {
            self.parts.push(Vec::new());
            self.sizes.push(0);
        }
        self.sizes[index] += patch.size();
        self.parts[index].push(patch);
    }

    /// A file is shown to its last line, or not at all.
    fn add(&mut self, patch: FilePatch) {
        let PatchBody::Hunks(all) = &patch.body else {
            return self.left_out.push(patch);
        };
        if let Some(index) = self.place(patch.size()) {
            return self.put(index, patch);
        }
        let pieces = hunks::split(
            all,
            self.part_bytes.saturating_sub(patch.size() - all.len()),
        );
        // One line, as of a minified file, may take twice a part's size.
        let is_too_long = pieces.iter().any(|piece| piece.len() > 2 * self.part_bytes);
        if pieces.is_empty() || is_too_long || self.parts.len() + pieces.len() > self.max_parts {
            return self.left_out.push(patch);
        }
        for piece in pieces {
            self.put(self.parts.len(), piece_of(&patch, piece));
        }
    }
}

/// Each file with its tests, in the order of the paths. Deleted files come last, since they can best do without room.
fn groups(patches: Vec<FilePatch>) -> impl Iterator<Item = Vec<FilePatch>> {
    let mut by_stem: HashMap<String, Vec<String>> = HashMap::new();
    for patch in &patches {
        if tested_stem(&patch.path).is_none() {
            let paths = by_stem.entry(stem(&patch.path).into()).or_default();
            paths.push(patch.path.clone());
        }
    }
    for paths in by_stem.values_mut() {
        paths.sort_unstable();
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for patch in patches {
        let tested = tested_stem(&patch.path)
            .and_then(|stem| by_stem.get(stem))
            .and_then(|paths| nearest(paths, &patch.path));
        let leader = tested.unwrap_or(&patch.path).clone();
        let is_deleted = patch.kind == PatchKind::Deleted;
        groups.entry((is_deleted, leader)).or_default().push(patch);
    }
    groups.into_values()
}

/// Of sorted paths, the one that starts most like `path`.
fn nearest<'a>(paths: &'a [String], path: &str) -> Option<&'a String> {
    let after = paths.partition_point(|other| other.as_str() < path);
    let common = |other: &&String| {
        other
            .bytes()
            .zip(path.bytes())
            .take_while(|(a, b)| a == b)
            .count()
    };
    paths[after.saturating_sub(1)..]
        .iter()
        .take(2)
        .max_by_key(common)
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// `pay` for `test_pay.py`, `pay_test.go`, `pay.spec.ts`, `payTest.java` and `tests/pay.rs`.
fn tested_stem(path: &str) -> Option<&str> {
    let stem = stem(path);
    let suffixed = ["_test", "_spec", "Test", "Tests"]
        .iter()
        .find_map(|suffix| stem.strip_suffix(suffix));
    let is_test =
        || regex!(r"(?:^|/)(?:tests?|__tests__|specs?)/|\.(?:test|spec)\.").is_match(path);
    stem.strip_prefix("test_")
        .or(suffixed)
        .or_else(|| is_test().then_some(stem))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::history::EntryKind;

    fn added(path: &str, lines: usize) -> FilePatch {
        let body: String = (1..=lines)
            .map(|line| format!("+{path} {line:09}\n"))
            .collect();
        let body = PatchBody::Hunks(format!("@@ -0,0 +1,{lines} @@\n{body}"));
        FilePatch {
            path: path.into(),
            kind: PatchKind::Added,
            entry: EntryKind::File,
            body,
        }
    }

    fn names(patches: &[FilePatch]) -> String {
        patches
            .iter()
            .map(|patch| patch.path.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_file_stays_with_its_tests_and_its_neighbours() {
        let paths = [
            "api/pay.py",
            "api/test_pay.py",
            "cart.go",
            "cart_test.go",
            "tests/ship.rs",
            "ui/ship.rs",
            "web/pay.spec.ts",
            "web/pay.ts",
        ];
        let packed = pack(paths.map(|path| added(path, 10)).into(), 700, 10);
        let parts: Vec<_> = packed.parts.iter().map(|part| names(part)).collect();
        assert_eq!(
            parts,
            paths
                .chunks(2)
                .map(|pair| pair.join(" "))
                .collect::<Vec<_>>()
        );
    }

    #[test]
    fn a_file_that_does_not_fit_is_left_out_whole() {
        let packed = pack(
            vec![
                added("a", 10),
                added("b", 500),
                added("c", 100),
                added("d", 1),
            ],
            1_000,
            3,
        );
        assert_eq!(
            (
                packed
                    .parts
                    .iter()
                    .map(|part| names(part))
                    .collect::<Vec<_>>(),
                names(&packed.left_out)
            ),
            (["a", "c", "c d"].map(String::from).into(), "b".into())
        );
    }

    #[test]
    fn files_are_split_before_any_is_left_out() {
        for count in [11, 18] {
            // 80 KiB each.
            let files = (0..count).map(|index| added(&format!("f{index:04}"), 4_818));
            let packed = pack(files.collect(), 150 << 10, 10);
            assert_eq!(names(&packed.left_out), "", "{count}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

        #[test]
        fn each_line_is_in_one_part_unless_its_file_is_left_out(sizes in prop::collection::vec(1..200_usize, 1..15), most in 1..12_usize) {
            let files: Vec<_> = sizes.iter().enumerate().map(|(index, lines)| added(&format!("f{index:02}"), *lines)).collect();
            let lines = |patches: &[FilePatch]| {
                let hunks = patches.iter().filter_map(|patch| if let PatchBody::Hunks(hunks) = &patch.body { Some(hunks) } else { None });
                let mut lines: Vec<_> = hunks.flat_map(|hunks| hunks.lines()).filter(|line| line.starts_with('+')).map(String::from).collect();
                lines.sort();
                lines
            };
            let packed = pack(files.clone(), 1_024, most);
            prop_assert!(packed.parts.len() <= most && packed.sizes.iter().all(|size| *size <= 1_024));
            let shown = packed.parts.concat();
            prop_assert!(packed.left_out.iter().all(|left| shown.iter().all(|patch| patch.path != left.path)));
            prop_assert_eq!(lines(&[shown, packed.left_out].concat()), lines(&files));
        }
    }
}
