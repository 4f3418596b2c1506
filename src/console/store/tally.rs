//! A scope in a few numbers, counted when it changes and not for each frame.

use jiff::Timestamp;

use super::Store;
use crate::{
    app::{Inventory, Table},
    console::{Fetch, widgets::words},
    model::{ACTIVATIONS, Address, Capability, Gap, Kind, Refresh, Scope, Tone},
};

#[derive(Default)]
pub struct Tally {
    pub(super) revision: u64,
    pub rows: usize,
    pub live: usize,
    pub in_flight: Vec<Address>,
    pub gaps: Vec<Gap>,
    /// When its oldest part was read.
    pub read_at: Option<Timestamp>,
    /// When the rows that come from the cache were read, while any is shown.
    pub recalled_from: Option<Timestamp>,
    has_stale_rows: bool,
}

impl Tally {
    pub(super) fn of(inventory: &Inventory, scope: &Scope, revision: u64) -> Self {
        let tables = || inventory.tables(scope);
        let mut tally = Self {
            revision,
            rows: tables().map(Table::count_shown).sum(),
            gaps: inventory.gaps(scope),
            read_at: tables().filter_map(Table::read_at).min(),
            recalled_from: tables().filter_map(Table::recalled_from).min(),
            has_stale_rows: tables().any(Table::has_stale_rows),
            ..Self::default()
        };
        if *scope.kind == ACTIVATIONS {
            tally.rows = 0;
            for (row, network, presence) in inventory.activations(scope) {
                tally.rows += 1;
                tally.live += usize::from(presence.release().is_some());
                tally.in_flight.extend(presence.flight.as_ref().map(|_| row.address.on(network)));
            }
        } else if scope.kind.is(Capability::Networked) {
            for row in tables().flat_map(Table::shown) {
                tally.live += usize::from(row.presences().any(|(_, it)| it.release().is_some()));
                let flight = row.presences().find(|(_, it)| it.flight.is_some());
                tally.in_flight.extend(flight.map(|_| row.address.clone()));
            }
        }
        tally
    }
}

/// How far a scope's rows can be believed. Later ones are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Unread,
    Current,
    Refreshing,
    Loading,
    /// Whole rows may be missing.
    Incomplete,
    Stale,
    Failed,
    Denied,
}

impl Health {
    pub fn describe(self) -> (&'static str, Tone) {
        match self {
            Self::Unread => ("not read yet", Tone::Quiet),
            Self::Current => ("ok", Tone::Good),
            Self::Refreshing => ("refreshing…", Tone::Quiet),
            Self::Loading => ("loading…", Tone::Busy),
            Self::Incomplete => ("incomplete", Tone::Doubtful),
            Self::Stale => ("stale", Tone::Doubtful),
            Self::Failed => ("failed", Tone::Bad),
            Self::Denied => ("denied", Tone::Bad),
        }
    }
}

impl Store {
    pub fn health(&self, scope: &Scope) -> Health {
        let scans: Vec<_> =
            self.startup.catalog.scopes_behind(scope).into_iter().map(Fetch::Scan).collect();
        let is_running = scans.iter().any(|scan| self.fetches.is_running(scan));
        let is_first =
            scans.iter().any(|scan| self.fetches.is_running(scan) && !self.fetches.has_ended(scan));
        let Some(tally) = self.tallies.get(scope).filter(|_| !is_first) else {
            return if is_running { Health::Loading } else { Health::Unread };
        };
        match tally.gaps.iter().find(|gap| gap.about.is_none()) {
            _ if tally.has_stale_rows || (tally.rows > 0 && self.is_cooling(scope)) => {
                Health::Stale
            }
            _ if is_running => Health::Refreshing,
            Some(_) if tally.rows > 0 => Health::Incomplete,
            Some(gap) if gap.is_denial() => Health::Denied,
            Some(_) => Health::Failed,
            None if scans.iter().any(|scan| self.fetches.has_ended(scan)) => Health::Current,
            None => Health::Unread,
        }
    }

    /// `cached 3h ago`, while any row of the scope comes from the cache.
    pub fn cached(&self, scope: &Scope) -> Option<String> {
        Some(format!("cached {}", words::ago(self.tallies.get(scope)?.recalled_from?, self.now)))
    }

    /// Whether part of the estate has yet to be read for the first time.
    pub fn is_first_scan(&self) -> bool {
        self.startup
            .estate()
            .any(|scope| matches!(self.health(&scope), Health::Unread | Health::Loading))
    }

    /// The worst health among the scanned kinds that pass the test.
    pub fn estate_health(&self, test: impl Fn(&Kind) -> bool) -> Health {
        let scopes = self.startup.estate().filter(|scope| test(scope.kind));
        scopes.map(|scope| self.health(&scope)).max().unwrap_or(Health::Unread)
    }

    /// Whether a vendor behind the scope has told us to stay away, so that nothing can be confirmed.
    pub fn is_cooling(&self, scope: &Scope) -> bool {
        let is_cooling = |name| self.cool_downs.iter().any(|(vendor, _)| *vendor == name);
        let mut sources =
            self.startup.vendors.iter().filter(|it| is_cooling(it.name)).flat_map(|it| &it.sources);
        sources.any(|source| {
            self.startup.catalog.scopes_behind(scope).iter().any(|it| it.kind.source == *source)
        })
    }

    /// When the oldest part of the estate was read.
    pub fn read_at(&self) -> Option<Timestamp> {
        let ages = |scope: &Scope| {
            scope.kind.refresh != Refresh::Watched || self.health(scope) != Health::Current
        };
        self.startup
            .estate()
            .filter(ages)
            .filter_map(|scope| self.tallies.get(&scope)?.read_at)
            .min()
    }
}
