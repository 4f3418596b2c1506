//! HTTPS for the providers: pacing, retries, redirects, redaction, the request log and the
//! read-only guard.

mod api;
mod backlog;
mod bucket;
mod carrier;
mod cool_down;
mod host;
mod ledger;
mod message;
mod pace;
mod pacer;
mod paging;
mod queue;
mod sharing;
mod tls;
mod webhook;

pub use api::Api;
pub use bucket::Rate;
pub use carrier::{Carrier, Chunks};
pub use host::{ApiConventions, Host, Lost, is_loopback, root_cause};
pub use message::{Reply, Request};
pub use pace::Pace;
pub use pacer::{Pacer, RateLimit};
pub use paging::{Incomplete, Pages};
pub use queue::Throttle;
pub use tls::{ClientCertificate, Trust, read_roots};
pub use webhook::post;
