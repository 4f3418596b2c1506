//! Akamai: one set of EdgeGrid credentials, and a provider for each API.

pub mod cloudlets;
mod credentials;
pub mod dns;
mod edgerc;
pub mod edgeworkers;
mod gateway;
pub mod properties;
mod signing;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use serde::Deserialize;
use tokio::sync::OnceCell;

use self::{
    cloudlets::Cloudlets, credentials::Credentials, dns::Dns, edgeworkers::EdgeWorkers,
    gateway::Gateway, properties::Properties,
};
use crate::{
    config::Settings,
    model::{Access, Budget, Check, Connection, Fault, Identity, Link, Network, Provider, Vendor},
    transport::Host,
};

pub const VENDOR: &str = "akamai";
const SET_UP: &str = "save an API client's host, client_token, client_secret and access_token under [default] in \
                      ~/.edgerc, or set AKAMAI_HOST, AKAMAI_CLIENT_TOKEN, AKAMAI_CLIENT_SECRET and AKAMAI_ACCESS_TOKEN";

pub fn connect(settings: &Settings) -> Connection {
    let link = match credentials::find(settings) {
        Ok(Some(credentials)) => Link::On(Arc::new(Akamai::new(credentials, settings))),
        Ok(None) => Link::Off(SET_UP),
        Err(error) => Link::Broken(error),
    };
    Connection { vendor: VENDOR, link }
}

struct Akamai {
    host: Arc<Host>,
    source: String,
    endpoint: String,
    account: OnceCell<Option<String>>,
    dns: Arc<dns::Shared>,
    edgeworkers: Arc<edgeworkers::Shared>,
    properties: Arc<properties::Shared>,
    cloudlets: Arc<cloudlets::Limits>,
}

impl Akamai {
    fn new(credentials: Credentials, settings: &Settings) -> Self {
        let source = credentials.source.clone();
        let switch = credentials.account_key.iter().map(|key| format!(" with account key {key}"));
        let endpoint = format!("{}{}", credentials.origin.authority(), switch.collect::<String>());
        Self {
            properties: Arc::new(properties::Shared::new(settings, &endpoint)),
            dns: Arc::new(dns::Shared::new(settings, &endpoint)),
            endpoint,
            host: Arc::new(Gateway::host(credentials, settings)),
            source,
            account: OnceCell::new(),
            edgeworkers: Arc::new(edgeworkers::Shared::new(settings.timing)),
            cloudlets: Arc::new(cloudlets::Limits::new(settings.timing)),
        }
    }

    fn dns(&self, access: Access) -> Dns {
        Dns::new(&self.host, &self.dns, self.properties(access), access)
    }

    fn edgeworkers(&self, access: Access) -> EdgeWorkers {
        EdgeWorkers::new(&self.host, &self.edgeworkers, self.properties(access), access)
    }

    fn properties(&self, access: Access) -> Properties {
        Properties::new(&self.host, &self.properties, access)
    }

    fn cloudlets(&self, access: Access) -> Cloudlets {
        Cloudlets::new(&self.host, &self.cloudlets, self.properties(access), access)
    }

    /// No call gives the account alone, so it is read from whatever these credentials may list.
    async fn read_account(&self) -> Result<Option<String>, Fault> {
        let account = match self.edgeworkers(Access::View).account().await {
            Ok(Some(account)) => Some(account),
            Ok(None) | Err(Fault::Denied(_)) => self.properties(Access::View).account().await?,
            Err(failed) => return Err(failed),
        };
        Ok(account.map(|id| id.trim_start_matches("act_").to_owned()))
    }
}

#[async_trait]
impl Vendor for Akamai {
    fn name(&self) -> &'static str {
        VENDOR
    }

    fn origin(&self) -> String {
        format!("{}, for {}", self.source, self.endpoint)
    }

    async fn identity(&self) -> Result<Identity, Fault> {
        let account = self.account.get_or_try_init(|| self.read_account()).await?.clone();
        Ok(Identity { vendor: VENDOR.into(), account, endpoint: self.endpoint.clone() })
    }

    async fn examine(&self) -> Vec<Check> {
        let mut checks = vec![
            self.edgeworkers(Access::View).examine().await,
            self.properties(Access::View).examine().await,
            self.dns(Access::View).examine().await,
        ];
        checks.extend(self.cloudlets(Access::View).examine().await);
        checks
    }

    fn cool_down(&self) -> Option<Duration> {
        self.host.cool_down()
    }

    fn pacing(&self) -> crate::model::Pacing {
        self.host.pacing()
    }

    fn budgets(&self) -> Vec<Budget> {
        Vec::from_iter(self.properties.budget(&self.host))
    }

    fn providers(&self, access: Access) -> Vec<Arc<dyn Provider>> {
        vec![
            Arc::new(self.edgeworkers(access)),
            Arc::new(self.cloudlets(access)),
            Arc::new(self.properties(access)),
            Arc::new(self.dns(access)),
        ]
    }
}

/// `STAGING` or `PRODUCTION`.
fn wire_name(network: Network) -> String {
    network.name().to_uppercase()
}

/// Reads a network in either case.
fn any_case<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<Network, D::Error> {
    String::deserialize(reader)?.parse().map_err(serde::de::Error::custom)
}
