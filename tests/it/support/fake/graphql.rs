//! The GraphQL queries, with paged lists.

use regex::Regex;
use serde_json::{Value, json};

use super::http::Response;
use super::posts::{Comment, Review, time};
use super::{State, threads};
use crate::support::review::with;
use crate::support::text;

/// Those with write access.
pub const WRITERS: [&str; 3] = ["maintainer", "author", "admin"];
const STATUSES: &str = "status { contexts";

pub fn answer(state: &mut State, request: &Value) -> Response {
    let query = text(&request["query"]);
    let variables = &request["variables"];
    if let Some(response) = threads::graphql(state, query, variables) {
        return response;
    }
    if (text(&variables["owner"]), text(&variables["name"])) != ("acme", "shop") {
        return refusal(
            "NOT_FOUND",
            "Could not resolve to a Repository with that name.",
        );
    }
    if query.starts_with("query Conversations") {
        let is_required = state.settings.classic_needs_resolved;
        let rule = is_required.then(|| json!({"requiresConversationResolution": true}));
        let data = json!({"repository": {"defaultBranchRef": {"refUpdateRule": rule}}});
        return Response::json(200, &json!({"data": data}));
    }
    if query.starts_with("query Recent") {
        return super::settings::recent(state);
    }
    for (permission, field) in [("checks", "checkSuites"), ("statuses", STATUSES)] {
        let is_asked = variables["withSignals"] == true && query.contains(field);
        if is_asked && state.settings.withheld.contains(&permission) {
            return refusal(
                "FORBIDDEN",
                "Resource not accessible by personal access token",
            );
        }
    }
    let mut data = if query.starts_with("query Closes") {
        if state.settings.withheld.contains(&"issues") {
            return refusal("FORBIDDEN", "Resource not accessible by integration");
        }
        json!({"repository": {"id": "shop", "pullRequest": {"closingIssuesReferences": {"nodes": state.closed_issues}}}})
    } else if query.starts_with("query Issues") {
        let issue = |(index, issue): (usize, &Value)| {
            let closed = issue["state"] == "closed";
            let ours = issue["by"].is_null();
            json!({"number": index + 1, "closed": closed, "body": issue["body"], "viewerDidAuthor": ours})
        };
        json!({"repository": {"issues": page(state.page_size, &variables["issues"], state.issues.iter().enumerate().map(issue))}})
    } else if query.starts_with("query Landed") {
        landed(state, variables)
    } else if query.starts_with("query Replaced") {
        let earlier = state.earlier(variables["number"].as_u64().unwrap());
        replaced(earlier.unwrap_or(state), variables)
    } else if query.starts_with("query Closed(") {
        closed(state, variables)
    } else if let Some(earlier) = variables["number"]
        .as_u64()
        .and_then(|number| state.earlier(number))
    {
        json!({"repository": pull_request(earlier, query, variables)})
    } else if variables["number"] == 1 {
        json!({"repository": pull_request(state, query, variables)})
    } else {
        return refusal(
            "NOT_FOUND",
            "Could not resolve to a PullRequest with that number.",
        );
    };
    if variables["withWatched"] == true {
        let posts = || {
            state
                .comments
                .iter()
                .chain(state.reviews.iter().map(|review| &review.post))
                .chain(state.threads.iter().map(|thread| &thread.post))
                .chain(state.replies.iter().map(|(_, reply)| reply))
        };
        let find = |id: &Value| {
            let post = posts().find(|post| *id == post.node_id())?;
            Some(json!({"id": id, "lastEditedAt": post.node("")["lastEditedAt"]}))
        };
        match variables["watched"]
            .as_array()
            .unwrap()
            .iter()
            .map(find)
            .collect::<Option<Vec<_>>>()
        {
            Some(nodes) => data["watched"] = nodes.into(),
            None => {
                return refusal(
                    "NOT_FOUND",
                    "Could not resolve to a node with that global id.",
                );
            }
        }
    }
    Response::json(200, &json!({"data": data}))
}

fn closed(state: &State, variables: &Value) -> Value {
    let mut pulls: Vec<_> = (2..).zip(&state.closed).collect();
    pulls.sort_by_key(|(_, closed)| std::cmp::Reverse(closed.times[2]));
    let node = |(number, super::Closed { times, pull }): (u64, &super::Closed)| {
        let [created, closed, updated] = times.map(time);
        let [head] = pull.resolve([&pull.head]);
        let pushes = pull.replaced.iter().take(size(variables, "replacedHeads"));
        let pushes = pushes.map(|_| json!({"__typename": "HeadRefForcePushedEvent"}));
        json!({
            "number": number, "title": pull.title, "url": format!("https://github.invalid/acme/shop/pull/{number}"),
            "merged": pull.merged_onto.is_some(), "createdAt": created, "closedAt": closed, "updatedAt": updated,
            "mergeCommit": pull.merged_as.as_ref().map(|oid| json!({"oid": oid})),
            "headRefOid": head, "comments": {"totalCount": pull.comments.len()}, "reviews": {"totalCount": pull.reviews.len()},
            "reviewThreads": {"totalCount": pull.threads.len()}, "commits": {"totalCount": pull.commits().len()},
            "forcePushes": {"nodes": Vec::from_iter(pushes)},
        })
    };
    let [tip] = state.resolve(["main"]);
    let mut page = page(
        state.page_size,
        &variables["after"],
        (0..pulls.len()).map(Value::from),
    );
    // Counting a pull request's commits starts a git, so only this page's are counted.
    for place in page["nodes"].as_array_mut().unwrap() {
        *place = node(pulls[place.as_u64().unwrap() as usize]);
    }
    json!({"repository": {"defaultBranchRef": {"target": {"oid": tip}}, "pullRequests": page}})
}

/// The tests' commits have dates of their own, so each is taken to have landed now.
fn landed(state: &State, variables: &Value) -> Value {
    let log = state.git(&["log", "-z", "--format=%B", "main"]);
    let node = |message| json!({"message": message, "committedDate": "2027-01-01T00:00:00Z"});
    let nodes: Vec<_> = log.split_terminator('\0').map(node).collect();
    let history = page(state.page_size, &variables["after"], nodes.into_iter());
    json!({"repository": {"defaultBranchRef": {"target": {"history": history}}}})
}

fn size(variables: &Value, name: &str) -> usize {
    let size = variables[name].as_u64().unwrap() as usize;
    assert!((1..=100).contains(&size), "GitHub refuses {name} = {size}");
    size
}

pub fn association(comment: &Comment) -> &'static str {
    if ["maintainer", "admin", "reader"].contains(&text(&comment.author["login"])) {
        "MEMBER"
    } else {
        "NONE"
    }
}

pub fn refusal(kind: &str, message: &str) -> Response {
    Response::json(
        200,
        &json!({"data": null, "errors": [{"type": kind, "message": message}]}),
    )
}

fn pull_request(state: &State, query: &str, variables: &Value) -> Value {
    let [head, base, default] = state.resolve([&state.head, &state.base_branch, "main"]);
    let comments = state.comments.iter().enumerate().map(|(index, comment)| {
        let mut node = comment.node(&format!("issuecomment-{index}"));
        node["authorAssociation"] = association(comment).into();
        node
    });
    let pushes = state.replaced.iter().enumerate().map(|(index, before)| {
        let pushed = state.push_ticks.get(&index).copied().unwrap_or(0);
        json!({"beforeCommit": before.as_ref().map(|oid| json!({"oid": oid})), "afterCommit": null, "createdAt": time(pushed)})
    });
    let mut pull = json!({
        "state": if state.merged_onto.is_some() { "MERGED" } else if state.is_closed { "CLOSED" } else { "OPEN" },
        "mergedAt": state.merged_onto.as_ref().map(|_| "2026-01-03T00:00:00Z"),
        "isCrossRepository": state.is_fork,
        "isDraft": state.is_draft,
        "title": state.title,
        "body": state.description,
        "author": state.author,
        "headRefName": "work",
        "headRefOid": head,
        "baseRefName": state.base_branch,
        "baseRefOid": state.merged_onto.as_ref().unwrap_or(&base),
        "baseRef": {"name": state.base_branch, "target": {"oid": base}},
        "comments": counted_page(state, variables, "comments", comments),
        "timelineItems": page(state.page_size, &variables["pushes"], pushes),
        "reviewCount": {"totalCount": state.reviews.len()},
        "retargets": {"nodes": Vec::from_iter(state.retargeted.map(|tick| json!({"createdAt": time(tick)})))},
    });
    if variables["withReviews"] == true {
        pull["reviews"] = counted_page(
            state,
            variables,
            "reviews",
            state.reviews.iter().map(|it| review(state, it)),
        );
        pull["reviewThreads"] = counted_page(
            state,
            variables,
            "threads",
            state
                .threads
                .iter()
                .map(|thread| threads::node(state, thread, variables)),
        );
    }
    if variables["withWriters"] == true {
        pull["written"] = counted_page(state, variables, "written", written(state).into_iter());
    }
    if variables["withBasePushes"] == true {
        let event = |(tick, before): &(u64, Option<String>)| json!({"createdAt": time(*tick), "beforeCommit": before.as_ref().map(|oid| json!({"oid": oid}))});
        pull["basePushes"] = json!({"nodes": Vec::from_iter(state.base_pushes.iter().rev().take(11).rev().map(event))});
    }
    if variables["withSignals"] == true {
        let size = |name: &str| size(variables, name);
        let commit = |oid: &str| signals(state, query, oid);
        let history = |head: &String| {
            let nodes: Vec<_> = state
                .ancestors(head)
                .iter()
                .take(size("replacedCommits"))
                .map(|oid| commit(oid))
                .collect();
            json!({"history": {"nodes": nodes}})
        };
        let replaced = state
            .replaced
            .iter()
            .rev()
            .take(size("replacedHeads"))
            .rev();
        let replaced = replaced.map(|head| json!({"beforeCommit": head.as_ref().map(history)}));
        pull["replaced"] = json!({"nodes": replaced.collect::<Vec<_>>()});
        let newest = state
            .commits()
            .into_iter()
            .take(size("commits"))
            .rev()
            .map(|oid| json!({"commit": commit(&oid)}));
        pull["commits"] = json!({"nodes": newest.collect::<Vec<_>>()});
    }
    if variables["withEdits"] == false {
        drop_edits(&mut pull);
    }
    json!({"defaultBranchRef": {"name": "main", "target": {"oid": default}}, "pullRequest": pull})
}

fn drop_edits(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.remove("userContentEdits");
            members.values_mut().for_each(drop_edits);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_edits),
        _ => {}
    }
}

/// The commits that `git log` lists. Each is the account's whose login is its author's or its committer's name.
fn with_writers(state: &State, options: &[&str]) -> Vec<Value> {
    let user = |name: &str| json!({"user": {"login": name}});
    let node = |line: &str| {
        let [oid, author, committer] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let authors = json!({"nodes": [user(author)]});
        json!({"oid": oid, "committedViaWeb": false, "committer": user(committer), "authors": authors})
    };
    let log = state.git(&[&["log", "--format=%H%x09%an%x09%cn"], options].concat());
    log.lines().map(node).collect()
}

fn written(state: &State) -> Vec<Value> {
    let base = state.merged_onto.as_ref().unwrap_or(&state.base_branch);
    let commits = with_writers(state, &["--reverse", &format!("{base}..{}", state.head)]);
    commits.iter().map(|it| json!({"commit": it})).collect()
}

fn replaced(state: &State, variables: &Value) -> Value {
    let most = format!("--max-count={}", size(variables, "commits"));
    let history = |head: &String| {
        let nodes = with_writers(state, &["--ignore-missing", &most, head]);
        json!({"history": {"nodes": nodes}})
    };
    let newest = state.replaced.iter().rev().take(size(variables, "heads"));
    let pushes = newest
        .rev()
        .map(|head| json!({"beforeCommit": head.as_ref().map(history)}));
    json!({"repository": {"pullRequest": {"timelineItems": {"nodes": Vec::from_iter(pushes)}}}})
}

fn review(state: &State, Review { post, commit }: &Review) -> Value {
    let own = json!({
        "state": state.review_states.get(&post.id()).unwrap_or(&"COMMENTED"), "submittedAt": time(post.created),
        "authorCanPushToRepository": WRITERS.contains(&text(&post.author["login"])), "commit": {"oid": commit},
    });
    with(post.node(&format!("pullrequestreview-{}", post.id())), own)
}

/// A commit with the latest status of each name, and the checks that the query asks for.
fn signals(state: &State, query: &str, oid: &str) -> Value {
    let mut contexts = std::collections::BTreeMap::new();
    for status in state
        .other_statuses
        .iter()
        .filter(|status| status.commit == oid)
    {
        let context = json!({
            "context": status.name, "state": status.state.to_uppercase(), "description": status.description,
            "createdAt": time(status.created), "creator": status.creator,
        });
        contexts.insert(&status.name, context);
    }
    let status = (!contexts.is_empty())
        .then(|| json!({"contexts": contexts.into_values().collect::<Vec<_>>()}));
    let mut commit = json!({"oid": oid});
    if query.contains(STATUSES) {
        commit["status"] = status.into();
    }
    static ALIAS: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(r#"(check\d+): checkSuites\([^"]*"([^"]*)""#).unwrap()
    });
    for (_, [alias, name]) in ALIAS.captures_iter(query).map(|found| found.extract()) {
        let suites = state.other_checks.iter().filter(|check| check.commit == oid && check.name == name).map(|check| {
            let run = json!({
                "name": name, "conclusion": check.conclusion.as_ref().map(|word| word.to_uppercase()),
                "title": check.title, "summary": check.summary, "text": check.text, "startedAt": time(check.created),
                "completedAt": check.conclusion.as_ref().map(|_| time(check.created)),
                "url": format!("https://github.invalid/acme/shop/pull/1/checks/{}", check.created),
            });
            json!({"app": {"slug": check.app}, "checkRuns": {"nodes": [run]}})
        });
        commit[alias] = json!({"nodes": suites.collect::<Vec<_>>()});
    }
    commit
}

fn page(size: usize, after: &Value, all: impl ExactSizeIterator<Item = Value>) -> Value {
    let total = all.len();
    let start = after.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let nodes: Vec<_> = all.skip(start).take(size).collect();
    let end = start + nodes.len();
    let info =
        json!({"hasNextPage": end < total, "endCursor": (end > start).then(|| end.to_string())});
    json!({"nodes": nodes, "pageInfo": info})
}

fn counted_page(
    state: &State,
    variables: &Value,
    list: &str,
    all: impl ExactSizeIterator<Item = Value>,
) -> Value {
    let total = json!({"totalCount": all.len()});
    let size = size(variables, &format!("{list}Page")).min(state.page_size);
    with(page(size, &variables[list], all), total)
}
