//! Version 3.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Family, Operation, Policy, Quirks, Status, Version, making, users};
use crate::sandbox::akamai::Call;
use crate::sandbox::message::Answer;
use crate::sandbox::{Estate, Network, Permission, Reply};

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    let quirks = &estate.cloudlets.quirks;
    let (id, rest) = match (call.request.method.as_str(), call.path) {
        ("GET", ["policies"]) => {
            let existing = estate.cloudlets.of(Family::Shared).filter(|policy| !policy.deleted);
            return page(
                call,
                quirks,
                existing.map(|policy| policy_json(policy, quirks)).collect(),
            );
        }
        ("POST", ["policies"]) => {
            let code = call.request.json()["cloudletType"].as_str().map(String::from);
            let id =
                making::create(estate, Family::Shared, code.as_deref(), call).map_err(refuse)?;
            let policy = estate.cloudlet(Family::Shared, id).ok_or_else(not_found)?;
            return Ok(Reply::of_json(201, &policy_json(policy, &estate.cloudlets.quirks)));
        }
        (_, ["policies", id, rest @ ..]) => (id.parse().map_err(|_| not_found())?, rest),
        _ => return Err(not_found()),
    };
    let policy = estate.cloudlet(Family::Shared, id).ok_or_else(not_found)?;
    let found =
        |body: Option<Value>| body.map(|body| Reply::of_json(200, &body)).ok_or_else(not_found);
    match (call.request.method.as_str(), rest) {
        ("GET", []) => found(Some(policy_json(policy, quirks))),
        ("GET", ["versions"]) => page(
            call,
            quirks,
            policy.versions.iter().rev().map(|it| version_json(policy, it, false)).collect(),
        ),
        ("GET", ["versions", number]) => found(
            number
                .parse()
                .ok()
                .and_then(|n| policy.version(n))
                .map(|it| version_json(policy, it, true)),
        ),
        ("GET", ["activations"]) => page(
            call,
            quirks,
            policy.operations.iter().rev().map(|it| operation_json(policy, it)).collect(),
        ),
        ("GET", ["activations", wanted]) => {
            let operation =
                policy.operations.iter().find(|operation| wanted.parse() == Ok(operation.id));
            found(operation.map(|operation| operation_json(policy, operation)))
        }
        ("GET", ["properties"]) => page(call, quirks, users::live_properties(estate, id)),
        ("POST", ["versions"]) => {
            let number = making::save(estate, Family::Shared, id, None, call).map_err(refuse)?;
            let policy = estate.cloudlet(Family::Shared, id).ok_or_else(not_found)?;
            Ok(Reply::of_json(
                201,
                &version_json(policy, policy.version(number).ok_or_else(not_found)?, true),
            ))
        }
        ("POST", ["activations"]) => {
            let operation = admit(estate, policy, call)?;
            let policy =
                estate.cloudlets.policies.get_mut(&(Family::Shared, id)).ok_or_else(not_found)?;
            let id = policy.begin(operation.clone());
            Ok(Reply::of_json(202, &operation_json(policy, &Operation { id, ..operation })))
        }
        ("DELETE", []) => {
            require(estate, policy, Permission::Edit)?;
            let is_live = Network::BOTH.iter().any(|network| policy.live_on(*network).is_some());
            if is_live || policy.pending().next().is_some() || is_held(estate, id, None) {
                return Err(problem(
                    quirks.delete_refusal_status,
                    "The policy is active or in use",
                ));
            }
            estate.policy(Family::Shared, id, "").policy.deleted = true;
            Ok(Reply::empty(204))
        }
        _ => Err(not_found()),
    }
}

fn is_held(estate: &Estate, id: u64, network: Option<Network>) -> bool {
    let is_there = |property: &Value| network.is_none() || property["network"] == json!(network);
    estate.cloudlets.quirks.users_block && users::live_properties(estate, id).iter().any(is_there)
}

fn require(estate: &Estate, policy: &Policy, capability: Permission) -> Result<(), Reply> {
    estate
        .account
        .allows(policy.group, capability)
        .then_some(())
        .ok_or_else(|| problem(403, "Access denied"))
}

fn admit(estate: &Estate, policy: &Policy, call: &Call) -> Result<Operation, Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Order {
        operation: Way,
        network: Network,
        policy_version: u64,
    }
    #[derive(PartialEq, Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    enum Way {
        Activation,
        Deactivation,
    }
    require(estate, policy, Permission::Activate)?;
    let Order { operation, network, policy_version: version } =
        serde_json::from_slice(&call.request.body).map_err(|why| problem(400, &why.to_string()))?;
    let activates = operation == Way::Activation;
    if policy.pending().any(|operation| operation.network == network) {
        return Err(problem(
            estate.cloudlets.quirks.busy_status,
            "Another activation is in progress",
        ));
    }
    policy.version(version).ok_or_else(|| problem(400, "The policy has no such version"))?;
    if !activates
        && (policy.live_on(network) != Some(version) || is_held(estate, policy.id, Some(network)))
    {
        return Err(problem(400, "That version is not active on the network, or is in use"));
    }
    Ok(Operation {
        activates,
        ..Operation::new(network, version, &call.user, call.now, estate.propagation.pace())
    })
}

fn page(call: &Call, quirks: &Quirks, all: Vec<Value>) -> Answer {
    let given = |name, default| {
        call.request
            .parameter(name)
            .map_or(Ok(default), |text| text.parse::<usize>().map_err(|_| problem(400, name)))
    };
    let (number, size) = (given("page", 0)?, given("size", quirks.largest_page)?);
    if size < 10 || quirks.refuses_large_pages && size > quirks.largest_page {
        return Err(problem(400, "The page size is out of range"));
    }
    let size = size.min(quirks.largest_page).max(1);
    let page = json!({"number": number, "size": size, "totalElements": all.len(), "totalPages": all.len().div_ceil(size)});
    let content = all.chunks(size).nth(number).unwrap_or_default();
    Ok(Reply::of_json(200, &json!({"content": content, "page": page, "links": []})))
}

fn policy_json(policy: &Policy, quirks: &Quirks) -> Value {
    let current = |network| {
        let effective = policy
            .effective(network, None)
            .filter(|it| it.activates || !quirks.forgets_deactivation);
        let latest = policy.operations.iter().rfind(|operation| operation.network == network);
        let [effective, latest] =
            [effective, latest].map(|it| it.map(|it| operation_json(policy, it)));
        json!({"effective": effective, "latest": latest})
    };
    let created = format!("{:.3}", policy.created);
    json!({
        "id": policy.id, "name": policy.name, "description": policy.description, "cloudletType": policy.code,
        "groupId": policy.group, "policyType": "SHARED", "links": [],
        "createdBy": "release-pipeline", "createdDate": created,
        "modifiedBy": "release-pipeline", "modifiedDate": created,
        "currentActivations": {"staging": current(Network::Staging), "production": current(Network::Production)},
    })
}

fn operation_json(policy: &Policy, operation: &Operation) -> Value {
    let status = match &operation.status {
        Status::Pending => "IN_PROGRESS",
        Status::Done => "SUCCESS",
        Status::Failed => "FAILED",
        Status::Other(word) => word,
    };
    let time = format!("{:.3}", operation.at);
    let mut body = json!({
        "id": operation.id, "policyId": policy.id, "policyVersion": operation.version, "network": operation.network,
        "operation": if operation.activates { "ACTIVATION" } else { "DEACTIVATION" }, "status": status,
        "createdBy": operation.by, "createdDate": time,
        "finishDate": (operation.status != Status::Pending).then_some(&time),
    });
    if operation.status == Status::Failed {
        body["failureDetails"] = "The network did not confirm it".into();
    }
    body
}

fn version_json(policy: &Policy, version: &Version, with_rules: bool) -> Value {
    let time = format!("{:.3}", version.at);
    let mut body = json!({
        "id": 7000 + version.number, "version": version.number, "policyId": policy.id, "description": version.description,
        "createdBy": version.by, "createdDate": time, "modifiedBy": version.by, "modifiedDate": time,
    });
    if with_rules {
        body["immutable"] = policy.operations.iter().any(|it| it.version == version.number).into();
        body["matchRules"] = version.served_rules();
        body["matchRulesWarnings"] = json!([]);
    } else {
        body["links"] = json!([]);
    }
    body
}

fn refuse((status, detail): making::Refusal) -> Reply {
    problem(status, detail)
}

fn not_found() -> Reply {
    problem(404, "The requested resource does not exist")
}

fn problem(status: u16, detail: &str) -> Reply {
    let kind = match status {
        403 => "access-denied",
        404 => "not-found",
        409 => "data-update-conflict",
        _ => "validation-failed",
    };
    Reply::of_problem(
        status,
        &json!({
            "type": format!("/cloudlets/v3/error-types/{kind}"), "title": kind.replace('-', " "), "status": status,
            "instance": "sandbox", "errors": [{"title": kind.replace('-', " "), "detail": detail}],
        }),
    )
}
