//! Routes, the calls about zones, and what every handler needs.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::zone::Version;
use super::{Data, Quirks, Zone, ZoneType, change_lists, deletions, records};
use crate::sandbox::akamai::Call;
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Estate, Reply};

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    match (call.request.method.as_str(), call.path) {
        ("GET", ["data", "recordset-types"]) => ok(json!({"types": records::TYPES})),
        ("GET", ["data", "groups"]) => groups(estate),
        ("GET", ["zones"]) => list(estate, call),
        ("POST", ["zones"]) => create(estate, call),
        ("POST", ["zones", "delete-requests"]) => deletions::submit(estate, call),
        ("GET", ["zones", "delete-requests", id]) => deletions::status(estate, id),
        ("GET", ["zones", "delete-requests", id, "result"]) => deletions::result(estate, id),
        ("GET", ["zones", name]) => ok(describe(estate, zone(estate, name)?, None)),
        ("GET", ["zones", name, "aliases"]) => {
            ok(json!({"aliases": Vec::from_iter(estate.dns.aliases(&zone(estate, name)?.name))}))
        }
        ("GET", ["zones", name, "versions"]) => versions(estate, call, zone(estate, name)?),
        ("GET", ["zones", name, "versions", "diff"]) => diff(call, zone(estate, name)?),
        (_, ["zones", name, rest @ ..]) => {
            records::route(&mut Scope::of(estate, call, name)?, rest)
        }
        ("GET", ["changelists"]) => change_lists::list(estate, call),
        ("POST", ["changelists"]) => {
            let name = call.request.parameter("zone").ok_or_else(|| invalid("zone is required"))?;
            change_lists::create(&mut Scope::of(estate, call, &name)?)
        }
        (_, ["changelists", name, rest @ ..]) => {
            change_lists::route(&mut Scope::of(estate, call, name)?, rest)
        }
        _ => Err(not_found("resource")),
    }
}

/// A call about one zone.
pub(super) struct Scope<'a> {
    pub zone: &'a mut Zone,
    pub quirks: &'a Quirks,
    pub call: &'a Call<'a>,
    propagation: crate::sandbox::Propagation,
}

impl<'a> Scope<'a> {
    fn of(estate: &'a mut Estate, call: &'a Call<'a>, name: &str) -> Result<Self, Reply> {
        let name = zone(estate, name)?.name.clone();
        let zone = estate.dns.zones.get_mut(&name).ok_or_else(|| not_found("zone"))?;
        Ok(Self { zone, quirks: &estate.dns.quirks, call, propagation: estate.propagation })
    }

    pub fn commit(&mut self, changes: super::zone::Changes) {
        self.zone.commit(changes, &self.call.user, self.call.now);
        self.zone.propagating = Some(self.propagation.pace());
    }
}

fn zone<'a>(estate: &'a Estate, name: &str) -> Result<&'a Zone, Reply> {
    match estate.dns.zones.get(&name.to_lowercase()) {
        Some(zone) if zone.hidden => {
            Err(problem(403, "forbidden", "You do not have access to this zone"))
        }
        found => found.ok_or_else(|| not_found("zone")),
    }
}

/// The zone as it is, or as one of its versions.
pub(super) fn describe(estate: &Estate, zone: &Zone, version: Option<&Version>) -> Value {
    let Some(version) = version.or(zone.versions.last()) else { return Value::Null };
    let (kind, own) = match &zone.kind {
        ZoneType::Primary => ("PRIMARY", json!({"signAndServe": false})),
        ZoneType::Alias { target } => ("ALIAS", json!({"target": target})),
        ZoneType::Secondary { masters, tsig_secret } => {
            let key = tsig_secret.as_ref().map(|secret| {
                json!({"name": format!("{}.akamai.com.", zone.name), "algorithm": "hmac-sha512", "secret": secret})
            });
            ("SECONDARY", json!({"masters": masters, "tsigKey": key}))
        }
    };
    let common = json!({
        "zone": zone.name,
        "type": if estate.dns.quirks.lower_case_types { kind.to_lowercase() } else { kind.into() },
        "contractId": estate.account.contract,
        "comment": zone.comment,
        "aliasCount": estate.dns.aliases(&zone.name).count(),
        "versionId": version.id.to_string(),
        "activationState": zone.state(),
        "lastModifiedBy": version.by,
        "lastModifiedDate": stamp(version.at),
        "lastActivationDate": (zone.state() == "ACTIVE").then(|| stamp(version.at)),
    });
    let members = [&common, &own].into_iter().filter_map(Value::as_object).flatten();
    members
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn list(estate: &Estate, call: &Call) -> Answer {
    let search = call.request.parameter("search").unwrap_or_default().to_lowercase();
    let zones =
        estate.dns.zones.values().filter(|zone| !zone.hidden && zone.name.contains(&search));
    let (metadata, zones) = page(call, &estate.dns.quirks, zones.collect())?;
    ok(
        json!({"metadata": metadata, "zones": Value::from_iter(zones.map(|zone| describe(estate, zone, None)))}),
    )
}

fn groups(Estate { account, .. }: &Estate) -> Answer {
    let groups = account.groups.iter().map(|group| {
        json!({
            "groupId": group.id,
            "groupName": group.name,
            "contractIds": [account.contract],
            "permissions": ["READ", "WRITE", "ADD", "DELETE"],
        })
    });
    ok(json!({"groups": Value::from_iter(groups)}))
}

fn versions(estate: &Estate, call: &Call, zone: &Zone) -> Answer {
    let (metadata, versions) =
        page(call, &estate.dns.quirks, zone.versions.iter().rev().collect())?;
    let versions = versions.map(|version| describe(estate, zone, Some(version)));
    ok(json!({"metadata": metadata, "versions": Value::from_iter(versions)}))
}

fn diff(call: &Call, zone: &Zone) -> Answer {
    let version = |name: &str| {
        let id = call.request.parameter(name).ok_or_else(|| invalid("from and to are required"))?;
        let mut versions = zone.versions.iter().enumerate();
        versions.find(|(_, it)| it.id.to_string() == id).ok_or_else(|| not_found("version"))
    };
    let ((from, older), (to, newer)) = (version("from")?, version("to")?);
    let (before, after) = (zone.records_in(from), zone.records_in(to));
    let mut entries = Vec::new();
    for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (before.get(key), after.get(key));
        let operation = match (old, new) {
            _ if old == new => continue,
            (None, _) => "ADD",
            (_, None) => "DELETE",
            _ => "EDIT",
        };
        let value = |data: Option<&Data>| data.map(|it| json!({"ttl": it.ttl, "rdata": it.rdata}));
        entries.push(json!({
            "name": key.0, "type": key.1, "operation": operation,
            "fromValue": value(old), "toValue": value(new),
        }));
    }
    ok(json!({
        "metadata": {
            "fromVersionId": older.id.to_string(), "fromVersionLastModifiedDate": stamp(older.at),
            "toVersionId": newer.id.to_string(), "toVersionLastModifiedDate": stamp(newer.at),
        },
        "diffs": if entries.is_empty() { json!({}) } else { json!({"recordSetDiffs": entries}) },
    }))
}

fn create(estate: &mut Estate, call: &Call) -> Answer {
    let body: Value = body(call)?;
    let text = |pointer| body.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let name = text("/zone").ok_or_else(|| invalid("zone is required"))?.to_lowercase();
    if call.request.parameter("contractId").as_ref() != Some(&estate.account.contract) {
        return Err(invalid("contractId is not a contract of this account"));
    }
    let kind = match (text("/type").unwrap_or_default().to_uppercase().as_str(), text("/target")) {
        ("PRIMARY", _) => ZoneType::Primary,
        ("SECONDARY", _) => ZoneType::Secondary {
            masters: serde_json::from_value(body["masters"].clone())
                .map_err(|_| invalid("masters is required"))?,
            tsig_secret: text("/tsigKey/secret"),
        },
        ("ALIAS", Some(target)) => ZoneType::Alias { target: zone(estate, &target)?.name.clone() },
        _ => return Err(invalid("type is not valid")),
    };
    if estate.dns.zones.contains_key(&name) {
        return Err(problem(409, "conflict", "The zone already exists"));
    }
    let mut new = Zone::new(&name, kind, &call.user, call.now);
    new.comment = text("/comment");
    let reply = Reply::of_json(201, &describe(estate, &new, None));
    estate.dns.zones.insert(name, new);
    Ok(reply)
}

/// The page that the call asks for, and its `metadata`.
pub(super) fn page<T>(
    call: &Call,
    quirks: &Quirks,
    all: Vec<T>,
) -> Result<(Value, impl Iterator<Item = T> + use<T>), Reply> {
    let number =
        |name: &str, default: usize| match call.request.parameter(name).map(|text| text.parse()) {
            None => Ok(default),
            Some(Ok(number @ 1..)) => Ok(number),
            Some(_) => Err(invalid(&format!("{name} must be a positive integer"))),
        };
    let (page, size) = match call.request.parameter("showAll").as_deref() {
        Some("true") => (1, all.len().max(1)),
        _ => (number("page", 1)?, number("pageSize", 25)?.min(quirks.largest_page)),
    };
    let metadata = json!({"page": page, "pageSize": size, "totalElements": all.len()});
    let metadata = if quirks.bare_metadata { json!({}) } else { metadata };
    Ok((metadata, all.into_iter().skip((page - 1).saturating_mul(size)).take(size)))
}

/// The known types in the call's `types`. Unknown ones are ignored without a word.
pub(super) fn asked_types(call: &Call) -> BTreeSet<String> {
    let asked = call.request.parameter("types").unwrap_or_default().to_uppercase();
    asked.split(',').filter(|kind| records::TYPES.contains(kind)).map(str::to_owned).collect()
}

pub(super) fn body<T: DeserializeOwned>(call: &Call) -> Result<T, Reply> {
    require_json(call)?;
    serde_json::from_slice(&call.request.body).map_err(|why| invalid(&why.to_string()))
}

pub(super) fn require_json(call: &Call) -> Result<(), Reply> {
    match call.request.header("content-type") {
        Some(media) if media.starts_with("application/json") => Ok(()),
        _ => Err(problem(415, "unsupportedMediaType", "The content type must be application/json")),
    }
}

pub(super) fn ok(body: Value) -> Answer {
    Ok(Reply::of_json(200, &body))
}

pub(super) fn problem(status: u16, kind: &str, title: &str) -> Reply {
    let kind = format!("https://problems.luna.akamaiapis.net/authoritative-dns/{kind}");
    Reply::of_problem(status, &json!({"type": kind, "title": title, "status": status}))
}

pub(super) fn invalid(why: &str) -> Reply {
    problem(400, "invalidRequest", why)
}

pub(super) fn not_found(what: &str) -> Reply {
    problem(404, "notFound", &format!("The {what} was not found"))
}
