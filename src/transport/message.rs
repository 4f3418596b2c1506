//! Requests before they are signed, and replies after they are read.

use std::{
    collections::HashMap,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use url::Url;

use crate::model::Fault;

const SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'*');

#[derive(Clone)]
pub struct Request {
    pub(super) method: Method,
    base: &'static str,
    segments: Vec<String>,
    query: Vec<(&'static str, String)>,
    headers: Vec<(&'static str, String)>,
    pub(super) body: Option<Bytes>,
    pub(super) is_in_sweep: bool,
}

impl Request {
    /// `base` is trusted as it is; each segment stays one segment, whatever it holds.
    pub fn new(method: Method, base: &'static str, segments: &[&str]) -> Self {
        let segments = segments.iter().map(ToString::to_string).collect();
        Self {
            method,
            base,
            segments,
            query: Vec::new(),
            headers: Vec::new(),
            body: None,
            is_in_sweep: false,
        }
    }

    pub fn get(base: &'static str, segments: &[&str]) -> Self {
        Self::new(Method::GET, base, segments)
    }

    pub fn query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn body(mut self, content_type: &str, body: impl Into<Bytes>) -> Self {
        self.body = Some(body.into());
        self.header("content-type", content_type)
    }

    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }

    /// Marks it as one of many that read the whole estate, which direct look-ups overtake.
    pub fn in_sweep(self) -> Self {
        Self { is_in_sweep: true, ..self }
    }

    /// The headers to send. A gateway may answer 411 to a write without a length, and HTTP
    /// libraries leave it out when there is no body.
    pub(super) fn headers(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let needs_length = matches!(self.method, Method::POST | Method::PUT | Method::PATCH)
            && self.body.as_ref().is_none_or(Bytes::is_empty);
        let given = self.headers.iter().map(|(name, value)| (*name, value.as_str()));
        given.chain(needs_length.then_some(("content-length", "0")))
    }

    /// Whether a path segment is safe. URL parsing collapses `.` and `..` even when escaped; these,
    /// or an empty segment, would aim the request at a parent resource.
    pub fn can_name(segment: &str) -> bool {
        !matches!(segment, "" | "." | "..")
    }

    pub(super) fn url(&self, origin: &Url) -> Result<Url, Fault> {
        let mut path = self.base.to_owned();
        for segment in &self.segments {
            if !Self::can_name(segment) {
                return Err(Fault::Failed(format!(
                    "`{segment}` cannot be named in a URL; use the vendor's portal"
                )));
            }
            path.push('/');
            path.extend(utf8_percent_encode(segment, SEGMENT));
        }
        let mut url = origin.clone();
        url.set_path(&path);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }
}

#[derive(Clone)]
pub struct Reply {
    /// The method and path that it answers, for messages.
    pub to: String,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// `Retry-After`, in seconds or as a date on the vendor's clock.
    pub fn retry_after(&self) -> Option<Duration> {
        let date = |name| httpdate::parse_http_date(self.header(name)?).ok();
        let seconds = self.header("retry-after")?.parse().ok().map(Duration::from_secs);
        let their_now = date("date").unwrap_or_else(SystemTime::now);
        seconds.or_else(|| Some(date("retry-after")?.duration_since(their_now).unwrap_or_default()))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        self.parse(&self.body)
    }

    /// One member of the body, which must be there.
    pub fn member<T: DeserializeOwned>(&self, name: &str) -> Result<T, Fault> {
        let members: HashMap<String, &RawValue> = self.parse(&self.body)?;
        let member =
            members.get(name).ok_or_else(|| self.malformed(&format!("missing field `{name}`")))?;
        self.parse(member.get().as_bytes())
    }

    /// The error says where the reply went wrong and not what it held, which may be a secret.
    fn parse<'a, T: Deserialize<'a>>(&self, json: &'a [u8]) -> Result<T, Fault> {
        let mut reader = serde_json::Deserializer::from_slice(json);
        let parsed = serde_path_to_error::deserialize(&mut reader).map_err(|error| match error
            .inner()
            .to_string()
            .split(" at line ")
            .next()
        {
            Some("recursion limit exceeded") => {
                self.malformed("it nests over the limit of 128 levels")
            }
            _ if !error.inner().is_data() => self.malformed("not whole JSON"),
            Some(missing) if missing.starts_with("missing field") => self.malformed(missing),
            _ => self.malformed(&format!("an unexpected value at `{}`", error.path())),
        })?;
        reader.end().map_err(|_| self.malformed("not whole JSON"))?;
        Ok(parsed)
    }

    fn malformed(&self, why: &str) -> Fault {
        let to = &self.to;
        Fault::Failed(format!(
            "the reply to {to} is not what the API documents ({why}); check the host and any proxy"
        ))
    }

    /// Whether it has a body that is not JSON, as a proxy's own page does.
    pub(super) fn is_page(&self) -> bool {
        !self.body.trim_ascii().is_empty()
            && serde_json::from_slice::<serde::de::IgnoredAny>(&self.body).is_err()
    }

    /// The body whatever its shape: null where it is not JSON.
    pub fn value(&self) -> Value {
        self.json().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(segment: &str) -> Result<String, Fault> {
        let origin = Url::parse("https://example.com").unwrap();
        Request::get("/v1", &["things", segment]).url(&origin).map(String::from)
    }

    #[test]
    fn no_name_escapes_its_segment() {
        assert_eq!(
            url("../a b?#%\\é").unwrap(),
            "https://example.com/v1/things/..%2Fa%20b%3F%23%25%5C%C3%A9"
        );
        assert_eq!(url("%2e%2e").unwrap(), "https://example.com/v1/things/%252e%252e");
        assert_eq!(url("*.example.com").unwrap(), "https://example.com/v1/things/*.example.com");
        assert!(["", ".", ".."].map(url).iter().all(Result::is_err));
    }
}
