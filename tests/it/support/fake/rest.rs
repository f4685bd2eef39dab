//! The REST routes, with GitHub's size limits.

use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{Comment, State};
use crate::support::review::with;
use crate::support::text;

pub fn answer(state: &mut State, route: &str, request: &Request) -> Response {
    let body = request.json();
    if request.method != "GET" && state.is_read_only {
        return Response::refusal(403, "Resource not accessible by integration");
    }
    if let Some(field) = too_large(&body) {
        return Response::refusal(422, &format!("Validation Failed: {field}"));
    }
    let created = |id: usize| Response::json(201, &json!({"id": id}));
    match (request.method.as_str(), &route.split('/').collect::<Vec<_>>()[..]) {
        ("POST", ["statuses", sha]) => {
            state.statuses.push(with(body, json!({"sha": sha})));
            created(state.statuses.len())
        }
        ("POST", ["check-runs"]) => {
            state.check_runs.push(body);
            created(state.check_runs.len() - 1)
        }
        ("PATCH", ["check-runs", id]) => {
            let annotations = &mut state.check_runs[id.parse::<usize>().unwrap()]["output"]["annotations"];
            annotations.as_array_mut().unwrap().extend(body["output"]["annotations"].as_array().unwrap().clone());
            Response::json(200, &json!({}))
        }
        ("POST", ["issues", "1", "comments"]) => {
            state.comments.push(Comment { is_ours: true, ..Comment::by("github-actions[bot]", text(&body["body"])) });
            created(state.comments.len() - 1)
        }
        ("PATCH", ["issues", "comments", id]) => {
            let comment = &mut state.comments[id.parse::<usize>().unwrap()];
            (comment.body, comment.is_edited) = (text(&body["body"]).into(), true);
            Response::json(200, &json!({}))
        }
        ("POST", ["issues"]) if state.has_no_issues => Response::refusal(410, "Issues are disabled for this repo"),
        ("POST", ["issues"]) => {
            state.issues.push(body);
            created(state.issues.len())
        }
        ("GET", ["collaborators", login, "permission"]) => match *login {
            "maintainer" | "author" => Response::json(200, &json!({"permission": "write"})),
            "admin" => Response::json(200, &json!({"permission": "admin"})),
            "reader" => Response::json(200, &json!({"permission": "read"})),
            "renamed" => Response::refusal(404, "renamed is not a user"),
            _ => Response::json(200, &json!({"permission": "none"})),
        },
        ("GET", ["pulls"]) => {
            let [head] = state.resolve([&state.head]);
            let is_open = !state.is_closed && state.merged_onto.is_none();
            let pull = json!({"number": 1, "state": if is_open { "open" } else { "closed" }, "head": {"sha": head}});
            let has = |pair| request.query.split('&').any(|found| found == pair);
            let is_listed = has("head=fork%3Awork") && (is_open || has("state=all"));
            Response::json(200, &json!(Vec::from_iter(is_listed.then_some(pull))))
        }
        _ => Response::refusal(404, "Not Found"),
    }
}

fn too_large(body: &Value) -> Option<&'static str> {
    let annotations = body["output"]["annotations"].as_array().map_or(&[][..], Vec::as_slice);
    let description = text(&body["description"]);
    let rules = [
        ("description", description.chars().count() > 140 || description.chars().any(|c| c > '\u{ffff}')),
        ("body", text(&body["body"]).len() > 65_535),
        ("title", text(&body["title"]).chars().count() > 256),
        ("summary", text(&body["output"]["summary"]).len() > 65_535),
        ("annotations", annotations.len() > 50),
        ("annotation", annotations.iter().any(|a| text(&a["title"]).len() > 255 || text(&a["message"]).len() > 65_535)),
        (
            "lines",
            annotations.iter().any(|a| a["start_line"] == 0 || a["start_line"].as_u64() > a["end_line"].as_u64()),
        ),
    ];
    rules.into_iter().find(|(_, is_broken)| *is_broken).map(|(field, _)| field)
}
