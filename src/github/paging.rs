//! GraphQL lists, read a page at a time, and read again from their last page.

use anyhow::{Result, ensure};
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    nodes: Vec<T>,
    page_info: PageInfo,
    total_count: Option<usize>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

/// A list, as far as it has been read.
#[derive(Clone)]
pub struct Paged<T> {
    pub items: Vec<T>,
    pub cursor: Option<String>,
    pub has_more: bool,
    /// Where the last page with items starts: among the items, and as a cursor.
    last_page: (usize, Option<String>),
    total: Option<usize>,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            cursor: None,
            has_more: true,
            last_page: (0, None),
            total: None,
        }
    }
}

impl<T> Paged<T> {
    pub fn add(&mut self, page: Page<T>) -> Result<()> {
        let Page {
            nodes,
            page_info,
            total_count,
        } = page;
        let is_stuck = nodes.is_empty() || page_info.end_cursor.is_none();
        ensure!(
            !(page_info.has_next_page && is_stuck),
            "GitHub's list does not advance. Run the job again"
        );
        if !nodes.is_empty() {
            self.last_page = (self.items.len(), self.cursor.clone());
        }
        self.items.extend(nodes);
        self.cursor = page_info.end_cursor.or(self.cursor.take());
        self.has_more = page_info.has_next_page;
        self.total = total_count;
        Ok(())
    }

    /// Forgets the last page, so that it and whatever is new are read next.
    pub fn rewind(&mut self) {
        self.items.truncate(self.last_page.0);
        self.cursor = self.last_page.1.clone();
        self.has_more = true;
    }

    /// Whether an item of an earlier page has gone.
    pub fn is_out_of_step(&self) -> bool {
        self.total.is_some_and(|total| total != self.items.len())
    }
}
