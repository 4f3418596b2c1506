//! The Edge Hostnames API, version 1. Its delete guards only against an active property.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Call, Network};
use crate::sandbox::{
    Estate, Propagation, Reply,
    message::Answer,
    time::{Pace, stamp},
};

#[derive(Clone, Default)]
pub struct EdgeHostnames {
    pub all: BTreeMap<String, EdgeHostname>,
    pub changes: Vec<Change>,
    pub quirks: Quirks,
}

/// A switch for each behaviour that Akamai's sources leave open.
#[derive(Clone, Debug, Default)]
pub struct Quirks {
    /// The delete of one in use is accepted, and then ends as `FAILED`.
    pub refuses_later: bool,
    /// A property that is active only on staging does not guard it.
    pub ignores_staging: bool,
    /// Every delete ends with this status, and deletes nothing.
    pub ends_as: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct EdgeHostname {
    pub id: u32,
    pub name: String,
    pub ttl: u32,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub id: usize,
    pub of: EdgeHostname,
    pub status: &'static str,
    pub comments: String,
    submitted: String,
    pace: Pace,
}

/// The id that a name has, until a test gives it another.
pub(super) fn usual_id(name: &str) -> u32 {
    name.bytes().fold(7, |sum, byte| (sum * 31 + u32::from(byte)) % 9_999_991)
}

impl EdgeHostname {
    /// The record's name, and the zone.
    pub(super) fn parts(&self) -> (&str, &str) {
        let dot = self.name.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at);
        let (record, zone) = self.name.split_at(dot);
        (record, zone.trim_start_matches('.'))
    }

    pub(super) fn is_enhanced(&self) -> bool {
        self.name.ends_with(".edgekey.net")
    }

    fn render(&self) -> Value {
        let (record, zone) = self.parts();
        json!({
            "edgeHostnameId": self.id, "recordName": record, "dnsZone": zone,
            "securityType": if self.is_enhanced() { "ENHANCED-TLS" } else { "STANDARD-TLS" },
            "ttl": self.ttl, "useDefaultTtl": self.ttl == DEFAULT_TTL,
            "map": "e1.a.akamaiedge.net", "useDefaultMap": true,
            "ipVersionBehavior": "IPV6_IPV4_DUALSTACK", "productId": "DSA", "comments": "",
        })
    }
}

const DEFAULT_TTL: u32 = 21_600;

impl Change {
    fn render(&self) -> Value {
        json!({
            "changeId": self.id, "action": "DELETE", "status": self.status,
            "statusMessage": if self.status == "FAILED" { "It is assigned to an active property." } else { "" },
            "submitDate": self.submitted, "comments": self.comments,
            "edgeHostnames": [self.of.render()],
        })
    }
}

impl EdgeHostnames {
    pub(in crate::sandbox) fn follow(&mut self, propagation: Propagation) {
        for change in &mut self.changes {
            change.pace.follow(propagation);
        }
    }
}

impl Estate {
    /// The edge hostname with this name, added if it is new.
    pub fn edge_hostname(&mut self, name: &str) -> &mut EdgeHostname {
        let new = EdgeHostname { id: usual_id(name), name: name.into(), ttl: DEFAULT_TTL };
        self.edge_hostnames.all.entry(name.into()).or_insert(new)
    }

    /// Adds the edge hostname of every hostname that a property has had.
    pub fn add_edge_hostnames(&mut self) {
        let versions = self.properties.values().flat_map(|property| &property.versions);
        let names: Vec<_> =
            versions.flat_map(|it| &it.hostnames).map(|it| it.edge.clone()).collect();
        for name in names {
            self.edge_hostname(&name);
        }
    }

    fn guards(&self, name: &str) -> bool {
        let counts = |network: &Network| {
            *network == Network::Production || !self.edge_hostnames.quirks.ignores_staging
        };
        Network::BOTH.into_iter().filter(counts).any(|network| {
            self.properties
                .values()
                .flat_map(|it| it.hostnames_on(network))
                .any(|it| it.edge == name)
        })
    }

    pub(in crate::sandbox) fn settle_edge_hostnames(&mut self) {
        let mut changes = std::mem::take(&mut self.edge_hostnames.changes);
        for change in changes.iter_mut().filter(|it| it.status == "PENDING" && it.pace.is_over()) {
            let failure = self.guards(&change.of.name).then_some("FAILED");
            change.status = self.edge_hostnames.quirks.ends_as.or(failure).unwrap_or("SUCCEEDED");
            if change.status == "SUCCEEDED" {
                self.edge_hostnames.all.remove(&change.of.name);
            }
        }
        self.edge_hostnames.changes = changes;
    }
}

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    let EdgeHostnames { all, changes, .. } = &estate.edge_hostnames;
    let find = |zone: &str, record: &str| {
        all.get(&format!("{record}.{zone}"))
            .ok_or_else(|| problem(404, "record-name-dns-zone-not-found"))
    };
    let body = match (call.request.method.as_str(), call.path) {
        ("GET", ["edge-hostnames"]) => {
            json!({"edgeHostnames": Value::from_iter(all.values().map(EdgeHostname::render))})
        }
        ("GET", ["dns-zones", zone, "edge-hostnames", record]) => find(zone, record)?.render(),
        ("GET", ["dns-zones", zone, "edge-hostnames", record, "certificate"]) => {
            let found = Some(find(zone, record)?).filter(|it| it.is_enhanced());
            let found = found.ok_or_else(|| problem(404, "certificate-not-found"))?;
            json!({"certificateId": (found.id % 100_000).to_string(), "slotNumber": found.id % 10_000})
        }
        ("DELETE", ["dns-zones", zone, "edge-hostnames", record]) => {
            let found = find(zone, record)?.clone();
            return delete(estate, call, found);
        }
        ("GET", ["change-requests"]) => {
            let status = call.request.parameter("status");
            let listed = changes.iter().filter(|it| status.as_ref().is_none_or(|s| s == it.status));
            json!({"changeRequests": Value::from_iter(listed.map(Change::render))})
        }
        ("GET", ["change-requests", id]) => {
            let found = changes.iter().find(|change| change.id.to_string() == *id);
            found.ok_or_else(|| problem(404, "change-request-not-found"))?.render()
        }
        _ => return Err(problem(404, "not-found")),
    };
    Ok(Reply::of_json(200, &body))
}

fn delete(estate: &mut Estate, call: &Call, of: EdgeHostname) -> Answer {
    if estate.guards(&of.name) && !estate.edge_hostnames.quirks.refuses_later {
        return Err(problem(409, "edge-hostname-in-use"));
    }
    let change = Change {
        id: 66_001 + estate.edge_hostnames.changes.len(),
        of,
        status: "PENDING",
        comments: call.request.parameter("comments").unwrap_or_default(),
        submitted: stamp(call.now),
        pace: estate.propagation.pace(),
    };
    let reply = Reply::of_json(202, &change.render());
    estate.edge_hostnames.changes.push(change);
    Ok(reply)
}

fn problem(status: u16, kind: &str) -> Reply {
    let title = kind.replace('-', " ");
    Reply::of_problem(
        status,
        &json!({"type": format!("/hapi/problems/{kind}"), "title": title, "status": status}),
    )
}
