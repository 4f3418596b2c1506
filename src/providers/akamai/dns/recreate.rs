//! Brings a deleted zone back from its backup.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    backup,
    client::{Client, get, post},
    kinds::zone_address,
    plan_records::refusal,
    task::Write,
    wire::{RecordSet, Zone},
};
use crate::{
    lifecycle::creation::{self, Candidate},
    model::{Address, Archive, Fault, Observation, StepContext, Subject, WriteResult, text},
};

/// The members of a zone that its owner sets.
const SETTINGS: [&str; 10] = [
    "zone",
    "type",
    "comment",
    "endCustomerId",
    "masters",
    "outboundZoneTransfer",
    "signAndServe",
    "signAndServeAlgorithm",
    "target",
    "tsigKey",
];

/// The sets in the backup that can be written.
pub fn saved_sets(name: &str, archive: &Archive) -> Result<Vec<RecordSet>, Fault> {
    #[derive(Deserialize)]
    struct Page {
        recordsets: Vec<RecordSet>,
    }
    let (address, mut sets) = (zone_address(name), BTreeMap::new());
    let zone: Zone = archive.json(&address, backup::SETTINGS)?;
    for page in
        (1..).map(backup::page_name).take_while(|page| archive.find(&address, page).is_some())
    {
        let page: Page = archive.json(&address, &page)?;
        sets.extend(page.recordsets.into_iter().map(|set| (set.address(name), set)));
    }
    Ok(sets.into_values().filter(|set| refusal(&zone, &set.name, &set.r#type).is_none()).collect())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub group_id: u64,
    pub group_name: String,
    contract_ids: Vec<String>,
    permissions: Vec<String>,
}

/// A zone does not say which group it was in, so it is the first in which it may be added.
pub async fn group_for(client: &Client, zone: &Zone) -> Option<Group> {
    let groups: Vec<Group> =
        client.0.find_raw(get(&["data", "groups"])).await.ok()??.member("groups").ok()?;
    let contract = zone.contract_id.as_ref()?;
    groups
        .into_iter()
        .find(|it| it.contract_ids.contains(contract) && it.permissions.contains(&"ADD".into()))
}

/// How many of some sets a zone has.
pub struct Shown {
    pub same: usize,
    pub different: usize,
}

pub async fn shown(client: &Client, zone: &Zone, sets: &[RecordSet]) -> Result<Shown, Fault> {
    let mut live = BTreeMap::new();
    client
        .sets(zone, |page| {
            live.extend(page.items.into_iter().map(|set| (set.address(&zone.zone), set)))
        })
        .await?;
    let compare = |set: &RecordSet| {
        Some(live.get(&set.address(&zone.zone))?.data().is_same_as(&set.data(), &set.r#type))
    };
    let count = |wanted| sets.iter().filter(|set| compare(set) == Some(wanted)).count();
    Ok(Shown { same: count(true), different: count(false) })
}

/// The zone as something that a create from this backup may have made.
pub fn candidate(now: &Zone, old: &Zone) -> Candidate<Address> {
    let is_alike =
        now.r#type == old.r#type && now.target == old.target && now.comment == old.comment;
    Candidate::namesake(zone_address(&now.zone)).alike_if(is_alike)
}

pub async fn observe_zone(
    client: &Client,
    name: &str,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let subject = Subject::new(zone_address(name), name);
    let old: Zone = context.archive.json(&subject.address, backup::SETTINGS)?;
    let namesakes = Vec::from_iter(client.find_zone(name).await?.map(|now| candidate(&now, &old)));
    let create = Write::CreateZone.intent("create the zone");
    Ok(creation::observe(&subject, &namesakes, context.writes(), create))
}

pub async fn observe_records(
    client: &Client,
    name: &str,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Some(zone) = client.zone(name).await?.filter(|_| !context.is_preflight()) else {
        return Ok(Observation::waiting("the zone", "not created yet"));
    };
    let sets = saved_sets(name, &context.archive)?;
    let all = text::count(sets.len(), "record set");
    Ok(match shown(client, &zone, &sets).await? {
        Shown { same, .. } if same == sets.len() => Observation::done(format!("{all} are back")),
        Shown { same: 0, different: 0 } => {
            Observation::Ready(Write::FillZone.intent(format!("add {all}")))
        }
        _ => Observation::Changed(format!(
            "somebody has begun to fill {name}: {}",
            zone.last_change()
        )),
    })
}

pub async fn create(
    client: &Client,
    name: &str,
    group: Option<u64>,
    archive: &Archive,
) -> Result<WriteResult, Fault> {
    let zone: Zone = archive.json(&zone_address(name), backup::SETTINGS)?;
    let mut body: Map<String, Value> = archive.json(&zone_address(name), backup::SETTINGS)?;
    body.retain(|member, value| SETTINGS.contains(&member.as_str()) && !value.is_null());
    body.insert("type".into(), zone.r#type.into());
    if let Some(Value::Object(key)) = body.get_mut("tsigKey") {
        key.remove("zonesCount");
    }
    let request = post(&["zones"]).query("contractId", zone.contract_id.unwrap_or_default());
    let request = group.into_iter().fold(request, |request, id| request.query("gid", id));
    Ok(client.write(request.json(&body.into()), None).await)
}

/// All of the sets or none, and it replaces nothing.
pub async fn fill(client: &Client, name: &str, archive: &Archive) -> Result<WriteResult, Fault> {
    let body = json!({"recordsets": saved_sets(name, archive)?});
    Ok(client.write(post(&["zones", name, "recordsets"]).json(&body), None).await)
}
