//! The orders and search texts of a table so large that making them between two keys would be felt.

use std::{
    sync::mpsc::{self, Receiver, TryRecvError},
    thread,
    time::Instant,
};

use jiff::Timestamp;

use crate::{console::widgets::words, model::Cell};

/// After an index, the next waits this many times as long as that one took.
const REST: u32 = 3;

/// Gives an item's cell in a column, without the world.
pub type Reader<T> = Box<dyn Fn(&T, usize) -> Cell + Send>;

/// What a filter searches: each row's cells as they are shown, in lower case.
#[derive(Default)]
pub struct Haystacks {
    text: String,
    ends: Vec<usize>,
}

impl Haystacks {
    pub fn of<T>(items: &[T], columns: usize, cell: impl Fn(&T, usize) -> Cell, now: Timestamp) -> Self {
        let mut all = Self::default();
        for item in items {
            for column in 0..columns {
                all.text += &words::cell(&cell(item, column), now).to_lowercase();
                all.text.push('\n');
            }
            all.ends.push(all.text.len());
        }
        all
    }

    /// For each row, whether it holds the needle.
    pub fn search(&self, needle: &str) -> Vec<bool> {
        let (finder, mut start) = (memchr::memmem::Finder::new(needle), 0);
        let rows =
            self.ends.iter().map(|end| self.text.as_bytes().get(std::mem::replace(&mut start, *end)..*end));
        rows.map(|row| row.and_then(|row| finder.find(row)).is_some()).collect()
    }
}

pub struct Index<T> {
    pub items: Vec<T>,
    /// For each column that was asked for, the items' positions in its order.
    pub orders: Vec<Option<Vec<usize>>>,
    pub haystacks: Haystacks,
}

impl<T> Index<T> {
    fn of(items: Vec<T>, cell: &Reader<T>, wanted: &[bool], now: Timestamp) -> Self {
        let order = |column: usize| {
            let mut order: Vec<_> = (0..items.len()).collect();
            order.sort_by_cached_key(|at| Some(words::sort_key(cell(items.get(*at)?, column))));
            order
        };
        let orders = wanted.iter().enumerate().map(|(column, is_wanted)| is_wanted.then(|| order(column)));
        Self { orders: orders.collect(), haystacks: Haystacks::of(&items, wanted.len(), cell, now), items }
    }
}

/// Makes one index at a time, on another thread.
pub struct Indexer<T> {
    coming: Option<Receiver<(Index<T>, Instant)>>,
    rests_until: Instant,
}

impl<T: Send + 'static> Indexer<T> {
    pub fn new() -> Self {
        Self { coming: None, rests_until: Instant::now() }
    }

    pub fn is_busy(&self) -> bool {
        self.coming.is_some()
    }

    /// So that rows which never stop changing do not take a whole core.
    pub fn is_resting(&self) -> bool {
        Instant::now() < self.rests_until
    }

    /// `wanted` says for each column whether to sort by it.
    pub fn begin(&mut self, items: Vec<T>, cell: Reader<T>, wanted: Vec<bool>, now: Timestamp) {
        let (sender, coming) = mpsc::channel();
        self.coming = Some(coming);
        in_background(move || {
            let began = Instant::now();
            let index = Index::of(items, &cell, &wanted, now);
            sender.send((index, Instant::now() + began.elapsed() * REST)).ok();
        });
    }

    pub fn take(&mut self) -> Option<Index<T>> {
        let made = self.coming.as_ref()?.try_recv();
        self.coming.take_if(|_| !matches!(made, Err(TryRecvError::Empty)));
        let (index, rests_until) = made.ok()?;
        self.rests_until = rests_until;
        Some(index)
    }
}

/// Without a thread to be had the work is dropped, and the table asks again.
pub fn in_background(work: impl FnOnce() + Send + 'static) {
    thread::Builder::new().spawn(work).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_has_its_own_order_and_a_match_stays_within_its_row() {
        let cell: Reader<(&str, i64)> =
            Box::new(|(name, ttl), column| if column == 0 { Cell::text(name) } else { Cell::Number(*ttl) });
        let items = vec![("Host-10", 1), ("host-9", 3), ("api", 2)];
        let index = Index::of(items, &cell, &[true, true], Timestamp::UNIX_EPOCH);
        assert_eq!(index.orders, [Some(vec![2, 1, 0]), Some(vec![0, 2, 1])]);
        assert_eq!(index.haystacks.search("host-1"), [true, false, false]);
        assert_eq!(index.haystacks.search("1\nhost"), [false; 3]);
    }
}
