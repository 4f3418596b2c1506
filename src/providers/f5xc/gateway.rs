//! How a tenant's API is authorized, throttles and refuses.

use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::secrets;
use crate::{
    model::Fault,
    transport::{ApiConventions, Reply, Throttle},
};

pub struct Gateway {
    pub token: Option<SecretString>,
    pub source: String,
}

impl ApiConventions for Gateway {
    fn authorize(&self, request: &mut reqwest::Request) -> Result<(), Fault> {
        let Some(token) = &self.token else { return Ok(()) };
        let mut header = HeaderValue::try_from(format!("APIToken {}", token.expose_secret()))
            .map_err(|_| Fault::Failed(format!("{} cannot be sent; copy it again", self.source)))?;
        header.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, header);
        Ok(())
    }

    fn throttle(&self, reply: &Reply) -> Option<Throttle> {
        let is_throttle = reply.status == StatusCode::TOO_MANY_REQUESTS;
        is_throttle.then(|| reply.retry_after().map_or(Throttle::BackOff, Throttle::For))
    }

    /// The collection, whatever the namespace: `/api/config/namespaces/NAMESPACE/COLLECTION/…`.
    fn endpoint<'a>(&self, path: &'a str) -> &'a str {
        path.split('/').nth(5).unwrap_or(path)
    }

    fn explain(&self, reply: &Reply) -> String {
        let said = match reply.value() {
            Value::Null => String::from_utf8_lossy(&reply.body).trim().to_owned(),
            body => body.get("message").unwrap_or(&body).as_str().unwrap_or_default().to_owned(),
        };
        let said = if said.is_empty() { said } else { format!(" ({})", secrets::scrub(&said)) };
        let answer = format!("{} gave {}{said}", reply.to, reply.status.as_u16());
        match reply.status.as_u16() {
            401 => format!(
                "{} is not accepted; check its tenant and its expiry. {answer}",
                self.source
            ),
            403 => format!(
                "these credentials lack a role there; ask an administrator for it. {answer}"
            ),
            500.. => format!("{answer}; try again later"),
            _ => answer,
        }
    }

    fn is_search(&self, path: &str) -> bool {
        super::timeline::is_query(path) || super::hits::is_query(path)
    }

    fn secrets(&self) -> Vec<&str> {
        self.token.iter().map(ExposeSecret::expose_secret).collect()
    }
}
