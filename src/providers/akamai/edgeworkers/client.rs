//! The API's calls.

use bytes::Bytes;
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::wire::{Bom, Customer, Group, Operation, Properties, Revision, Version, Worker};
use crate::{
    model::{Direction, Fault, Network, WriteResult, text},
    providers::akamai::wire_name,
    transport::{Api, Reply, Request},
};

const BASE: &str = "/edgeworkers/v1";
const NOTE_LIMIT: usize = 128;
/// Already being activated, already being deactivated, and already deactivated.
const ALREADY_SO: [&str; 3] = ["EW1021", "EW1031", "EW1032"];

pub struct Client(pub Api);

fn under(method: Method, id: u64, rest: &[&str]) -> Request {
    Request::new(method, BASE, &[&["ids", &id.to_string()], rest].concat())
}

fn get(id: u64, rest: &[&str]) -> Request {
    under(Method::GET, id, rest)
}

/// A bundle is itself gzip, and must arrive byte for byte.
fn bundle(id: u64, version: &str) -> Request {
    let request = get(id, &["versions", version, "content"]);
    request.header("accept", "application/gzip").header("accept-encoding", "identity")
}

fn history(direction: Direction) -> &'static str {
    match direction {
        Direction::Activating => "activations",
        Direction::Deactivating => "deactivations",
    }
}

impl Client {
    async fn list<T: DeserializeOwned>(
        &self,
        request: Request,
        member: &str,
    ) -> Result<Vec<T>, Fault> {
        self.0.raw(request).await?.member(member)
    }

    /// For a list that some accounts or EdgeWorkers do not have, where the API does not say how
    /// it would tell us so.
    async fn optional_list<T: DeserializeOwned>(
        &self,
        request: Request,
        member: &str,
    ) -> Result<Option<Vec<T>>, Fault> {
        let reply = self.0.read(request).await?;
        let is_from_gateway = reply
            .value()
            .get("type")
            .and_then(Value::as_str)
            .is_some_and(|t| t.contains("pep-auth"));
        match reply.status {
            StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST if !is_from_gateway => Ok(None),
            _ => self.0.success(reply)?.member(member).map(Some),
        }
    }

    pub async fn probe(&self) -> Result<Vec<Worker>, Fault> {
        self.0.probe(Request::get(BASE, &["ids"])).await?.member("edgeWorkerIds")
    }

    pub async fn workers(&self) -> Result<Vec<Worker>, Fault> {
        self.list(Request::get(BASE, &["ids"]), "edgeWorkerIds").await
    }

    pub async fn partner_workers(&self) -> Result<Vec<Worker>, Fault> {
        match self
            .optional_list(Request::get(BASE, &["ids"]).query("isPartner", true), "edgeWorkerIds")
            .await
        {
            // The plain list needs the same grant, so this only says that the account is no partner.
            Err(Fault::Denied(_)) => Ok(Vec::new()),
            listed => listed.map(Option::unwrap_or_default),
        }
    }

    pub async fn groups(&self) -> Result<Vec<Group>, Fault> {
        self.list(Request::get(BASE, &["groups"]), "groups").await
    }

    pub async fn worker(&self, id: u64) -> Result<Option<Worker>, Fault> {
        match self.0.find::<Worker>(get(id, &[])).await? {
            Some(other) if other.id != id => Err(Fault::Failed(format!(
                "asked for EdgeWorker {id}, the API answered with {}",
                other.id
            ))),
            found => Ok(found),
        }
    }

    /// Oldest first.
    pub async fn versions(&self, id: u64) -> Result<Vec<Version>, Fault> {
        let mut versions: Vec<Version> = self.list(get(id, &["versions"]), "versions").await?;
        versions.sort_by_key(Version::order);
        Ok(versions)
    }

    pub async fn version(&self, id: u64, version: &str) -> Result<Option<Version>, Fault> {
        self.0.find(get(id, &["versions", version])).await
    }

    pub async fn bundle(&self, id: u64, version: &str) -> Result<Bytes, Fault> {
        Ok(self.0.raw(bundle(id, version)).await?.body)
    }

    pub async fn find_bundle(&self, id: u64, version: &str) -> Result<Option<Bytes>, Fault> {
        Ok(self.0.find_raw(bundle(id, version)).await?.map(|reply| reply.body))
    }

    pub async fn history(&self, id: u64, direction: Direction) -> Result<Vec<Operation>, Fault> {
        self.list(get(id, &[history(direction)]), history(direction)).await
    }

    pub async fn activations_in_sweep(&self, id: u64) -> Result<Vec<Operation>, Fault> {
        self.list(get(id, &["activations"]).in_sweep(), "activations").await
    }

    pub async fn activations_of(&self, id: u64, version: &str) -> Result<Vec<Operation>, Fault> {
        self.list(get(id, &["activations"]).query("version", version), "activations").await
    }

    pub async fn limit(&self, name: &str) -> Result<Option<u64>, Fault> {
        let limits: Vec<Value> = self.list(Request::get(BASE, &["limits"]), "limits").await?;
        Ok(limits.iter().find(|it| it["limitId"] == name).and_then(|it| it["limitValue"].as_u64()))
    }

    pub async fn active(&self, id: u64) -> Result<Vec<Operation>, Fault> {
        self.list(get(id, &["activations"]).query("activeOnNetwork", true), "activations").await
    }

    pub async fn operation(
        &self,
        id: u64,
        direction: Direction,
        operation: &str,
    ) -> Result<Option<Operation>, Fault> {
        self.0.find(get(id, &[history(direction), operation])).await
    }

    pub async fn properties(&self, id: u64) -> Result<Properties, Fault> {
        self.0.get(get(id, &["properties"])).await
    }

    pub async fn customers(&self, id: u64) -> Result<Vec<Customer>, Fault> {
        Ok(self
            .optional_list(get(id, &["active-customers"]), "customers")
            .await?
            .unwrap_or_default())
    }

    pub async fn revisions(&self, id: u64) -> Result<Option<Vec<Revision>>, Fault> {
        self.optional_list(get(id, &["revisions"]), "revisions").await
    }

    pub async fn pinned_revisions(&self, id: u64) -> Result<Vec<Revision>, Fault> {
        self.list(get(id, &["revisions"]).query("currentlyPinned", true), "revisions").await
    }

    pub async fn bom(&self, id: u64, revision: &str) -> Result<Bom, Fault> {
        self.0.get(get(id, &["revisions", revision, "bom"])).await
    }

    /// A reply exactly as it came.
    pub async fn raw(&self, id: u64, rest: &[&str]) -> Result<Reply, Fault> {
        self.0.raw(get(id, rest)).await
    }

    pub async fn submit(&self, id: u64, order: Order<'_>) -> WriteResult {
        let mut body = json!({ "network": wire_name(order.network), "version": order.version });
        let extras = [
            order.note.map(|note| ("note", json!(text::shorten(note, NOTE_LIMIT)))),
            order.auto_pin.map(|pin| ("autoPin", json!(pin))),
        ];
        if let Some(members) = body.as_object_mut() {
            members.extend(extras.into_iter().flatten().map(|(name, value)| (name.into(), value)));
        }
        let request = under(Method::POST, id, &[history(order.direction)]).json(&body);
        let read_reply = |reply: &Reply| {
            if reply.status.is_success() {
                return Some(WriteResult::Accepted {
                    operation: reply.json::<Operation>().ok().map(|op| op.id.to_string()),
                });
            }
            // Somebody else got there first, and their operation is followed like our own.
            let is_so = reply
                .value()
                .get("errorCode")
                .and_then(Value::as_str)
                .is_some_and(|c| ALREADY_SO.contains(&c));
            is_so.then_some(WriteResult::Accepted { operation: None })
        };
        self.0.write(request, read_reply).await
    }

    pub async fn create(&self, like: &Worker) -> WriteResult {
        let mut body = json!({ "name": like.name, "groupId": like.group_id, "resourceTierId": like.resource_tier_id });
        if let Some((members, text)) =
            body.as_object_mut().zip(like.description.as_ref().filter(|text| !text.is_empty()))
        {
            members.insert("description".into(), json!(text));
        }
        let receipt = |reply: &Reply| {
            let created = reply.json::<Worker>().ok().filter(|_| reply.status.is_success())?;
            Some(WriteResult::Accepted { operation: Some(created.id.to_string()) })
        };
        self.0.write(Request::new(Method::POST, BASE, &["ids"]).json(&body), receipt).await
    }

    pub async fn upload(&self, id: u64, bundle: Vec<u8>) -> WriteResult {
        self.0
            .write(under(Method::POST, id, &["versions"]).body("application/gzip", bundle), |_| {
                None
            })
            .await
    }

    /// Cancels an activation, deletes a version, or with no further path deletes the EdgeWorker.
    pub async fn delete(&self, id: u64, rest: &[&str]) -> WriteResult {
        self.0.write(under(Method::DELETE, id, rest), |_| None).await
    }
}

/// An activation or a deactivation to ask for.
pub struct Order<'a> {
    pub direction: Direction,
    pub network: Network,
    pub version: &'a str,
    pub note: Option<&'a str>,
    pub auto_pin: Option<bool>,
}
