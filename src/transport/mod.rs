//! HTTPS for the providers: pacing, retries, redirects, redaction and the read-only guard.

mod api;
mod carrier;
mod cool_down;
mod host;
mod message;
mod pacer;
mod tls;

pub use api::Api;
pub use carrier::{Carrier, Chunks};
pub use host::{ApiConventions, Host, Lost, Throttle, is_loopback, root_cause};
pub use message::{Reply, Request};
pub use pacer::{Pacer, RateLimit};
pub use tls::{ClientCertificate, Trust, read_roots};
