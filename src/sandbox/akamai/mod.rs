//! Akamai: the gateway, the account, and the APIs behind them.

mod account;
pub mod cloudlets;
pub mod dns;
pub mod edge_hostnames;
pub mod edgeworkers;
pub mod event_viewer;
mod gateway;
pub mod gtm;
mod limits;
pub mod properties;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(super) use account::switch_keys;
pub use account::{Account, Group, Permission};
pub(super) use gateway::serve;
pub use gateway::{Api, Client, Credentials, Gateway, Grant};
pub use limits::{Budget, Firewall};

use super::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Network {
    Staging,
    Production,
}

impl Network {
    pub const BOTH: [Self; 2] = [Self::Staging, Self::Production];
}

/// A request that the gateway has let through.
pub(super) struct Call<'a> {
    request: &'a Request,
    /// The decoded segments after the API's base path.
    path: &'a [&'a str],
    user: String,
    now: Timestamp,
}

pub(super) fn report(estate: &mut super::Estate, call: &Call) -> super::message::Answer {
    super::traffic::akamai::report(estate, call.request, call.path)
}
