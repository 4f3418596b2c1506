//! `doctor --deep` for Edge DNS.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    SOURCE,
    client::{get, set_request, sets_request},
    wire::{ChangeList, Diffs, Previewed, RecordSet, Zone},
};
use crate::{
    model::{Probe, Verdict},
    providers::survey::{Assumption, Read, Survey, sample},
    transport::{Api, Request},
};

const PAGE_SIZE: usize = 500;
/// A label that no zone is likely to have.
const NO_SUCH_LABEL: &str = "unmoor-doctor-no-such-name";

const ZONE: &[&str] = &["zone", "versionId", "contractId", "lastModifiedDate"];
const SET: &[&str] = &["name", "type", "ttl", "rdata"];

const ZONES: Read = Read::new("GET /zones", "every zone and record")
    .under("zones")
    .with(ZONE)
    .words(&["type", "activationState"]);
const GROUPS: Read = Read::new("GET /data/groups", "restoring a zone").under("groups").with(&[
    "groupId",
    "contractIds",
    "permissions",
]);
const ONE: Read = Read::new("GET /zones/{zone}", "every plan").with(ZONE);
const ALIASES: Read =
    Read::new("GET /zones/{zone}/aliases", "who is served by a record").under("aliases");
const VERSIONS: Read =
    Read::new("GET /zones/{zone}/versions", "a zone's history").under("versions").or(&[404]);
const FILE: Read = Read::new("GET /zones/{zone}/zone-file", "backing up a zone");
const TYPES: Read =
    Read::new("GET /data/recordset-types", "checking a new record's type").under("types");
const SETS: Read =
    Read::new("GET /zones/{zone}/recordsets", "every record").under("recordsets").with(SET);
const NAME: Read =
    Read::new("GET /zones/{zone}/names/{name}/types", "traces and swaps").under("types").or(&[404]);
const ONE_SET: Read =
    Read::new("GET /zones/{zone}/names/{name}/types/{type}", "every change to a record").with(SET);
const NO_SET: Read =
    Read::new("GET a record that does not exist", "verifying that a record is gone").or(&[404]);
const LIST: Read = Read::new("GET /changelists/{zone}", "every change to a record")
    .with(&["changeTag", "zoneVersionId", "stale"])
    .or(&[404]);
const DIFF: Read = Read::new("GET /changelists/{zone}/diff", "every change to a record")
    .with(&["recordSetDiffs", "settingsDiffs"])
    .words(&["recordSetDiffs/operation"])
    .or(&[409]);
const DRAFT: Read = Read::new("GET /changelists/{zone}/recordsets", "backing up somebody's draft")
    .under("recordsets")
    .words(&["state"]);

const READS: &[Read] = &[
    ZONES, GROUPS, ONE, ALIASES, VERSIONS, FILE, TYPES, SETS, NAME, ONE_SET, NO_SET, LIST, DIFF,
    DRAFT,
];

const STALE_DIFF: Assumption = Assumption::new(
    "Whether a stale list's diff can be read",
    "a stale change list",
    "changing a zone that has a stale change list",
);
const PAGES: Assumption = Assumption::new(
    "The largest page, and which counts a list has",
    "a zone",
    "every list of zones and records",
);

const ASSUMPTIONS: &[Assumption] = &[
    Assumption::for_a_write(
        "Whether one list may swap A for CNAME, and when collisions are checked",
    ),
    Assumption::for_a_write("The status of `cnameCollision`"),
    Assumption::for_a_write("Whether submitting consumes the list"),
    STALE_DIFF,
    PAGES,
    Assumption::for_a_write("Whether aliases block a zone's delete"),
    Assumption::for_a_write("Whether a submit's comment replaces the zone's own"),
    Assumption::for_a_write("Whether a new zone's first diff shows its SOA and NS"),
    Assumption::for_a_write("Whether a parent's NS records fail a zone's safety check"),
];

pub async fn run(api: &Api) -> Vec<Probe> {
    let mut survey = Survey::new(api, SOURCE, READS, ASSUMPTIONS);
    if let Some(mut zones) = first_page::<Zone>(&mut survey, &ZONES, get(&["zones"])).await {
        survey.get::<Vec<Value>>(&GROUPS, get(&["data", "groups"])).await;
        zones.retain(Zone::has_records);
        for zone in sample(&zones) {
            settings(&mut survey, zone).await;
            records(&mut survey, &zone.zone).await;
            change_list(&mut survey, &zone.zone).await;
        }
    }
    survey.finish()
}

async fn first_page<T: DeserializeOwned>(
    survey: &mut Survey,
    read: &Read,
    request: Request,
) -> Option<Vec<T>> {
    let reply = survey.send(read, request.query("page", 1).query("pageSize", PAGE_SIZE)).await?;
    let items: Vec<T> = survey.parse(read, &reply)?;
    let length = items.len() as u64;
    match reply.value()["metadata"]["totalElements"].as_u64() {
        None => survey.as_assumed(&PAGES, "no total"),
        Some(total) if total < length => {
            survey.different(&PAGES, "a total below the page's length")
        }
        Some(total) if total == length => survey.as_assumed(&PAGES, "a total, on one page"),
        Some(_) if items.len() < PAGE_SIZE => survey.as_assumed(&PAGES, "pages of under 500"),
        Some(_) => survey.as_assumed(&PAGES, "pages of 500"),
    }
    Some(items)
}

async fn settings(survey: &mut Survey, zone: &Zone) {
    let name = &zone.zone;
    survey.get::<Zone>(&ONE, get(&["zones", name])).await;
    survey.get::<Vec<String>>(&ALIASES, get(&["zones", name, "aliases"])).await;
    survey.get::<Vec<Value>>(&VERSIONS, get(&["zones", name, "versions"])).await;
    survey.get::<Vec<String>>(&TYPES, get(&["data", "recordset-types"]).query("zone", name)).await;
    if zone.r#type != "PRIMARY" {
        return;
    }
    let request = get(&["zones", name, "zone-file"]).header("accept", "text/dns");
    if let Some(file) = survey.send(&FILE, request).await.filter(|it| it.status.is_success()) {
        if String::from_utf8_lossy(&file.body).contains("SOA") {
            survey.judge(&FILE, Verdict::AsAssumed, "a zone file");
        } else {
            survey.judge(&FILE, Verdict::Different, "no zone file");
        }
    }
}

async fn records(survey: &mut Survey, zone: &str) -> Option<()> {
    let set = first_page::<RecordSet>(survey, &SETS, sets_request(zone)).await?.pop()?;
    survey.get::<Vec<String>>(&NAME, get(&["zones", zone, "names", &set.name, "types"])).await;
    survey.get::<RecordSet>(&ONE_SET, set_request(zone, &set.name, &set.r#type)).await;
    let missing = set_request(zone, &format!("{NO_SUCH_LABEL}.{zone}"), "A");
    if survey.send(&NO_SET, missing).await?.status.is_success() {
        survey.judge(&NO_SET, Verdict::Different, "a success");
    }
    Some(())
}

async fn change_list(survey: &mut Survey, zone: &str) -> Option<()> {
    let list: ChangeList = survey.get(&LIST, get(&["changelists", zone])).await?;
    let reply = survey.send(&DIFF, get(&["changelists", zone, "diff"])).await?;
    let diff: Option<Diffs> = survey.parse(&DIFF, &reply);
    let request = get(&["changelists", zone, "recordsets"]);
    let records = first_page::<Previewed>(survey, &DRAFT, request).await;
    match (diff, records) {
        _ if !list.stale => {}
        (Some(_), _) => survey.as_assumed(&STALE_DIFF, "it can"),
        (None, Some(_)) if reply.status == 409 => {
            survey.as_assumed(&STALE_DIFF, "a 409, and readable records");
        }
        (None, _) => survey.different(&STALE_DIFF, "neither a diff nor a 409 with records"),
    }
    Some(())
}
