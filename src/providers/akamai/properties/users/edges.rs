//! Which properties use an edge hostname.

use futures::future::join_all;
use http::Method;
use serde_json::{Value, json};

use super::unread;
use crate::{
    model::{Fault, Gap, Liveness, Network, Reference, Reuse, Subject, Usage, Usages, text},
    providers::akamai::{
        edge_hostnames::{self, name_of},
        properties::{
            ActivationState, Id, PROPERTIES, Properties, SOURCE, Served, bucket,
            client::request,
            hostnames, listing, search, standing,
            wire::{Entry, Place},
        },
    },
};

/// Only a property's history shows an old version on its way back, and that takes a request for each.
const HISTORY_LIMIT: usize = 100;

/// The one spelling of a live reference, however it was found, so that equal ones merge.
fn reference(property: &Subject, network: Network, edge: &str) -> Reference {
    Reference {
        hold: Liveness::on(network),
        from: property.clone(),
        to: edge_hostnames::subject(edge),
        via: "hostname list".into(),
    }
}

fn of_served(served: &Served) -> Option<Reference> {
    Some(reference(&served.property, served.network, served.hostname.edge.as_ref()?))
}

pub(in super::super) async fn sweep_edges(
    api: &Properties,
    objects: &[Subject],
    reuse: Reuse,
) -> Usages {
    let ours: Vec<_> = objects.iter().filter(|it| name_of(&it.address).is_some()).collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let listing = listing::stream(api, &[&PROPERTIES], super::earlier(api, reuse), &|_| ()).await;
    let properties = text::count(listing.entries.len(), "property");
    let checked = vec![format!("the hostnames of the {properties} that can be read")];
    let mut all = Usage { gaps: listing.gaps, checked, ..Usage::default() };
    match hostnames::all_active(api).await {
        Ok(active) => all.references.extend(active.iter().filter_map(of_served)),
        Err(fault) => {
            let lost = "The active hostnames are unknown";
            all.gaps.push(Gap::new(SOURCE, "hostnames", lost, &fault));
        }
    }
    if reuse != Reuse::Scan {
        add_coming(api, listing.entries, &mut all).await;
    }
    let usage = |object: &Subject| {
        let mut usage = all.clone();
        usage.references.retain(|it| it.to.address == object.address);
        (object.address.clone(), usage)
    };
    ours.into_iter().map(usage).collect()
}

async fn add_coming(api: &Properties, mut entries: Vec<Entry>, usage: &mut Usage) {
    if entries.len() > HISTORY_LIMIT {
        entries.retain(Entry::is_bucket);
        usage.caveats.push(format!(
            "With over {HISTORY_LIMIT} properties, a rollback in flight is seen only in those \
             that use the edge hostname now"
        ));
    }
    let reads: Vec<_> = entries.iter().map(|entry| coming_edges(api, entry)).collect();
    for (entry, read) in entries.iter().zip(join_all(reads).await) {
        match super::unless_gone(api, entry.at(), read).await {
            Ok(references) => usage.references.extend(references),
            Err(fault) => usage.gaps.push(unread(&entry.subject(), &fault)),
        }
    }
}

async fn coming_edges(api: &Properties, entry: &Entry) -> Result<Vec<Reference>, Fault> {
    if entry.is_bucket() && bucket::flight(api, entry.at()).await?.is_some() {
        return Err(Fault::Failed("a change to its hostnames is in flight".into()));
    }
    let standing = standing::of(api, entry.clone()).await?;
    if Network::BOTH.into_iter().all(|network| standing.flight(network).is_none()) {
        return Ok(Vec::new());
    }
    edges_of(api, &standing).await
}

async fn edges_of(api: &Properties, standing: &ActivationState) -> Result<Vec<Reference>, Fault> {
    Ok(hostnames::live_or_coming_hostnames(api, standing)
        .await?
        .iter()
        .filter_map(of_served)
        .collect())
}

/// A run's last look at one holder.
pub(super) async fn edge_held_by(
    api: &Properties,
    id: Id,
    object: &Subject,
) -> Result<Usage, Fault> {
    let Some(standing) = super::current(api, id).await? else { return Ok(Usage::default()) };
    let mut references = edges_of(api, &standing).await?;
    references.retain(|it| it.to.address == object.address);
    let has_returned =
        |network| standing.live_or_coming(network).any(|it| standing.has_returned(network, it));
    let mut returned = references.clone();
    returned.retain(|it| it.hold.network().is_some_and(has_returned));
    Ok(Usage { references, returned, ..Usage::default() })
}

/// The vendor's two reverse look-ups: of active hostnames, and of active and latest versions.
pub(in super::super) async fn look_up_edges(api: &Properties, objects: &[Subject]) -> Usages {
    let ours = objects.iter().filter_map(|it| Some((it, name_of(&it.address)?)));
    let look_up = async |(object, name): (&Subject, String)| {
        let mut usage = Usage::default();
        if let Err(fault) = look_up_edge(api, &name, &mut usage.references).await {
            let lost = format!("Not all properties that use {object} are known");
            usage.gaps.push(Gap::in_object(SOURCE, &object.address, "properties", &lost, &fault));
        }
        (object.address.clone(), usage)
    };
    join_all(Vec::from_iter(ours.map(look_up))).await.into_iter().collect()
}

async fn look_up_edge(
    api: &Properties,
    name: &str,
    found: &mut Vec<Reference>,
) -> Result<(), Fault> {
    let served = hostnames::served_through(api, name).await?;
    found.extend(served.iter().map(|it| reference(&it.property, it.network, name)));
    for hit in search::versions_with(api, "edgeHostname", name).await? {
        let property = hit.subject();
        let networks = hit.live_or_coming_on();
        found.extend(networks.iter().map(|network| reference(&property, *network, name)));
        if networks.is_empty() {
            let via = hit.version().map_or("a version".into(), |it| format!("version {it}"));
            let to = edge_hostnames::subject(name);
            found.push(Reference { hold: Liveness::Dormant, from: property, to, via });
        }
    }
    Ok(())
}

/// Its row in the first group that lists it, with that group and its contract.
pub async fn edge_hostname_row(api: &Properties, name: &str) -> Result<Option<Value>, Fault> {
    let groups = match api.groups().await {
        Err(Fault::Denied(_)) => return Ok(None),
        groups => groups?.groups.items,
    };
    for group in groups {
        for contract_id in group.contract_ids {
            let place = Place { contract_id, group_id: group.group_id.clone() };
            let list = place.narrow(request(Method::GET, &["edgehostnames"]));
            let rows: Vec<Value> = match api.list(list, "edgeHostnames").await {
                Err(Fault::Denied(_)) => continue,
                rows => rows?,
            };
            if let Some(row) = rows.iter().find(|row| row["edgeHostnameDomain"] == name) {
                return Ok(Some(json!({"place": place, "edgeHostname": row})));
            }
        }
    }
    Ok(None)
}
