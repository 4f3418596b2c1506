//! One policy in full.

use std::{cmp::Reverse, collections::BTreeSet};

use futures::future::join_all;
use serde_json::{Map, Value};

use super::{
    browse,
    client::Client,
    kinds::Key,
    policy::{Association, Operation, Phase, Policy, PropertyVersion, Signature, Version},
    rules,
};
use crate::model::{
    Cell, Detail, Direction, Fault, Field, Network, Section, SectionRole, distinct_gaps, text,
};

pub async fn read(client: &Client, key: Key) -> Result<Option<Detail>, Fault> {
    let Some(mut policy) = client.record(key).await? else { return Ok(None) };
    let (row, mut gaps) = browse::complete(client, &mut policy).await;
    let (part, rest) = if key.is_legacy() {
        ("associations", client.add_associations(&mut policy).await)
    } else {
        ("activations", client.add_history(&mut policy).await)
    };
    let mut note = |part: &str, fault: &Fault| gaps.push(browse::gap(&policy, part, fault));
    rest.unwrap_or_else(|fault| note(part, &fault));
    let versions =
        client.versions(key).await.inspect_err(|fault| note("versions", fault)).unwrap_or_default();

    let live = Network::BOTH.into_iter().filter_map(|network| Some(policy.live(network)?.version));
    let shown: BTreeSet<_> = live.chain(versions.last().map(|latest| latest.number)).collect();
    let read = shown.into_iter().rev().map(|number| async move {
        client.version(key, &number.to_string()).await.map(|reply| (number, reply.value()))
    });
    let read = join_all(read).await.into_iter();
    let with_rules: Vec<_> =
        read.filter_map(|read| read.inspect_err(|fault| note("rules", fault)).ok()).collect();

    let mut sections =
        vec![version_section(&policy, &versions), rules::section(&with_rules), history(&policy)];
    if key.is_legacy() {
        sections.push(associations(&policy));
    }
    let mut raw = Map::new();
    raw.extend(client.raw(key, &[]).await.map(|reply| ("policy".into(), reply.value())));
    raw.insert(
        "versions".into(),
        with_rules.into_iter().map(|(_, version)| version).collect::<Value>(),
    );
    let (fields, gaps) = (fields(&policy), distinct_gaps(gaps));
    Ok(Some(Detail { row, fields, sections, uses: Vec::new(), raw: raw.into(), gaps }))
}

fn fields(policy: &Policy) -> Vec<Field> {
    let signed = |signature: &Signature| {
        Cell::maybe(
            signature.at.map(|at| format!("{} by {}", text::moment(at), signature.author())),
        )
    };
    let mut fields = vec![
        Field::new(
            "Description",
            Cell::maybe(policy.description.as_ref().filter(|text| !text.is_empty())),
        ),
        Field::new("Cloudlet", Cell::maybe(policy.code.as_deref().map(product))),
        Field::new("Group", Cell::maybe(policy.group)),
        Field::new("Created", signed(&policy.created)),
        Field::new("Modified", signed(&policy.modified)),
    ];
    let deployed = Network::BOTH.into_iter().flat_map(|network| policy.deployed(network));
    fields.extend(deployed.filter(|operation| operation.is(Phase::MaybeLive)).map(|operation| {
        let (name, network) = (operation.name(), operation.network);
        let doubt = format!(
            "Akamai calls {name} on {network} inactive, which it also does when it is deployed and unused"
        );
        Field::new("Maybe live", Cell::text(doubt))
    }));
    fields
}

fn product(code: &str) -> String {
    let name = match code {
        "ALB" => "Application Load Balancer",
        "AP" => "API Prioritization",
        "AS" => "Audience Segmentation",
        "CD" => "Phased Release",
        "ER" => "Edge Redirector",
        "FR" => "Forward Rewrite",
        "IG" => "Request Control",
        "VP" => "Visitor Prioritization",
        "VWR" => "Virtual Waiting Room",
        other => return other.into(),
    };
    format!("{name} ({code})")
}

fn version_section(policy: &Policy, versions: &[Version]) -> Section {
    let row = |version: &Version| {
        let serves = |network: &Network| {
            policy.on(*network).any(|op| op.is(Phase::Live) && op.version == version.number)
        };
        let live = text::list(Network::BOTH.into_iter().filter(serves));
        vec![
            Cell::text(version.number),
            Cell::maybe(Some(live).filter(|live| !live.is_empty())),
            Cell::time(version.modified.at),
            Cell::maybe(version.modified.by.as_ref()),
            Cell::maybe(version.description.as_ref().filter(|text| !text.is_empty())),
        ]
    };
    let headings = &["Version", "Live on", "Changed", "By", "Description"];
    Section {
        role: SectionRole::Versions,
        title: "Versions",
        headings,
        rows: versions.iter().rev().map(row).collect(),
    }
}

fn history(policy: &Policy) -> Section {
    let mut operations: Vec<_> = policy.operations.iter().collect();
    operations.sort_by_key(|operation| Reverse(operation.order()));
    let row = |operation: &Operation| {
        let what = operation.id.map(|id| match operation.direction {
            Direction::Activating => format!("activation {id}"),
            Direction::Deactivating => format!("deactivation {id}"),
        });
        vec![
            Cell::maybe(what.or(operation.property.clone())),
            Cell::text(operation.version),
            Cell::text(operation.network),
            Cell::text(&operation.status),
            Cell::time(operation.made.at),
            Cell::maybe(operation.made.by.as_ref()),
            Cell::maybe(operation.note.as_ref()),
        ]
    };
    let headings: &[_] = if policy.key.is_legacy() {
        &["Property", "Version", "Network", "Status", "When", "By", "Note"]
    } else {
        &["Operation", "Version", "Network", "Status", "When", "By", "Note"]
    };
    Section {
        role: SectionRole::Other,
        title: "Activations",
        headings,
        rows: operations.into_iter().map(row).collect(),
    }
}

fn associations(policy: &Policy) -> Section {
    let cell = |version: &Option<PropertyVersion>| {
        Cell::maybe(version.as_ref().and_then(|version| {
            let verdict = if version.may_use(&policy.name) { "uses it" } else { "does not use it" };
            Some(format!("{} {verdict}", version.number?))
        }))
    };
    let row = |Association { name, live, newest, .. }: &Association| {
        vec![Cell::text(name), cell(&live.production), cell(&live.staging), cell(newest)]
    };
    let headings = &["Property", "Production", "Staging", "Newest"];
    Section {
        role: SectionRole::Other,
        title: "Associations",
        headings,
        rows: policy.associations.iter().map(row).collect(),
    }
}
