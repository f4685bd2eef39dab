//! Git over HTTP, answered by `git http-backend`.

use std::io::Write;
use std::process::Stdio;

use base64::Engine;

use super::http::{Request, Response};
use super::{State, TOKEN};
use crate::support::clean;

pub fn answer(state: &mut State, request: &Request) -> Response {
    let credentials = base64::prelude::BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"));
    if request.header("authorization") != format!("Basic {credentials}") {
        return Response::refusal(401, "Bad credentials").with("WWW-Authenticate: Basic realm=\"GitHub\"");
    }
    let Some(route) = request.path.strip_prefix("/acme/shop.git") else { return Response::refusal(404, "Not Found") };
    let mut git = clean("git");
    git.args(["-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"]);
    git.env("GIT_PROJECT_ROOT", &state.repository).env("PATH_INFO", format!("/.git{route}")).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", &request.method),
        ("QUERY_STRING", &request.query),
        ("CONTENT_TYPE", request.header("content-type")),
        ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ("GIT_PROTOCOL", request.header("git-protocol")),
    ]);
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&request.body).unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let (head, body) = (String::from_utf8_lossy(&output[..end]), output[end + 4..].to_vec());
    if body.windows(8).any(|bytes| bytes == b"packfile") {
        state.packs.push(body.clone());
    }
    Response { status: 200, headers: head.lines().map(Into::into).collect(), body }
}
