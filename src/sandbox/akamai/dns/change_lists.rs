//! Change lists: one draft for each user and zone.

use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::api::{Scope, body, invalid, not_found, ok, page, problem, require_json};
use super::zone::key;
use super::{ChangeList, Data, Zone, records};
use crate::sandbox::akamai::Call;
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Estate, Reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    op: String,
    name: String,
    r#type: String,
    ttl: Option<u32>,
    rdata: Option<Vec<String>>,
}

pub(super) fn route(scope: &mut Scope, path: &[&str]) -> Answer {
    let list = scope
        .zone
        .change_lists
        .get(&scope.call.user)
        .ok_or_else(|| not_found("change list"))?
        .clone();
    let is_stale = list.parent != scope.zone.latest();
    let stale = || Err(problem(409, "conflict", "The change list is stale"));
    match (scope.call.request.method.as_str(), path) {
        ("GET", []) => ok(describe(scope.zone, &list)),
        ("GET", ["recordsets"]) => preview(scope, &list),
        ("GET", ["diff"]) if is_stale && scope.quirks.stale_diff_unreadable => stale(),
        ("GET", ["diff"]) => {
            let mut shown = list;
            if !scope.quirks.first_diff_shows_apex && scope.zone.records_in(shown.parent).is_empty()
            {
                let inborn = scope.zone.apex_records();
                shown.staged.retain(|at, data| inborn.get(at) != Some(data));
            }
            ok(diff(scope.zone, &shown))
        }
        ("DELETE", []) => {
            scope.zone.change_lists.remove(&scope.call.user);
            Ok(Reply::empty(204))
        }
        ("POST", _) if is_stale => stale(),
        ("POST", ["recordsets", "add-change"]) => stage(scope, list),
        ("POST", ["submit"]) => submit(scope, list),
        _ => Err(not_found("resource")),
    }
}

fn describe(zone: &Zone, list: &ChangeList) -> Value {
    json!({
        "zone": zone.name,
        "changeTag": list.tag.to_string(),
        "zoneVersionId": zone.versions.get(list.parent).map(|parent| parent.id.to_string()),
        "stale": list.parent != zone.latest(),
        "lastModifiedDate": stamp(list.at),
    })
}

pub(super) fn list(estate: &Estate, call: &Call) -> Answer {
    let own = |zone: &Zone| Some(describe(zone, zone.change_lists.get(&call.user)?));
    ok(json!({"changeLists": Value::from_iter(estate.dns.zones.values().filter_map(own))}))
}

pub(super) fn create(Scope { zone, call, .. }: &mut Scope) -> Answer {
    require_json(call)?;
    if zone.target().is_some() {
        return Err(invalid("This operation is not supported for alias zones"));
    }
    let may_replace = |old: &ChangeList| match call.request.parameter("overwrite").as_deref() {
        Some("any") => true,
        Some("stale") => old.parent != zone.latest(),
        _ => false,
    };
    if !zone.change_lists.get(&call.user).is_none_or(may_replace) {
        return Err(problem(409, "conflict", "A change list already exists for this zone"));
    }
    let list = zone.new_list(call.now);
    let reply = Reply::of_json(201, &describe(zone, &list));
    zone.change_lists.insert(call.user.clone(), list);
    Ok(reply)
}

fn stage(scope: &mut Scope, mut list: ChangeList) -> Answer {
    let change: Change = body(scope.call)?;
    let at = key(&change.name, &change.r#type);
    let exists = list.staged.get(&at).map_or(scope.zone.records.contains_key(&at), Option::is_some);
    let data = match (change.op.as_str(), exists, change.ttl.zip(change.rdata)) {
        ("DELETE", true, _) => None,
        ("ADD", false, Some((ttl, rdata))) | ("EDIT", true, Some((ttl, rdata))) => {
            Some(Data { ttl, rdata })
        }
        ("ADD", true, _) => return Err(problem(409, "conflict", "Duplicate record set found")),
        ("EDIT" | "DELETE", false, _) => return Err(not_found("record set")),
        _ => return Err(invalid("op, ttl or rdata is not valid")),
    };
    records::check(scope.zone, &at, data.as_ref())?;
    if data.as_ref() == scope.zone.records.get(&at) {
        list.staged.remove(&at);
    } else {
        list.staged.insert(at, data);
    }
    if scope.quirks.collisions_at_staging {
        records::check_collisions(scope, &list.staged)?;
    }
    (list.tag, list.at) = (Uuid::new_v4(), scope.call.now);
    scope.zone.change_lists.insert(scope.call.user.clone(), list);
    Ok(Reply::empty(204))
}

fn submit(scope: &mut Scope, list: ChangeList) -> Answer {
    require_json(scope.call)?;
    records::write(scope, list.staged)?;
    if let Some(comment) = scope.call.request.parameter("comment") {
        scope.zone.comment = Some(comment);
    }
    if !scope.quirks.submit_keeps_list {
        scope.zone.change_lists.remove(&scope.call.user);
    }
    Ok(Reply::empty(204))
}

fn diff(zone: &Zone, list: &ChangeList) -> Value {
    let value =
        |data: Option<&Data>| data.map(|data| json!({"ttl": data.ttl, "rdata": data.rdata}));
    let entries = list.staged.iter().map(|(at, to)| {
        let from = zone.set_in(list.parent, at);
        let operation = match (from, to) {
            (None, _) => "ADD",
            (Some(_), Some(_)) => "EDIT",
            (Some(_), None) => "DELETE",
        };
        json!({"name": at.0, "type": at.1, "operation": operation, "fromValue": value(from), "toValue": value(to.as_ref())})
    });
    let parent = zone.versions.get(list.parent);
    json!({
        "metadata": {
            "fromVersionId": parent.map(|parent| parent.id.to_string()),
            "fromVersionLastModifiedDate": parent.map(|parent| stamp(parent.at)),
            "toVersionId": list.tag.to_string(),
            "toVersionLastModifiedDate": stamp(list.at),
        },
        "diffs": if list.staged.is_empty() { json!({}) } else { json!({"recordSetDiffs": Value::from_iter(entries)}) },
    })
}

fn preview(scope: &Scope, list: &ChangeList) -> Answer {
    let parent = scope.zone.records_in(list.parent);
    let mut all = parent.clone();
    all.extend(list.staged.iter().filter_map(|(at, data)| Some((at.clone(), data.clone()?))));
    let (metadata, sets) = page(scope.call, scope.quirks, all.iter().collect())?;
    let sets = sets.map(|(at, data)| {
        let mut set = records::describe(at, data);
        set["state"] = json!(match list.staged.get(at) {
            None => "PRISTINE",
            Some(None) => "DELETED",
            Some(Some(_)) if parent.contains_key(at) => "EDITED",
            Some(Some(_)) => "ADDED",
        });
        set
    });
    ok(json!({"metadata": metadata, "recordsets": Value::from_iter(sets)}))
}
