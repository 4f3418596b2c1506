//! Akamai: one set of EdgeGrid credentials, and a provider for each API.

mod accounts;
pub mod cloudlets;
mod credentials;
pub mod dns;
pub mod edge_hostnames;
mod edgerc;
pub mod edgeworkers;
mod event_viewer;
mod gateway;
pub mod gtm;
pub mod properties;
mod signing;
mod terraform;

use std::{sync::Arc, time::Duration};

pub use accounts::sections;
use async_trait::async_trait;
use serde::Deserialize;
use tokio::sync::OnceCell;

use self::{credentials::Credentials, gateway::Gateway, properties::Properties};
use crate::{
    config::Settings,
    model::{
        Access, Budget, Check, Connection, Fault, Identity, Link, Network, Provider, SwitchKey,
        Vendor,
    },
    transport::{Api, Host},
};

pub const VENDOR: &str = "akamai";
const SET_UP: &str = "save an API client's host, client_token, client_secret and access_token under [default] in \
                      ~/.edgerc, or set AKAMAI_HOST, AKAMAI_CLIENT_TOKEN, AKAMAI_CLIENT_SECRET and AKAMAI_ACCESS_TOKEN";

/// Sets a product up on an account, with whatever all its levels of access share.
pub(super) type Open = fn(&Account, &Settings) -> Opened;

/// Gives a product's provider at a level of access.
type Opened = Box<dyn Fn(Access) -> Arc<dyn Service> + Send + Sync>;

/// What every Akamai product is built on.
#[derive(Clone)]
pub(super) struct Account {
    host: Arc<Host>,
    /// The host and the account switch key, which tell one account's cache from another's.
    endpoint: String,
    properties: Arc<properties::Shared>,
}

impl Account {
    /// Every product needs Property Manager, to learn what uses its objects.
    fn properties(&self, access: Access) -> Properties {
        Properties::new(&self.host, &self.properties, access)
    }
}

/// The provider of one of Akamai's APIs.
#[async_trait]
pub(super) trait Service: Provider {
    /// Tries the API once, for `doctor`.
    async fn checks(&self) -> Vec<Check>;

    /// The account's id, where this API's replies give it.
    async fn account_id(&self) -> Result<Option<String>, Fault> {
        Ok(None)
    }
}

pub(super) fn connect(settings: &Settings, products: &[Open]) -> Connection {
    let link = match credentials::find(settings) {
        Ok(Some(credentials)) => Link::On(Arc::new(Akamai::new(credentials, settings, products))),
        Ok(None) => Link::Off(SET_UP),
        Err(error) => Link::Broken(error),
    };
    Connection { vendor: VENDOR, link }
}

struct Akamai {
    account: Account,
    account_id: OnceCell<Option<String>>,
    source: String,
    products: Vec<Opened>,
}

impl Akamai {
    fn new(credentials: Credentials, settings: &Settings, products: &[Open]) -> Self {
        let source = credentials.source.clone();
        let switch = credentials.account_key.iter().map(|key| format!(" with account key {key}"));
        let endpoint = format!("{}{}", credentials.origin.authority(), switch.collect::<String>());
        let account = Account {
            host: Arc::new(Gateway::host(credentials, settings)),
            properties: Arc::new(properties::Shared::new(settings, &endpoint)),
            endpoint,
        };
        let products = products.iter().map(|open| open(&account, settings)).collect();
        Self { account, account_id: OnceCell::new(), source, products }
    }

    fn services(&self, access: Access) -> Vec<Arc<dyn Service>> {
        self.products.iter().map(|at| at(access)).collect()
    }

    /// No call gives the account alone, so it is read from whatever these credentials may list.
    async fn read_account_id(&self) -> Result<Option<String>, Fault> {
        for service in self.services(Access::View) {
            match service.account_id().await {
                Ok(Some(id)) => return Ok(Some(id.trim_start_matches("act_").to_owned())),
                Ok(None) | Err(Fault::Denied(_)) => {}
                Err(failed) => return Err(failed),
            }
        }
        Ok(None)
    }
}

#[async_trait]
impl Vendor for Akamai {
    fn name(&self) -> &'static str {
        VENDOR
    }

    fn origin(&self) -> String {
        format!("{}, for {}", self.source, self.account.endpoint)
    }

    async fn identity(&self) -> Result<Identity, Fault> {
        let account = self.account_id.get_or_try_init(|| self.read_account_id()).await?.clone();
        Ok(Identity { vendor: VENDOR.into(), account, endpoint: self.account.endpoint.clone() })
    }

    async fn examine(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        for service in self.services(Access::View) {
            checks.extend(service.checks().await);
        }
        checks
    }

    fn cool_down(&self) -> Option<Duration> {
        self.account.host.cool_down()
    }

    fn pacing(&self) -> crate::model::Pacing {
        self.account.host.pacing()
    }

    async fn switch_keys(&self) -> Result<Vec<SwitchKey>, Fault> {
        let api = Api::new(self.account.host.clone(), Arc::default(), Access::View);
        accounts::switch_keys(&api).await
    }

    fn budgets(&self) -> Vec<Budget> {
        Vec::from_iter(self.account.properties.budget(&self.account.host))
    }

    fn providers(&self, access: Access) -> Vec<Arc<dyn Provider>> {
        self.services(access).into_iter().map(|service| service as _).collect()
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
