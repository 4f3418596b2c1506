//! The calls of both APIs. A policy's key decides which of them a call goes to.

use std::collections::BTreeMap;

use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::{
    kinds::{Family, Key},
    paging::Listing,
    policy::{Association, Operation, Phase, Policy, Version},
    v2, v3,
};
use crate::{
    model::{Direction, Fault, Network, WriteResult},
    providers::akamai::wire_name,
    transport::{Api, Reply, Request},
};

/// The one refusal that is retried. Its status is not documented, so only its words are matched.
const STILL_PENDING: &str = "an activation for this policy is still pending";
const WHY_PENDING: &str = "the removal from its properties is still pending, which can take an hour \
                           (Akamai calls it a pending activation)";
/// Marks the refusal to remove an association that does not exist.
pub const NOT_ASSOCIATED: &str = "not-associated";

pub struct Client(pub Api);

fn base(family: Family) -> &'static str {
    match family {
        Family::Legacy => "/cloudlets/api/v2",
        Family::Shared => "/cloudlets/v3",
    }
}

fn under(method: Method, key: Key, rest: &[&str]) -> Request {
    Request::new(method, base(key.family), &[&["policies", &key.id.to_string()], rest].concat())
}

fn get(key: Key, rest: &[&str]) -> Request {
    under(Method::GET, key, rest)
}

impl Client {
    pub async fn probe(&self, family: Family) -> Result<(), Fault> {
        let (from, size) =
            if family == Family::Legacy { ("offset", "pageSize") } else { ("page", "size") };
        let request = Request::get(base(family), &["policies"]).query(from, 0).query(size, 10);
        self.0.probe(request).await?.json::<Value>().map(drop)
    }

    /// The policies that could be read, and why there may be more.
    pub async fn policies(&self, family: Family) -> (Vec<Policy>, Option<Fault>) {
        let listing =
            Listing::read(&self.0, family, Request::get(base(family), &["policies"])).await;
        let read: Vec<_> = match family {
            Family::Legacy => listing
                .each()
                .filter_map(|wire| wire.map(v2::Policy::existing).transpose())
                .collect(),
            Family::Shared => {
                listing.each::<v3::Policy>().map(|wire| wire.map(Into::into)).collect()
            }
        };
        let fault =
            listing.fault.or_else(|| read.iter().find_map(|policy| policy.as_ref().err().cloned()));
        (read.into_iter().flatten().collect(), fault)
    }

    pub async fn named(&self, family: Family, name: &str) -> Result<Vec<Policy>, Fault> {
        let (mut policies, fault) = self.policies(family).await;
        policies.retain(|policy| policy.name == name);
        fault.map_or(Ok(policies), Err)
    }

    /// The policy's own record, which for a legacy one does not settle what is live.
    pub async fn record(&self, key: Key) -> Result<Option<Policy>, Fault> {
        let found = match key.family {
            Family::Legacy => self.0.find(get(key, &[])).await?.and_then(v2::Policy::existing),
            Family::Shared => self.0.find::<v3::Policy>(get(key, &[])).await?.map(Into::into),
        };
        match found {
            Some(other) if other.key != key => Err(Fault::Failed(format!(
                "asked for policy {}, the API answered with {}",
                key.id, other.key.id
            ))),
            found => Ok(found),
        }
    }

    /// The policy with all that tells what is live and in flight; `None` if it does not exist.
    pub async fn policy(&self, key: Key) -> Result<Option<Policy>, Fault> {
        let Some(mut policy) = self.record(key).await? else { return Ok(None) };
        if key.is_legacy() {
            let read = async {
                self.add_history(&mut policy).await?;
                self.add_associations(&mut policy).await
            };
            if let Err(fault) = read.await {
                return if matches!(self.record(key).await, Ok(None)) {
                    Ok(None)
                } else {
                    Err(fault)
                };
            }
        }
        Ok(Some(policy))
    }

    /// Adds to what the record says, and drops none of it, since a history can lag.
    pub async fn add_history(&self, policy: &mut Policy) -> Result<(), Fault> {
        if policy.key.is_legacy() {
            for record in self.list(policy.key, "activations").await.parsed::<v2::Activation>()? {
                record.add_to(policy);
            }
            return Ok(());
        }
        let mut older = self.shared_operations(policy.key).await?;
        // The record alone says what is in effect and in flight.
        older.retain(|old| {
            !old.is_open() && policy.operations.iter().all(|known| known.id != old.id)
        });
        policy.operations.extend(older);
        Ok(())
    }

    pub async fn add_associations(&self, policy: &mut Policy) -> Result<(), Fault> {
        let named: BTreeMap<String, v2::Property> =
            self.0.get(get(policy.key, &["properties"])).await?;
        let associations: Vec<Association> =
            named.into_iter().map(|(name, wire)| wire.named(name)).collect();
        for pending in policy.operations.iter_mut().filter(|operation| operation.is(Phase::Pending))
        {
            if associations
                .iter()
                .all(|association| Some(&association.name) != pending.property.as_ref())
            {
                pending.direction = Direction::Deactivating;
            }
        }
        policy.associations = associations;
        Ok(())
    }

    pub async fn list(&self, key: Key, part: &str) -> Listing {
        Listing::read(&self.0, key.family, get(key, &[part])).await
    }

    /// Oldest first.
    pub async fn versions(&self, key: Key) -> Result<Vec<Version>, Fault> {
        let listing = self.list(key, "versions").await;
        let mut versions: Vec<Version> = match key.family {
            Family::Legacy => {
                listing.parsed()?.into_iter().filter_map(v2::Version::existing).collect()
            }
            Family::Shared => {
                listing.parsed::<v3::Version>()?.into_iter().map(Into::into).collect()
            }
        };
        versions.sort_by_key(|version| version.number);
        Ok(versions)
    }

    /// One version with its rules, which no list has.
    pub async fn version(&self, key: Key, number: &str) -> Result<Reply, Fault> {
        is_version(self.raw(key, &["versions", number]).await?, number)
    }

    pub async fn find_version(&self, key: Key, number: &str) -> Result<Option<Reply>, Fault> {
        let found = self.0.find_raw(get(key, &["versions", number])).await?;
        found.map(|reply| is_version(reply, number)).transpose()
    }

    /// A shared policy's list of activations and deactivations.
    pub async fn shared_operations(&self, key: Key) -> Result<Vec<Operation>, Fault> {
        let listed = self.list(key, "activations").await.parsed::<v3::Activation>()?;
        Ok(listed.into_iter().map(Into::into).collect())
    }

    /// A reply exactly as it came.
    pub async fn raw(&self, key: Key, rest: &[&str]) -> Result<Reply, Fault> {
        self.0.raw(get(key, rest)).await
    }

    pub async fn operation(&self, key: Key, id: &str) -> Result<Option<Operation>, Fault> {
        Ok(self.0.find::<v3::Activation>(get(key, &["activations", id])).await?.map(Into::into))
    }

    pub async fn groups(&self) -> Result<Vec<v2::Group>, Fault> {
        self.0.get(Request::get(base(Family::Legacy), &["group-info"])).await
    }

    /// Activates or deactivates a shared policy.
    pub async fn submit(
        &self,
        key: Key,
        direction: Direction,
        network: Network,
        version: u64,
    ) -> WriteResult {
        let operation =
            if direction == Direction::Activating { "ACTIVATION" } else { "DEACTIVATION" };
        let body = json!({ "operation": operation, "network": wire_name(network), "policyVersion": version });
        self.0.write(under(Method::POST, key, &["activations"]).json(&body), receipt("id")).await
    }

    pub async fn activate_for(
        &self,
        key: Key,
        properties: &[String],
        network: Network,
        version: u64,
    ) -> WriteResult {
        let body =
            json!({ "network": v2::network_name(network), "additionalPropertyNames": properties });
        let request = under(Method::POST, key, &["versions", &version.to_string(), "activations"]);
        self.0.write(request.query("async", true).json(&body), |_| None).await
    }

    /// The only way to take a legacy policy off a network.
    pub async fn dissociate(&self, key: Key, property: u64, network: Network) -> WriteResult {
        let request = under(Method::DELETE, key, &["properties", &property.to_string()]);
        let special = |reply: &Reply| {
            let absent = || WriteResult::Refused {
                reason: self.0.explain(reply),
                data: NOT_ASSOCIATED.into(),
            };
            still_pending(reply).or_else(|| (reply.status == StatusCode::NOT_FOUND).then(absent))
        };
        self.0
            .write(
                request.query("async", true).query("network", v2::network_name(network)),
                special,
            )
            .await
    }

    pub async fn create(&self, family: Family, body: &Value) -> WriteResult {
        let request = Request::new(Method::POST, base(family), &["policies"]).json(body);
        self.0
            .write(request, receipt(if family == Family::Legacy { "policyId" } else { "id" }))
            .await
    }

    /// Adds or replaces a version.
    pub async fn save(&self, method: Method, key: Key, path: &[&str], body: &Value) -> WriteResult {
        self.0.write(under(method, key, path).json(body), |_| None).await
    }

    pub async fn delete(&self, key: Key) -> WriteResult {
        let special = |reply: &Reply| still_pending(reply).filter(|_| key.is_legacy());
        self.0.write(under(Method::DELETE, key, &[]), special).await
    }
}

fn is_version(reply: Reply, number: &str) -> Result<Reply, Fault> {
    match reply.member::<u64>("version")? {
        given if given.to_string() == number => Ok(reply),
        other => {
            Err(Fault::Failed(format!("asked for version {number}, the API answered with {other}")))
        }
    }
}

/// Keeps the id that a successful reply has under this name.
fn receipt(member: &'static str) -> impl FnOnce(&Reply) -> Option<WriteResult> {
    move |reply| {
        let operation = reply.member::<u64>(member).ok().map(|id| id.to_string());
        reply.status.is_success().then_some(WriteResult::Accepted { operation })
    }
}

fn still_pending(reply: &Reply) -> Option<WriteResult> {
    let is_it = String::from_utf8_lossy(&reply.body).to_lowercase().contains(STILL_PENDING);
    is_it.then(|| WriteResult::NotYet { reason: WHY_PENDING.into() })
}
