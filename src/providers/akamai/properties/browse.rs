//! Rows, and names for ids.

use futures::future::join_all;

use super::{INCLUDES, PROPERTIES, Properties, SOURCE, Standing, kinds::Id, standing, wire::Entry};
use crate::model::{
    Address, Fault, Found, Gap, Kind, Live, PerNetwork, Presence, Row, Sink, Subject,
};

impl Properties {
    pub(super) async fn scan_kind(&self, kind: &'static Kind, sink: Sink<'_, Found>) {
        let show = |entries: Vec<Entry>| {
            let row = |listed: Standing| {
                let networks =
                    PerNetwork::from_fn(|on| self.shared.live_dates.presence(&listed, on));
                standing::row(&listed.entry, &self.group_name(&listed.entry), networks)
            };
            sink(Found::Rows(entries.into_iter().map(Standing::as_listed).map(row).collect()));
        };
        let listing = self.stream_listing(&[kind], self.asker.own(), &show).await;
        listing.gaps.iter().cloned().map(Found::Gap).for_each(sink);
        if listing.entries.is_empty() {
            return;
        }
        let census = match self.census().await {
            Ok(census) => census,
            Err(fault) => {
                let gap = Gap::new(
                    SOURCE,
                    "properties:in-flight",
                    "What is being activated is unknown",
                    &fault,
                );
                // Every row is there, and so is what it serves.
                let about = Some(Address::new(kind.prefix, ["*"]));
                return sink(Found::Gap(Gap { about, ..gap }));
            }
        };
        let doubted = listing.entries.iter().filter(|entry| census.doubts(entry));
        let reads: Vec<_> = doubted.map(|entry| self.look_into(entry, sink)).collect();
        join_all(reads).await;
    }

    async fn look_into(&self, entry: &Entry, sink: Sink<'_, Found>) {
        let networks = match self.standing_of(entry.clone()).await {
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
        sink(Found::Rows(vec![standing::row(entry, &self.group_name(entry), networks)]));
    }

    pub(super) async fn find(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        if let Some(id) = Id::of(address) {
            return Ok(self.entry(id.into()).await?.iter().map(Entry::subject).collect());
        }
        let kind = if address.prefix() == INCLUDES.prefix { &INCLUDES } else { &PROPERTIES };
        let (listing, name) = (self.listing(&[kind]).await, address.segments().concat());
        let found: Vec<_> =
            listing.entries.iter().filter(|entry| entry.name == name).map(Entry::subject).collect();
        match listing.gaps.first() {
            Some(gap) if found.is_empty() && gap.is_denial() => {
                Err(Fault::Denied(gap.reason.clone()))
            }
            Some(gap) if found.is_empty() => Err(Fault::Failed(gap.reason.clone())),
            _ => Ok(found),
        }
    }

    pub(super) async fn one_row(&self, address: &Address) -> Result<Option<Row>, Fault> {
        let standing = self.standing(Id::exact(address)?.into()).await?;
        Ok(standing.map(|standing| standing.row(&self.group_name(&standing.entry))))
    }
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
