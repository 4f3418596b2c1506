//! The gateway in front of every Akamai API: how it is addressed, throttles and refuses.

use std::time::Duration;

use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::{
    accounts::SWITCH_KEYS_PATH,
    credentials::{Credentials, MAX_BODY},
    signing,
};
use crate::{
    config::Settings,
    model::{Fault, text},
    transport::{ApiConventions, Host, Pace, Reply, Throttle, Trust},
};

const SWITCH: &str = "accountSwitchKey";

pub struct Gateway(pub Credentials);

impl Gateway {
    pub fn host(credentials: Credentials, settings: &Settings) -> Host {
        let origin = credentials.origin.clone();
        // Each API client has a host of its own, but a ban falls on the caller's address.
        let is_akamai = origin.domain().is_some_and(|host| host.ends_with(".akamaiapis.net"));
        let name = if is_akamai { "akamai" } else { origin.authority() };
        let limit = credentials.request_limit.per_second();
        let pace = Pace::new(settings.pace_files(name), limit, settings.timing);
        let trust =
            Trust { roots_file: settings.environment.path("SSL_CERT_FILE"), ..Trust::default() };
        Host::new(origin, Self(credentials), trust, settings.timing).at(pace)
    }
}

impl ApiConventions for Gateway {
    fn authorize(&self, request: &mut reqwest::Request) -> Result<(), Fault> {
        // Exactly once, and ours, even where a redirect brought its own.
        let url = request.url_mut();
        let others: Vec<_> =
            url.query_pairs().into_owned().filter(|(name, _)| name != SWITCH).collect();
        url.set_query(None);
        let key = self.0.account_key.clone().filter(|_| url.path() != SWITCH_KEYS_PATH);
        for (name, value) in others.into_iter().chain(key.map(|key| (SWITCH.into(), key))) {
            url.query_pairs_mut().append_pair(&name, &value);
        }
        let signed = signing::authorization(
            &self.0,
            request,
            Timestamp::now(),
            &uuid::Uuid::new_v4().to_string(),
        );
        let mut header = HeaderValue::try_from(signed).map_err(|_| {
            Fault::Failed(format!("{} cannot be sent; copy the tokens again", self.0.source))
        })?;
        header.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, header);
        Ok(())
    }

    fn throttle(&self, reply: &Reply) -> Option<Throttle> {
        let is_ban = reply.status.is_client_error()
            && String::from_utf8_lossy(&reply.body).contains("WAF deny rule IPBLOCK");
        if is_ban {
            return Some(Throttle::Ban(stated_pause(reply)));
        }
        // With a `limitKey` it is a quota, which waiting does not cure.
        let is_throttle = reply.status == StatusCode::TOO_MANY_REQUESTS
            && reply.value().get("limitKey").is_none();
        is_throttle.then(|| stated_pause(reply).map_or(Throttle::Unspecified, Throttle::For))
    }

    /// The gateway's problems have a `requestId`. An API's own end their `instance` with one.
    fn request_id(&self, reply: &Reply) -> Option<String> {
        let problem = if reply.status.is_success() { Value::Null } else { reply.value() };
        let instance = problem["instance"].as_str().and_then(|instance| {
            let last = instance.rsplit(['/', '#']).next()?;
            (instance.contains('#') || last.parse::<uuid::Uuid>().is_ok()).then_some(last)
        });
        problem["requestId"].as_str().or(instance).or(reply.header("x-request-id")).map(Into::into)
    }

    fn explain(&self, reply: &Reply) -> String {
        let problem = reply.value();
        let (said, source) = (vendor_words(&problem), &self.0.source);
        let is = |kind: &str| {
            problem.get("type").and_then(Value::as_str).is_some_and(|t| t.ends_with(kind))
        };
        let advice = match reply.status.as_u16() {
            400 if said.contains("Invalid timestamp") => return wrong_clock(reply, &problem),
            401 if said.contains("signature does not match") => {
                let large = reply.to.starts_with("POST") && self.0.max_body != MAX_BODY;
                let also = if large { ", or its max_body is not the gateway's 131072" } else { "" };
                format!("the client_secret in {source} is wrong{also}; copy it again")
            }
            401 if said.contains("Inactive client token") => {
                format!("the API client in {source} has expired or is switched off; renew it")
            }
            400 | 401
                if said.contains("token")
                    && (reply.status == 401 || said.contains("authorization")) =>
            {
                format!("the tokens in {source} are not accepted; copy them again")
            }
            403 if is("pep-authz/deny") => {
                let key =
                    if self.0.account_key.is_some() { ", and check the account key" } else { "" };
                format!(
                    "the API client lacks the grant for this; add it in Identity and Access Management{key}"
                )
            }
            403 => "the API client lacks a right in that group; ask an administrator for it".into(),
            500.. => "try again later".into(),
            _ => String::new(),
        };
        let said = if said.is_empty() { said } else { format!(" ({said})") };
        let answer = format!("{} gave {}{said}", reply.to, reply.status.as_u16());
        match reply.status.as_u16() {
            _ if advice.is_empty() => answer,
            500.. => format!("{answer}; {advice}"),
            _ => format!("{advice}. {answer}"),
        }
    }

    fn is_search(&self, path: &str) -> bool {
        path.trim_end_matches("-synch") == "/papi/v1/bulk/rules-search-requests"
            || path == super::properties::REPORT_PATH
            || path == "/papi/v1/search/find-by-value"
    }

    fn secrets(&self) -> Vec<&str> {
        [&self.0.client_secret, &self.0.client_token, &self.0.access_token]
            .map(ExposeSecret::expose_secret)
            .into()
    }
}

/// The most telling words of a problem, whose every member is optional.
fn vendor_words(problem: &Value) -> String {
    let gist = |entry: &Value| {
        entry.get("detail").or(entry.get("title")).and_then(Value::as_str).map(str::to_owned)
    };
    let code = problem.get("errorCode").and_then(Value::as_str).map(str::to_owned);
    let errors = problem.get("errors").and_then(Value::as_array).into_iter().flatten();
    code.into_iter()
        .chain(gist(problem))
        .chain(errors.filter_map(gist))
        .collect::<Vec<_>>()
        .join(": ")
}

fn http_date(text: &str) -> Option<Timestamp> {
    Timestamp::try_from(httpdate::parse_http_date(text).ok()?).ok()
}

/// The headers name an instant on the vendor's clock, so they are measured against its `Date`.
fn stated_pause(reply: &Reply) -> Option<Duration> {
    let their_now = reply.header("date").and_then(http_date).unwrap_or_else(Timestamp::now);
    let next = ["akamai-ratelimit-next", "akamai-sync-ratelimit-next", "x-ratelimit-next"]
        .iter()
        .find_map(|name| reply.header(name)?.parse().ok());
    next.map(|until| text::elapsed(their_now, until)).or_else(|| reply.retry_after())
}

fn wrong_clock(reply: &Reply, problem: &Value) -> String {
    let stated =
        problem.get("requestTime").and_then(Value::as_str).and_then(|time| time.parse().ok());
    let skew = stated.or_else(|| reply.header("date").and_then(http_date)).map(|theirs| {
        let seconds = Timestamp::now().duration_until(theirs).as_secs_f64().round();
        format!("{} s {}", seconds.abs(), if seconds > 0.0 { "slow" } else { "fast" })
    });
    format!(
        "this machine's clock is {}, and Akamai allows about 30 s; set the clock (Invalid timestamp)",
        skew.as_deref().unwrap_or("wrong")
    )
}
