//! Version 2. It deletes a policy that is live and in use, as Akamai does.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    AfterRemoval, DuringRemoval, Family, Operation, Policy, Quirks, Status, Version, making, users,
};
use crate::sandbox::akamai::Call;
use crate::sandbox::message::Answer;
use crate::sandbox::{Estate, Network, Permission, Reply};

const CLOUDLETS: [(&str, u64); 8] =
    [("ER", 0), ("VP", 1), ("FR", 3), ("IG", 4), ("AP", 5), ("AS", 6), ("CD", 7), ("ALB", 9)];

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    let quirks = &estate.cloudlets.quirks;
    let (id, rest) = match (call.request.method.as_str(), call.path) {
        ("GET", ["group-info"]) => return Ok(groups(estate)),
        ("GET", ["policies"]) => {
            let existing = estate.cloudlets.of(Family::Legacy).filter(|policy| !policy.deleted);
            return page(
                call,
                quirks,
                existing.map(|policy| policy_json(estate, policy)).collect(),
            );
        }
        ("POST", ["policies"]) => {
            let code =
                CLOUDLETS.into_iter().find(|(_, id)| call.request.json()["cloudletId"] == *id);
            let id = making::create(estate, Family::Legacy, code.map(|(code, _)| code), call)
                .map_err(refuse)?;
            let policy = estate.cloudlet(Family::Legacy, id).ok_or_else(not_found)?;
            return Ok(Reply::of_json(201, &policy_json(estate, policy)));
        }
        (_, ["policies", id, rest @ ..]) => (id.parse().map_err(|_| not_found())?, rest),
        _ => return Err(not_found()),
    };
    let policy = estate.cloudlets.policies.get(&(Family::Legacy, id));
    let is_readable =
        |policy: &&Policy| !policy.deleted || quirks.soft_delete && !call.request.is_write();
    let policy = policy.filter(is_readable).ok_or_else(not_found)?;
    let version =
        |number: &str| number.parse().ok().and_then(|n| policy.version(n)).ok_or_else(not_found);
    let ok = |body: Value| Ok(Reply::of_json(200, &body));
    let mut changed = policy.clone();
    let reply = match (call.request.method.as_str(), rest) {
        ("GET", []) => return ok(policy_json(estate, policy)),
        ("GET", ["versions"]) => {
            return page(
                call,
                quirks,
                policy
                    .versions
                    .iter()
                    .rev()
                    .map(|it| version_json(policy, it, json!([])))
                    .collect(),
            );
        }
        ("GET", ["versions", number]) => {
            return version(number).and_then(|it| ok(version_json(policy, it, it.served_rules())));
        }
        ("GET", ["activations"]) => {
            return page(
                call,
                quirks,
                if quirks.history_lags { Vec::new() } else { records(estate, policy) },
            );
        }
        ("GET", ["properties"]) => return ok(users::associations(estate, policy)),
        ("POST", ["versions", number, "activations"]) => {
            activate(estate, &mut changed, version(number)?.number, call)?
        }
        ("POST", ["versions"]) => return save(estate, id, None, call),
        ("PUT", ["versions", number]) => {
            let over = version(number)?.number;
            return save(estate, id, Some(over), call);
        }
        ("DELETE", ["properties", property]) => dissociate(estate, &mut changed, property, call)?,
        ("DELETE", []) => {
            admit(estate, policy, Permission::Edit, "delete policy")?;
            changed.deleted = true;
            Reply::empty(204)
        }
        _ => return Err(not_found()),
    };
    estate.cloudlets.policies.insert((Family::Legacy, id), changed);
    Ok(reply)
}

fn save(estate: &mut Estate, id: u64, over: Option<u64>, call: &Call) -> Answer {
    let number = making::save(estate, Family::Legacy, id, over, call).map_err(refuse)?;
    let policy = estate.cloudlet(Family::Legacy, id).ok_or_else(not_found)?;
    let version = policy.version(number).ok_or_else(not_found)?;
    Ok(Reply::of_json(
        if over.is_some() { 200 } else { 201 },
        &version_json(policy, version, version.served_rules()),
    ))
}

/// Every write needs its right, and nothing pending on either network.
fn admit(
    estate: &Estate,
    policy: &Policy,
    capability: Permission,
    deed: &str,
) -> Result<(), Reply> {
    let quirks = &estate.cloudlets.quirks;
    let words = format!("Unable to {deed} because an activation for this policy is still pending");
    match policy.pending().next() {
        _ if !estate.account.allows(policy.group, capability) => Err(problem(403, "Access denied")),
        None => Ok(()),
        Some(_) if quirks.pending_in_errors => Err(Reply::of_problem(
            quirks.pending_status,
            &json!({"title": "Request failed", "status": quirks.pending_status, "errors": [{"detail": words}]}),
        )),
        Some(_) => Err(problem(quirks.pending_status, &words)),
    }
}

fn network(name: &str) -> Result<Network, Reply> {
    match name.to_lowercase().as_str() {
        "staging" => Ok(Network::Staging),
        "prod" | "production" => Ok(Network::Production),
        _ => Err(problem(400, "The network is staging or prod")),
    }
}

fn activate(estate: &Estate, policy: &mut Policy, version: u64, call: &Call) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Order {
        network: String,
        #[serde(default)]
        additional_property_names: Vec<String>,
    }
    admit(estate, policy, Permission::Activate, "activate policy")?;
    let order: Order =
        serde_json::from_slice(&call.request.body).map_err(|why| problem(400, &why.to_string()))?;
    let (network, named) = (network(&order.network)?, order.additional_property_names);
    let mut properties: Vec<_> = estate.properties.values().collect();
    properties.retain(|property| {
        named.contains(&property.name) || policy.is_associated(property.id, network)
    });
    if properties.is_empty()
        || !named.iter().all(|name| properties.iter().any(|known| known.name == *name))
    {
        return Err(problem(400, "A property is unknown, or none is associated"));
    }
    let operation =
        Operation::new(network, version, &call.user, call.now, estate.propagation.pace());
    for property in &properties {
        policy.begin(Operation { property: Some(property.id), ..operation.clone() });
    }
    Ok(Reply::of_json(200, &records(estate, policy).into_iter().take(properties.len()).collect()))
}

fn dissociate(estate: &Estate, policy: &mut Policy, property: &str, call: &Call) -> Answer {
    admit(estate, policy, Permission::Activate, "remove property")?;
    let network = network(&call.request.parameter("network").unwrap_or_default())?;
    let property = property
        .parse::<u64>()
        .ok()
        .and_then(|id| id.checked_sub(estate.cloudlets.quirks.property_id_offset))
        .filter(|id| policy.is_associated(*id, network))
        .ok_or_else(not_found)?;
    let version = policy.effective(network, Some(property)).map_or(0, |live| live.version);
    let operation =
        Operation::new(network, version, &call.user, call.now, estate.propagation.pace());
    policy.begin(Operation { activates: false, property: Some(property), ..operation });
    Ok(Reply::empty(204))
}

/// Newest first.
fn records(estate: &Estate, policy: &Policy) -> Vec<Value> {
    let quirks = &estate.cloudlets.quirks;
    let record = |operation: &Operation| {
        let status = status(policy, operation, quirks)?;
        let cased =
            |word: &str| if quirks.upper_case_statuses { word.to_uppercase() } else { word.into() };
        let property = estate.properties.get(&operation.property?);
        let live = property.and_then(|property| property.live_on(operation.network));
        Some(json!({
            "apiVersion": "2.0",
            "network": if operation.network == Network::Staging { "staging" } else { "prod" },
            "policyInfo": {
                "policyId": policy.id, "name": policy.name, "version": operation.version, "status": cased(status),
                "statusDetail": "", "activatedBy": operation.by, "activationDate": operation.at.as_millisecond(),
            },
            "propertyInfo": {
                "id": super::users::id_here(estate, operation.property?), "name": property.map_or("deleted.example.com", |property| &property.name),
                "version": live.unwrap_or(0), "groupId": policy.group, "activatedBy": null, "activationDate": 0,
                "status": cased(if live.is_some() { "active" } else { "inactive" }),
            },
        }))
    };
    policy.operations.iter().rev().filter_map(record).collect()
}

/// `None` if the operation has no record.
fn status<'a>(policy: &Policy, operation: &'a Operation, quirks: &Quirks) -> Option<&'a str> {
    let is_later = |other: &&Operation| {
        other.id > operation.id
            && other.network == operation.network
            && other.property == operation.property
    };
    let later = || policy.operations.iter().filter(is_later);
    let is_over = |removal: &Operation| {
        removal.status == Status::Done
            || removal.status == Status::Pending && quirks.during_removal == DuringRemoval::AsIfOver
    };
    let is_removed = later().any(|other| !other.activates && is_over(other));
    let is_superseded = later().any(|other| other.activates && other.status == Status::Done);
    let is_leaving = later().any(|other| !other.activates && other.status == Status::Pending);
    Some(match &operation.status {
        _ if is_removed && quirks.after_removal == AfterRemoval::NoRecords => return None,
        Status::Failed => "failed",
        Status::Other(word) => word,
        Status::Pending
            if operation.activates || quirks.during_removal == DuringRemoval::PendingRecord =>
        {
            "pending"
        }
        _ if !operation.activates => return None,
        _ if is_superseded => "deactivated",
        _ if is_removed && quirks.after_removal == AfterRemoval::Inactive => "inactive",
        _ if is_removed => "deactivated",
        _ if is_leaving && quirks.during_removal == DuringRemoval::TurnsPending => "pending",
        _ => "active",
    })
}

fn page(call: &Call, quirks: &Quirks, all: Vec<Value>) -> Answer {
    let given = |name, default| {
        call.request
            .parameter(name)
            .map_or(Ok(default), |text| text.parse::<usize>().map_err(|_| problem(400, name)))
    };
    let (offset, size) = (given("offset", 0)?, given("pageSize", 100)?.min(quirks.largest_page));
    let (next, total) = (offset.saturating_add(size), all.len());
    let reply = Reply::of_json(200, &all.into_iter().skip(offset).take(size).collect());
    let link = format!("<{}?offset={next}&pageSize={size}>; rel=\"next\"", call.request.path);
    Ok(if next < total { reply.with_header("Link", link) } else { reply })
}

fn policy_json(estate: &Estate, policy: &Policy) -> Value {
    let (created, cloudlet) =
        (policy.created.as_millisecond(), CLOUDLETS.iter().find(|(code, _)| *code == policy.code));
    json!({
        "policyId": policy.id, "name": policy.name, "description": policy.description, "groupId": policy.group,
        "cloudletCode": policy.code, "cloudletId": cloudlet.map(|(_, id)| id), "propertyName": null,
        "createdBy": "release-pipeline", "createDate": created,
        "lastModifiedBy": "release-pipeline", "lastModifiedDate": created,
        "location": format!("/cloudlets/api/v2/policies/{}", policy.id), "deleted": policy.deleted,
        "activations": records(estate, policy),
    })
}

fn version_json(policy: &Policy, version: &Version, rules: Value) -> Value {
    let (number, time) = (version.number, version.at.as_millisecond());
    json!({
        "policyId": policy.id, "version": number, "revisionId": 7000 + number, "description": version.description,
        "createdBy": version.by, "createDate": time, "lastModifiedBy": version.by, "lastModifiedDate": time,
        "location": format!("/cloudlets/api/v2/policies/{}/versions/{number}", policy.id),
        "rulesLocked": policy.operations.iter().any(|operation| operation.version == number),
        "deleted": false, "activations": [], "matchRuleFormat": "1.0", "matchRules": rules,
    })
}

fn groups(Estate { account, .. }: &Estate) -> Reply {
    let rights = [
        (Permission::View, "View"),
        (Permission::Edit, "Edit"),
        (Permission::Activate, "Activate"),
    ];
    let listed = account.groups.iter().map(|group| {
        let granted: Vec<_> = rights.iter().filter(|(it, _)| group.capabilities.contains(it)).map(|(_, word)| word).collect();
        let each = CLOUDLETS.map(|(code, id)| json!({"cloudletCode": code, "cloudletId": id, "capabilities": granted}));
        json!({
            "groupId": group.id, "groupName": group.name, "parentId": 0, "properties": [], "capabilities": each,
            "location": format!("/cloudlets/api/v2/group-info/{}", group.id),
        })
    });
    Reply::of_json(200, &listed.collect())
}

fn refuse((status, detail): making::Refusal) -> Reply {
    problem(status, detail)
}

fn not_found() -> Reply {
    problem(404, "The requested resource does not exist")
}

fn problem(status: u16, detail: &str) -> Reply {
    Reply::of_problem(
        status,
        &json!({"title": "Request failed", "status": status, "detail": detail}),
    )
}
