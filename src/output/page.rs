//! Markdown that fits a byte limit. What comes first is kept, so the verdict goes first.

use crate::text::bot_commands;

/// GitHub's limit for a comment or a check's summary is 65,535 bytes.
pub const COMMENT_BYTES: usize = 64_000;
pub const SUMMARY_BYTES: usize = 1_000_000;

const CUT: &str = "\n*Some details did not fit. The job's summary has more, and `review-gate check --format json` has all.*\n";
const FOLD_END: &str = "\n</details>\n\n";

pub struct Page {
    text: String,
    room: usize,
    is_cut: bool,
}

impl Page {
    pub fn new(most_bytes: usize) -> Self {
        Self {
            text: String::new(),
            room: most_bytes - CUT.len() - 1,
            is_cut: false,
        }
    }

    /// Adds a piece whole, or not at all.
    pub fn put(&mut self, piece: &str) -> bool {
        let piece = bot_commands::defused(piece);
        let fits = self.text.len() + piece.len() <= self.room;
        if fits {
            self.text += &piece
        } else {
            self.is_cut = true
        }
        fits
    }

    /// Stops at the first that does not fit.
    fn put_each(&mut self, items: impl IntoIterator<Item = String>) {
        for item in items {
            if !self.put(&item) {
                break;
            }
        }
    }

    /// Items of a list or rows of a table, as many as fit.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let start = self.text.len();
        self.put_each(items);
        // Always ended, or the next piece would continue it.
        if self.text.len() > start && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A folded list. The title is our own words.
    pub fn fold(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter();
        let Some(first) = items.next() else { return };
        self.room -= FOLD_END.len();
        if self.put(&format!("<details><summary>{title}</summary>\n\n{first}")) {
            self.put_each(items);
            let has_blank_line = self.text.ends_with("\n\n");
            self.text += if has_blank_line {
                FOLD_END.trim_start()
            } else {
                FOLD_END
            };
        }
        self.room += FOLD_END.len();
    }

    /// The first few items in view, and the others folded.
    pub fn list_and_fold(
        &mut self,
        in_view: usize,
        noun: &str,
        mut items: impl ExactSizeIterator<Item = String>,
    ) {
        self.list(items.by_ref().take(in_view));
        self.fold(
            &crate::model::words::count(items.len(), &format!("more {noun}")),
            items,
        );
    }

    /// Lets `write` add at most this many bytes.
    pub fn within(&mut self, most_bytes: usize, write: impl FnOnce(&mut Self)) {
        let room = self.room;
        self.room = room.min(self.text.len() + most_bytes);
        write(self);
        self.room = room;
    }

    pub fn finish(self) -> String {
        format!(
            "{}\n{}",
            self.text.trim_end(),
            if self.is_cut { CUT } else { "" }
        )
    }
}
