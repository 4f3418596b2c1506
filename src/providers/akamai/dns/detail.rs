//! One zone or one record in full.

use serde::Deserialize;

use super::{
    Dns, SOURCE, browse,
    client::{Client, get},
    external_dns,
    kinds::{select, zone_address},
    users,
    wire::{self, RecordSet, Zone},
};
use crate::model::{Address, Cell, Detail, Fault, Field, Gap, Section, SectionRole, text};

pub async fn read(dns: &Dns, address: &Address) -> Result<Option<Detail>, Fault> {
    let (zone, record) = select(address)?;
    let Some(reply) = dns.client.zone_reply(&zone).await? else { return Ok(None) };
    let (zone, mut raw): (Zone, _) = (reply.json()?, reply.value());
    wire::redact(&mut raw);
    match record {
        None => Ok(Some(of_zone(&dns.client, &zone, raw).await)),
        Some((name, kind)) => of_record(dns, &zone, &name, &kind).await,
    }
}

/// What could be read, with a gap for what could not.
fn or_gap<T>(
    read: Result<T, Fault>,
    object: &Address,
    part: &str,
    gaps: &mut Vec<Gap>,
) -> Option<T> {
    let lost = format!("the {part} of {object} could not be read");
    read.map_err(|fault| gaps.push(Gap::in_object(SOURCE, object, part, &lost, &fault))).ok()
}

async fn of_zone(client: &Client, zone: &Zone, raw: serde_json::Value) -> Detail {
    #[derive(Deserialize)]
    struct Versions {
        versions: Vec<Zone>,
    }
    let (row, mut gaps) = (zone.row(), Vec::from_iter(browse::unfamiliar_state(zone)));
    let (versions, draft) = match zone.is_alias() {
        true => (Ok(None), Ok(None)),
        false => futures::join!(
            client.0.find::<Versions>(get(&["zones", &zone.zone, "versions"])),
            client.change_list(&zone.zone)
        ),
    };
    let versions = or_gap(versions, &row.address, "versions", &mut gaps).flatten();
    let draft =
        or_gap(draft, &row.address, "draft", &mut gaps).map_or("unknown", |list| match list {
            None => "none",
            Some(list) if list.stale => "stale",
            Some(_) => "current",
        });
    let version = |version: Zone| {
        let (at, by) = (Cell::time(version.changed()), Cell::maybe(version.last_modified_by));
        vec![at, by, Cell::maybe(version.comment), Cell::text(version.version_id)]
    };
    let mut fields = vec![
        Field::new("Type", Cell::text(zone.r#type.to_lowercase())),
        Field::new("Alias of", Cell::maybe(zone.target.as_ref())),
        Field::new("Masters", Cell::maybe(zone.masters.as_ref().map(text::list))),
        Field::new(
            "DNSSEC",
            Cell::maybe(zone.sign_and_serve.map(|is_on| if is_on { "on" } else { "off" })),
        ),
        Field::new("Contract", Cell::maybe(zone.contract_id.as_ref())),
        Field::new("Comment", Cell::maybe(zone.comment.as_ref())),
        Field::new("Changed", Cell::time(zone.changed())),
        Field::new("By", Cell::maybe(zone.last_modified_by.as_ref())),
        Field::new("Change list", Cell::text(draft)),
    ];
    fields.retain(|field| field.value != Cell::Empty);
    Detail {
        fields,
        sections: vec![Section {
            role: SectionRole::Other,
            title: "Latest versions",
            headings: &["Changed", "By", "Comment", "Id"],
            rows: versions.into_iter().flat_map(|list| list.versions).map(version).collect(),
        }],
        uses: Vec::from_iter(zone.target.iter().map(|target| users::mirror(&zone.zone, target))),
        row,
        raw,
        gaps,
    }
}

async fn of_record(
    dns: &Dns,
    zone: &Zone,
    name: &str,
    kind: &str,
) -> Result<Option<Detail>, Fault> {
    browse::refuse_alias(Some(zone))?;
    let Some(reply) = dns.client.set_reply(&zone.zone, name, kind).await? else {
        return Ok(None);
    };
    let set: RecordSet = reply.json()?;
    let (row, mut gaps) = (set.row(&zone.zone), Vec::new());
    let owners = external_dns::owners(&dns.client, &zone.zone, &set).await;
    let owners = or_gap(owners, &row.address, "owners", &mut gaps).unwrap_or_default();
    let mut fields = vec![
        Field::new("Type", Cell::text(kind)),
        Field::new("TTL", Cell::Number(set.ttl.into())),
        Field::new("Zone", Cell::text(zone_address(&zone.zone))),
        Field::new("Zone changed by", Cell::text(zone.last_change())),
    ];
    fields
        .extend((!owners.is_empty()).then(|| Field::new("Owners", Cell::text(text::list(owners)))));
    let rows = set.rdata.iter().map(|value| vec![Cell::text(value)]).collect();
    let sections =
        vec![Section { role: SectionRole::Other, title: "Data", headings: &["Value"], rows }];
    let uses = users::uses(dns, &zone.zone, &set, &mut gaps).await;
    let uses = or_gap(uses, &row.address, "property", &mut gaps).unwrap_or_default();
    Ok(Some(Detail { row, fields, sections, uses, raw: reply.value(), gaps }))
}
