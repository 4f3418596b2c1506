//! How a Kubernetes API server words errors and throttling, and which of its requests only read.

use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::login::Login;
use crate::{
    model::Fault,
    transport::{ApiConventions, Reply, Throttle},
};

pub const WHO_AM_I: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
pub const WHAT_MAY_I: &str = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews";

pub struct Kubernetes(pub Login);

impl ApiConventions for Kubernetes {
    /// The login, as the carrier, adds the credentials.
    fn authorize(&self, _request: &mut reqwest::Request) -> Result<(), Fault> {
        Ok(())
    }

    fn throttle(&self, reply: &Reply) -> Option<Throttle> {
        let seconds = reply.header("retry-after").and_then(|seconds| seconds.trim().parse().ok());
        (reply.status == StatusCode::TOO_MANY_REQUESTS)
            .then(|| seconds.map(Duration::from_secs).map_or(Throttle::Unspecified, Throttle::For))
    }

    fn request_id(&self, reply: &Reply) -> Option<String> {
        reply.header("audit-id").map(|id| self.0.redact(id.into()))
    }

    fn explain(&self, reply: &Reply) -> String {
        let (to, status) = (&reply.to, reply.status.as_u16());
        if reply.status == StatusCode::NOT_FOUND && !is_missing_object(reply) {
            return format!(
                "this cluster does not serve {to}; name the garden cluster (--context or --kubeconfig)"
            );
        }
        self.0.redact(match reply.value()["message"].as_str() {
            Some(message) => format!("{message} ({status})"),
            None => format!("{to} was answered with {}", reply.status),
        })
    }

    fn is_search(&self, path: &str) -> bool {
        [WHO_AM_I, WHAT_MAY_I].contains(&path)
    }

    fn is_dry_run(&self, method: &Method, url: &Url, body: &[u8]) -> bool {
        is_dry_run(method, url, body)
    }

    /// The token changes, so [`Self::explain`] asks the login to redact it.
    fn secrets(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// A DELETE that has a body ignores its query, and really deletes.
fn is_dry_run(method: &Method, url: &Url, body: &[u8]) -> bool {
    match *method {
        Method::PATCH => url.query_pairs().any(|(name, value)| name == "dryRun" && value == "All"),
        Method::DELETE => {
            serde_json::from_slice::<Value>(body).is_ok_and(|it| it["dryRun"] == json!(["All"]))
        }
        _ => false,
    }
}

/// A 404 from a proxy, or from a cluster without the API, does not say that anything is gone.
pub fn is_missing_object(reply: &Reply) -> bool {
    reply.status == StatusCode::NOT_FOUND && {
        let status = reply.value();
        let is_about_the_path =
            |message: &str| message.contains("could not find the requested resource");
        status["reason"] == "NotFound" && !status["message"].as_str().is_some_and(is_about_the_path)
    }
}

/// Gardener's refusals are all 403, like a missing right, so only their words tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unconfirmed,
    NeedsSecondPerson,
    NotReady,
}

impl Refusal {
    pub fn of(reply: &Reply) -> Option<Self> {
        let status = (reply.status == StatusCode::FORBIDDEN).then(|| reply.value())?;
        let message = status["message"].as_str()?;
        let known = [
            ("annotation to delete", Self::Unconfirmed),
            ("not allowed to both confirm the deletion and send", Self::NeedsSecondPerson),
            ("not yet ready to handle request", Self::NotReady),
        ];
        known.into_iter().find_map(|(words, refusal)| message.contains(words).then_some(refusal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dry_run_counts_only_where_the_server_heeds_it() {
        let [plain, marked] = ["", "?dryRun=All"]
            .map(|query| Url::parse(&format!("https://example.com/x{query}")).unwrap());
        assert!(is_dry_run(&Method::PATCH, &marked, b"{}"));
        assert!(is_dry_run(&Method::DELETE, &plain, br#"{"dryRun":["All"]}"#));
        assert!(!is_dry_run(&Method::DELETE, &marked, br#"{"preconditions":{"uid":"1"}}"#));
        assert!(!is_dry_run(&Method::DELETE, &marked, br#"{"dryRun":[]}"#));
        assert!(!is_dry_run(&Method::PATCH, &plain, br#"{"dryRun":["All"]}"#));
        assert!(!is_dry_run(&Method::PUT, &marked, b"{}"));
    }
}
