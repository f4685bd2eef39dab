//! The permission that GitHub documents for each request.

use serde_json::Value;

use crate::support::fake::http::Request;
use crate::support::text;

#[track_caller]
pub fn check(granted: &Value, request: &Request) {
    let writes = request.method != "GET" && !request.is_git() && !request.is_graphql();
    for scope in scopes(request) {
        let is_enough = granted[scope] == "write" || granted[scope] == "read" && !writes;
        assert!(
            is_enough,
            "{} {} needs {scope}, and the job has {granted}",
            request.method, request.path
        );
    }
}

fn scopes(request: &Request) -> Vec<&'static str> {
    if request.is_git() {
        return vec!["contents"];
    }
    if request.is_graphql() {
        let body = request.json();
        return match text(&body["query"]).split('(').next().unwrap() {
            "query Issues" => vec!["issues"],
            // Without `issues`, the first gives no issue, and the review goes on.
            "query Closes" | "query Replies" => vec!["pull-requests"],
            "query PullRequest" if body["variables"]["withSignals"] == true => {
                vec!["contents", "pull-requests", "statuses", "checks"]
            }
            "query PullRequest" => vec!["contents", "pull-requests"],
            other => panic!("no permission is known for {other}"),
        };
    }
    match request.path.split('/').skip(6).collect::<Vec<_>>()[..] {
        // Every token can read the metadata.
        ["collaborators", _, "permission"] => vec![],
        ["git" | "branches", ..] => vec!["contents"],
        ["actions", ..] => vec!["actions"],
        ["statuses", _] => vec!["statuses"],
        ["check-runs", ..] => vec!["checks"],
        ["pulls", ..]
        | ["commits", _, "pulls"]
        | ["issues", _, "comments"]
        | ["issues", "comments", _] => {
            vec!["pull-requests"]
        }
        ["issues", ..] => vec!["issues"],
        _ => panic!("no permission is known for {}", request.path),
    }
}
