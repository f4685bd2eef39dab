//! The repository's settings, each behind the permission that GitHub asks for.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::State;
use super::http::{Request, Response};

pub const ACTIONS_APP: u64 = 15368;

/// A status's name, and the App that it must come from.
pub type Required = (&'static str, Option<u64>);

#[derive(Default)]
pub struct Settings {
    /// Else `main`.
    pub default_branch: Option<&'static str>,
    pub is_personal: bool,
    /// A private repository on the free plan, which has no protected branches.
    pub is_on_free_plan: bool,
    /// As on Enterprise Server.
    pub other_actions_app: Option<u64>,
    pub is_enterprise_server: bool,
    pub is_public: bool,
    /// Actions policies, as GitHub gives each one.
    pub policies: Vec<Value>,
    pub rulesets: Vec<Ruleset>,
    /// The body of each ruleset that was added through the API.
    pub added_rulesets: Vec<Value>,
    pub classic: Vec<Required>,
    pub is_classic_off: bool,
    /// Whether the branch's protection, or a ruleset, wants every conversation resolved.
    pub classic_needs_resolved: bool,
    pub rulesets_need_resolved: bool,
    pub workflows_may_write: bool,
    pub secrets: Vec<String>,
    pub organization_secrets: Vec<String>,
    pub environments: BTreeMap<&'static str, Vec<String>>,
    pub has_no_pulls: bool,
    /// The shared workflow in `acme/.github`, at `v1`.
    pub shared_workflow: Option<String>,
    /// The permissions that the token does not have.
    pub withheld: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Ruleset {
    pub branch: &'static str,
    pub is_active: bool,
    pub required: Vec<Required>,
    pub has_merge_queue: bool,
}

impl Ruleset {
    pub fn requiring(name: &'static str, app: Option<u64>) -> Self {
        Self {
            branch: "main",
            is_active: true,
            required: vec![(name, app)],
            has_merge_queue: false,
        }
    }

    fn rules(&self) -> Vec<Value> {
        let check = |(name, app): &Required| match app {
            Some(app) => json!({"context": name, "integration_id": app}),
            None => json!({"context": name}),
        };
        let checks: Vec<_> = self.required.iter().map(check).collect();
        let parameters = json!({"strict_required_status_checks_policy": false, "required_status_checks": checks});
        let mut rules = vec![
            json!({"type": "deletion"}),
            json!({"type": "required_status_checks", "parameters": parameters}),
        ];
        rules.extend(
            self.has_merge_queue
                .then(|| json!({"type": "merge_queue", "parameters": {"merge_method": "SQUASH"}})),
        );
        rules
    }
}

/// `None` if the request is about something else.
pub fn answer(state: &mut State, request: &Request) -> Option<Response> {
    if request.method == "POST" && request.path == "/api/v3/repos/acme/shop/rulesets" {
        return Some(add_ruleset(&mut state.settings, request.json()));
    }
    let settings = &state.settings;
    if request.method != "GET" {
        return None;
    } else if request.path == "/api/v3/apps/github-actions" {
        return Some(ok(
            json!({"id": settings.other_actions_app.unwrap_or(ACTIONS_APP), "slug": "github-actions"}),
        ));
    } else if let Some(path) = request
        .path
        .strip_prefix("/api/v3/repos/acme/.github/contents/")
    {
        let is_there = percent_decode_str(path).eq(*b".github/workflows/review-gate-shared.yml")
            && request.query == "ref=v1";
        let file = |text: &String| {
            ok(
                json!({"content": base64::Engine::encode(&base64::prelude::BASE64_STANDARD, text) + "\n"}),
            )
        };
        return Some(
            settings
                .shared_workflow
                .as_ref()
                .filter(|_| is_there)
                .map_or(Response::refusal(404, "Not Found"), file),
        );
    } else if request.path == "/api/v3/meta" {
        return Some(ok(if settings.is_enterprise_server {
            json!({"installed_version": "3.20.0"})
        } else {
            json!({})
        }));
    }
    let route = request
        .path
        .strip_prefix("/api/v3/repos/acme/shop")?
        .split('/');
    let route: Vec<_> = route
        .map(|part| percent_decode_str(part).decode_utf8_lossy())
        .collect();
    let (permission, response) = match route.iter().map(AsRef::as_ref).collect::<Vec<&str>>()[..] {
        [""] => ("metadata", repository(state)),
        ["", "rules", "branches", name] => ("metadata", rules(settings, name, request)),
        ["", "branches", name] => ("contents", branch(state, name)),
        ["", "actions", "permissions", "workflow"] => {
            let access = if settings.workflows_may_write {
                "write"
            } else {
                "read"
            };
            (
                "administration",
                ok(json!({"default_workflow_permissions": access})),
            )
        }
        ["", "actions", "policies"] => {
            let listed =
                |policy: &Value| json!({"id": policy["id"], "enforcement": policy["enforcement"]});
            (
                "administration",
                ok(json!({"policies": page(settings.policies.iter().map(listed), request)})),
            )
        }
        ["", "actions", "policies", id] => {
            let found = settings
                .policies
                .iter()
                .find(|policy| policy["id"].as_u64() == id.parse().ok());
            ("administration", ok(found.unwrap().clone()))
        }
        ["", "actions", "secrets"] => ("secrets", secrets(&settings.secrets, request)),
        ["", "actions", "organization-secrets"] if settings.is_personal => {
            ("secrets", Response::refusal(422, "Validation Failed"))
        }
        ["", "actions", "organization-secrets"] => {
            ("secrets", secrets(&settings.organization_secrets, request))
        }
        ["", "environments", name, "secrets"] => {
            let found = settings
                .environments
                .get(name)
                .map(|names| secrets(names, request));
            (
                "environments",
                found.unwrap_or(Response::refusal(404, "Not Found")),
            )
        }
        _ => return None,
    };
    Some(match settings.withheld.contains(&permission) {
        true => Response::refusal(403, "Resource not accessible by personal access token"),
        false => response,
    })
}

fn add_ruleset(settings: &mut Settings, body: Value) -> Response {
    if settings
        .withheld
        .iter()
        .any(|it| it.starts_with("administration"))
    {
        return Response::refusal(403, "Resource not accessible by personal access token");
    }
    if settings
        .added_rulesets
        .iter()
        .any(|it| it["name"] == body["name"])
    {
        let errors = json!({"message": "Validation Failed", "errors": ["Name must be unique"]});
        return Response::json(422, &errors);
    }
    let check = &body["rules"][0]["parameters"]["required_status_checks"][0];
    assert_eq!(check["context"], "review-gate");
    assert_eq!(
        body["conditions"]["ref_name"]["include"],
        json!(["~DEFAULT_BRANCH"])
    );
    settings.rulesets.push(Ruleset {
        branch: settings.default_branch.unwrap_or("main"),
        is_active: body["enforcement"] == "active",
        ..Ruleset::requiring("review-gate", check["integration_id"].as_u64())
    });
    let reply = json!({"id": settings.rulesets.len(), "name": body["name"]});
    settings.added_rulesets.push(body);
    Response::json(201, &reply)
}

fn ok(body: Value) -> Response {
    Response::json(200, &body)
}

fn repository(state: &State) -> Response {
    ok(json!({
        "default_branch": state.settings.default_branch.unwrap_or("main"),
        "private": !state.settings.is_public,
        "has_issues": !state.has_no_issues,
        "owner": {"type": if state.settings.is_personal { "User" } else { "Organization" }},
    }))
}

fn rules(settings: &Settings, branch: &str, request: &Request) -> Response {
    if settings.is_on_free_plan {
        return Response::refusal(
            403,
            "Upgrade to GitHub Pro or make this repository public to enable this feature.",
        );
    }
    let applying = settings
        .rulesets
        .iter()
        .filter(|ruleset| ruleset.is_active && ruleset.branch == branch);
    let parameters = json!({"required_review_thread_resolution": true});
    let resolved = json!({"type": "pull_request", "parameters": parameters});
    let resolved = settings.rulesets_need_resolved.then_some(resolved);
    ok(page(
        applying.flat_map(Ruleset::rules).chain(resolved),
        request,
    ))
}

fn branch(state: &State, name: &str) -> Response {
    let name_in_full = format!("refs/heads/{name}");
    let tip = crate::support::refs::read(&state.repository, &name_in_full)
        .unwrap_or_else(|| state.git(&["for-each-ref", "--format=%(objectname)", &name_in_full]));
    if tip.is_empty() {
        return Response::refusal(404, "Branch not found");
    }
    let classic = &state.settings.classic;
    let is_enabled = !classic.is_empty() && !state.settings.is_classic_off;
    let required = json!({
        "enforcement_level": if is_enabled { "non_admins" } else { "off" },
        "contexts": classic.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "checks": classic.iter().map(|(name, app)| json!({"context": name, "app_id": app})).collect::<Vec<_>>(),
    });
    ok(
        json!({"commit": {"sha": tip.trim()}, "protected": is_enabled, "protection": {"enabled": is_enabled, "required_status_checks": required}}),
    )
}

fn secrets(names: &[String], request: &Request) -> Response {
    ok(
        json!({"total_count": names.len(), "secrets": page(names.iter().map(|name| json!({"name": name})), request)}),
    )
}

fn page(all: impl Iterator<Item = Value>, request: &Request) -> Value {
    let number = |key: &str| {
        request
            .query
            .split('&')
            .find_map(|pair| pair.strip_prefix(key)?.parse::<usize>().ok())
    };
    let size = number("per_page=").unwrap_or(30).min(100);
    all.skip((number("page=").unwrap_or(1) - 1) * size)
        .take(size)
        .collect()
}

/// The answer to the query for the newest pull requests.
pub fn recent(state: &State) -> Response {
    if state.settings.withheld.contains(&"pull requests") {
        let error = json!({"type": "FORBIDDEN", "message": "Resource not accessible by personal access token"});
        return ok(json!({"data": null, "errors": [error]}));
    }
    let reviews: Vec<_> = state
        .reviews
        .iter()
        .rev()
        .take(30)
        .rev()
        .map(|review| json!({"author": review.post.author}))
        .collect();
    let comments: Vec<_> = state
        .comments
        .iter()
        .take(30)
        .map(|comment| json!({"author": comment.author}))
        .collect();
    let pull = json!({"number": 1, "reviews": {"nodes": reviews}, "comments": {"nodes": comments}});
    let pulls = if state.settings.has_no_pulls {
        Vec::new()
    } else {
        vec![pull]
    };
    ok(json!({"data": {"repository": {"pullRequests": {"nodes": pulls}}}}))
}
