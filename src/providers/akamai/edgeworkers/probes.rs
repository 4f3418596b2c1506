//! `doctor --deep` for EdgeWorkers.

use super::{
    SOURCE, bundle,
    wire::{self, Bom, Customer, Group, Operation, Phase, Properties, Revision, Version, Worker},
};
use crate::{
    model::{Network, Probe, Verdict, text},
    providers::survey::{Assumption, Read, Survey, sample, wide_sample},
    transport::{Api, Request},
};

const WORKER: &[&str] = &["edgeWorkerId", "name", "accountId", "groupId", "resourceTierId"];
const OPERATION: &[&str] = &["activationId", "deactivationId", "version", "createdTime"];
const STATE: &[&str] = &["network", "status"];

const IDS: Read = Read::new("GET /ids", "everything").under("edgeWorkerIds").with(WORKER);
const PARTNERS: Read = Read::new("GET /ids?isPartner", "finding a partner's customers")
    .under("edgeWorkerIds")
    .or(&[400, 403, 404]);
const GROUPS: Read = Read::new("GET /groups", "checking rights at planning")
    .under("groups")
    .with(&["groupId", "groupName", "capabilities"]);
const ONE: Read = Read::new("GET /ids/{id}", "every plan").with(WORKER);
const VERSIONS: Read = Read::new("GET /ids/{id}/versions", "backups and rollbacks")
    .under("versions")
    .with(&["version", "checksum", "sequenceNumber", "createdTime"]);
const VERSION: Read = Read::new("GET /ids/{id}/versions/{version}", "deleting a version");
const CONTENT: Read = Read::new("GET /ids/{id}/versions/{version}/content", "backups and imports");
const ACTIVATIONS: Read = Read::new("GET /ids/{id}/activations", "what is live or in flight")
    .under("activations")
    .with(OPERATION)
    .words(STATE);
const ACTIVE: Read = Read::new("GET /ids/{id}/activations?activeOnNetwork", "what is live")
    .under("activations")
    .words(STATE);
const ACTIVATION: Read = Read::new("GET /ids/{id}/activations/{id}", "following a rollback");
const DEACTIVATIONS: Read = Read::new("GET /ids/{id}/deactivations", "what is live or in flight")
    .under("deactivations")
    .with(OPERATION)
    .words(STATE);
const DEACTIVATION: Read =
    Read::new("GET /ids/{id}/deactivations/{id}", "following a deactivation");
const PROPERTIES: Read = Read::new("GET /ids/{id}/properties", "who uses an EdgeWorker").with(&[
    "limitedAccessToProperties",
    "properties/propertyId",
    "properties/propertyName",
    "properties/stagingVersion",
    "properties/productionVersion",
    "properties/latestVersion",
]);
const CUSTOMERS: Read = Read::new("GET /ids/{id}/active-customers", "a partner's customers")
    .under("customers")
    .or(&[400, 404]);
const REVISIONS: Read = Read::new("GET /ids/{id}/revisions", "which EdgeWorkers import others")
    .under("revisions")
    .with(&["revisionId", "activationId"])
    .words(&["revisionActivationStatus"])
    .or(&[400, 404]);
const PINNED: Read =
    Read::new("GET /ids/{id}/revisions?currentlyPinned", "rolling back an importer")
        .under("revisions");
const BOM: Read = Read::new("GET /ids/{id}/revisions/{id}/bom", "which EdgeWorkers import others")
    .with(&["edgeWorkerId", "version", "dependencies"]);

const READS: &[Read] = &[
    IDS,
    PARTNERS,
    GROUPS,
    ONE,
    VERSIONS,
    VERSION,
    CONTENT,
    ACTIVATIONS,
    ACTIVE,
    ACTIVATION,
    DEACTIVATIONS,
    DEACTIVATION,
    PROPERTIES,
    CUSTOMERS,
    REVISIONS,
    PINNED,
    BOM,
];

const DURING_OPERATION: Assumption = Assumption::new(
    "What `activeOnNetwork` gives during an operation",
    "an operation in flight",
    "which version shows as live during an operation",
);
const PLAIN_REVISIONS: Assumption = Assumption::new(
    "The revisions of an EdgeWorker that imports nothing",
    "an EdgeWorker that imports nothing",
    "whether an EdgeWorker is imported, which becomes a gap",
);
const LIMITED_ACCESS: Assumption = Assumption::new(
    "A reply without `limitedAccessToProperties`",
    "an EdgeWorker",
    "every EdgeWorker's users, which are a gap",
);
const CHECKSUM: Assumption = Assumption::new(
    "Whether a download has the upload's checksum",
    "a version that may be downloaded",
    "backups, and so every delete",
);
const DELETE_RIGHT: Assumption = Assumption::new(
    "Which group right a delete needs",
    "a group that grants a right to delete",
    "which deletes are blocked at planning",
);

const ASSUMPTIONS: &[Assumption] = &[
    DURING_OPERATION,
    Assumption::for_a_write("The status of a refused delete or a repeated deactivation"),
    PLAIN_REVISIONS,
    LIMITED_ACCESS,
    CHECKSUM,
    DELETE_RIGHT,
];

fn get(path: &[&str]) -> Request {
    Request::get("/edgeworkers/v1", path)
}

pub async fn run(api: &Api) -> Vec<Probe> {
    let mut survey = Survey::new(api, SOURCE, READS, ASSUMPTIONS);
    if let Some(workers) = survey.get::<Vec<Worker>>(&IDS, get(&["ids"])).await {
        survey.get::<Vec<Worker>>(&PARTNERS, get(&["ids"]).query("isPartner", true)).await;
        let groups: Vec<Group> = survey.get(&GROUPS, get(&["groups"])).await.unwrap_or_default();
        if wire::has_delete_rights(&groups) {
            survey.as_assumed(&DELETE_RIGHT, "groups report `DELETE` as a right of its own");
        }
        for worker in sample(&workers) {
            let id = worker.id.to_string();
            survey.get::<Worker>(&ONE, get(&["ids", &id])).await;
            let imports = versions(&mut survey, &id).await;
            revisions(&mut survey, &id, imports).await;
            users(&mut survey, &id).await;
        }
        for worker in wide_sample(&workers) {
            let id = worker.id.to_string();
            histories(&mut survey, &id).await;
            revisions(&mut survey, &id, None).await;
        }
    }
    survey.finish()
}

/// Whether the newest version imports anything, if that could be read.
async fn versions(survey: &mut Survey, id: &str) -> Option<bool> {
    let versions: Vec<Version> = survey.get(&VERSIONS, get(&["ids", id, "versions"])).await?;
    let newest = versions.iter().max_by_key(|version| version.order())?;
    survey.get::<Version>(&VERSION, get(&["ids", id, "versions", &newest.version])).await;
    let download = get(&["ids", id, "versions", &newest.version, "content"])
        .header("accept", "application/gzip")
        .header("accept-encoding", "identity");
    let content = survey.send(&CONTENT, download).await.filter(|it| it.status.is_success())?.body;
    let sum = text::sha256(&content);
    if newest.checksum.as_ref().is_some_and(|stated| stated.eq_ignore_ascii_case(&sum)) {
        survey.as_assumed(&CHECKSUM, "the same checksum");
    } else if bundle::is_whole(&content) {
        survey.as_assumed(&CHECKSUM, "another checksum, and a whole archive");
    } else {
        survey.different(&CHECKSUM, "another checksum, and no whole archive");
    }
    let imports = bundle::dependencies(&content).ok();
    match imports {
        Some(_) => survey.judge(&CONTENT, Verdict::AsAssumed, "a bundle"),
        None => survey.judge(&CONTENT, Verdict::Different, "no readable `bundle.json`"),
    }
    imports.map(|imports| !imports.is_empty())
}

async fn revisions(survey: &mut Survey, id: &str, imports: Option<bool>) -> Option<()> {
    let request = get(&["ids", id, "revisions"]);
    let reply = survey.send(&REVISIONS, request.clone()).await?;
    let revisions: Option<Vec<Revision>> = survey.parse(&REVISIONS, &reply);
    if imports == Some(false) {
        match (reply.status.as_u16(), revisions.as_deref()) {
            (_, Some([])) => survey.as_assumed(&PLAIN_REVISIONS, "an empty list"),
            (_, Some(_)) => survey.as_assumed(&PLAIN_REVISIONS, "revisions"),
            (400 | 404, _) => survey.as_assumed(&PLAIN_REVISIONS, "a 400 or 404"),
            (401 | 403, _) => {}
            _ => survey.different(&PLAIN_REVISIONS, "another answer"),
        }
    }
    let revision = revisions?.pop()?;
    survey.get::<Vec<Revision>>(&PINNED, request.query("currentlyPinned", true)).await;
    survey.get::<Bom>(&BOM, get(&["ids", id, "revisions", &revision.revision_id, "bom"])).await?;
    Some(())
}

async fn history(survey: &mut Survey, id: &str, name: &str, reads: [Read; 2]) -> Vec<Operation> {
    let [list, one] = reads;
    let all: Vec<Operation> = survey.get(&list, get(&["ids", id, name])).await.unwrap_or_default();
    survey.expect_familiar(&list, !all.iter().any(|it| it.status.is(Phase::Unfamiliar)));
    if let Some(first) = all.first().filter(|_| !survey.has_tried(&one)) {
        survey.get::<Operation>(&one, get(&["ids", id, name, &first.id.to_string()])).await;
    }
    all
}

async fn histories(survey: &mut Survey, id: &str) -> Option<()> {
    let on = history(survey, id, "activations", [ACTIVATIONS, ACTIVATION]).await;
    let off = history(survey, id, "deactivations", [DEACTIVATIONS, DEACTIVATION]).await;
    let request = get(&["ids", id, "activations"]).query("activeOnNetwork", true);
    let active: Vec<Operation> = survey.get(&ACTIVE, request).await?;
    for network in Network::BOTH {
        let named: Vec<_> = active.iter().filter(|it| it.network == network).collect();
        let mut operations = on.iter().chain(&off).filter(|it| it.network == network);
        if !operations.any(|it| it.status.is(Phase::InFlight)) {
            if named.len() > 1 {
                survey.judge(&ACTIVE, Verdict::Different, "several activations on one network");
            }
            continue;
        }
        match named.as_slice() {
            [] => survey.as_assumed(&DURING_OPERATION, "nothing"),
            [one] if one.status.is(Phase::Complete) => {
                survey.as_assumed(&DURING_OPERATION, "the activation that still serves");
            }
            [_] => survey.as_assumed(&DURING_OPERATION, "the activation in flight"),
            _ => survey.different(&DURING_OPERATION, "several activations"),
        }
    }
    Some(())
}

async fn users(survey: &mut Survey, id: &str) {
    survey.get::<Vec<Customer>>(&CUSTOMERS, get(&["ids", id, "active-customers"])).await;
    let users: Option<Properties> = survey.get(&PROPERTIES, get(&["ids", id, "properties"])).await;
    match users.map(|users| users.limited_access_to_properties) {
        Some(Some(_)) => survey.as_assumed(&LIMITED_ACCESS, "it is there"),
        Some(None) => survey.different(&LIMITED_ACCESS, "it is left out"),
        None => {}
    }
}
