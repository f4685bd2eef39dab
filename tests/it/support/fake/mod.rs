//! A stateful GitHub on loopback, with the repository `acme/shop`, its pull request 1, and earlier ones that can only be read.

mod fault;
mod git;
mod git_data;
mod graphql;
pub mod http;
mod points;
pub mod posts;
mod rest;
mod reviews;
pub mod settings;
mod state;
mod threads;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

pub use fault::{Fault, Injection};
use http::{Request, Response};
pub use posts::Comment;
use serde_json::{Value, json};
pub use state::{Closed, State};

pub const TOKEN: &str = "token-of-the-fake-0123";

/// An App's, which may push.
pub const PUSH_TOKEN: &str = "token-of-the-app-4567";

pub struct Fake {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Fake {
    pub fn start(repository: PathBuf, replaced: &[String]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let fake = Self {
            port,
            state: Arc::new(Mutex::new(State::new(repository, replaced))),
        };
        let state = Arc::downgrade(&fake.state);
        std::thread::spawn(move || {
            for (stream, state) in listener
                .incoming()
                .flatten()
                .map_while(|stream| Some((stream, state.upgrade()?)))
            {
                std::thread::spawn(move || serve(stream, state));
            }
        });
        fake
    }

    /// Answers one request on a stream of the caller's, such as TLS.
    pub fn server<S: Read + Write>(&self) -> impl Fn(S) + Clone + Send + use<S> {
        let state = self.state.clone();
        move |stream| serve(stream, state.clone())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// As Enterprise Server's runner sets them.
    pub fn variables(&self) -> [(&'static str, String); 5] {
        let server = format!("http://127.0.0.1:{}", self.port);
        [
            ("GITHUB_API_URL", format!("{server}/api/v3")),
            ("GITHUB_GRAPHQL_URL", format!("{server}/api/graphql")),
            ("GITHUB_SERVER_URL", server),
            ("GITHUB_REPOSITORY", "acme/shop".into()),
            ("GITHUB_TOKEN", TOKEN.into()),
        ]
    }

    pub fn comment(&self, login: &str, body: &str) {
        self.state().comments.push(Comment::by(login, body));
    }

    /// The states posted so far, in order.
    pub fn states(&self) -> Vec<String> {
        self.state()
            .statuses
            .iter()
            .map(|status| status["state"].as_str().unwrap().into())
            .collect()
    }

    pub fn last_status(&self) -> Value {
        self.state().statuses.last().cloned().unwrap_or_default()
    }

    pub fn our_comments(&self) -> Vec<String> {
        self.state()
            .comments
            .iter()
            .filter(|comment| comment.is_ours)
            .map(|comment| comment.body.clone())
            .collect()
    }
}

impl Drop for Fake {
    /// Wakes the listener, so that it ends.
    fn drop(&mut self) {
        self.state = Arc::new(Mutex::new(State::new(PathBuf::new(), &[])));
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(mut stream: impl Read + Write, state: Arc<Mutex<State>>) {
    let Ok(request) = Request::read(&mut stream) else {
        return;
    };
    let bytes = {
        let mut state = state.lock().unwrap();
        let index = state.requests.len();
        state.requests.push(request.clone());
        if let Some(mut hook) = state.on_request.take() {
            hook(&mut state, &request);
            state.on_request = Some(hook);
        }
        match state
            .injection
            .and_then(|injection| injection.at(index, &state.requests))
        {
            Some(fault) => fault.answer(&request, || answer(&mut state, &request)),
            None => Some(answer(&mut state, &request).bytes()),
        }
    };
    drop(state);
    let _ = match bytes {
        Some(bytes) => stream.write_all(&bytes).and_then(|()| stream.flush()),
        // Stays silent until the client hangs up.
        None => stream.read(&mut [0]).map(drop),
    };
}

fn answer(state: &mut State, request: &Request) -> Response {
    if request.is_git() {
        return git::answer(state, request);
    }
    if ![TOKEN, PUSH_TOKEN]
        .iter()
        .any(|token| request.header("authorization") == format!("Bearer {token}"))
    {
        return Response::refusal(401, "Bad credentials");
    }
    let route = request.path.strip_prefix("/api/v3/repos/acme/shop/");
    let response = settings::answer(state, request).unwrap_or_else(|| match route {
        Some(route) => rest::answer(state, route, request),
        None if request.path == "/api/graphql" => graphql::answer(state, &request.json()),
        None => Response::refusal(404, "Not Found"),
    });
    // The independent checks hold this traffic against GitHub's own descriptions.
    if let Ok(file) = std::env::var("FAKE_GITHUB_LOG") {
        let Request {
            method,
            path,
            query,
            ..
        } = request;
        let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let line = json!({
            "method": method, "path": path, "query": query, "body": request.json(),
            "status": response.status, "reply": reply,
        });
        let mut file = std::fs::File::options()
            .append(true)
            .create(true)
            .open(file)
            .unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
    response
}
