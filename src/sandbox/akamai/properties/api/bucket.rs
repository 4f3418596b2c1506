//! Changing a bucket's hostnames, and following such a change.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Property, Scope, find, forbidden, invalid, not_found, number, ok, problem};
use crate::sandbox::{
    Estate, Network, Reply,
    akamai::properties::{BucketChange, Hostname, Status},
    message::Answer,
    time::stamp,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    network: Network,
    #[serde(default)]
    add: Vec<Addition>,
    #[serde(default)]
    remove: Vec<String>,
    #[serde(default)]
    note: String,
    #[serde(default)]
    notify_emails: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Addition {
    cname_from: String,
    edge_hostname_id: String,
}

pub fn patch(scope: &Scope, estate: &mut Estate, id: &str) -> Answer {
    let order =
        Order::deserialize(scope.call.request.json()).map_err(|why| invalid(&why.to_string()))?;
    let hostname = |addition: Addition| -> Result<_, Reply> {
        let id = number(&addition.edge_hostname_id)?;
        let edge = estate.edge_hostnames.all.values().find(|it| u64::from(it.id) == id);
        let edge = edge.ok_or_else(|| invalid("There is no such edge hostname."))?;
        Ok(Hostname { name: addition.cname_from, edge: edge.name.clone() })
    };
    let add: Vec<_> = order.add.into_iter().map(hostname).collect::<Result<_, _>>()?;
    let pace = estate.propagation.pace();
    let property = find(estate, id, false)?;
    if !property.is_bucket {
        return Err(forbidden());
    }
    if add.len() + order.remove.len() > 1000 {
        return Err(invalid("At most 1000 hostnames can be changed at once."));
    }
    if property.bucket_changes.iter().any(|change| change.status == Status::Pending)
        || Network::BOTH.into_iter().any(|network| property.in_flight(network).is_some())
    {
        return Err(problem(409, "resource-busy", "An activation is in flight."));
    }
    let id = property.id * 1000 + 501 + property.bucket_changes.len() as u64;
    property.bucket_changes.push(BucketChange {
        id,
        network: order.network,
        add,
        remove: order.remove,
        status: Status::Pending,
        note: order.note,
        notify: order.notify_emails,
        submitted: scope.call.now,
        pace,
    });
    let link = format!("/papi/v1/properties/prp_{}/hostname-activations/atv_{id}", property.id);
    Ok(Reply::of_json(201, &json!({"activationId": scope.id("atv", id), "activationLink": link})))
}

pub fn list(scope: &Scope, property: &Property) -> Answer {
    let given = |name| scope.call.request.parameter(name).and_then(|text| text.parse().ok());
    let all = property.bucket_changes.iter().rev();
    let page = all.skip(given("offset").unwrap_or(0)).take(given("limit").unwrap_or(10));
    let items = Value::from_iter(page.map(|change| render(scope, property, change)));
    let total = property.bucket_changes.len();
    ok(&scope
        .placed(property, json!({"hostnameActivations": {"items": items, "totalItems": total}})))
}

pub fn one(scope: &Scope, property: &Property, id: &str) -> Answer {
    let id = number(id)?;
    let found = property.bucket_changes.iter().find(|change| change.id == id);
    let mut item = render(scope, property, found.ok_or_else(not_found)?);
    let mut member = "hostnameActivations";
    if scope.quirks.bucket_follows_the_example
        && let Some(members) = item.as_object_mut()
    {
        let id = members.shift_remove("hostnameActivationId");
        members.insert("activationId".into(), id.into());
        member = "activations";
    }
    ok(&scope.placed(property, json!({member: {"items": [item]}})))
}

/// A finished removal reads `ACTIVE` too.
fn render(scope: &Scope, property: &Property, change: &BucketChange) -> Value {
    let status = match change.status {
        Status::Pending => "PENDING",
        Status::Active | Status::Inactive => "ACTIVE",
        Status::Aborted => "ABORTED",
        Status::Failed => "FAILED",
        Status::Other(word) => word,
    };
    json!({
        "hostnameActivationId": scope.id("atv", change.id),
        "activationType": "ACTIVATE",
        "propertyId": scope.id("prp", property.id),
        "propertyName": property.name,
        "network": change.network,
        "status": status,
        "note": change.note,
        "notifyEmails": change.notify,
        "submitDate": stamp(change.submitted),
        "updateDate": stamp(change.submitted),
    })
}
