//! Threads: their replies, edits, and whether they are resolved.

use serde_json::{Value, json};

use super::State;
use super::graphql::{association, refusal};
use super::http::Response;
use super::posts::{Comment, Review, Thread, actor};
use crate::support::review::with;
use crate::support::text;

impl State {
    /// In the thread at this place. GitHub gives each reply a review with no text.
    pub fn reply(&mut self, thread: usize, reply: Comment) {
        let post = Comment {
            is_ours: reply.is_ours,
            ..Comment::of(reply.author.clone(), "")
        };
        let [commit] = self.resolve([&self.head]);
        self.reviews.push(Review { post, commit });
        self.replies.push((self.threads[thread].post.id(), reply));
    }

    pub fn replies_in(&self, thread: &Thread) -> impl Iterator<Item = &Comment> {
        let id = thread.post.id();
        let replies = self.replies.iter().filter(move |(first, _)| *first == id);
        replies.map(|(_, reply)| reply)
    }
}

pub fn node(state: &State, thread: &Thread, variables: &Value) -> Value {
    let mut node = json!({
        "id": thread_id(thread), "isResolved": thread.is_resolved, "path": thread.path, "diffSide": "RIGHT",
        "subjectType": "LINE", "comments": comments(state, thread, 0),
    });
    if variables["withEdits"] == true {
        let edits = &thread.post.node("")["userContentEdits"];
        node["first"] = json!({"nodes": [{"userContentEdits": edits}]});
    }
    node
}

fn thread_id(thread: &Thread) -> String {
    format!("thread-{}", thread.post.created)
}

fn comments(state: &State, thread: &Thread, start: usize) -> Value {
    let (first, last) = thread.lines;
    let node = |comment: &Comment| {
        let mut node = comment.node(&format!("discussion_r{}", comment.id()));
        node.as_object_mut().unwrap().remove("userContentEdits");
        let own = json!({
            "state": "SUBMITTED", "isMinimized": false, "authorAssociation": association(comment),
            "originalLine": last, "originalStartLine": (first < last).then_some(first),
            "originalCommit": {"oid": thread.commit}, "pullRequestReview": {"fullDatabaseId": thread.review.to_string()},
        });
        with(node, own)
    };
    let mut all = [&thread.post]
        .into_iter()
        .chain(state.replies_in(thread))
        .skip(start);
    let nodes: Vec<_> = all.by_ref().take(state.page_size).map(node).collect();
    let info = json!({"hasNextPage": all.next().is_some(), "endCursor": (start + nodes.len()).to_string()});
    json!({"pageInfo": info, "nodes": nodes})
}

/// `None` for a request that is not about one thread.
pub fn graphql(state: &mut State, query: &str, variables: &Value) -> Option<Response> {
    let id = variables.get("thread")?;
    let place = state.threads.iter().position(|it| *id == thread_id(it));
    let Some(place) = place else {
        return Some(refusal(
            "NOT_FOUND",
            "Could not resolve to a node with that global id.",
        ));
    };
    let data = if query.starts_with("query Replies") {
        let start = text(&variables["after"]).parse().unwrap();
        let comments = comments(state, &state.threads[place], start);
        json!({"thread": {"__typename": "PullRequestReviewThread", "comments": comments}})
    } else if !state.can_write_contents {
        return Some(refusal(
            "FORBIDDEN",
            "Resource not accessible by integration",
        ));
    } else if query.starts_with("mutation Resolve") {
        state.threads[place].is_resolved = true;
        json!({"resolveReviewThread": {"thread": {"id": id}}})
    } else {
        state.threads[place].is_resolved = false;
        json!({"unresolveReviewThread": {"thread": {"id": id}}})
    };
    Some(Response::json(200, &json!({"data": data})))
}

/// GitHub takes a reply only to a thread's first comment.
pub fn reply(state: &mut State, id: &str, body: &Value) -> Response {
    let mut threads = state.threads.iter();
    let Some(place) = threads.position(|thread| thread.post.id().to_string() == id) else {
        return Response::refusal(404, "Not Found");
    };
    let reply = state.ours(text(&body["body"]));
    let id = reply.id();
    state.reply(place, reply);
    Response::json(201, &json!({"id": id}))
}

pub fn edit(state: &mut State, id: &str, body: &Value) -> Response {
    let mut posts = state.threads.iter_mut().map(|thread| &mut thread.post);
    let Some(post) = posts.find(|post| post.id().to_string() == id) else {
        return Response::refusal(404, "Not Found");
    };
    post.edit(actor(&state.viewer), text(&body["body"]));
    Response::json(200, &json!({"id": post.id()}))
}

pub fn delete(state: &mut State, id: &str) -> Response {
    let mut replies = state.replies.iter();
    let Some(place) = replies.position(|(_, reply)| reply.id().to_string() == id) else {
        return Response::refusal(404, "Not Found");
    };
    state.replies.remove(place);
    Response {
        body: Vec::new(),
        ..Response::json(204, &Value::Null)
    }
}
