//! Requests and replies as plain values.

use std::fmt;
use std::ops::Deref;
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method};
use percent_encoding::percent_decode_str;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    /// As sent, still percent-encoded.
    pub path: String,
    /// As sent, without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub arrived: Instant,
    /// Whether its connection proved a certificate that the sandbox issued.
    pub has_client_certificate: bool,
}

impl Request {
    /// The path and the query as sent.
    pub fn target(&self) -> String {
        match self.query.as_str() {
            "" => self.path.clone(),
            query => format!("{}?{query}", self.path),
        }
    }

    /// The decoded segments of the path.
    pub fn segments(&self) -> Vec<String> {
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        self.path.split('/').skip(1).map(decode).collect()
    }

    /// The decoded query parameters, in order.
    pub fn parameters(&self) -> Vec<(String, String)> {
        url::form_urlencoded::parse(self.query.as_bytes()).into_owned().collect()
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameters().into_iter().find_map(|(key, value)| (key == name).then_some(value))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn is_write(&self) -> bool {
        !self.method.is_safe()
            && !self.is("POST", "/papi/v1/bulk/rules-search-requests*")
            && !self.is("POST", "/reporting-api/*")
            && !self.is("POST", "/api/data/*")
            && !self.is("POST", "/papi/v1/search/*")
            && !super::gardener::only_reads(self)
    }

    /// Both arguments are patterns, in which `*` matches anything, slashes included.
    pub fn is(&self, method: &str, path: &str) -> bool {
        use wildmatch::WildMatch;
        WildMatch::new(method).matches(self.method.as_str())
            && WildMatch::new(path).matches(&self.path)
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

/// A refusal is a reply too; the `Err` side lets a handler leave early with `?`.
pub type Answer = Result<Reply, Reply>;

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new() }
    }

    pub fn new(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.with_header("Content-Type", content_type)
    }

    pub fn of_json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn of_problem(status: u16, body: &Value) -> Self {
        Self::new(status, "application/problem+json", body.to_string())
    }

    pub fn with_header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// A request that the sandbox received, and what became of it.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub request: Request,
    /// `None` if a fault dropped or held the connection.
    pub reply: Option<Reply>,
    /// Whether a fault replaced the vendor's reply.
    pub injected: bool,
}

impl Recorded {
    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }
}

impl Deref for Recorded {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

/// `METHOD /path?query`.
impl fmt::Display for Recorded {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, self.target())
    }
}
