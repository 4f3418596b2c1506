//! Record sets: reading them, writing them directly, and the rules that they must keep.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, Ipv6Addr};

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Scope, asked_types, body, invalid, not_found, ok, page, problem};
use super::zone::{Changes, key};
use super::{Data, Key, Zone, ZoneType};
use crate::sandbox::Reply;
use crate::sandbox::message::Answer;

#[rustfmt::skip]
pub(super) const TYPES: &[&str] = &[
    "A", "AAAA", "AFSDB", "AKAMAICDN", "AKAMAITLC", "CAA", "CERT", "CNAME", "DNSKEY", "DS", "HINFO", "HTTPS",
    "LOC", "MX", "NAPTR", "NS", "PTR", "RP", "SOA", "SPF", "SRV", "SSHFP", "SVCB", "TLSA", "TXT",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Set {
    name: String,
    r#type: String,
    ttl: u32,
    rdata: Vec<String>,
}

pub(super) fn route(scope: &mut Scope, path: &[&str]) -> Answer {
    let zone = &*scope.zone;
    if zone.target().is_some() {
        return Err(invalid("This operation is not supported for alias zones"));
    }
    match (scope.call.request.method.as_str(), path) {
        ("GET", ["recordsets" | "zone-file"]) if zone.state() == "NEW" => {
            Err(not_found("zone's content"))
        }
        ("GET", ["recordsets"]) => list(scope, &zone.records),
        ("GET", ["zone-file"]) => Ok(Reply::new(200, "text/dns", zone_file(zone))),
        ("GET", ["versions", id, "recordsets"]) => {
            let version = zone.versions.iter().position(|version| version.id.to_string() == *id);
            list(scope, &zone.records_in(version.ok_or_else(|| not_found("version"))?))
        }
        ("GET", ["names", name, "types"]) => {
            ok(json!({"types": Vec::from_iter(zone.types_at(&name.to_lowercase()))}))
        }
        ("POST", ["recordsets"]) => {
            let mut members: BTreeMap<String, Vec<Set>> = body(scope.call)?;
            add(
                scope,
                members.remove("recordsets").ok_or_else(|| invalid("recordsets is required"))?,
            )?;
            Ok(Reply::empty(204))
        }
        (method, ["names", name, "types", kind]) => one(scope, method, key(name, kind)),
        _ => Err(not_found("resource")),
    }
}

fn one(scope: &mut Scope, method: &str, at: Key) -> Answer {
    let sent = |scope: &Scope| match body::<Set>(scope.call)? {
        set if key(&set.name, &set.r#type) == at => Ok(set),
        _ => Err(invalid("The name and type must match the path")),
    };
    let status = match (method, scope.zone.records.contains_key(&at)) {
        ("POST", _) => add(scope, vec![sent(scope)?]).map(|()| 201)?,
        ("PUT", false) => return Err(invalid("The record set does not exist")),
        ("PUT", true) => {
            let Set { ttl, rdata, .. } = sent(scope)?;
            write(scope, [(at.clone(), Some(Data { ttl, rdata }))].into()).map(|()| 200)?
        }
        ("DELETE", true) => return write(scope, [(at, None)].into()).map(|()| Reply::empty(204)),
        ("GET", _) => 200,
        _ => return Err(not_found("record set")),
    };
    let data = scope.zone.records.get(&at).ok_or_else(|| not_found("record set"))?;
    Ok(Reply::of_json(status, &describe(&at, data)))
}

fn add(scope: &mut Scope, sets: Vec<Set>) -> Result<(), Reply> {
    let change =
        |set: Set| (key(&set.name, &set.r#type), Some(Data { ttl: set.ttl, rdata: set.rdata }));
    let changes: Changes = sets.into_iter().map(change).collect();
    match changes.keys().find(|at| scope.zone.records.contains_key(at)) {
        Some((name, kind)) => {
            Err(problem(409, "conflict", &format!("Duplicate record set found: {name} {kind}")))
        }
        None => write(scope, changes),
    }
}

/// All of the changes in one version, or none.
pub(super) fn write(scope: &mut Scope, changes: Changes) -> Result<(), Reply> {
    changes.iter().try_for_each(|(at, data)| check(scope.zone, at, data.as_ref()))?;
    check_collisions(scope, &changes)?;
    scope.commit(changes);
    Ok(())
}

pub(super) fn describe((name, kind): &Key, data: &Data) -> Value {
    json!({"name": name, "type": kind, "ttl": data.ttl, "rdata": data.rdata})
}

fn list(scope: &Scope, records: &BTreeMap<Key, Data>) -> Answer {
    let types = asked_types(scope.call);
    let search = scope.call.request.parameter("search").unwrap_or_default().to_lowercase();
    let is_asked = |((name, kind), data): &(&Key, &Data)| {
        (types.is_empty() || types.contains(kind))
            && (name.contains(&search)
                || data.rdata.iter().any(|value| value.to_lowercase().contains(&search)))
    };
    let (mut metadata, sets) =
        page(scope.call, scope.quirks, records.iter().filter(is_asked).collect())?;
    metadata["zone"] = json!(scope.zone.name);
    metadata["types"] = json!(types);
    ok(
        json!({"metadata": metadata, "recordsets": Value::from_iter(sets.map(|(at, data)| describe(at, data)))}),
    )
}

fn zone_file(zone: &Zone) -> String {
    let lines = zone.records.iter().flat_map(|((name, kind), Data { ttl, rdata })| {
        let comment = if kind.starts_with("AKAMAI") { ";; " } else { "" };
        rdata.iter().map(move |value| format!("{comment}{name}.\t{ttl}\tIN\t{kind}\t{value}\n"))
    });
    lines.collect()
}

/// What one change must keep to, whatever else is in the zone.
pub(super) fn check(zone: &Zone, (name, kind): &Key, data: Option<&Data>) -> Result<(), Reply> {
    let is_apex = *name == zone.name;
    let all =
        |test: fn(&str) -> bool| data.is_none_or(|data| data.rdata.iter().all(|value| test(value)));
    let wrong = match (kind.as_str(), data) {
        _ if !is_apex && !name.ends_with(&format!(".{}", zone.name)) => {
            "The name is outside the zone"
        }
        _ if zone.kind != ZoneType::Primary && !kind.starts_with("AKAMAI") => {
            "Transferred records are read-only"
        }
        ("SOA" | "NS", None) if is_apex => "The apex SOA and NS are required",
        (_, None) => return Ok(()),
        (kind, _) if !TYPES.contains(&kind) => "The type is not supported",
        (_, Some(data)) if data.rdata.is_empty() => "rdata must not be empty",
        ("CNAME", Some(data)) if is_apex || data.rdata.len() > 1 => {
            "A CNAME has one target and is not at the apex"
        }
        ("A", _) if !all(|value| value.parse::<Ipv4Addr>().is_ok()) => {
            "Invalid rdata - IPv4 address"
        }
        ("AAAA", _) if !all(|value| value.parse::<Ipv6Addr>().is_ok()) => {
            "Invalid rdata - IPv6 address"
        }
        ("AKAMAICDN", Some(data)) if data.ttl != 20 => "The TTL of an AKAMAICDN record must be 20",
        ("AKAMAICDN", _) if !all(|value| !value.ends_with('.')) => "Invalid rdata - edge hostname",
        _ => return Ok(()),
    };
    Err(invalid(wrong))
}

pub(super) fn check_collisions(scope: &Scope, changes: &Changes) -> Result<(), Reply> {
    for ((name, _), _) in changes.iter().filter(|(_, data)| data.is_some()) {
        let mut types: BTreeSet<_> = scope.zone.types_at(name).collect();
        let from_here = changes.range((name.clone(), String::new())..);
        for ((_, kind), data) in from_here.take_while(|((other, _), _)| other == name) {
            if data.is_some() {
                types.insert(kind);
            } else if !scope.quirks.refuses_swap {
                types.remove(kind.as_str());
            }
        }
        types.remove("AKAMAICDN");
        if types.contains("CNAME") && types.len() > 1 {
            return Err(problem(
                scope.quirks.collision_status,
                "cnameCollision",
                "Invalid rdata - CNAME collision",
            ));
        }
    }
    Ok(())
}
