//! Git over HTTP, answered by `git upload-pack`.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Stdio;
use std::sync::{LazyLock, Mutex};

use base64::Engine;
use regex::bytes::Regex;

use super::http::{Request, Response};
use super::{State, TOKEN};
use crate::support::clean;

pub fn answer(state: &mut State, request: &Request) -> Response {
    let credentials = base64::prelude::BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"));
    if request.header("authorization") != format!("Basic {credentials}") {
        return Response::refusal(401, "Bad credentials")
            .with("WWW-Authenticate: Basic realm=\"GitHub\"");
    }
    assert_eq!(request.header("git-protocol"), "version=2");
    let (kind, body) = match (
        request.path.strip_prefix("/acme/shop.git/"),
        request.query.as_str(),
    ) {
        (Some("info/refs"), "service=git-upload-pack") => ("advertisement", capabilities(state)),
        (Some("git-upload-pack"), _) => ("result", result(state, request)),
        _ => return Response::refusal(404, "Not Found"),
    };
    Response {
        status: 200,
        headers: vec![format!(
            "Content-Type: application/x-git-upload-pack-{kind}"
        )],
        body,
    }
}

/// They name no branch, and follow from the repository's configuration.
fn capabilities(state: &State) -> Vec<u8> {
    static KNOWN: Mutex<BTreeMap<Vec<u8>, Vec<u8>>> = Mutex::new(BTreeMap::new());
    let config = std::fs::read(state.repository.join(".git/config")).unwrap();
    KNOWN
        .lock()
        .unwrap()
        .entry(config)
        .or_insert_with(|| upload_pack(state, &["--advertise-refs"], b""))
        .clone()
}

fn result(state: &mut State, request: &Request) -> Vec<u8> {
    let wanted = match request.header("content-encoding") {
        // Git's gzip header has no optional fields.
        "gzip" => miniz_oxide::inflate::decompress_to_vec(&request.body[10..]).unwrap(),
        _ => request.body.clone(),
    };
    let wanted = if state.filters {
        wanted
    } else {
        without_filter(&wanted)
    };
    let body = state
        .packed
        .get(&wanted)
        .cloned()
        .unwrap_or_else(|| upload_pack(state, &[], &wanted));
    if body.windows(8).any(|bytes| bytes == b"packfile") {
        state.packs.push(body.clone());
        state.packed.insert(wanted, body.clone());
    }
    body
}

/// Each line of a request starts with its length, in four hex digits.
fn without_filter(request: &[u8]) -> Vec<u8> {
    static FILTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9a-f]{4}filter (tree:0|blob:none)\n?").unwrap());
    FILTER.replace(request, b"").into_owned()
}

fn upload_pack(state: &State, options: &[&str], input: &[u8]) -> Vec<u8> {
    let mut git = clean("git");
    for setting in [
        "uploadpack.allowFilter=true",
        "uploadpack.allowAnySHA1InWant=true",
        "pack.threads=1",
    ] {
        git.args(["-c", setting]);
    }
    git.args(["upload-pack", "--stateless-rpc"])
        .args(options)
        .arg(state.repository.join(".git"));
    git.env("GIT_PROTOCOL", "version=2")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = git.spawn().unwrap();
    // Git stops reading at the first object that it lacks.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap().stdout
}
