//! Requests through octocrab, with a timeout, bounded retries and errors that name their cause.

use std::cell::Cell;
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::Site;
use crate::system::retry::{ATTEMPTS, Tried};
use crate::text::untrusted;

/// Seconds, summed over every request of a run.
const RATE_LIMIT_WAIT: u64 = 300;

pub struct Client {
    pub site: Site,
    rest: Octocrab,
    /// Enterprise Server's GraphQL endpoint is not under its REST base.
    graphql: (Octocrab, String),
    waited: Cell<u64>,
    runtime: tokio::runtime::Runtime,
}

#[derive(Debug)]
pub struct ApiError {
    request: String,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    Refused(StatusCode, String),
    /// With the seconds to wait.
    RateLimited(u64),
    /// The request may or may not have taken effect.
    Unsure(String),
}

impl ApiError {
    /// GitHub's message, if it refused the request with this status.
    pub fn refusal(&self, status: u16) -> Option<&str> {
        match &self.cause {
            Cause::Refused(found, message) if *found == status => Some(message),
            _ => None,
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.refusal(403).is_some()
    }

    /// What happened, for a reader who is not running a job.
    pub fn without_advice(&self) -> String {
        match &self.cause {
            Cause::RateLimited(wait) => format!("GitHub's rate limit lasts another {wait} s"),
            Cause::Unsure(why) => format!("{} failed: {why}", self.request),
            Cause::Refused(status, message) => {
                format!("{} was refused with {status}: {message}", self.request)
            }
        }
    }

    pub fn is_rate_limit(&self) -> bool {
        matches!(self.cause, Cause::RateLimited(_))
    }

    pub fn is_unsure(&self) -> bool {
        matches!(self.cause, Cause::Unsure(_))
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.request)?;
        match &self.cause {
            Cause::RateLimited(wait) => {
                write!(
                    f,
                    "hit GitHub's rate limit. Run the job again in {wait} s or later"
                )
            }
            Cause::Unsure(why) => write!(f, "failed: {why}. Run the job again"),
            Cause::Refused(status, message) => {
                let remedy = match status.as_u16() {
                    401 => ". Check that the token is valid",
                    403 | 404 => ". Check that it exists, and the token's `permissions`",
                    _ => "",
                };
                write!(
                    f,
                    "was refused with {status}: {}{remedy}",
                    message.trim_end_matches('.')
                )
            }
        }
    }
}

impl std::error::Error for ApiError {}

impl Client {
    pub fn new(site: Site) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but aws-lc doubles the build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let _inside = runtime.enter();
        let http = reqwest::Client::builder()
            .build()
            .context("cannot set up TLS")?;
        let connect = |base: &str| {
            let builder = Octocrab::builder()
                .personal_token(site.token.clone())
                .base_uri(base);
            builder
                .and_then(|builder| builder.build_with_reqwest(http.clone()))
                .ok()
                .with_context(|| format!("{base} is not a URL"))
        };
        let (base, route) = site
            .graphql
            .rsplit_once('/')
            .context("GITHUB_GRAPHQL_URL is not a URL")?;
        let rest = connect(&site.api)?;
        let graphql = (connect(base)?, format!("/{route}"));
        Ok(Self {
            site,
            rest,
            graphql,
            waited: Cell::new(0),
            runtime,
        })
    }

    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ApiError> {
        self.rest(Method::GET, route, None, ATTEMPTS)
    }

    /// For a write that does no harm if it is applied twice.
    pub fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: &Value,
    ) -> Result<T, ApiError> {
        self.rest(method, route, Some(body), ATTEMPTS)
    }

    pub fn delete(&self, route: &str) -> Result<(), ApiError> {
        self.rest(Method::DELETE, route, None, ATTEMPTS)
            .map(|IgnoredAny| ())
    }

    /// Creates something exactly once: after an unsure failure, it asks `exists` before it repeats.
    pub fn create(
        &self,
        route: &str,
        body: &Value,
        mut exists: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        let mut unsure: Option<ApiError> = None;
        self.site.retry.repeat(|attempt| {
            if let Some(error) = unsure.take() {
                if exists()? {
                    return Ok(Tried::Done(()));
                }
                if attempt > ATTEMPTS {
                    return Err(error.into());
                }
            }
            match self.rest(Method::POST, route, Some(body), 1) {
                Ok(IgnoredAny) => Ok(Tried::Done(())),
                Err(error) if error.is_unsure() => {
                    unsure = Some(error);
                    // Longer than usual, so that what was created has time to show.
                    Ok(Tried::back_off(attempt + 1))
                }
                Err(error) => Err(error.into()),
            }
        })
    }

    /// A query about the repository, which it knows as `$owner` and `$name`.
    pub fn query<T: DeserializeOwned>(
        &self,
        query: &str,
        mut variables: Value,
    ) -> Result<T, ApiError> {
        variables["owner"] = json!(self.site.owner);
        variables["name"] = json!(self.site.name);
        self.graphql(query, &variables)
    }

    /// Only for what does no harm if it is applied twice.
    pub fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: &Value,
    ) -> Result<T, ApiError> {
        let body = json!({"query": query, "variables": variables});
        let (api, route) = &self.graphql;
        self.retry("the GraphQL query", ATTEMPTS, || {
            let (headers, mut reply) = self.exchange(api, Method::POST, route, Some(&body))?;
            // Data that comes with errors is incomplete.
            let Some(error) = reply["errors"].get(0) else {
                return typed(reply.get_mut("data").map(Value::take));
            };
            let message = shown(&error["message"]);
            Err(match error["type"].as_str() {
                Some("RATE_LIMITED" | "RATE_LIMIT") => Cause::RateLimited(wait(&headers)),
                Some("NOT_FOUND") => Cause::Refused(StatusCode::NOT_FOUND, message),
                Some("FORBIDDEN") => Cause::Refused(StatusCode::FORBIDDEN, message),
                _ => Cause::Unsure(format!("its data is incomplete ({message})")),
            })
        })
    }

    fn rest<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
        attempts: u32,
    ) -> Result<T, ApiError> {
        // A route is the repository's, unless it starts at the root.
        let route = match route.starts_with('/') {
            true => route.to_owned(),
            false => format!("/repos/{}/{}/{route}", self.site.owner, self.site.name)
                .trim_end_matches('/')
                .to_owned(),
        };
        self.retry(&format!("{method} {route}"), attempts, || {
            let (_, reply) = self.exchange(&self.rest, method.clone(), &route, body)?;
            typed(Some(reply))
        })
    }

    fn retry<T>(
        &self,
        request: &str,
        attempts: u32,
        send: impl Fn() -> Result<T, Cause>,
    ) -> Result<T, ApiError> {
        self.site.retry.repeat(|attempt| {
            tracing::debug!("{request}");
            let cause = match send() {
                Ok(reply) => return Ok(Tried::Done(reply)),
                Err(cause) => cause,
            };
            tracing::info!("{request}: {cause:?}");
            let patience = RATE_LIMIT_WAIT - self.waited.get();
            match cause {
                Cause::Unsure(_) if attempt < attempts => Ok(Tried::back_off(attempt)),
                Cause::RateLimited(seconds) if attempt < ATTEMPTS && seconds <= patience => {
                    self.waited.set(self.waited.get() + seconds);
                    Ok(Tried::AgainAfter { seconds })
                }
                cause => Err(ApiError {
                    request: request.into(),
                    cause,
                }),
            }
        })
    }

    fn exchange(
        &self,
        api: &Octocrab,
        method: Method,
        route: &str,
        body: Option<&Value>,
    ) -> Result<(HeaderMap, Value), Cause> {
        let request = http::Request::builder()
            .method(method)
            .uri(route)
            .header("accept", "application/vnd.github+json");
        let exchange = async {
            let reply = api.execute(api.build_request(request, body)?).await?;
            Ok((
                reply.status(),
                reply.headers().clone(),
                api.body_to_string(reply).await?,
            ))
        };
        let timeout = self.site.retry.timeout;
        let (status, headers, text) = self
            .runtime
            .block_on(async { tokio::time::timeout(timeout, exchange).await })
            .map_err(|_| Cause::Unsure(format!("no answer within {timeout:?}")))?
            .map_err(|error: octocrab::Error| {
                Cause::Unsure(format!(
                    "the connection broke ({})",
                    anyhow::Error::from(error).root_cause()
                ))
            })?;
        let reply = serde_json::from_str::<Value>(&text);
        if status == StatusCode::NO_CONTENT {
            return Ok((headers, Value::Null));
        }
        if status.is_success() {
            let reply = reply.map_err(|error| {
                Cause::Unsure(format!("the answer is cut off or not JSON ({error})"))
            })?;
            return Ok((headers, reply));
        }
        let message = refusal_message(&reply.unwrap_or_default());
        let is_limited = headers.contains_key("retry-after")
            || number(&headers, "x-ratelimit-remaining") == Some(0)
            || message.contains("rate limit");
        Err(match status.as_u16() {
            429 => Cause::RateLimited(wait(&headers)),
            403 if is_limited => Cause::RateLimited(wait(&headers)),
            408 | 500.. => Cause::Unsure(format!("GitHub answered {status}")),
            _ => Cause::Refused(status, message),
        })
    }
}

fn typed<T: DeserializeOwned>(reply: Option<Value>) -> Result<T, Cause> {
    serde_json::from_value(reply.unwrap_or_default())
        .map_err(|error| Cause::Unsure(format!("its data is incomplete ({error})")))
}

/// "Validation Failed" says nothing by itself. Its `errors` are strings or objects.
fn refusal_message(reply: &Value) -> String {
    let detail = |error: &Value| match error {
        Value::String(_) => shown(error),
        _ if error["message"].is_string() => shown(&error["message"]),
        _ => format!("`{}` is {}", shown(&error["field"]), shown(&error["code"])),
    };
    let details: Vec<_> = reply["errors"]
        .as_array()
        .into_iter()
        .flatten()
        .take(5)
        .map(detail)
        .collect();
    let message = shown(&reply["message"]);
    if details.is_empty() {
        message
    } else {
        format!("{message} ({})", details.join("; "))
    }
}

fn shown(message: &Value) -> String {
    untrusted::cut(
        &untrusted::line(message.as_str().unwrap_or("no message")),
        300,
    )
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

fn wait(headers: &HeaderMap) -> u64 {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |now| now.as_secs());
    let reset = number(headers, "x-ratelimit-reset")
        .filter(|_| number(headers, "x-ratelimit-remaining") == Some(0));
    number(headers, "retry-after")
        .or(reset.map(|reset| reset.saturating_sub(now)))
        .unwrap_or(60)
        .max(1)
}
