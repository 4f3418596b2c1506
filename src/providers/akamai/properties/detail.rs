//! Everything about one property or include.

use std::collections::BTreeSet;

use futures::future::join_all;
use jiff::Timestamp;

use super::{
    ActivationState, Properties, SOURCE, browse, cache, hostnames, kinds::Id, origins,
    rules::Contents, standing, timeline, wire::Version,
};
use crate::model::{
    Address, Cell, Detail, Fault, Field, Gap, Glance, Liveness, Network, Reference, Section,
    SectionRole, Subject, text,
};

/// With the row and the gaps. Where the history cannot be read, the standing is as listed.
async fn read_bare(
    api: &Properties,
    address: &Address,
) -> Result<Option<(ActivationState, Detail)>, Fault> {
    let Some(entry) = api.entry(Id::exact(address)?.into()).await? else { return Ok(None) };
    api.account().await.ok();
    let group = api.group_name(&entry);
    Ok(Some(match standing::of(api, entry.clone()).await {
        Ok(standing) => {
            let detail = Detail::bare(standing.row(&group), Vec::from_iter(standing.unfamiliar()));
            (standing, detail)
        }
        Err(fault) => {
            let row = standing::row(&entry, &group, browse::unknown());
            let detail = Detail::bare(row, vec![browse::history_gap(&entry, &fault)]);
            (ActivationState::as_listed(entry), detail)
        }
    }))
}

pub(super) async fn glance(
    api: &Properties,
    address: &Address,
    since: Timestamp,
) -> Result<Option<Glance>, Fault> {
    let Some((standing, mut detail)) = read_bare(api, address).await? else { return Ok(None) };
    let ((), changes) = futures::join!(
        add_references(api, &standing, &mut detail),
        timeline::named_changes(api, &standing, since)
    );
    Ok(Some(Glance { changes, ..detail.into() }))
}

pub(super) async fn read(api: &Properties, address: &Address) -> Result<Option<Detail>, Fault> {
    let Some((standing, mut detail)) = read_bare(api, address).await? else { return Ok(None) };
    let entry = &standing.entry;
    let group = api.group_name(entry);
    detail.fields = vec![
        Field::new("Id", Cell::text(entry.id)),
        Field::new("Group", Cell::text(group)),
        Field::new("Contract", Cell::text(&entry.place.contract_id)),
        Field::new("Latest", Cell::text(entry.latest_version)),
        Field::new("Note", Cell::maybe(entry.note.as_ref().filter(|note| !note.is_empty()))),
    ];
    add_raw(api, &standing, &mut detail).await;
    if let Id::Property(_) = entry.id {
        add_hostnames(api, &standing, &mut detail).await;
    }
    add_references(api, &standing, &mut detail).await;
    if let Id::Property(_) = entry.id {
        let versions = api.versions(entry.at()).await;
        let versions = kept(versions, "versions", &mut detail).unwrap_or_default();
        detail.sections.extend([versions_section(&versions), history_section(&standing)]);
    }
    Ok(Some(detail))
}

/// Rule trees stay out of it, since their options can hold secrets.
async fn add_raw(api: &Properties, standing: &ActivationState, detail: &mut Detail) {
    let reply = api.api.raw(standing.entry.at().get(&[])).await;
    detail.raw = kept(reply, "raw", detail).map(|reply| reply.value()).unwrap_or_default();
}

async fn add_hostnames(api: &Properties, standing: &ActivationState, detail: &mut Detail) {
    let Some(mut served) = kept(hostnames::live(api, standing).await, "hostnames", detail) else {
        return;
    };
    served.sort();
    let rows = served.chunk_by(|a, b| a.hostname == b.hostname).filter_map(|same| {
        let (hostname, networks) =
            (&same.first()?.hostname, same.iter().map(|served| served.network));
        let networks = text::list(networks);
        Some(vec![
            Cell::text(&hostname.name),
            Cell::maybe(hostname.edge.as_ref()),
            Cell::text(networks),
        ])
    });
    let headings = &["Hostname", "Edge hostname", "Live on"];
    detail.sections.push(Section {
        role: SectionRole::Other,
        title: "Hostnames",
        headings,
        rows: rows.collect(),
    });
}

async fn add_references(api: &Properties, standing: &ActivationState, detail: &mut Detail) {
    let (versions, mut rows, mut opaque) = (standing.notable_versions(), Vec::new(), Vec::new());
    let trees =
        join_all(versions.iter().map(|version| cache::contents_of(api, standing, *version))).await;
    for (version, tree) in versions.into_iter().zip(trees).rev() {
        let Some(contents) = kept(tree, "rules", detail) else { continue };
        opaque.extend(contents.has_opaque_xml.then_some(version));
        add_uses(standing, version, &contents, detail);
        rows.extend(contents.mentions.iter().map(|mention| {
            let flags = [(mention.is_disabled, "disabled"), (mention.is_locked, "locked")];
            let flags = text::list(flags.iter().filter(|(is, _)| *is).map(|(_, word)| word));
            vec![
                Cell::text(version),
                Cell::text(&mention.to),
                Cell::text(&mention.path),
                Cell::text(flags),
            ]
        }));
    }
    if !opaque.is_empty() {
        let text = format!("in version {}; it cannot be searched", text::list(opaque));
        detail.fields.push(Field::new("Opaque XML", Cell::text(text)));
    }
    detail.uses.sort();
    detail.sections.push(Section {
        role: SectionRole::Other,
        title: "Behaviors",
        headings: &["Version", "Refers to", "Rule", ""],
        rows,
    });
}

/// A part that could not be read becomes a gap.
fn kept<T>(read: Result<T, Fault>, part: &str, detail: &mut Detail) -> Option<T> {
    let lost = format!("Part of {} is unknown ({part})", detail.row.subject());
    read.map_err(|fault| {
        detail.gaps.push(Gap::in_object(SOURCE, &detail.row.address, part, &lost, &fault))
    })
    .ok()
}

fn add_uses(standing: &ActivationState, version: u64, contents: &Contents, detail: &mut Detail) {
    let live = Network::BOTH
        .into_iter()
        .filter(|network| standing.live_or_coming(*network).any(|v| v == version));
    let mut holds: Vec<_> = live.map(Liveness::on).collect();
    if holds.is_empty() {
        holds.push(Liveness::Dormant);
    }
    let from = standing.entry.subject();
    for to in contents.mentions.iter().map(|mention| &mention.to).collect::<BTreeSet<_>>() {
        let to = Subject::new(to.clone(), "");
        detail
            .uses
            .extend(holds.iter().filter_map(|hold| contents.reference(&from, version, *hold, &to)));
    }
    for origin in &contents.origins {
        detail.uses.extend(holds.iter().map(|hold| Reference {
            hold: *hold,
            from: from.clone(),
            to: Subject::host(origin),
            via: origins::via(origin, version),
        }));
    }
}

fn versions_section(versions: &[Version]) -> Section {
    let row = |version: &Version| {
        vec![
            Cell::text(version.property_version),
            Cell::maybe(version.staging_status.as_ref()),
            Cell::maybe(version.production_status.as_ref()),
            Cell::time(version.updated_date),
            Cell::maybe(version.updated_by_user.as_ref()),
            Cell::maybe(version.note.as_ref()),
        ]
    };
    let headings = &["Version", "Staging", "Production", "Edited", "Edited by", "Note"];
    Section {
        role: SectionRole::Versions,
        title: "Versions",
        headings,
        rows: versions.iter().map(row).collect(),
    }
}

fn history_section(standing: &ActivationState) -> Section {
    let rows = standing.history.iter().rev().map(|row| {
        vec![
            Cell::time(row.update_date),
            Cell::text(if row.activates() { "activate" } else { "deactivate" }),
            Cell::text(row.version),
            Cell::text(row.network),
            Cell::text(&row.status),
            Cell::text(&row.id),
            Cell::maybe(row.notifies()),
            Cell::maybe(row.note.as_ref()),
        ]
    });
    let headings = &["When", "Action", "Version", "Network", "Status", "Id", "Notifies", "Note"];
    Section { role: SectionRole::Other, title: "History", headings, rows: rows.collect() }
}
