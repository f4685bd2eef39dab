//! The routes that make blobs, trees and commits, and that move a branch. Real git does the work.

use base64::Engine;
use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{PUSH_TOKEN, State};
use crate::support::{clean, run, text};

pub fn answer(state: &mut State, route: &[&str], request: &Request) -> Response {
    let body = request.json();
    let repository = state.repository.clone();
    let git = |args: &[&str], input: &[u8]| {
        let mut git = clean("git");
        git.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z")),
        );
        git.current_dir(&repository)
            .env("GIT_INDEX_FILE", repository.join(".git/fake-index"));
        run(
            git.args([
                "-c",
                "user.name=GitHub",
                "-c",
                "user.email=noreply@github.invalid",
            ])
            .args(args),
            input,
        )
    };
    let made = |args: &[&str], input: &[u8]| {
        Response::json(
            201,
            &json!({"sha": git(args, input).exits(0).stdout.trim()}),
        )
    };
    let tip = |branch: &[&str]| {
        git(
            &[
                "rev-parse",
                "--verify",
                &format!("refs/heads/{}", branch.join("/")),
            ],
            b"",
        )
        .stdout
        .trim()
        .to_owned()
    };
    let is_apps = request.header("authorization").ends_with(PUSH_TOKEN);
    match (request.method.as_str(), route) {
        ("GET", ["ref", "heads", branch @ ..]) => {
            Response::json(200, &json!({"object": {"sha": tip(branch)}}))
        }
        _ if !state.can_write_contents && !is_apps => {
            Response::refusal(403, "Resource not accessible by integration")
        }
        ("POST", ["blobs"]) => made(
            &["hash-object", "-w", "--stdin"],
            &base64::prelude::BASE64_STANDARD
                .decode(text(&body["content"]))
                .unwrap(),
        ),
        ("POST", ["trees"]) => {
            let line = |entry: &Value| match entry["sha"].as_str() {
                Some(sha) => format!("{} {sha}\t{}\0", text(&entry["mode"]), text(&entry["path"])),
                None => format!("0 {}\t{}\0", "0".repeat(40), text(&entry["path"])),
            };
            git(&["read-tree", text(&body["base_tree"])], b"").exits(0);
            git(
                &["update-index", "-z", "--index-info"],
                String::from_iter(body["tree"].as_array().unwrap().iter().map(line)).as_bytes(),
            )
            .exits(0);
            made(&["write-tree"], b"")
        }
        ("POST", ["commits"]) => {
            assert!(
                body["author"].is_null() && body["committer"].is_null(),
                "GitHub would not sign it"
            );
            let [parent] = &body["parents"].as_array().unwrap()[..] else {
                panic!("not one parent")
            };
            made(
                &["commit-tree", "-p", text(parent), text(&body["tree"])],
                text(&body["message"]).as_bytes(),
            )
        }
        ("PATCH", ["refs", "heads", branch @ ..]) => {
            let is_forward = git(
                &[
                    "merge-base",
                    "--is-ancestor",
                    &tip(branch),
                    text(&body["sha"]),
                ],
                b"",
            )
            .code
                == 0;
            if !is_forward && body["force"] != true {
                return Response::refusal(422, "Update is not a fast forward");
            }
            git(
                &[
                    "update-ref",
                    &format!("refs/heads/{}", branch.join("/")),
                    text(&body["sha"]),
                ],
                b"",
            )
            .exits(0);
            Response::json(200, &json!({"object": {"sha": body["sha"]}}))
        }
        _ => Response::refusal(404, "Not Found"),
    }
}
