//! `doctor --deep` for both cloudlet APIs.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    SOURCE,
    policy::{Operation, Phase, Policy},
    v2, v3,
};
use crate::{
    model::{Direction, Network, Probe},
    providers::survey::{Assumption, Read, Survey, sample},
    transport::{Api, Request},
};

const PAGE_SIZES: [usize; 3] = [1000, 100, 10];

const LEGACY_POLICY: &[&str] =
    &["policyId", "name", "groupId", "cloudletCode", "deleted", "activations"];
const GROUPS: Read = Read::new("GET /v2/group-info", "checking rights at planning").with(&[
    "groupId",
    "groupName",
    "capabilities/cloudletCode",
    "capabilities/capabilities",
]);
const LEGACY_LIST: Read = Read::new("GET /v2/policies", "every legacy policy").with(LEGACY_POLICY);
const LEGACY_ONE: Read = Read::new("GET /v2/policies/{id}", "every plan").with(LEGACY_POLICY);
const LEGACY_HISTORY: Read = Read::new("GET /v2/policies/{id}/activations", "what is live")
    .with(&["policyInfo/version", "propertyInfo/id", "propertyInfo/name"])
    .words(&["network", "policyInfo/status"]);
const LEGACY_USERS: Read =
    Read::new("GET /v2/policies/{id}/properties", "who uses a policy").with(&[
        "*/id",
        "*/newestVersion",
        "*/staging/referencedPolicies",
        "*/production/referencedPolicies",
    ]);
const LEGACY_VERSIONS: Read =
    Read::new("GET /v2/policies/{id}/versions", "backups").with(&["version", "deleted"]);
const LEGACY_VERSION: Read = Read::new("GET /v2/policies/{id}/versions/{version}", "backups")
    .with(&["version", "matchRules", "matchRules/matchURL", "matchRuleFormat"]);

const SHARED_POLICY: &[&str] = &[
    "id",
    "name",
    "groupId",
    "cloudletType",
    "currentActivations/staging/effective",
    "currentActivations/production/effective",
];
const SHARED_LIST: Read = Read::new("GET /v3/policies", "every shared policy")
    .under("content")
    .with(SHARED_POLICY)
    .or(&[400]);
const SHARED_ONE: Read = Read::new("GET /v3/policies/{id}", "every plan").with(SHARED_POLICY);
const SHARED_HISTORY: Read = Read::new("GET /v3/policies/{id}/activations", "rollbacks")
    .under("content")
    .with(&["id", "policyVersion", "createdDate"])
    .words(&["network", "operation", "status"]);
const SHARED_OPERATION: Read =
    Read::new("GET /v3/policies/{id}/activations/{id}", "following a deactivation");
const SHARED_USERS: Read = Read::new("GET /v3/policies/{id}/properties", "who uses a policy")
    .under("content")
    .with(&["id", "name", "version"])
    .words(&["network"]);
const SHARED_VERSIONS: Read =
    Read::new("GET /v3/policies/{id}/versions", "backups").under("content").with(&["version"]);
const SHARED_VERSION: Read = Read::new("GET /v3/policies/{id}/versions/{version}", "backups")
    .with(&["version", "matchRules", "matchRules/matchURL"]);

const READS: &[Read] = &[
    GROUPS,
    LEGACY_LIST,
    LEGACY_ONE,
    LEGACY_HISTORY,
    LEGACY_USERS,
    LEGACY_VERSIONS,
    LEGACY_VERSION,
    SHARED_LIST,
    SHARED_ONE,
    SHARED_HISTORY,
    SHARED_OPERATION,
    SHARED_USERS,
    SHARED_VERSIONS,
    SHARED_VERSION,
];

const HISTORY_LAG: Assumption = Assumption::new(
    "Whether a history lags",
    "a legacy policy that has been activated",
    "what is live, for a legacy policy",
);
const HIDDEN_USERS: Assumption = Assumption::new(
    "Whether the look-ups hide properties in other groups",
    "an active legacy policy",
    "the users of a policy, which may be more than are shown",
);
const LARGEST_PAGE: Assumption = Assumption::new(
    "The largest page",
    "the list of shared policies",
    "every list of shared policies",
);
const AFTER_DEACTIVATION: Assumption = Assumption::new(
    "What is effective after a deactivation",
    "a shared policy that has been deactivated",
    "deactivating a shared policy, which would never be seen to end",
);

const ASSUMPTIONS: &[Assumption] = &[
    Assumption::for_a_write("The status of the \"still pending\" refusal, and where its words are"),
    Assumption::for_a_write("How a removal shows while it is under way"),
    Assumption::for_a_write("What a removal leaves"),
    Assumption::for_a_write("Whether a deleted legacy policy answers 404"),
    Assumption::for_a_write("Whether a deleted policy's name is free at once"),
    HISTORY_LAG,
    HIDDEN_USERS,
    LARGEST_PAGE,
    AFTER_DEACTIVATION,
    Assumption::for_a_write(
        "The status of a refused shared delete, or of a second operation at once",
    ),
];

fn legacy(path: &[&str]) -> Request {
    Request::get("/cloudlets/api/v2", path)
}

fn legacy_page(path: &[&str]) -> Request {
    legacy(path).query("offset", 0).query("pageSize", PAGE_SIZES[0])
}

fn shared(path: &[&str]) -> Request {
    Request::get("/cloudlets/v3", path)
}

fn shared_page(path: &[&str], size: usize) -> Request {
    shared(path).query("page", 0).query("size", size)
}

pub async fn run(api: &Api) -> Vec<Probe> {
    let mut survey = Survey::new(api, SOURCE, READS, ASSUMPTIONS);
    survey.get::<Vec<v2::Group>>(&GROUPS, legacy(&["group-info"])).await;
    let listed = list::<v2::Policy>(&mut survey, &LEGACY_LIST, legacy_page(&["policies"])).await;
    let policies: Vec<_> = listed.into_iter().filter_map(v2::Policy::existing).collect();
    for policy in sample(&policies) {
        legacy_policy(&mut survey, policy).await;
    }
    if let Some((policies, page_size)) = shared_policies(&mut survey).await {
        for policy in sample(&policies) {
            shared_policy(&mut survey, policy, page_size).await;
        }
    }
    survey.finish()
}

async fn list<T: DeserializeOwned>(survey: &mut Survey, read: &Read, request: Request) -> Vec<T> {
    survey.get(read, request).await.unwrap_or_default()
}

fn are_familiar(operations: &[Operation]) -> bool {
    !operations.iter().any(|operation| operation.is(Phase::Unfamiliar))
}

async fn legacy_policy(survey: &mut Survey, listed: &Policy) -> Option<()> {
    let id = &listed.key.id.to_string();
    let versions = legacy_page(&["policies", id, "versions"]);
    let versions = list::<v2::Version>(survey, &LEGACY_VERSIONS, versions).await;
    if let Some(version) = versions.into_iter().find_map(v2::Version::existing) {
        let request = legacy(&["policies", id, "versions", &version.number.to_string()]);
        survey.get::<v2::Version>(&LEGACY_VERSION, request).await;
    }

    let record =
        survey.get::<v2::Policy>(&LEGACY_ONE, legacy(&["policies", id])).await?.existing()?;
    let mut history = Policy { operations: Vec::new(), ..record.clone() };
    let request = legacy_page(&["policies", id, "activations"]);
    for entry in survey.get::<Vec<v2::Activation>>(&LEGACY_HISTORY, request).await? {
        entry.add_to(&mut history);
    }
    survey.expect_familiar(&LEGACY_HISTORY, are_familiar(&history.operations));

    let request = legacy(&["policies", id, "properties"]);
    let users: BTreeMap<String, v2::Property> = survey.get(&LEGACY_USERS, request).await?;
    for live in record.operations.iter().filter(|operation| operation.is(Phase::Live)) {
        let is_it = |it: &Operation| it.network == live.network && it.version == live.version;
        let has_it = history.operations.iter().any(is_it);
        survey.as_assumed(&HISTORY_LAG, if has_it { "it is current" } else { "it lags" });
        match live.property.as_ref().map(|name| users.contains_key(name)) {
            Some(true) => survey.as_assumed(&HIDDEN_USERS, "an active property is listed"),
            Some(false) => survey.different(&HIDDEN_USERS, "an active property is not listed"),
            None => {}
        }
    }
    Some(())
}

/// The first page, and the size that the API took.
async fn shared_policies(survey: &mut Survey) -> Option<(Vec<Policy>, usize)> {
    for size in PAGE_SIZES {
        let reply = survey.send(&SHARED_LIST, shared_page(&["policies"], size)).await?;
        if reply.status == 400 {
            continue;
        }
        let policies: Vec<v3::Policy> = survey.parse(&SHARED_LIST, &reply)?;
        match (&reply.value()["page"]["totalPages"], size == PAGE_SIZES[0]) {
            (Value::Number(_), true) => survey.as_assumed(&LARGEST_PAGE, "1,000 may be asked for"),
            (Value::Number(_), false) => survey.as_assumed(&LARGEST_PAGE, "1,000 is refused"),
            _ => survey.different(&LARGEST_PAGE, "the pages are not counted"),
        }
        return Some((policies.into_iter().map(Into::into).collect(), size));
    }
    survey.different(&LARGEST_PAGE, "every size is refused");
    None
}

async fn shared_policy(survey: &mut Survey, listed: &Policy, page_size: usize) -> Option<()> {
    let id = &listed.key.id.to_string();
    let page = |part| shared_page(&["policies", id, part], page_size);
    list::<v3::Property>(survey, &SHARED_USERS, page("properties")).await;
    if let Some(version) =
        list::<v3::Version>(survey, &SHARED_VERSIONS, page("versions")).await.pop()
    {
        let number = super::policy::Version::from(version).number.to_string();
        let request = shared(&["policies", id, "versions", &number]);
        survey.get::<v3::Version>(&SHARED_VERSION, request).await;
    }

    let record = survey.get::<v3::Policy>(&SHARED_ONE, shared(&["policies", id])).await?;
    let current = Policy::from(record).operations;
    let history = list::<v3::Activation>(survey, &SHARED_HISTORY, page("activations")).await;
    let request = shared(&["policies", id, "activations", &history.first()?.id.to_string()]);
    survey.get::<v3::Activation>(&SHARED_OPERATION, request).await;
    let history: Vec<Operation> = history.into_iter().map(Into::into).collect();
    survey.expect_familiar(&SHARED_HISTORY, are_familiar(&history));

    for network in Network::BOTH {
        let done = history.iter().filter(|it| it.network == network && it.is(Phase::Past));
        let last = done.max_by_key(|it| it.order());
        if last.is_some_and(|last| last.direction == Direction::Deactivating) {
            if current.iter().any(|it| it.network == network && it.is(Phase::Live)) {
                survey.different(&AFTER_DEACTIVATION, "an activation");
            } else {
                survey.as_assumed(&AFTER_DEACTIVATION, "no activation");
            }
        }
    }
    Some(())
}
