//! Rows, and names for ids.

use futures::future::join_all;

use super::{
    ActivationState, INCLUDES, PROPERTIES, Properties, SOURCE, kinds::Id, listing, search,
    standing, wire::Entry,
};
use crate::model::{
    Address, Fault, Found, Gap, Kind, Live, PerNetwork, Presence, Row, Sink, Subject,
};

pub(super) async fn scan(api: &Properties, kind: &'static Kind, sink: Sink<'_, Found>) {
    let show = |entries: Vec<Entry>| {
        let row = |listed: ActivationState| {
            let networks = PerNetwork::from_fn(|on| api.shared.live_dates.presence(&listed, on));
            standing::row(&listed.entry, &api.group_name(&listed.entry), networks)
        };
        sink(Found::Rows(entries.into_iter().map(ActivationState::as_listed).map(row).collect()));
    };
    let listing = listing::stream(api, &[kind], api.asker.own(), &show).await;
    listing.gaps.iter().cloned().map(Found::Gap).for_each(sink);
    if listing.entries.is_empty() {
        return;
    }
    let census = match search::take_census(api).await {
        Ok(census) => census,
        Err(fault) => {
            let gap = Gap::new(
                SOURCE,
                "properties:in-flight",
                "What is being activated is unknown",
                &fault,
            );
            // The rows and their live versions are complete, so mark the gap as hiding no
            // object.
            let about = Some(Address::new(kind.prefix, ["*"]));
            return sink(Found::Gap(Gap { about, ..gap }));
        }
    };
    let doubted = listing.entries.iter().filter(|entry| census.doubts(entry));
    let reads: Vec<_> = doubted.map(|entry| look_into(api, entry, sink)).collect();
    join_all(reads).await;
}

async fn look_into(api: &Properties, entry: &Entry, sink: Sink<'_, Found>) {
    let networks = match standing::of(api, entry.clone()).await {
        Ok(standing) => {
            if let Some(gap) = standing.unfamiliar() {
                sink(Found::Gap(gap));
            }
            PerNetwork::from_fn(|network| standing.presence(network))
        }
        Err(fault) => {
            sink(Found::Gap(history_gap(entry, &fault)));
            unknown()
        }
    };
    sink(Found::Rows(vec![standing::row(entry, &api.group_name(entry), networks)]));
}

pub(super) async fn resolve(api: &Properties, address: &Address) -> Result<Vec<Subject>, Fault> {
    if let Some(id) = Id::of(address) {
        return Ok(api.entry(id.into()).await?.iter().map(Entry::subject).collect());
    }
    let kind = if address.prefix() == INCLUDES.prefix { &INCLUDES } else { &PROPERTIES };
    let (listing, name) = (listing::read(api, &[kind]).await, address.segments().concat());
    let found: Vec<_> =
        listing.entries.iter().filter(|entry| entry.name == name).map(Entry::subject).collect();
    match listing.gaps.first() {
        Some(gap) if found.is_empty() && gap.is_denial() => Err(Fault::Denied(gap.reason.clone())),
        Some(gap) if found.is_empty() => Err(Fault::Failed(gap.reason.clone())),
        _ => Ok(found),
    }
}

pub(super) async fn read_row(api: &Properties, address: &Address) -> Result<Option<Row>, Fault> {
    let standing = standing::read(api, Id::exact(address)?.into()).await?;
    Ok(standing.map(|standing| standing.row(&api.group_name(&standing.entry))))
}

pub fn unknown() -> PerNetwork<Presence> {
    PerNetwork::from_fn(|_| Presence { live: Live::Unknown, flight: None })
}

pub fn history_gap(entry: &Entry, fault: &Fault) -> Gap {
    let lost = format!("What {} serves is unknown", entry.subject());
    Gap::in_object(SOURCE, &entry.id.address(), "activations", &lost, fault)
}

pub fn changes_gap(id: Id, fault: &Fault) -> Gap {
    let address = id.address();
    let lost = format!("The changes of {address} are unknown");
    Gap::in_object(SOURCE, &address, "activations", &lost, fault)
}
