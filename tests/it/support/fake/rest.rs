//! The REST routes, with GitHub's size limits.

use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{State, reviews, threads};
use crate::support::review::with;
use crate::support::text;

pub fn answer(state: &mut State, route: &str, request: &Request) -> Response {
    let body = request.json();
    if request.method != "GET" && state.is_read_only {
        return Response::refusal(403, "Resource not accessible by integration");
    }
    if let Some(field) =
        too_large(&body).or((state.refuses_labels && body["labels"].is_array()).then_some("labels"))
    {
        let errors = json!([{"resource": "Issue", "code": "invalid", "field": field}]);
        return Response::json(
            422,
            &json!({"message": "Validation Failed", "errors": errors}),
        );
    }
    let created = |id: usize| Response::json(201, &json!({"id": id}));
    match (
        request.method.as_str(),
        &route.split('/').collect::<Vec<_>>()[..],
    ) {
        (_, ["git", route @ ..]) => super::git_data::answer(state, route, request),
        ("POST", ["actions", "workflows", file, "dispatches"]) => {
            let mut expected = json!({"ref": "main", "inputs": {"pr": "1"}});
            if *file == "review-gate-tests.yml" {
                expected["inputs"]["commit"] = body["inputs"]["commit"].as_str().unwrap().into();
            }
            assert_eq!(body, expected);
            state.dispatched.push((*file).into());
            Response {
                body: Vec::new(),
                ..Response::json(204, &Value::Null)
            }
        }
        ("POST", ["statuses", sha]) => {
            state.statuses.push(with(body, json!({"sha": sha})));
            created(state.statuses.len())
        }
        ("POST", ["check-runs"]) => {
            state.check_runs.push(body);
            created(state.check_runs.len() - 1)
        }
        ("PATCH", ["check-runs", id]) => {
            let annotations =
                &mut state.check_runs[id.parse::<usize>().unwrap()]["output"]["annotations"];
            annotations
                .as_array_mut()
                .unwrap()
                .extend(body["output"]["annotations"].as_array().unwrap().clone());
            Response::json(200, &json!({}))
        }
        ("POST", ["issues", "1", "comments"]) => {
            state.comments.push(state.ours(text(&body["body"])));
            created(state.comments.len() - 1)
        }
        ("GET", ["issues", number, "comments"]) => {
            let state = state.earlier(number.parse().unwrap()).unwrap_or(state);
            let page: usize = request.query.rsplit('=').next().unwrap().parse().unwrap();
            let listed = state.comments.iter().skip((page - 1) * 100).take(100).map(|comment| {
                json!({"id": comment.id(), "performed_via_github_app": comment.is_through_app.then(|| json!({"slug": "agent"}))})
            });
            Response::json(200, &listed.collect())
        }
        (method @ ("PATCH" | "DELETE"), ["issues", "comments", id]) => {
            let Some(index) = state
                .comments
                .iter()
                .position(|comment| comment.id().to_string() == *id)
            else {
                return Response::refusal(404, "Not Found");
            };
            if method == "DELETE" {
                state.comments.remove(index);
                return Response {
                    body: Vec::new(),
                    ..Response::json(204, &Value::Null)
                };
            }
            let editor = state.comments[index].author.clone();
            state.comments[index].edit(editor, text(&body["body"]));
            Response::json(200, &json!({}))
        }
        ("POST", ["pulls", "1", "reviews"]) => reviews::post(state, &body),
        ("PUT", ["pulls", "1", "reviews", id]) => reviews::edit(state, id, &body),
        ("POST", ["pulls", "1", "comments", id, "replies"]) => threads::reply(state, id, &body),
        ("PATCH", ["pulls", "comments", id]) => threads::edit(state, id, &body),
        ("DELETE", ["pulls", "comments", id]) => threads::delete(state, id),
        ("POST", ["pulls", "1", "requested_reviewers"]) => {
            let logins = body["reviewers"].as_array().unwrap().iter().map(text);
            let logins: Vec<_> = logins.collect();
            if !logins
                .iter()
                .all(|login| super::graphql::WRITERS.contains(login))
            {
                return Response::refusal(422, "Reviews may only be requested from collaborators.");
            }
            state.requested.extend(logins.into_iter().map(String::from));
            Response::json(201, &pull(state))
        }
        ("GET", ["issues", "1", "events"]) => {
            let event = |login| json!({"event": "review_requested", "requested_reviewer": {"login": login}});
            Response::json(200, &state.requested.iter().map(event).collect())
        }
        ("PATCH", ["issues", number]) => {
            let issue = &mut state.issues[number.parse::<usize>().unwrap() - 1];
            *issue = with(issue.take(), body);
            Response::json(200, &json!({}))
        }
        ("POST", ["issues"]) if state.has_no_issues => {
            Response::refusal(410, "Issues are disabled for this repo")
        }
        ("POST", ["issues"]) => {
            state.issues.push(body);
            created(state.issues.len())
        }
        ("GET", ["collaborators", _, "permission"]) if state.cannot_push => Response::refusal(
            403,
            "Must have push access to view collaborator permission.",
        ),
        ("GET", ["compare", range]) => {
            let listed = state.git(&["rev-list", "--reverse", &range.replace("...", "..")]);
            let commits: Vec<_> = listed.lines().map(|sha| json!({"sha": sha})).collect();
            Response::json(
                200,
                &json!({"total_commits": commits.len(), "commits": commits}),
            )
        }
        ("GET", ["collaborators", login, "permission"]) => match *login {
            "maintainer" | "author" => Response::json(200, &json!({"permission": "write"})),
            "admin" => Response::json(200, &json!({"permission": "admin"})),
            "reader" => Response::json(200, &json!({"permission": "read"})),
            "renamed" => Response::refusal(404, "renamed is not a user"),
            _ => Response::json(200, &json!({"permission": "none"})),
        },
        ("GET", ["pulls", "1"]) => Response::json(200, &pull(state)),
        ("GET", ["pulls", "1", "commits"]) => Response::json(200, &json!(state.listed_commits)),
        ("GET", ["pulls"]) => {
            let has = |pair| request.query.split('&').any(|found| found == pair);
            let is_wanted = has("head=fork%3Awork") || !request.query.contains("head=");
            let is_listed = is_wanted && (pull(state)["state"] == "open" || has("state=all"));
            Response::json(200, &json!(Vec::from_iter(is_listed.then(|| pull(state)))))
        }
        ("GET", ["commits", sha, "pulls"]) => {
            let is_listed = !state.is_fork && state.commits().iter().any(|commit| commit == sha);
            Response::json(200, &json!(Vec::from_iter(is_listed.then(|| pull(state)))))
        }
        _ => Response::refusal(404, "Not Found"),
    }
}

fn pull(state: &State) -> Value {
    let [head] = state.resolve([&state.head]);
    let is_open = !state.is_closed && state.merged_onto.is_none();
    let mut pull = json!({"number": 1, "state": if is_open { "open" } else { "closed" }, "head": {"sha": head}});
    if let Some(base) = &state.stack_base {
        pull["stack"] = json!({"base": {"ref": base}});
    }
    pull
}

fn too_large(body: &Value) -> Option<&'static str> {
    let annotations = body["output"]["annotations"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let description = text(&body["description"]);
    let rules = [
        (
            "description",
            description.chars().count() > 140 || description.chars().any(|c| c > '\u{ffff}'),
        ),
        ("body", text(&body["body"]).len() > 65_535),
        ("title", text(&body["title"]).chars().count() > 256),
        ("summary", text(&body["output"]["summary"]).len() > 65_535),
        ("annotations", annotations.len() > 50),
        (
            "annotation",
            annotations
                .iter()
                .any(|a| text(&a["title"]).len() > 255 || text(&a["message"]).len() > 65_535),
        ),
        (
            "lines",
            annotations
                .iter()
                .any(|a| a["start_line"] == 0 || a["start_line"].as_u64() > a["end_line"].as_u64()),
        ),
    ];
    rules
        .into_iter()
        .find(|(_, is_broken)| *is_broken)
        .map(|(field, _)| field)
}
