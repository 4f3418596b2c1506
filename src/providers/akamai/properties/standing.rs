//! What a property serves on each network, from its listing and its history together.

use std::collections::BTreeSet;

use super::{
    Properties, SOURCE,
    client::At,
    kinds::number,
    wire::{Activation, Entry, Phase},
};
use crate::model::{
    Cell, Fault, Flight, Gap, Live, Network, PerNetwork, Presence, Release, Row, State,
};

pub struct ActivationState {
    pub entry: Entry,
    /// Oldest first. Empty where it was not read.
    pub history: Vec<Activation>,
}

/// `None` if it does not exist.
pub(super) async fn read(api: &Properties, at: At<'_>) -> Result<Option<ActivationState>, Fault> {
    match api.entry(at).await? {
        Some(entry) => of(api, entry).await.map(Some),
        None => Ok(None),
    }
}

pub(super) async fn of(api: &Properties, entry: Entry) -> Result<ActivationState, Fault> {
    let mut history = api.activations(entry.at()).await?;
    // Sort by submission: a network takes one activation at a time, and an old row's
    // `updateDate` may change when it is superseded.
    history.sort_by_key(|row| {
        (row.submit_date.or(row.update_date), row.update_date, number(&row.id, "atv_"))
    });
    let standing = ActivationState { entry, history };
    api.shared.live_dates.note(&standing);
    Ok(standing)
}

impl ActivationState {
    pub fn as_listed(entry: Entry) -> Self {
        Self { entry, history: Vec::new() }
    }

    /// Newest first.
    pub fn on(&self, network: Network) -> impl Iterator<Item = &Activation> {
        self.history.iter().rev().filter(move |row| row.network == network)
    }

    pub fn last_finished(&self, network: Network) -> Option<&Activation> {
        self.on(network).find(|row| row.phase() == Phase::Finished)
    }

    /// The activation that serves. A finished deactivation may read `ACTIVE` too.
    pub fn serving(&self, network: Network) -> Option<&Activation> {
        self.last_finished(network).filter(|last| last.activates() && last.status == "ACTIVE")
    }

    /// The history decides, unless the listing names a version that the history has yet to show.
    pub fn live(&self, network: Network) -> Option<u64> {
        let listed = self.entry.listed_on(network);
        let is_known =
            listed.is_none_or(|version| self.on(network).any(|row| row.version == version));
        match self.last_finished(network) {
            Some(_) if is_known => self.serving(network).map(|row| row.version),
            _ => listed,
        }
    }

    pub fn flight(&self, network: Network) -> Option<&Activation> {
        self.on(network).find(|row| row.phase().is_open())
    }

    /// The versions that serve there, or soon may.
    pub fn live_or_coming(&self, network: Network) -> impl Iterator<Item = u64> {
        let coming = self.on(network).filter(|row| row.activates() && row.phase().is_open());
        self.live(network).into_iter().chain(coming.map(|row| row.version))
    }

    /// Whether the network's latest activation brings back a version that it had served and then
    /// left.
    pub fn has_returned(&self, network: Network, version: u64) -> bool {
        let is_it = |row: &Activation| row.activates() && row.version == version;
        let effective = self.on(network).filter(|row| row.phase() != Phase::CameToNothing);
        let mut rows = effective.peekable();
        rows.peek().is_some_and(|row| is_it(row)) && rows.skip_while(|row| is_it(row)).any(is_it)
    }

    /// Whether it was ever live, so that it can no longer change.
    pub fn was_live(&self, version: u64) -> bool {
        let went_live =
            |row: &Activation| matches!(row.phase(), Phase::Finished | Phase::Superseded);
        Network::BOTH.into_iter().any(|network| self.entry.listed_on(network) == Some(version))
            || self.history.iter().any(|row| row.version == version && went_live(row))
    }

    /// The live and coming versions and the latest, each once, in order.
    pub fn notable_versions(&self) -> Vec<u64> {
        let live = Network::BOTH.into_iter().flat_map(|network| self.live_or_coming(network));
        Vec::from_iter(live.chain([self.entry.latest_version]).collect::<BTreeSet<_>>())
    }

    pub fn unfamiliar(&self) -> Option<Gap> {
        let row = self.history.iter().find(|row| row.phase() == Phase::Unfamiliar)?;
        let fault =
            Fault::Failed(format!("{} has the unfamiliar status {}", row.name(), row.status));
        let lost = format!("What {} serves on {} is unknown", self.entry.subject(), row.network);
        Some(Gap::in_object(SOURCE, &self.entry.id.address(), "status", &lost, &fault))
    }

    pub fn presence(&self, network: Network) -> Presence {
        let flight = self.flight(network);
        if flight.is_some_and(|row| row.phase() == Phase::Unfamiliar) {
            return Presence { live: Live::Unknown, flight: None };
        }
        let since = self.serving(network).and_then(|row| row.update_date);
        let release =
            |version: u64| Live::Active(Release { version: version.to_string(), by: None, since });
        Presence {
            live: self.live(network).map_or(Live::Inactive, release),
            flight: flight.map(|row| Flight {
                direction: Some(row.direction()),
                version: row.version.to_string(),
                status: row.status.clone(),
                by: None,
                since: row.submit_date,
            }),
        }
    }

    pub fn row(&self, group: &str) -> Row {
        row(&self.entry, group, PerNetwork::from_fn(|network| self.presence(network)))
    }
}

pub fn row(entry: &Entry, group: &str, networks: PerNetwork<Presence>) -> Row {
    let latest = Cell::Number(entry.latest_version.try_into().unwrap_or(i64::MAX));
    Row {
        address: entry.id.address(),
        name: entry.name.as_str().into(),
        state: State::of([&networks.staging, &networks.production]),
        networks: Some(Box::new(networks)),
        cells: [Cell::text(entry.id), latest, Cell::text(group)].into(),
    }
}
