//! One vendor's host, and a single exchange with it.

use std::{sync::LazyLock, time::Duration};

use bytes::BytesMut;
use http::{Method, StatusCode};
use url::Url;

use super::{Carrier, Chunks, Pace, Pacer, Reply, Request, Throttle, Trust, carrier, queue::Queue};
use crate::model::{Access, Fault, Pacing, Timing, text};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(45);
const WRITE_TIMEOUT: Duration = Duration::from_secs(120);
const REPLY_LIMIT_MIB: usize = 128;
const MESSAGE_LIMIT: usize = 600;
const REQUEST_ID_LIMIT: usize = 64;
pub(super) const USER_AGENT: &str = concat!("unmoor/", env!("CARGO_PKG_VERSION"));

/// What differs between vendors at this level.
pub trait ApiConventions: Send + Sync {
    /// Adds the credentials to the final request. It is called anew for every attempt.
    fn authorize(&self, request: &mut reqwest::Request) -> Result<(), Fault>;

    fn throttle(&self, reply: &Reply) -> Option<Throttle>;

    /// What a throttled request to this path pauses. By default it is the whole host.
    fn endpoint<'a>(&self, _path: &'a str) -> &'a str {
        ""
    }

    /// What the vendor's support can find the request by.
    fn request_id(&self, reply: &Reply) -> Option<String> {
        reply.header("x-request-id").map(Into::into)
    }

    /// What an error reply means, and what to do about it.
    fn explain(&self, reply: &Reply) -> String;

    /// Whether a POST to this path only reads.
    fn is_search(&self, _path: &str) -> bool {
        false
    }

    /// Whether a request that would otherwise write is one that the vendor only rehearses.
    fn is_dry_run(&self, _method: &Method, _url: &Url, _body: &[u8]) -> bool {
        false
    }

    /// What must not show in a message, should a reply echo it.
    fn secrets(&self) -> Vec<&str>;
}

/// Why an exchange gave no reply.
pub enum Lost {
    /// Nothing left this machine, and trying again would not help.
    Hopeless(String),
    /// The request may have arrived.
    InTransit(String),
    /// The request arrived, and asking again would only bring as much again.
    TooLarge(String),
    /// It had no effect, because a login has run out and could not be renewed.
    SignedOut(String),
}

/// Refuses a reply that has grown past the limit, or says that it will.
pub(super) fn check_size(to: &str, headers: &http::HeaderMap, received: usize) -> Result<(), Lost> {
    let announced = headers.get("content-length").and_then(|it| it.to_str().ok()?.parse().ok());
    if received.max(announced.unwrap_or(0)) > REPLY_LIMIT_MIB << 20 {
        return Err(Lost::TooLarge(format!(
            "the reply to {to} is over the limit of {REPLY_LIMIT_MIB} MiB; check the host and any proxy"
        )));
    }
    Ok(())
}

/// Such a server is reached directly, because a proxy's loopback is not ours.
pub fn is_loopback(server: &Url) -> bool {
    matches!(server.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"))
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

pub struct Host {
    pub(super) origin: Url,
    pub(super) conventions: Box<dyn ApiConventions>,
    pub(super) queue: Queue,
    pub(super) unsent: super::sharing::Unsent,
    pub(super) timing: Timing,
    carrier: Option<Box<dyn Carrier>>,
    /// Behind `dyn`, or the compiler walks the client's many types to prove each future `Send`.
    client: Box<dyn Fn() -> Result<reqwest::Client, String> + Send + Sync>,
}

fn build_client(origin: &Url, trust: &Trust) -> Result<reqwest::Client, String> {
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(trust.client_config()?)
        .https_only(true)
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(USER_AGENT);
    let builder = if is_loopback(origin) { builder.no_proxy() } else { builder };
    builder.build().map_err(|why| why.to_string())
}

impl Host {
    pub fn new(
        origin: Url,
        conventions: impl ApiConventions + 'static,
        trust: Trust,
        timing: Timing,
    ) -> Self {
        // Built on first use, since loading the roots would delay the first frame.
        let server = origin.clone();
        let client = LazyLock::new(move || build_client(&server, &trust));
        Self {
            origin,
            conventions: Box::new(conventions),
            queue: Queue::default(),
            unsent: <_>::default(),
            timing,
            carrier: None,
            client: Box::new(move || client.clone()),
        }
    }

    /// Sends through `carrier` instead of the built-in client.
    pub fn through(self, carrier: impl Carrier + 'static) -> Self {
        Self { carrier: Some(Box::new(carrier)), ..self }
    }

    /// Holds every request to `pace`.
    pub fn at(mut self, pace: Pace) -> Self {
        self.queue.pace = Some(pace);
        self
    }

    pub fn cool_down(&self) -> Option<Duration> {
        self.queue.countdown()
    }

    pub fn pacing(&self) -> Pacing {
        self.queue.pacing()
    }

    /// How many requests a scan could send within the budget of one API, once any was sent.
    pub fn budget_left(&self, pacer: &Pacer) -> Option<u32> {
        pacer.left(self.queue.pace.as_ref()?)
    }

    /// The body of a success as it arrives, or any other reply whole.
    pub(super) async fn open(
        &self,
        request: &Request,
        url: &Url,
        access: Access,
    ) -> Result<Result<Chunks, Reply>, Lost> {
        let carrier = self
            .carrier
            .as_ref()
            .ok_or_else(|| Lost::Hopeless("this API has no streams".into()))?;
        let response = carrier.send(carrier::outgoing(request, url)?, access, READ_TIMEOUT).await?;
        if response.status().is_success() {
            return Ok(Ok(response.into_body()));
        }
        carrier::collect(format!("{} {}", request.method, url.path()), response, READ_TIMEOUT)
            .await
            .map(Err)
    }

    pub(super) async fn exchange(
        &self,
        request: &Request,
        url: Url,
        access: Access,
    ) -> Result<Reply, Lost> {
        let to = format!("{} {}", request.method, url.path());
        let timeout = if request.method == Method::GET { READ_TIMEOUT } else { WRITE_TIMEOUT };
        if let Some(carrier) = &self.carrier {
            let response = carrier.send(carrier::outgoing(request, &url)?, access, timeout).await?;
            return carrier::collect(to, response, timeout).await;
        }
        let client = (self.client)().map_err(Lost::Hopeless)?;
        let mut builder = client.request(request.method.clone(), url).timeout(timeout);
        for (name, value) in request.headers() {
            builder = builder.header(name, value);
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let mut outgoing =
            builder.build().map_err(|why| Lost::Hopeless(why.without_url().to_string()))?;
        self.conventions.authorize(&mut outgoing).map_err(|why| Lost::Hopeless(why.to_string()))?;

        let mut response = client.execute(outgoing).await.map_err(|why| self.lost(&to, &why))?;
        let mut body = BytesMut::new();
        while let Some(chunk) = response.chunk().await.map_err(|why| self.lost(&to, &why))? {
            body.extend_from_slice(&chunk);
            check_size(&to, response.headers(), body.len())?;
        }
        Ok(Reply {
            to,
            status: response.status(),
            headers: response.headers().clone(),
            body: body.freeze(),
        })
    }

    fn lost(&self, to: &str, error: &reqwest::Error) -> Lost {
        let cause = root_cause(error);
        let host = self.origin.authority();
        let is_about_us = ["Certificate", "UnknownCA"].iter().any(|alert| cause.contains(alert));
        if cause.starts_with("received fatal alert") && is_about_us {
            Lost::Hopeless(format!(
                "{host} does not accept the client certificate ({cause}); check its tenant and its expiry"
            ))
        } else if error.is_connect() && cause.contains("certificate") {
            Lost::Hopeless(format!(
                "cannot trust {host} ({cause}); set SSL_CERT_FILE if it uses a private CA"
            ))
        } else if error.is_connect() {
            Lost::InTransit(format!(
                "cannot reach {host} ({cause}); check the host, the network and HTTPS_PROXY"
            ))
        } else {
            Lost::InTransit(format!("{host} gave no reply to {to} ({cause})"))
        }
    }

    /// An error reply in words that are safe to show and to journal.
    pub(super) fn explain(&self, reply: &Reply) -> String {
        let message = text::shorten(&self.redact(self.conventions.explain(reply)), MESSAGE_LIMIT);
        match self.request_id(reply) {
            Some(id) => format!("{message} [request {id}]"),
            None => message,
        }
    }

    pub(super) fn redact(&self, mut message: String) -> String {
        for secret in self.conventions.secrets().into_iter().filter(|secret| !secret.is_empty()) {
            message = message.replace(secret, "[redacted]");
        }
        message
    }

    /// Only what looks like an id, since it goes into logs and journals.
    pub(super) fn request_id(&self, reply: &Reply) -> Option<String> {
        let id = self.redact(self.conventions.request_id(reply)?);
        let is_plain =
            id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        (is_plain && (1..=REQUEST_ID_LIMIT).contains(&id.len())).then_some(id)
    }

    pub(super) fn fault(&self, reply: &Reply) -> Fault {
        match reply.status {
            StatusCode::FORBIDDEN => Fault::Denied(self.explain(reply)),
            _ => Fault::Failed(self.explain(reply)),
        }
    }
}
