//! The ways in which a request can go wrong.

use serde_json::{Value, json};

use super::http::{Request, Response};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    ErrorBefore,
    ErrorAfter,
    RetryAfter,
    NoneRemaining,
    SecondaryLimit,
    GraphqlLimit,
    Unauthorized,
    Forbidden,
    NotFound,
    DropBefore,
    DropAfter,
    Hang,
    CutOff,
    PartialData,
}

#[derive(Clone, Copy, Debug)]
pub struct Injection {
    pub fault: Fault,
    /// Which request of the run, from 0.
    pub request: usize,
    /// Whether each later request to the same path fails too.
    pub lasts: bool,
}

impl Injection {
    pub fn at(self, index: usize, requests: &[Request]) -> Option<Fault> {
        let is_again = self.lasts
            && index > self.request
            && requests[index].path == requests[self.request].path;
        (index == self.request || is_again).then_some(self.fault)
    }
}

impl Fault {
    #[rustfmt::skip]
    pub const ALL: [Self; 14] = [
        Self::ErrorBefore, Self::ErrorAfter, Self::RetryAfter, Self::NoneRemaining, Self::SecondaryLimit,
        Self::GraphqlLimit, Self::Unauthorized, Self::Forbidden, Self::NotFound, Self::DropBefore, Self::DropAfter,
        Self::Hang, Self::CutOff, Self::PartialData,
    ];

    pub fn fits(self, request: &Request) -> bool {
        request.is_graphql() || !matches!(self, Self::GraphqlLimit | Self::PartialData)
    }

    /// The bytes to send before hanging up, or `None` to hang. `apply` gives the request its effect.
    pub fn answer(self, request: &Request, apply: impl FnOnce() -> Response) -> Option<Vec<u8>> {
        let refusal = |status, message: &str| match request.is_git() {
            true => Response {
                status,
                headers: vec!["Content-Type: text/plain".into()],
                body: message.into(),
            },
            false => Response::refusal(status, message),
        };
        let response = match self {
            Self::ErrorBefore => refusal(502, "Bad Gateway"),
            Self::ErrorAfter => {
                apply();
                refusal(500, "Server Error")
            }
            Self::RetryAfter => refusal(429, "Too Many Requests").with("Retry-After: 30"),
            Self::NoneRemaining => refusal(403, "API rate limit exceeded")
                .with("X-RateLimit-Remaining: 0")
                .with("X-RateLimit-Reset: 1767225600"),
            Self::SecondaryLimit => refusal(403, "You have exceeded a secondary rate limit"),
            Self::GraphqlLimit => Response::json(
                200,
                &json!({"errors": [{"type": "RATE_LIMITED", "message": "Later"}]}),
            ),
            Self::Unauthorized => refusal(401, "Bad credentials"),
            Self::Forbidden => refusal(403, "Resource not accessible by integration"),
            Self::NotFound => refusal(404, "Not Found"),
            Self::DropBefore => return Some(Vec::new()),
            Self::DropAfter => {
                apply();
                return Some(Vec::new());
            }
            Self::Hang => return None,
            Self::CutOff => {
                let whole = apply();
                let mut bytes = whole.bytes();
                bytes.truncate(bytes.len() - whole.body.len().div_ceil(2));
                return Some(bytes);
            }
            // Well-formed, but without the force-pushes, reviews and issues: the most tempting lie.
            Self::PartialData => {
                let mut reply: Value = serde_json::from_slice(&apply().body).unwrap();
                for list in ["pullRequest/timelineItems", "pullRequest/reviews", "issues"] {
                    reply
                        .pointer_mut(&format!("/data/repository/{list}/nodes"))
                        .into_iter()
                        .for_each(|nodes| *nodes = json!([]));
                }
                reply["errors"] =
                    json!([{"message": "Something went wrong while executing your query."}]);
                Response::json(200, &reply)
            }
        };
        Some(response.bytes())
    }
}
