//! One EdgeWorker or version in full.

use std::{cmp::Reverse, sync::atomic::Ordering};

use futures::future::join_all;
use serde_json::{Map, Value};

use super::{
    EdgeWorkers,
    browse::{version_row, versions_gap, worker_row},
    imports,
    kinds::select,
    standing::ActivationState,
    wire::{Operation, Version, Worker},
};
use crate::model::{
    Address, Cell, Detail, Fault, Field, Glance, Network, Section, SectionRole, text,
};

/// How many EdgeWorkers of a trace are asked for one by one.
const SHORT_TRACE: usize = 2;

pub async fn read(provider: &EdgeWorkers, address: &Address) -> Result<Option<Detail>, Fault> {
    let client = &provider.client;
    let (id, wanted) = select(address)?;
    let Some(worker) = client.worker(id).await? else { return Ok(None) };
    let (partial_state, versions) = futures::join!(client.partial_state(id), client.versions(id));
    let (standing, mut gaps) = (&partial_state.standing, partial_state.gaps(id));

    let (row, fields, mut sections, raw) = if let Some(wanted) = &wanted {
        let Some(version) = versions?.into_iter().find(|version| version.version == *wanted) else {
            return Ok(None);
        };
        let raw = client
            .raw(id, &["versions", wanted])
            .await
            .map(|reply| reply.value())
            .unwrap_or_default();
        (
            version_row(&worker, &version, &partial_state),
            version_fields(&worker, &version),
            Vec::new(),
            raw,
        )
    } else {
        let versions =
            versions.inspect_err(|fault| gaps.push(versions_gap(id, fault))).unwrap_or_default();
        let mut fields = worker_fields(&worker);
        if gaps.is_empty() {
            fields.extend(disagreements(standing));
        }
        (
            worker_row(&worker, Some(&partial_state)),
            fields,
            vec![version_section(&versions, standing)],
            raw(provider, id).await,
        )
    };
    let is_shown =
        |operation: &&Operation| wanted.as_ref().is_none_or(|wanted| operation.version == *wanted);
    sections.push(history_section("Activations", standing.all_activations().filter(is_shown)));
    sections.push(history_section("Deactivations", standing.deactivations.iter().filter(is_shown)));

    let mut detail = Detail { row, fields, sections, uses: Vec::new(), raw, gaps };
    add_uses(provider, &worker, standing, wanted.as_deref(), &mut detail).await;
    Ok(Some(detail))
}

pub async fn glance(provider: &EdgeWorkers, address: &Address) -> Result<Option<Glance>, Fault> {
    let (id, None) = select(address)? else {
        return Ok(read(provider, address).await?.map(Glance::from));
    };
    // In a long trace, one listing names all the rest.
    let is_long = provider.outlines.fetch_add(1, Ordering::Relaxed) >= SHORT_TRACE;
    let listed = if is_long { provider.workers().await.unwrap_or_default() } else { Vec::new() };
    let worker = match listed.into_iter().find(|worker| worker.id == id) {
        None => provider.client.worker(id).await?,
        listed => listed,
    };
    let Some(worker) = worker else { return Ok(None) };
    let partial_state = provider.partial_state(id).await;
    let mut detail =
        Detail::bare(worker_row(&worker, Some(&partial_state)), partial_state.gaps(id));
    add_uses(provider, &worker, &partial_state.standing, None, &mut detail).await;
    let changes = partial_state.history().map(|history| history.changes(&worker.subject()));
    Ok(Some(Glance { changes: changes.unwrap_or_default(), ..detail.into() }))
}

/// What it imports, or what one of its versions does.
async fn add_uses(
    provider: &EdgeWorkers,
    worker: &Worker,
    standing: &ActivationState,
    version: Option<&str>,
    detail: &mut Detail,
) {
    match imports::of(provider, worker.id, standing).await {
        Ok(mut found) => {
            found.retain(|import| version.is_none_or(|version| import.by.version == version));
            if found.is_empty() {
                return;
            }
            let known = provider.workers().await.unwrap_or_default();
            let reference = |it: &imports::Import| it.reference(worker, it.child_among(&known));
            detail.uses.extend(found.iter().map(reference));
            detail.uses.sort();
            detail.uses.dedup();
        }
        Err(fault) => detail.gaps.push(imports::gap(worker, &fault)),
    }
}

/// The replies as they came. One that cannot be read is left out, and a gap already says why.
async fn raw(provider: &EdgeWorkers, id: u64) -> Value {
    let paths: [&[&str]; 4] = [&[], &["versions"], &["activations"], &["deactivations"]];
    let mut members = Map::new();
    for (path, reply) in
        paths.iter().zip(join_all(paths.map(|path| provider.client.raw(id, path))).await)
    {
        match (path, reply.map(|reply| reply.value())) {
            ([], Ok(worker)) => drop(members.insert("edgeWorker".into(), worker)),
            (_, Ok(Value::Object(list))) => members.extend(list),
            _ => {}
        }
    }
    members.into()
}

fn worker_fields(worker: &Worker) -> Vec<Field> {
    vec![
        Field::new("Description", Cell::maybe(worker.description.as_ref())),
        Field::new("Group", Cell::maybe(worker.group_id)),
        Field::new("Resource tier", Cell::maybe(worker.resource_tier_id)),
        Field::new("Created", signed(worker.created_time, worker.created_by.as_deref())),
        Field::new(
            "Modified",
            signed(worker.last_modified_time, worker.last_modified_by.as_deref()),
        ),
    ]
}

fn version_fields(worker: &Worker, version: &Version) -> Vec<Field> {
    vec![
        Field::new("EdgeWorker", Cell::text(worker.subject())),
        Field::new("Uploaded", signed(version.created_time, version.created_by.as_deref())),
        Field::new("Checksum", Cell::maybe(version.checksum.as_ref())),
    ]
}

fn signed(at: Option<jiff::Timestamp>, by: Option<&str>) -> Cell {
    Cell::maybe(at.map(|at| format!("{} by {}", text::moment(at), by.unwrap_or("somebody"))))
}

fn disagreements(standing: &ActivationState) -> impl Iterator<Item = Field> {
    Network::BOTH.into_iter().filter_map(|network| {
        let [said, derived] =
            [standing.live(network), standing.live_by_history(network)].map(|live| {
                live.map_or("nothing".into(), |operation| format!("version {}", operation.version))
            });
        let text =
            format!("Akamai says {said} is live on {network}; the histories suggest {derived}");
        (said != derived).then(|| Field::new("Disagreement", Cell::text(text)))
    })
}

fn version_section(versions: &[Version], standing: &ActivationState) -> Section {
    let row = |version: &Version| {
        let is_live = |network: &Network| {
            standing.live(*network).is_some_and(|op| op.version == version.version)
        };
        let live = text::list(Network::BOTH.into_iter().filter(is_live));
        vec![
            Cell::text(&version.version),
            Cell::maybe(Some(live).filter(|live| !live.is_empty())),
            Cell::time(version.created_time),
            Cell::maybe(version.created_by.as_ref()),
        ]
    };
    let rows = versions.iter().rev().map(row).collect();
    Section {
        role: SectionRole::Versions,
        title: "Versions",
        headings: &["Version", "Live on", "Uploaded", "By"],
        rows,
    }
}

fn history_section<'a>(
    title: &'static str,
    operations: impl Iterator<Item = &'a Operation>,
) -> Section {
    let mut operations: Vec<_> = operations.collect();
    operations.sort_by_key(|operation| Reverse(operation.order()));
    let row = |operation: &Operation| {
        vec![
            Cell::text(operation.id),
            Cell::text(&operation.version),
            Cell::text(operation.network),
            Cell::text(&operation.status),
            Cell::time(operation.created_time),
            Cell::maybe(operation.created_by.as_ref()),
            Cell::maybe(operation.note.as_ref()),
        ]
    };
    let headings = &["Id", "Version", "Network", "Status", "When", "By", "Note"];
    Section {
        role: SectionRole::Other,
        title,
        headings,
        rows: operations.into_iter().map(row).collect(),
    }
}
