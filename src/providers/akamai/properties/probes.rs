//! `doctor --deep` for Property Manager.

use http::Method;
use serde_json::{Value, json};

use super::{
    SOURCE,
    client::{Validation, request},
    kinds::Id,
    rules::{self, Contents},
    wire::{
        Activation, Entry, Groups, Hit, HostnameRow, Items, Phase, Place, Search, Tree, Version,
    },
};
use crate::{
    model::{Network, Probe, Verdict},
    providers::survey::{Assumption, Read, Survey, sample},
    transport::{Api, Request},
};

/// Listing every group of a large account would take much of its budget.
const GROUP_LIMIT: usize = 25;
const EVERYTHING: &str = "$.name";

const ENTRY: &[&str] = &[
    "items/propertyId",
    "items/includeId",
    "items/contractId",
    "items/groupId",
    "items/latestVersion",
    "items/stagingVersion",
    "items/productionVersion",
];
const OPERATION: &[&str] = &[
    "items/activationId",
    "items/includeActivationId",
    "items/submitDate",
    "items/updateDate",
    "items/fallbackInfo",
];
const STATE: &[&str] = &["items/activationType", "items/network", "items/status"];
const TREE: &[&str] = &["etag", "ruleFormat", "rules", "errors", "warnings", "warnings/messageId"];
const HOSTNAME: &[&str] = &[
    "totalItems",
    "nextLink",
    "items/cnameFrom",
    "items/cnameTo",
    "items/propertyId",
    "items/stagingCnameTo",
    "items/productionCnameTo",
];

const GROUPS: Read = Read::new("GET /groups", "every property, and who uses what").with(&[
    "accountId",
    "groups/items/groupId",
    "groups/items/contractIds",
]);
const PROPERTIES: Read = Read::new("GET /properties", "every property, and who uses what")
    .under("properties")
    .with(ENTRY)
    .words(&["items/propertyType"]);
const INCLUDES: Read =
    Read::new("GET /includes", "every include, and who uses what").under("includes").with(ENTRY);
const PROPERTY: Read = Read::new("GET /properties/{id}", "every plan").under("properties");
const VERSIONS: Read = Read::new("GET /properties/{id}/versions", "backups and rollbacks")
    .under("versions")
    .with(&["items/propertyVersion", "items/updatedDate"])
    .words(&["items/stagingStatus", "items/productionStatus"]);
const VERSION: Read =
    Read::new("GET /properties/{id}/versions/{version}", "naming an author").under("versions");
const RULES: Read =
    Read::new("GET /properties/{id}/versions/{version}/rules", "who uses what").with(TREE);
const VERSION_HOSTNAMES: Read =
    Read::new("GET /properties/{id}/versions/{version}/hostnames", "traces and backups")
        .under("hostnames")
        .with(HOSTNAME);
const BUCKET: Read =
    Read::new("GET /properties/{id}/hostnames", "properties with a hostname bucket")
        .under("hostnames")
        .with(HOSTNAME);
const HISTORY: Read = Read::new("GET /properties/{id}/activations", "what is live or in flight")
    .under("activations")
    .with(OPERATION)
    .words(STATE);
const ACTIVATION: Read =
    Read::new("GET /properties/{id}/activations/{id}", "following an activation")
        .under("activations");
const INCLUDE: Read = Read::new("GET /includes/{id}", "who uses what").under("includes");
const INCLUDE_HISTORY: Read = Read::new("GET /includes/{id}/activations", "who uses what")
    .under("activations")
    .with(OPERATION)
    .words(STATE);
const INCLUDE_RULES: Read =
    Read::new("GET /includes/{id}/versions/{version}/rules", "who uses what").with(TREE);
const HOSTNAMES: Read =
    Read::new("GET /hostnames", "traces, and dangling records").under("hostnames").with(HOSTNAME);
const SEARCH: Read =
    Read::new("POST /bulk/rules-search-requests-synch", "the number of requests in every scan")
        .with(&["results/propertyId", "results/includeId", "results/propertyVersion"])
        .words(&["searchTargetStatus", "results/stagingStatus", "results/productionStatus"]);
const JOB: Read = Read::new("POST /bulk/rules-search-requests", "scans of a large account")
    .under("bulkSearchLink");
const JOB_STATUS: Read =
    Read::new("GET /bulk/rules-search-requests/{id}", "scans of a large account")
        .words(&["searchTargetStatus"]);

const READS: &[Read] = &[
    GROUPS,
    PROPERTIES,
    INCLUDES,
    PROPERTY,
    VERSIONS,
    VERSION,
    RULES,
    VERSION_HOSTNAMES,
    BUCKET,
    HISTORY,
    ACTIVATION,
    INCLUDE,
    INCLUDE_HISTORY,
    INCLUDE_RULES,
    HOSTNAMES,
    SEARCH,
    JOB,
    JOB_STATUS,
];

const DEACTIVATED: Assumption = Assumption::new(
    "Whether a finished deactivation reads `ACTIVE` or `DEACTIVATED`",
    "a property that has been deactivated",
    "deactivating a property, which would never be seen to end",
);
const NUMBERS_LINGER: Assumption = Assumption::new(
    "Whether the listing's version numbers outlast a deactivation",
    "a property that has been deactivated",
    "what lists show as live",
);
const SEARCH_WORKS: Assumption = Assumption::new(
    "Whether bulk search takes these credentials and expressions",
    "a property",
    "who uses what: trees are read one by one, or a user is missed",
);
const SEARCH_INCLUDES: Assumption = Assumption::new(
    "Whether bulk search or a reverse look-up covers includes",
    "an include, and a bulk search that works",
    "who uses what",
);
const WARNING_IDS: Assumption = Assumption::new(
    "Where warnings show their ids",
    "a rule tree with warnings",
    "a plan cannot ask for them, so the run stops to ask",
);
const OFFSET: Assumption = Assumption::new(
    "What the `offset` of a list of hostnames counts",
    "three active hostnames",
    "long lists of hostnames, and so dangling records",
);

const ASSUMPTIONS: &[Assumption] = &[
    DEACTIVATED,
    NUMBERS_LINGER,
    SEARCH_WORKS,
    SEARCH_INCLUDES,
    Assumption::for_a_write("An old version on its way back, which bulk search does not cover"),
    Assumption::for_a_write("Whether a deleted property answers 404 or 403"),
    Assumption::for_a_write("Whether a delete is refused during an activation"),
    Assumption::for_a_write("Whether both networks can be activated at once"),
    WARNING_IDS,
    Assumption::for_a_write("Whether a fast fallback that is offered will be taken"),
    OFFSET,
];

/// A property's latest version, and a search that must therefore find it.
type Expected = (Id, &'static str);

pub async fn run(api: &Api) -> Vec<Probe> {
    let mut survey = Survey::new(api, SOURCE, READS, ASSUMPTIONS);
    if let Some(groups) = survey.get(&GROUPS, request(Method::GET, &["groups"])).await {
        let properties = entries(&mut survey, &groups, &PROPERTIES, "properties").await;
        let includes = entries(&mut survey, &groups, &INCLUDES, "includes").await;
        // One that is off a network may have been deactivated there.
        let is_off = |entry: &&Entry| Network::BOTH.iter().any(|it| entry.listed_on(*it).is_none());
        let mut expected = Vec::new();
        for entry in sample(&properties).chain(properties.iter().filter(is_off).take(4)) {
            expected.extend(property(&mut survey, entry).await);
            history(&mut survey, entry).await;
        }
        for entry in sample(&includes) {
            include(&mut survey, entry).await;
        }
        hostnames(&mut survey).await;
        if !properties.is_empty() {
            searches(&mut survey, &expected, &includes).await;
            search_job(&mut survey).await;
        }
    }
    survey.finish()
}

async fn items<T: serde::de::DeserializeOwned>(
    survey: &mut Survey,
    read: &Read,
    request: Request,
) -> Vec<T> {
    survey.get::<Items<T>>(read, request).await.map(|list| list.items).unwrap_or_default()
}

async fn entries(survey: &mut Survey, groups: &Groups, read: &Read, kind: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    for group in groups.groups.items.iter().take(GROUP_LIMIT) {
        let Some(contract) = group.contract_ids.first() else { continue };
        let place = Place { contract_id: contract.clone(), group_id: group.group_id.clone() };
        entries.extend(items(survey, read, place.narrow(request(Method::GET, &[kind]))).await);
    }
    entries
}

async fn property(survey: &mut Survey, entry: &Entry) -> Vec<Expected> {
    let at = entry.at();
    let latest = &entry.latest_version.to_string();
    items::<Entry>(survey, &PROPERTY, at.get(&[])).await;
    items::<Version>(survey, &VERSIONS, at.get(&["versions"])).await;
    items::<Version>(survey, &VERSION, at.get(&["versions", latest])).await;
    let (read, request) = match entry.is_bucket() {
        true => (BUCKET, at.get(&["hostnames"])),
        false => (VERSION_HOSTNAMES, at.get(&["versions", latest, "hostnames"])),
    };
    items::<HostnameRow>(survey, &read, request).await;

    let request = at.rules(entry.latest_version, Validation::Full);
    let Some(tree) = survey.get::<Tree>(&RULES, request).await else { return Vec::new() };
    if tree.etag.is_none() {
        survey.judge(&RULES, Verdict::Different, "no etag");
    }
    for warning in tree.warnings.iter().flatten() {
        match warning.message_id {
            Some(_) => survey.as_assumed(&WARNING_IDS, "a tree's warning has its id"),
            None => survey.as_assumed(&WARNING_IDS, "a tree's warning has no id"),
        }
    }
    let mentions = Contents::of(&tree.rules).mentions;
    mentions.iter().filter_map(|it| Some((entry.id, rules::search_for(&it.to)?))).collect()
}

async fn include(survey: &mut Survey, entry: &Entry) {
    items::<Entry>(survey, &INCLUDE, entry.at().get(&[])).await;
    items::<Activation>(survey, &INCLUDE_HISTORY, entry.at().get(&["activations"])).await;
    let request = entry.at().rules(entry.latest_version, Validation::Skip);
    survey.get::<Tree>(&INCLUDE_RULES, request).await;
}

async fn history(survey: &mut Survey, entry: &Entry) {
    let history: Vec<Activation> = items(survey, &HISTORY, entry.at().get(&["activations"])).await;
    survey.expect_familiar(&HISTORY, history.iter().all(|it| it.phase() != Phase::Unfamiliar));
    if let Some(first) = history.first() {
        items::<Activation>(survey, &ACTIVATION, entry.at().get(&["activations", &first.id])).await;
    }
    for network in Network::BOTH {
        let there = history.iter().filter(|it| it.network == network);
        let Some(last) = there.max_by_key(|it| it.submit_date).filter(|it| !it.activates()) else {
            continue;
        };
        match last.phase() {
            Phase::InFlight | Phase::CameToNothing => continue,
            Phase::Finished if last.status == "ACTIVE" => {
                survey.as_assumed(&DEACTIVATED, "`ACTIVE`")
            }
            Phase::Finished => survey.as_assumed(&DEACTIVATED, "`DEACTIVATED`"),
            Phase::Superseded | Phase::Unfamiliar => survey.different(&DEACTIVATED, "neither"),
        }
        let lingers = entry.listed_on(network).is_some();
        survey.as_assumed(&NUMBERS_LINGER, if lingers { "they do" } else { "they do not" });
    }
}

/// Follows the vendor's own link from a page of two.
async fn hostnames(survey: &mut Survey) -> Option<()> {
    let page = |offset: &str| {
        request(Method::GET, &["hostnames"]).query("offset", offset).query("limit", 2)
    };
    let names = |page: &Items<HostnameRow>| -> Vec<String> {
        page.items.iter().map(|row| row.cname_from.clone()).collect()
    };
    let first: Items<HostnameRow> = survey.get(&HOSTNAMES, page("0")).await?;
    let Some(link) = first.next_link.as_ref().filter(|link| !link.is_empty()) else {
        if first.total_items? > first.items.len() {
            survey.different(&OFFSET, "there is more, and no `nextLink`");
        }
        return None;
    };
    let mut query = url::form_urlencoded::parse(link.split_once('?')?.1.as_bytes());
    let (_, offset) = query.find(|(name, _)| name == "offset")?;
    let second = survey.get(&HOSTNAMES, page(&offset)).await?;
    match &*offset {
        _ if names(&first) == names(&second) => {
            survey.different(&OFFSET, "the link repeats a page")
        }
        "1" => survey.as_assumed(&OFFSET, "pages"),
        _ => survey.as_assumed(&OFFSET, "items"),
    }
    Some(())
}

fn query(path: &str) -> Value {
    json!({"bulkSearchQuery": {"syntax": "JSONPATH", "match": path}})
}

async fn search(survey: &mut Survey, body: &Value) -> Option<Vec<Hit>> {
    let post = request(Method::POST, &["bulk", "rules-search-requests-synch"]).json(body);
    let reply = survey.send(&SEARCH, post).await?;
    match survey.parse::<Search>(&SEARCH, &reply) {
        Some(search) if search.search_target_status == "COMPLETE" => return Some(search.results),
        Some(_) => survey.different(&SEARCH_WORKS, "a search does not complete"),
        None => survey.different(&SEARCH_WORKS, "a search is refused or cannot be read"),
    }
    None
}

async fn searches(survey: &mut Survey, expected: &[Expected], includes: &[Entry]) -> Option<()> {
    let all = search(survey, &query(EVERYTHING)).await?;
    if all.is_empty() {
        survey.different(&SEARCH_WORKS, "a search for every tree finds none");
        return None;
    }
    survey.as_assumed(&SEARCH_WORKS, "a search for every tree finds some");
    if !includes.is_empty() {
        let has_include = |hits: &[Hit]| hits.iter().any(|hit| matches!(hit.id, Id::Include(_)));
        let mut for_includes = query(EVERYTHING);
        for_includes["propertyType"] = "INCLUDE".into();
        let asked = search(survey, &for_includes).await.unwrap_or_default();
        let seen = match (has_include(&all), has_include(&asked)) {
            (true, _) => "bulk search does",
            (false, true) => "bulk search does if it is asked to",
            (false, false) => "bulk search does not",
        };
        survey.as_assumed(&SEARCH_INCLUDES, seen);
    }
    for path in rules::SEARCHES {
        let hits = search(survey, &query(path)).await?;
        for (id, _) in expected.iter().filter(|(_, search)| *search == path) {
            if hits.iter().any(|hit| hit.id == *id) {
                survey.as_assumed(&SEARCH_WORKS, "a known reference is found");
            } else {
                survey.different(&SEARCH_WORKS, "a known reference is missed");
            }
        }
    }
    Some(())
}

/// The asynchronous form. One poll shows the shape of its reply, finished or not.
async fn search_job(survey: &mut Survey) -> Option<Search> {
    let submit = request(Method::POST, &["bulk", "rules-search-requests"]).json(&query(EVERYTHING));
    let link: String = survey.get(&JOB, submit).await?;
    let id = link.split('?').next()?.rsplit('/').next()?;
    survey.get(&JOB_STATUS, request(Method::GET, &["bulk", "rules-search-requests", id])).await
}
