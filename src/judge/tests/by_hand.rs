//! Review files as their author wrote them, which `record` never saw, and the report as JSON.
//! The texts are model-written.
//!
//! | Word | A commit with |
//! |---|---|
//! | `approve`, `reject`, `expand` | That outcome at `REVIEW`, in new prose. `expand` is a stop |
//! | `close` | Three rejections, each after a change |
//! | `broken` | A payload there that does not parse |
//! | `delete` | That file gone |
//! | `ship`, `iterate` | A new run of the panel |
//! | `empty` | No change |

use serde_json::{Value, json};

use super::repo::File;
use super::world::World;
use crate::output::comment::comment;
use crate::output::{json, json_v1};
use crate::support::Report;
use crate::support::review::{self, merged, panel_review, synthesis, with};
use crate::text::escape::Links;

pub const REVIEW: &str = ".reviews/code-review/059.md";

impl World {
    /// Returns false if the word is none of those above.
    pub fn step_by_hand(&mut self, word: &str) -> bool {
        match word {
            "approve" => self.review_at(REVIEW, &review::approval()),
            "reject" => self.review_at(REVIEW, &review::rejection()),
            "expand" => self.review_at(REVIEW, &review::expansion()),
            "close" => self
                .play("a reject a reject a")
                .review_at(REVIEW, &review::last_rejection()),
            "broken" => {
                let text = review::markdown(&self.new_title(), &review::approval());
                self.file(REVIEW, text.replace("\"APPROVED\"", "APPROVED"))
            }
            "delete" => self.remove(REVIEW),
            "ship" | "iterate" => self.panel(word),
            "empty" => self.files([]),
            _ => return false,
        };
        true
    }

    fn new_title(&mut self) -> String {
        self.reviews += 1;
        format!("Review {}", self.reviews)
    }

    pub fn review_at(&mut self, path: &str, payload: &Value) -> &mut Self {
        let text = review::markdown(&self.new_title(), payload);
        self.file(path, text)
    }

    /// It has one open finding, unless it ships.
    fn panel(&mut self, verdict: &str) -> &mut Self {
        let summary = json!({"summary": self.new_title()});
        let mut findings = Vec::new();
        if verdict != "ship" {
            findings.push(merged("major", "singleton", &["alpha"]));
        }
        let run = format!(".reviews/panel/{}", self.reviews);
        let review = panel_review("iterate", &[]);
        let synthesis = with(synthesis(verdict, &findings), summary);
        self.files([
            (format!("{run}/reviews/alpha.json"), review.to_string()),
            (format!("{run}/synthesis.json"), synthesis.to_string()),
        ])
    }

    /// One commit that writes each text to its path.
    pub fn files(&mut self, files: impl IntoIterator<Item = (String, String)>) -> &mut Self {
        let mut tree = self.tree().clone();
        for (path, text) in files {
            tree.insert(path.clone(), File::whole(&path, &text));
        }
        self.commit(tree);
        self
    }

    pub fn file(&mut self, path: &str, text: impl Into<String>) -> &mut Self {
        self.files([(path.into(), text.into())])
    }

    /// One commit that deletes a file or a folder.
    pub fn remove(&mut self, path: &str) -> &mut Self {
        let mut tree = self.tree().clone();
        tree.retain(|_, file| !file.path.starts_with(path));
        self.commit(tree);
        self
    }

    /// One commit that deletes the file `from`, and writes the text to `to`.
    pub fn replace(&mut self, from: &str, to: &str, text: &str) -> &mut Self {
        let mut tree = self.tree().clone();
        tree.remove(from).unwrap();
        tree.insert(to.into(), File::whole(to, text));
        self.commit(tree);
        self
    }

    pub fn rename(&mut self, from: &str, to: &str) -> &mut Self {
        let text = self.read(from);
        self.replace(from, to, &text)
    }

    pub fn read(&self, path: &str) -> String {
        let lines = self.tree()[path].lines.values();
        lines.flat_map(|line| [line, "\n"]).collect()
    }

    /// A maintainer's comment.
    pub fn say(&mut self, body: &str) -> &mut Self {
        self.comment("maintainer", body);
        self
    }

    /// What `check --format json` prints.
    pub fn check(&self) -> Report {
        let printed = json::compact(&json_v1::Report::of(&self.report()));
        Report(serde_json::from_str(&printed).unwrap())
    }

    /// The gate's comment.
    pub fn markdown(&self) -> String {
        comment(&self.report(), &Links::default())
    }
}
