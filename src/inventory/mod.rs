//! What scans have learned so far.

mod scan;
mod table;
pub mod timeline;
mod trace;
mod watch;

use std::{collections::HashMap, sync::Arc};

use imbl::OrdMap;
use jiff::Timestamp;
pub use scan::{Depth, refresh, scan};
pub use table::{Snapshot, Table};
pub use trace::trace;
pub use watch::watch;

use crate::model::{
    ACTIVATIONS, Address, Catalog, Cell, Gap, Kind, Network, OutgoingRefs, Presence, Reference,
    Row, Scope, Sign, Soaking, State, Tone, Traffic, Usage, Usages, distinct_gaps,
};

/// One piece of news from a scan.
#[derive(Debug)]
pub enum Update {
    /// Rows from the disk cache. They come before the first scan, if at all.
    Recalled(Scope, Snapshot),
    Began(Scope),
    Rows(Scope, Vec<Row>),
    Gap(Scope, Gap),
    /// Every row has been sent. Who uses them may follow.
    Ended(Scope, Timestamp),
    Usages(Usages),
    OutgoingRefs(Scope, OutgoingRefs),
    /// One object, read again by itself; `None` if it is gone.
    Reread(Address, Option<Row>),
    /// The answers for each object or activation that was asked about.
    Traffic(Vec<(Address, Vec<Traffic>)>),
    Soaking(Soaking),
}

pub enum Lookup<'a> {
    Present(&'a Row),
    /// A scan that covered it did not find it.
    Absent,
    Unknown,
}

/// A clone costs next to nothing, so slow work can take one to another thread.
#[derive(Clone)]
pub struct Inventory {
    catalog: Catalog,
    tables: HashMap<Scope, Table>,
    usages: OrdMap<Address, Arc<Usage>>,
    traffic: OrdMap<Address, Arc<[Traffic]>>,
    soaking: Arc<Soaking>,
}

impl Inventory {
    pub fn new(catalog: Catalog) -> Self {
        Self {
            catalog,
            tables: HashMap::new(),
            usages: OrdMap::new(),
            traffic: OrdMap::new(),
            soaking: Arc::default(),
        }
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Recalled(scope, snapshot) => {
                self.tables.entry(scope).or_default().recall(snapshot)
            }
            Update::Began(scope) => self.tables.entry(scope).or_default().begin(),
            Update::Rows(scope, rows) => {
                let table = self.tables.entry(scope).or_default();
                rows.into_iter().for_each(|row| table.add(row));
            }
            Update::Gap(scope, gap) => self.tables.entry(scope).or_default().add_gap(gap),
            Update::Ended(scope, at) => self.tables.entry(scope).or_default().end(at),
            Update::Usages(usages) => {
                self.usages
                    .extend(usages.into_iter().map(|(object, usage)| (object, Arc::new(usage))));
            }
            Update::OutgoingRefs(scope, outgoing_refs) => {
                self.tables.entry(scope).or_default().outgoing_refs = Some(Arc::new(outgoing_refs))
            }
            Update::Traffic(answers) => {
                for (address, found) in answers {
                    self.traffic.insert(address, found.into());
                }
            }
            Update::Soaking(soaking) => self.soaking = Arc::new(soaking),
            Update::Reread(address, row) => {
                for (_, table) in self.tables.iter_mut().filter(|(scope, _)| scope.covers(&address))
                {
                    match &row {
                        Some(row) => table.add(row.clone()),
                        None => table.remove(&address),
                    }
                }
            }
        }
    }

    pub fn catalog(&self) -> Catalog {
        self.catalog
    }

    /// The scanned tables that a scope's rows come from: its own, or for activations several.
    pub fn tables(&self, scope: &Scope) -> impl Iterator<Item = &Table> {
        self.catalog.scopes_behind(scope).into_iter().filter_map(|scope| self.tables.get(&scope))
    }

    /// The rows to display, including any from the disk cache.
    pub fn rows(&self, scope: &Scope) -> Vec<Arc<Row>> {
        match *scope.kind == ACTIVATIONS {
            true => self
                .activations(scope)
                .map(|(row, on, it)| Arc::new(activation(row, on, it)))
                .collect(),
            false => self.tables(scope).flat_map(Table::shown).map(|it| self.marked(it)).collect(),
        }
    }

    /// The row, saying so if the object is soaking.
    pub fn marked(&self, row: &Arc<Row>) -> Arc<Row> {
        match self.soaking.contains_key(&row.address) {
            true => Arc::new(Row { state: State::new("soaking", Tone::Busy), ..Row::clone(row) }),
            false => row.clone(),
        }
    }

    pub fn soaking(&self) -> &Soaking {
        &self.soaking
    }

    /// The traffic of an object or an activation; `None` until that has been asked.
    pub fn traffic(&self, address: &Address) -> Option<&[Traffic]> {
        self.traffic.get(address).map(AsRef::as_ref)
    }

    /// The one answer that stands for it in a table: production's, and never a user's.
    pub fn own_traffic(&self, address: &Address) -> Option<&Traffic> {
        self.traffic(address)?.iter().rfind(|traffic| traffic.user_of.is_none())
    }

    /// The activations that are live or in flight among the scope's displayed rows.
    pub fn activations(&self, scope: &Scope) -> impl Iterator<Item = (&Row, Network, &Presence)> {
        let rows = self.tables(scope).flat_map(Table::shown).map(AsRef::as_ref);
        rows.filter(|row: &&Row| scope.parent.as_ref().is_none_or(|parent| *parent == row.address))
            .flat_map(|row| {
                row.presences().map(move |(network, presence)| (row, network, presence))
            })
            .filter(|(_, _, presence)| presence.is_live_or_in_flight())
    }

    /// How many rows there are to show, in all tables.
    pub fn count(&self) -> usize {
        self.tables.values().map(Table::count_shown).sum()
    }

    /// The row to show for an object, from whichever table has it.
    pub fn row(&self, address: &Address) -> Option<&Arc<Row>> {
        self.tables.values().find_map(|table| table.get_shown(address))
    }

    /// Every row of every table; one that two tables hold comes twice.
    pub fn all_rows(&self) -> impl Iterator<Item = &Arc<Row>> {
        self.tables.values().flat_map(Table::shown)
    }

    /// What an object is known to use, among the things whose users have been asked for.
    pub fn uses(&self, holder: &Address) -> impl Iterator<Item = &Reference> {
        let references = self.usages.values().flat_map(|usage| &usage.references);
        references.filter(move |reference| reference.from.address == *holder)
    }

    /// The whole-kind tables of the kinds for which `passes` is true.
    pub fn scanned(&self, passes: impl Fn(&Kind) -> bool) -> impl Iterator<Item = &Table> {
        let kinds = self.catalog.0.iter().filter(move |kind| passes(kind));
        kinds.filter_map(|kind| self.tables.get(&Scope::all(kind)))
    }

    /// The rows of those kinds that a finding may rest on: not in doubt, built in or generated.
    pub fn objects(&self, passes: impl Fn(&Kind) -> bool) -> impl Iterator<Item = &Row> {
        self.scanned(passes).flat_map(|table| {
            table
                .rows()
                .map(AsRef::as_ref)
                .filter(|row| !row.is_fixed() && !table.is_in_doubt(&row.address))
        })
    }

    pub fn signs(&self, passes: impl Fn(&Kind) -> bool) -> impl Iterator<Item = (&Row, &Sign)> {
        self.objects(passes).flat_map(|row| row.signs().iter().map(move |sign| (row, sign)))
    }

    /// What is certain of one object.
    pub fn look_up(&self, address: &Address) -> Lookup<'_> {
        let table = self.scanned(|kind| kind.prefix == address.prefix()).next();
        let Some(table) = table.filter(|table| !table.is_in_doubt(address)) else {
            return Lookup::Unknown;
        };
        match table.get(address) {
            Some(row) => Lookup::Present(row),
            None if table.is_whole() => Lookup::Absent,
            None => Lookup::Unknown,
        }
    }

    /// Who uses an object, or an activation's object; `None` until that has been asked.
    pub fn usage(&self, address: &Address) -> Option<&Usage> {
        self.usages.get(&address.object()).map(AsRef::as_ref)
    }

    /// What is unknown about a scope's rows, and about who uses them.
    pub fn gaps(&self, scope: &Scope) -> Vec<Gap> {
        let of_tables = self.tables(scope).flat_map(Table::gaps);
        let is_listed = |address| self.tables(scope).any(|table| table.get(address).is_some());
        let usages = self
            .usages
            .iter()
            .filter(|(address, usage)| !usage.gaps.is_empty() && is_listed(address));
        let of_usages = usages.flat_map(|(_, usage)| &usage.gaps);
        let of_outgoing_refs = self
            .tables(scope)
            .filter_map(Table::outgoing_refs)
            .flat_map(|outgoing_refs| &outgoing_refs.gaps);
        distinct_gaps(of_tables.chain(of_usages).chain(of_outgoing_refs).cloned())
    }
}

/// The row of an object's activation, in the columns of [`ACTIVATIONS`].
pub fn activation(object: &Row, network: Network, presence: &Presence) -> Row {
    let (by, since) = match (&presence.flight, presence.release()) {
        (Some(flight), _) => (flight.by.as_ref(), flight.since),
        (None, Some(release)) => (release.by.as_ref(), release.since),
        (None, None) => (None, None),
    };
    Row {
        address: object.address.on(network),
        name: object.name.clone(),
        state: State::of([presence]),
        networks: object.networks.clone(),
        cells: Box::new([
            Cell::text(object.address.prefix()),
            Cell::text(network),
            Cell::text(presence),
            Cell::time(since),
            Cell::maybe(by),
        ]),
    }
}
