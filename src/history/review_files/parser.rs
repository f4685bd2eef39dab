//! Parses each blob once, however many rebases carry it.

use std::collections::HashMap;
use std::rc::Rc;

use super::watched::Edit;
use crate::formats::panel::{Reply, Run};
use crate::formats::{Artifact, Document, parse_file};
use crate::history::TreeEntry;
use crate::model::Format;
use crate::model::limits::{self, Exceeded};
use crate::text::{Content, Node, Unreadable};

type Parsed = Rc<dyn Document>;

pub struct Parser<'a> {
    contents: &'a HashMap<TreeEntry, Content>,
    pub documents: HashMap<(&'a TreeEntry, Format), Parsed>,
    replies: HashMap<&'a TreeEntry, Rc<Reply>>,
    values: usize,
}

impl<'a> Parser<'a> {
    pub fn new(contents: &'a HashMap<TreeEntry, Content>) -> Self {
        Self {
            contents,
            documents: HashMap::new(),
            replies: HashMap::new(),
            values: 0,
        }
    }

    /// What the edits make of an artifact. `None` if nothing is left of it.
    pub fn apply(
        &mut self,
        before: Option<&Artifact>,
        edits: &[&'a Edit],
    ) -> Result<Option<Parsed>, Exceeded> {
        let mut members = before
            .and_then(|artifact| Run::behind(&*artifact.body))
            .map(|run| run.files.clone())
            .unwrap_or_default();
        for edit in edits {
            match (&edit.member, &edit.new) {
                (None, None) => {}
                (None, Some(entry)) => return self.document(entry, edit.format).map(Some),
                (Some(name), Some(entry)) => drop(members.insert(name.clone(), self.reply(entry)?)),
                (Some(name), None) => drop(members.remove(name)),
            }
        }
        Ok((!members.is_empty()).then(|| Rc::new(Run::new(members)) as _))
    }

    fn document(&mut self, entry: &'a TreeEntry, format: Format) -> Result<Parsed, Exceeded> {
        if let Some(known) = self.documents.get(&(entry, format)) {
            return Ok(known.clone());
        }
        let body = parse_file(format, self.content(entry), entry.oid.as_str());
        self.weigh(body.json())?;
        Ok(self
            .documents
            .entry((entry, format))
            .or_insert(body)
            .clone())
    }

    fn reply(&mut self, entry: &'a TreeEntry) -> Result<Rc<Reply>, Exceeded> {
        if let Some(known) = self.replies.get(entry) {
            return Ok(known.clone());
        }
        let reply = Reply::parse(self.content(entry));
        self.weigh(reply.object())?;
        Ok(self.replies.entry(entry).or_insert(reply.into()).clone())
    }

    fn content(&self, entry: &TreeEntry) -> Content {
        self.contents
            .get(entry)
            .cloned()
            .unwrap_or(Err(Unreadable::Undecodable))
    }

    fn weigh(&mut self, json: Option<&Node>) -> Result<(), Exceeded> {
        self.values += json.map_or(0, Node::size);
        Exceeded::check(
            self.values,
            limits::JSON_VALUES,
            "JSON values in its reviews",
        )
    }
}
