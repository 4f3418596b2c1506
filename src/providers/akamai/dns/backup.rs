//! Saves record sets, whole zones and people's drafts, exactly as the API returned them.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::future::try_join_all;

use super::{
    client::{Client, get},
    kinds::zone_address,
    pages::Page,
    removal,
    task::Edit,
    wire::{RecordSet, Zone},
};
use crate::model::{BackupFile, Fault, Observation, StepContext, text};

pub const SETTINGS: &str = "zone.json";
pub const SET: &str = "recordset.json";

pub fn page_name(number: usize) -> String {
    format!("recordsets-{number}.json")
}

fn file(zone: &str, name: impl Into<String>, content: Bytes) -> BackupFile {
    BackupFile { object: zone_address(zone), name: name.into(), content: content.into() }
}

/// `zone.json`, `recordset.json` for each set that exists, and the stale draft that will go.
pub async fn records(
    client: &Client,
    zone: &str,
    edit: &Edit,
    context: &StepContext,
) -> Result<Observation, Fault> {
    if context.saved.contains(SETTINGS) {
        return Ok(Observation::done("saved"));
    }
    let Some(settings) = client.zone_reply(zone).await? else {
        return Ok(Observation::done("the zone is already gone"));
    };
    let mut files = vec![file(zone, SETTINGS, settings.body)];
    let reads: Vec<_> =
        edit.sets.iter().map(|set| client.set_reply(zone, &set.name, &set.r#type)).collect();
    for (planned, reply) in edit.sets.iter().zip(try_join_all(reads).await?) {
        let Some(reply) = reply else { continue };
        let set: RecordSet = reply.json()?;
        let data = set.data();
        if ![&planned.before, &planned.after]
            .iter()
            .any(|it| planned.is_same(Some(&data), it.as_ref()))
        {
            let why =
                format!("since the plan, somebody changed {}; it is now {data}", planned.label());
            return Ok(Observation::Changed(why));
        }
        files.push(BackupFile {
            object: set.address(zone),
            name: SET.into(),
            content: reply.body.into(),
        });
    }
    if edit.stale_draft.is_some() {
        files.extend(draft(client, zone).await?);
    }
    Ok(Observation::Save(files))
}

/// `zone.json`, `recordsets-N.json`, `zone-file.txt` and any draft. The zone file alone would not
/// do, since it has AKAMAICDN and AKAMAITLC records only as comments.
pub async fn zone(
    client: &Client,
    name: &str,
    version: &str,
    planned_sets: Option<usize>,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Some(settings) = client.zone_reply(name).await? else {
        return Ok(Observation::done("it is already gone"));
    };
    let zone: Zone = settings.json()?;
    if zone.activation_state == "DELETED" {
        return Ok(Observation::done("it is already being deleted"));
    }
    if let Some(drift) = removal::drift(&zone, version) {
        return Ok(drift);
    }
    if context.saved.contains(SETTINGS) {
        return Ok(Observation::done("saved"));
    }
    let mut files = vec![file(name, SETTINGS, settings.body)];
    let mut saved = BTreeSet::new();
    let keep = |page: Page<RecordSet>| {
        saved.extend(page.items.iter().map(|set| set.address(name)));
        files.push(file(name, page_name(files.len()), page.raw));
    };
    client.sets(&zone, keep).await?;
    if let Some(planned) = planned_sets.filter(|planned| *planned != saved.len()) {
        return Ok(Observation::Changed(format!(
            "{name} lists {}, where the plan saw {planned}",
            text::count(saved.len(), "record set")
        )));
    }
    if zone.has_records() {
        let request = get(&["zones", name, "zone-file"]).header("accept", "text/dns");
        files.push(file(name, "zone-file.txt", client.0.raw(request).await?.body));
    }
    if !zone.is_alias() {
        files.extend(draft(client, name).await?);
    }
    Ok(Observation::Save(files))
}

async fn draft(client: &Client, zone: &str) -> Result<Vec<BackupFile>, Fault> {
    let Some(list) = client.change_list_reply(zone).await? else {
        return Ok(Vec::new());
    };
    let missing = || {
        Fault::Failed(format!(
            "the change list of {zone} has no diff to back up; resume to try again"
        ))
    };
    let (_, replies) = client.diff(zone).await?.ok_or_else(missing)?;
    let contents = replies
        .into_iter()
        .zip(1..)
        .map(|(raw, n)| file(zone, format!("draft-changes-{n}.json"), raw));
    Ok([file(zone, "draft.json", list.body)].into_iter().chain(contents).collect())
}
