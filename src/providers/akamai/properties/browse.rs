//! Rows, and names for ids.

use futures::{StreamExt, stream};

use super::{
    INCLUDES, PROPERTIES, Properties, SIDE_BY_SIDE, SOURCE, Standing, cached_referrers::Census,
    kinds::Id, standing, wire::Entry,
};
use crate::model::{
    Address, Direction, Fault, Flight, Found, Gap, Kind, Live, PerNetwork, Presence, Row, Sink,
    Subject,
};

impl Properties {
    pub(super) async fn scan_kind(&self, kind: &'static Kind, sink: Sink<'_, Found>) {
        let show = |entries: Vec<Entry>| {
            let listed = entries.into_iter().map(Standing::as_listed);
            sink(Found::Rows(
                listed.map(|standing| standing.row(&self.group_name(&standing.entry))).collect(),
            ));
        };
        let listing = self.stream_listing(&[kind], &show).await;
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
        let reads: Vec<_> = doubted.map(|entry| self.look_into(entry, &census, sink)).collect();
        stream::iter(reads).buffer_unordered(SIDE_BY_SIDE).count().await;
    }

    async fn look_into(&self, entry: &Entry, census: &Census, sink: Sink<'_, Found>) {
        let networks = match self.standing_of(entry.clone()).await {
            Ok(standing) => {
                standing.unfamiliar().map(Found::Gap).into_iter().for_each(sink);
                PerNetwork::from_fn(|network| {
                    let mut presence = standing.presence(network);
                    // An include has no history to ask.
                    if let (Id::Include(_), Some(hit)) =
                        (entry.id, census.pending(entry.id, network).next())
                    {
                        presence.flight =
                            hit.version().map(|version| flight(version, hit.status(network)));
                    }
                    presence
                })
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

fn flight(version: u64, status: &str) -> Flight {
    let direction = if status == "PENDING_DEACTIVATION" {
        Direction::Deactivating
    } else {
        Direction::Activating
    };
    Flight {
        direction: Some(direction),
        version: version.to_string(),
        status: status.into(),
        by: None,
        since: None,
    }
}

pub fn unknown() -> PerNetwork<Presence> {
    PerNetwork::from_fn(|_| Presence { live: Live::Unknown, flight: None })
}

pub fn history_gap(entry: &Entry, fault: &Fault) -> Gap {
    let lost = format!("What {} serves is unknown", entry.subject());
    Gap::in_object(SOURCE, &entry.id.address(), "activations", &lost, fault)
}
