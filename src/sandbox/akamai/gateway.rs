//! What stands before every Akamai API: limits, EdgeGrid signatures, grants and account switching.

use std::collections::{BTreeMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use jiff::{SignedDuration, Timestamp};
use ring::{digest, hmac};
use serde_json::json;

use super::{Budget, Call, Firewall};
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Estate, Reply, Request};

const ALLOWED_SKEW: SignedDuration = SignedDuration::from_secs(30);
const HASHED_BODY: usize = 131_072;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Api {
    EdgeDns,
    EdgeHostnames,
    EdgeWorkers,
    EventViewer,
    Gtm,
    Identity,
    LegacyCloudlets,
    SharedCloudlets,
    PropertyManager,
    Reporting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    None,
    ReadOnly,
    ReadWrite,
}

/// Made up, and good for nothing but a sandbox.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub client_token: String,
    pub access_token: String,
    pub client_secret: String,
}

impl Credentials {
    /// One section of an `.edgerc` file.
    pub fn edgerc(&self, section: &str, host: &str) -> String {
        let Self { client_token, access_token, client_secret } = self;
        format!(
            "[{section}]\nhost = {host}\nclient_token = {client_token}\naccess_token = {access_token}\nclient_secret = {client_secret}\n"
        )
    }
}

/// An API client. It may read and write every API until a grant says otherwise.
#[derive(Clone, Debug)]
pub struct Client {
    /// Shown as `createdBy`.
    pub user: String,
    pub credentials: Credentials,
    pub active: bool,
    grants: BTreeMap<Api, Grant>,
}

impl Client {
    fn new(user: &str) -> Self {
        let credentials = Credentials {
            client_token: format!("akab-sandbox-client-{user}"),
            access_token: format!("akab-sandbox-access-{user}"),
            client_secret: BASE64.encode(digest::digest(&digest::SHA256, user.as_bytes())),
        };
        Self { user: user.into(), credentials, active: true, grants: BTreeMap::new() }
    }

    pub fn grant(&mut self, api: Api, grant: Grant) {
        self.grants.insert(api, grant);
    }

    fn may(&self, api: Api, request: &Request) -> bool {
        // Reports are only read, yet Akamai asks for the full grant.
        let needed = if request.is_write() || api == Api::Reporting {
            Grant::ReadWrite
        } else {
            Grant::ReadOnly
        };
        self.grants.get(&api).is_none_or(|grant| *grant >= needed)
    }
}

#[derive(Clone)]
pub struct Gateway {
    pub operator: Client,
    pub colleague: Client,
    pub firewall: Option<Firewall>,
    /// Property Manager's, for all clients together.
    pub property_budget: Option<Budget>,
    nonces: HashSet<String>,
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            operator: Client::new("operator"),
            colleague: Client::new("oncall"),
            firewall: None,
            property_budget: None,
            nonces: HashSet::new(),
        }
    }
}

/// Checks the request, then hands it to `handler` with the account that it selects.
pub(in crate::sandbox) fn serve(
    estate: &mut Estate,
    request: &Request,
    path: &[&str],
    api: Api,
    handler: fn(&mut Estate, &Call) -> Answer,
) -> Reply {
    let now = estate.clock.now();
    let admitted = estate
        .gateway
        .admit(request, api, now)
        .and_then(|user| Ok((user, switch_account(estate, request)?)));
    match admitted {
        Ok((user, account)) => {
            handler(account, &Call { request, path, user, now }).unwrap_or_else(|refusal| refusal)
        }
        Err(denial) => denial.reply(request, now),
    }
}

fn switch_account<'a>(estate: &'a mut Estate, request: &Request) -> Result<&'a mut Estate, Denial> {
    let mut keys = request.parameters();
    keys.retain(|(name, _)| name == "accountSwitchKey");
    match keys.as_slice() {
        [] => Ok(estate),
        [(_, key)] if *key == estate.account.switch_key => Ok(estate),
        [(_, key)] => estate
            .other_accounts
            .get_mut(key)
            .ok_or(Denial::Forbidden("Invalid account switch key")),
        _ => Err(Denial::Malformed("Only one accountSwitchKey is allowed")),
    }
}

impl Gateway {
    /// Returns the caller's user name.
    fn admit(&mut self, request: &Request, api: Api, now: Timestamp) -> Result<String, Denial> {
        if self.firewall.as_mut().is_some_and(|firewall| !firewall.allows(request.arrived)) {
            return Err(Denial::Malformed("WAF deny rule IPBLOCK-BURST4-54013"));
        }
        let has_length =
            request.header("content-length").or(request.header("transfer-encoding")).is_some();
        if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") && !has_length {
            return Err(Denial::NoLength);
        }
        let header = request.header("authorization").and_then(Authorization::parse);
        let header =
            header.ok_or(Denial::Malformed("Authorization header missing or malformed"))?;
        let client = [&self.operator, &self.colleague]
            .into_iter()
            .find(|client| client.credentials.client_token == header.client_token)
            .ok_or(Denial::Malformed("Invalid authorization client token"))?;
        if header.time().is_none_or(|time| time.duration_since(now).abs() > ALLOWED_SKEW) {
            return Err(Denial::Malformed("Invalid timestamp"));
        }
        if !client.active {
            return Err(Denial::Unauthorized("Inactive client token"));
        }
        if client.credentials.access_token != header.access_token {
            return Err(Denial::Unauthorized("Invalid authorization access token"));
        }
        if header.signature != header.expected_signature(request, &client.credentials.client_secret)
        {
            return Err(Denial::Unauthorized("The signature does not match"));
        }
        if !self.nonces.insert(header.nonce.into()) {
            return Err(Denial::Unauthorized("The nonce has already been used"));
        }
        if !client.may(api, request) {
            return Err(Denial::Forbidden(
                "The client does not have the grant needed for the request",
            ));
        }
        if let (Api::PropertyManager, Some(budget)) = (api, &mut self.property_budget) {
            budget.spend().map_err(Denial::OverBudget)?;
        }
        Ok(client.user.clone())
    }
}

struct Authorization<'a> {
    client_token: &'a str,
    access_token: &'a str,
    timestamp: &'a str,
    nonce: &'a str,
    /// The header up to `signature=`.
    signed: &'a str,
    signature: &'a str,
}

impl<'a> Authorization<'a> {
    fn parse(header: &'a str) -> Option<Self> {
        let (signed, signature) = header.rsplit_once("signature=")?;
        let mut fields = signed.strip_prefix("EG1-HMAC-SHA256 ")?.strip_suffix(';')?.split(';');
        let mut field = |name: &str| fields.next()?.strip_prefix(name);
        Some(Self {
            client_token: field("client_token=")?,
            access_token: field("access_token=")?,
            timestamp: field("timestamp=")?,
            nonce: field("nonce=")?,
            signed,
            signature,
        })
    }

    fn time(&self) -> Option<Timestamp> {
        Timestamp::strptime("%Y%m%dT%H:%M:%S%z", self.timestamp)
            .ok()
            .filter(|_| self.timestamp.ends_with("+0000"))
    }

    fn expected_signature(&self, request: &Request, secret: &str) -> String {
        let mac = |key: &str, text: &str| {
            BASE64.encode(hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()),
                text.as_bytes(),
            ))
        };
        let content_hash = if request.method == "POST" && !request.body.is_empty() {
            let hashed = request.body.get(..HASHED_BODY).unwrap_or(&request.body);
            BASE64.encode(digest::digest(&digest::SHA256, hashed))
        } else {
            String::new()
        };
        let host = request.header("host").unwrap_or_default();
        let fields = [
            request.method.as_str(),
            "https",
            host,
            &request.target(),
            "",
            &content_hash,
            self.signed,
        ];
        mac(&mac(secret, self.timestamp), &fields.join("\t"))
    }
}

enum Denial {
    Malformed(&'static str),
    Unauthorized(&'static str),
    Forbidden(&'static str),
    NoLength,
    /// For this much longer.
    OverBudget(std::time::Duration),
}

impl Denial {
    fn reply(self, request: &Request, now: Timestamp) -> Reply {
        let (status, kind, title, detail) = match self {
            Self::Malformed(detail) => (400, "pep-authn/request-error", "Bad request", detail),
            Self::Unauthorized(detail) => (401, "pep-authn/deny", "Not authorized", detail),
            Self::Forbidden(detail) => (403, "pep-authz/deny", "Forbidden", detail),
            Self::NoLength => return Reply::new(411, "text/html", "<h1>Length Required</h1>"),
            Self::OverBudget(wait) => {
                let next = now.checked_add(wait).unwrap_or(now);
                let body =
                    json!({"type": "about:blank", "title": "Too Many Requests", "status": 429});
                return Reply::of_problem(429, &body)
                    .with_header("X-RateLimit-Next", format!("{next:.3}"));
            }
        };
        let mut body = json!({
            "type": format!("https://problems.luna.akamaiapis.net/-/{kind}"),
            "title": title,
            "status": status,
            "detail": detail,
            "instance": format!("https://{}{}", request.header("host").unwrap_or_default(), request.target()),
            "method": request.method.as_str(),
            "serverIp": "127.0.0.1",
            "clientIp": "127.0.0.1",
            "requestId": format!("{:08x}", now.subsec_nanosecond()),
            "requestTime": stamp(now),
        });
        if status == 403 {
            body["authzRealm"] = "sandbox".into();
        }
        Reply::of_problem(status, &body)
    }
}
