//! The rows of one scope, and how far each can be believed.

use std::sync::Arc;

use imbl::OrdMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Address, Gap, OutgoingRefs, Row, distinct_gaps};

type Rows = OrdMap<Address, Arc<Row>>;

/// A table's rows as they were, for the next start.
#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub read_at: Timestamp,
    pub rows: Vec<Arc<Row>>,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    rows: Rows,
    /// Rows from the disk cache that no scan has replaced yet. They are kept apart, so that they
    /// are displayed but no finding rests on them.
    recalled: Rows,
    recalled_from: Option<Timestamp>,
    /// Partly read rows, kept out of sight while the cached ones say more.
    held_back: Rows,
    gaps: Vec<Gap>,
    /// The rows that the latest scan has not confirmed, so far or at all.
    unconfirmed: Rows,
    /// The gaps of the scan under way.
    new_gaps: Option<Vec<Gap>>,
    read_at: Option<Timestamp>,
    pub(super) outgoing_refs: Option<Arc<OutgoingRefs>>,
}

impl Table {
    /// The rows that this process has read.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &Arc<Row>> {
        self.rows.values()
    }

    pub fn get(&self, address: &Address) -> Option<&Arc<Row>> {
        self.rows.get(address)
    }

    /// The rows that this process has read, and the cached ones.
    pub fn shown(&self) -> impl Iterator<Item = &Arc<Row>> {
        self.rows.values().chain(self.recalled.values())
    }

    pub fn get_shown(&self, address: &Address) -> Option<&Arc<Row>> {
        self.rows.get(address).or_else(|| self.recalled.get(address))
    }

    pub fn count_shown(&self) -> usize {
        self.rows.len() + self.recalled.len()
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().chain(self.new_gaps.iter().flatten())
    }

    pub fn outgoing_refs(&self) -> Option<&OutgoingRefs> {
        self.outgoing_refs.as_deref()
    }

    /// Whether it has been read, with no gap that could hide a row.
    pub fn is_whole(&self) -> bool {
        self.read_at.is_some() && self.gaps().all(|gap| gap.about.is_some())
    }

    pub fn is_loading(&self) -> bool {
        self.new_gaps.is_some()
    }

    /// When the oldest of the rows shown was read.
    pub fn read_at(&self) -> Option<Timestamp> {
        self.recalled_from().or(self.read_at)
    }

    /// When the recalled rows were read, while any is left.
    pub fn recalled_from(&self) -> Option<Timestamp> {
        self.recalled_from.filter(|_| !self.recalled.is_empty())
    }

    /// Whether the row is left over from earlier, and the latest scan has not said or could not say.
    pub fn is_stale(&self, address: &Address) -> bool {
        self.recalled.contains_key(address)
            || (!self.is_loading() && self.unconfirmed.contains_key(address))
    }

    /// Whether the latest scan has ended and left cached or unconfirmed rows.
    pub fn has_stale_rows(&self) -> bool {
        !self.is_loading() && self.unconfirmed.len() + self.recalled.len() > 0
    }

    /// Whether the row is stale or has a gap of its own, so that no finding may rest on it.
    pub fn is_in_doubt(&self, address: &Address) -> bool {
        self.is_stale(address) || self.gaps().any(|gap| gap.about.as_ref() == Some(address))
    }

    /// The rows to cache. `None` until a scan is complete, since those on disk may be better.
    pub fn snapshot(&self, most_rows: usize) -> Option<Snapshot> {
        let read_at = self.read_at.filter(|_| self.recalled.is_empty() && self.has_settled())?;
        Some(Snapshot { read_at, rows: self.rows().take(most_rows).cloned().collect() })
    }

    /// Whether the last scan found all that these credentials will ever see.
    fn has_settled(&self) -> bool {
        self.gaps.iter().all(|gap| gap.about.is_some() || gap.is_denial())
    }

    pub(super) fn recall(&mut self, Snapshot { read_at, rows }: Snapshot) {
        let unread = rows.into_iter().filter(|row| !self.rows.contains_key(&row.address));
        self.recalled = unread.map(|row| (row.address.clone(), row)).collect();
        self.recalled_from = Some(read_at);
    }

    pub(super) fn begin(&mut self) {
        self.unconfirmed = self.rows.clone();
        self.new_gaps = Some(Vec::new());
    }

    pub(super) fn add(&mut self, row: Row) {
        self.unconfirmed.remove(&row.address);
        match self.rows.get(&row.address) {
            // A scan lists an object before it reads its networks; keep what is known meanwhile.
            Some(known) if row.is_partial() || **known == row => {}
            None if row.is_partial() && self.recalled.contains_key(&row.address) => {
                self.held_back.insert(row.address.clone(), Arc::new(row));
            }
            _ => self.put(Arc::new(row)),
        }
    }

    fn put(&mut self, row: Arc<Row>) {
        self.recalled.remove(&row.address);
        self.rows.insert(row.address.clone(), row);
    }

    pub(super) fn add_gap(&mut self, gap: Gap) {
        self.new_gaps.get_or_insert_default().push(gap);
    }

    pub(super) fn remove(&mut self, address: &Address) {
        self.rows.remove(address);
        self.recalled.remove(address);
        self.unconfirmed.remove(address);
    }

    pub(super) fn end(&mut self, at: Timestamp) {
        self.gaps = distinct_gaps(self.new_gaps.take().unwrap_or_default());
        for (address, row) in std::mem::take(&mut self.held_back) {
            if self.recalled.contains_key(&address) {
                self.put(row);
            }
        }
        // Only a scan that covered its whole scope proves that a row is gone.
        if self.gaps.iter().all(|gap| gap.about.is_some()) {
            std::mem::take(&mut self.unconfirmed)
                .keys()
                .for_each(|gone| drop(self.rows.remove(gone)));
        }
        if self.has_settled() {
            self.recalled.clear();
        }
        if self.unconfirmed.is_empty() {
            self.read_at = Some(at);
        }
    }
}
