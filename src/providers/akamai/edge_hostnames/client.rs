//! The API's reads and replies.

use http::Method;
use serde::Deserialize;
use serde_json::Value;

use super::{EdgeHostnames, kind};
use crate::{
    lifecycle::{DeletePhase, DeleteRequest},
    model::{Address, Cell, Detail, Fault, Field, Row, State, Subject, Tone},
    transport::Request,
};

pub fn request(method: Method, path: &[&str]) -> Request {
    Request::new(method, "/hapi/v1", path)
}

/// A request for one edge hostname, or for something under it.
pub fn under(method: Method, address: &Address, rest: &[&str]) -> Result<Request, Fault> {
    let name = address.segments().concat();
    let (record, zone) = kind::split(&name)
        .ok_or_else(|| Fault::Failed(format!("{address} does not name an edge hostname")))?;
    Ok(request(method, &[&["dns-zones", zone, "edge-hostnames", record], rest].concat()))
}

pub fn pending() -> Request {
    request(Method::GET, &["change-requests"]).query("status", "PENDING")
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EdgeHostname {
    record_name: String,
    dns_zone: String,
    /// Every other member, the id among them.
    #[serde(flatten)]
    pub settings: Value,
}

impl EdgeHostname {
    pub fn subject(&self) -> Subject {
        kind::subject(&format!("{}.{}", self.record_name, self.dns_zone).to_lowercase())
    }

    fn cell(&self, member: &str) -> Cell {
        let value = &self.settings[member];
        value.as_i64().map_or_else(|| Cell::maybe(value.as_str()), Cell::Number)
    }

    pub fn row(&self) -> Row {
        let Subject { address, name } = self.subject();
        let cells = ["securityType", "ttl", "edgeHostnameId"].map(|member| self.cell(member));
        let state = State::new("active", Tone::Good);
        Row { address, name: name.into(), state, networks: None, cells: cells.into() }
    }

    pub fn detail(&self) -> Detail {
        let fields = [
            ("Id", "edgeHostnameId"),
            ("Security", "securityType"),
            ("TTL", "ttl"),
            ("IP versions", "ipVersionBehavior"),
            ("Map", "map"),
            ("Product", "productId"),
            ("Comment", "comments"),
        ];
        let fields = fields.map(|(label, member)| Field::new(label, self.cell(member))).into();
        let mut raw = self.settings.clone();
        raw["recordName"] = self.record_name.as_str().into();
        raw["dnsZone"] = self.dns_zone.as_str().into();
        Detail { fields, raw, ..Detail::bare(self.row(), Vec::new()) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    change_id: u64,
    status: String,
    status_message: Option<String>,
    /// Without them, a pending change may be any edge hostname's.
    edge_hostnames: Option<Vec<EdgeHostname>>,
}

impl Change {
    pub fn may_concern(&self, address: &Address) -> bool {
        let is_it = |it: &EdgeHostname| it.subject().address == *address;
        self.edge_hostnames.as_ref().is_none_or(|all| all.iter().any(is_it))
    }

    /// An unfamiliar status is waited out, like `PENDING`.
    pub fn described(self) -> DeleteRequest {
        let phase = match self.status.as_str() {
            "SUCCEEDED" => DeletePhase::Succeeded,
            "FAILED" | "IGNORED" => DeletePhase::Failed,
            _ => DeletePhase::Pending,
        };
        let status = match self.status_message.filter(|_| phase == DeletePhase::Failed) {
            Some(message) => format!("{} ({message})", self.status),
            None => self.status,
        };
        DeleteRequest { name: format!("change request {}", self.change_id), phase, status }
    }
}

impl EdgeHostnames {
    pub(super) async fn list(&self) -> Result<Vec<EdgeHostname>, Fault> {
        self.api.raw(request(Method::GET, &["edge-hostnames"])).await?.member("edgeHostnames")
    }

    pub(super) async fn find(&self, address: &Address) -> Result<Option<EdgeHostname>, Fault> {
        self.api.find(under(Method::GET, address, &[])?).await
    }
}
