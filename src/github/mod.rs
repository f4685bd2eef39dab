//! GitHub: what the action reads, and what it posts.

pub mod archive;
mod base_pushes;
mod client;
pub mod closed;
mod commits;
pub mod discussion;
pub mod event;
mod glance;
pub mod landed;
pub mod nodes;
mod paging;
pub mod people;
mod postable;
pub mod publish;
mod pull_request;
pub mod push;
mod rest_pull;
pub mod reviews;
pub mod runner;
mod site;
mod sizes;
mod thread_nodes;
pub mod threads;
mod writers;

pub use client::{ApiError, Client};
pub use commits::verified_commits;
pub use glance::Glance;
pub use pull_request::{PullRequest, State};
pub use rest_pull::RestPull;
pub use site::{Site, token};
pub use writers::{KnownWriters, WriterLookup};
