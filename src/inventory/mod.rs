//! What scans have learned so far.

mod scan;
mod trace;
mod watch;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use jiff::Timestamp;
pub use scan::{Depth, refresh, scan};
pub use trace::trace;
pub use watch::watch;

use crate::model::{
    ACTIVATIONS, Address, Catalog, Cell, Gap, Kind, Network, Outlook, Presence, Reference, Row, Scope, Sign,
    State, Usage, Usages, distinct_gaps,
};

/// One piece of news from a scan.
#[derive(Debug)]
pub enum Update {
    Began(Scope),
    Rows(Scope, Vec<Row>),
    Gap(Scope, Gap),
    /// Every row has been sent. Who uses them may follow.
    Ended(Scope, Timestamp),
    Usages(Usages),
    Outlook(Scope, Outlook),
    /// One object, read again by itself; `None` if it is gone.
    Reread(Address, Option<Row>),
}

#[derive(Debug, Default)]
pub struct Table {
    rows: BTreeMap<Address, Arc<Row>>,
    gaps: Vec<Gap>,
    /// The rows that the latest scan has not confirmed, so far or at all.
    unconfirmed: BTreeSet<Address>,
    /// The gaps of the scan under way.
    new_gaps: Option<Vec<Gap>>,
    read_at: Option<Timestamp>,
    outlook: Option<Outlook>,
}

impl Table {
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &Arc<Row>> {
        self.rows.values()
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().chain(self.new_gaps.iter().flatten())
    }

    pub fn outlook(&self) -> Option<&Outlook> {
        self.outlook.as_ref()
    }

    /// Whether it has been read, with no gap that could hide a row.
    pub fn is_whole(&self) -> bool {
        self.read_at.is_some() && self.gaps().all(|gap| gap.about.is_some())
    }

    pub fn is_loading(&self) -> bool {
        self.new_gaps.is_some()
    }

    /// When a scan last read the rows that it holds.
    pub fn read_at(&self) -> Option<Timestamp> {
        self.read_at
    }

    /// Whether the row is left over from an earlier scan, because the latest one could not say.
    pub fn is_stale(&self, address: &Address) -> bool {
        !self.is_loading() && self.unconfirmed.contains(address)
    }

    /// Whether the row is stale or has a gap of its own, so that no verdict may rest on it.
    pub fn is_in_doubt(&self, address: &Address) -> bool {
        self.is_stale(address) || self.gaps().any(|gap| gap.about.as_ref() == Some(address))
    }

    fn add(&mut self, row: Row) {
        self.unconfirmed.remove(&row.address);
        // A refresh lists an object before it reads its networks; keep what is known meanwhile.
        if !(row.is_partial() && self.rows.contains_key(&row.address)) {
            self.rows.insert(row.address.clone(), Arc::new(row));
        }
    }

    fn end(&mut self, at: Timestamp) {
        self.gaps = distinct_gaps(self.new_gaps.take().unwrap_or_default());
        // Only a scan that covered its whole scope proves that a row is gone.
        if self.gaps.iter().all(|gap| gap.about.is_some()) {
            let gone = std::mem::take(&mut self.unconfirmed);
            self.rows.retain(|address, _| !gone.contains(address));
        }
        if self.unconfirmed.is_empty() {
            self.read_at = Some(at);
        }
    }
}

pub enum Lookup<'a> {
    Present(&'a Row),
    /// A scan that covered it did not find it.
    Absent,
    Unknown,
}

pub struct Inventory {
    catalog: Catalog,
    tables: HashMap<Scope, Table>,
    usages: Usages,
}

impl Inventory {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, tables: HashMap::new(), usages: Usages::new() }
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Began(scope) => {
                let table = self.tables.entry(scope).or_default();
                table.unconfirmed = table.rows.keys().cloned().collect();
                table.new_gaps = Some(Vec::new());
            }
            Update::Rows(scope, rows) => {
                let table = self.tables.entry(scope).or_default();
                rows.into_iter().for_each(|row| table.add(row));
            }
            Update::Gap(scope, gap) => {
                self.tables.entry(scope).or_default().new_gaps.get_or_insert_default().push(gap);
            }
            Update::Ended(scope, at) => self.tables.entry(scope).or_default().end(at),
            Update::Usages(usages) => self.usages.extend(usages),
            Update::Outlook(scope, outlook) => self.tables.entry(scope).or_default().outlook = Some(outlook),
            Update::Reread(address, row) => {
                for (_, table) in self.tables.iter_mut().filter(|(scope, _)| scope.covers(&address)) {
                    match &row {
                        Some(row) => table.add(row.clone()),
                        None => drop(table.rows.remove(&address)),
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

    pub fn rows(&self, scope: &Scope) -> Vec<Arc<Row>> {
        let rows = self.tables(scope).flat_map(Table::rows);
        if *scope.kind != ACTIVATIONS {
            return rows.cloned().collect();
        }
        rows.filter(|row| scope.parent.as_ref().is_none_or(|parent| *parent == row.address))
            .flat_map(|row| row.presences().map(move |(network, presence)| (row, network, presence)))
            .filter(|(_, _, presence)| presence.is_live_or_in_flight())
            .map(|(row, network, presence)| Arc::new(activation(row, network, presence)))
            .collect()
    }

    /// The row of an object, from whichever table has it.
    pub fn row(&self, address: &Address) -> Option<&Arc<Row>> {
        self.tables.values().find_map(|table| table.rows.get(address))
    }

    /// Every row of every table; one that two tables hold comes twice.
    pub fn all_rows(&self) -> impl Iterator<Item = &Arc<Row>> {
        self.tables.values().flat_map(Table::rows)
    }

    /// What an object is known to use, among the things whose users have been asked for.
    pub fn uses(&self, holder: &Address) -> impl Iterator<Item = &Reference> {
        let references = self.usages.values().flat_map(|usage| &usage.references);
        references.filter(move |reference| reference.from.address == *holder)
    }

    /// The whole-kind tables of the kinds that pass.
    pub fn scanned(&self, passes: impl Fn(&Kind) -> bool) -> impl Iterator<Item = &Table> {
        let kinds = self.catalog.0.iter().filter(move |kind| passes(kind));
        kinds.filter_map(|kind| self.tables.get(&Scope::all(kind)))
    }

    /// Their rows that a verdict may rest on: none that is in doubt, built in or generated.
    pub fn objects(&self, passes: impl Fn(&Kind) -> bool) -> impl Iterator<Item = &Row> {
        self.scanned(passes).flat_map(|table| {
            table.rows().map(AsRef::as_ref).filter(|row| !row.is_fixed() && !table.is_in_doubt(&row.address))
        })
    }

    pub fn signs(&self, passes: impl Fn(&Kind) -> bool) -> impl Iterator<Item = (&Row, &Sign)> {
        self.objects(passes).flat_map(|row| row.signs().iter().map(move |sign| (row, sign)))
    }

    /// What is certain of one object.
    pub fn look_up(&self, address: &Address) -> Lookup<'_> {
        let table = self.scanned(|kind| kind.prefix == address.prefix()).next();
        let Some(table) = table.filter(|table| !table.is_in_doubt(address)) else { return Lookup::Unknown };
        match table.rows.get(address) {
            Some(row) => Lookup::Present(row),
            None if table.is_whole() => Lookup::Absent,
            None => Lookup::Unknown,
        }
    }

    /// Who uses an object, or an activation's object; `None` until that has been asked.
    pub fn usage(&self, address: &Address) -> Option<&Usage> {
        self.usages.get(&address.object())
    }

    /// What is unknown about a scope's rows, and about who uses them.
    pub fn gaps(&self, scope: &Scope) -> Vec<Gap> {
        let of_tables = self.tables(scope).flat_map(Table::gaps);
        let rows = self.tables(scope).flat_map(Table::rows);
        let of_usages = rows.filter_map(|row| self.usages.get(&row.address)).flat_map(|u| &u.gaps);
        let of_outlooks = self.tables(scope).filter_map(Table::outlook).flat_map(|outlook| &outlook.gaps);
        distinct_gaps(of_tables.chain(of_usages).chain(of_outlooks).cloned())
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
