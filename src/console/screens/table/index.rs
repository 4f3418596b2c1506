//! Sort orders and search texts for a large table, built on another thread to keep input
//! responsive.

use jiff::Timestamp;

use crate::{
    console::widgets::words,
    model::{Cell, text},
};

type Reader<T> = Box<dyn Fn(&T, usize) -> Cell + Send>;

/// A listing as it was at one moment, for another thread.
pub struct Detached<T> {
    pub items: Box<dyn Fn() -> Vec<T> + Send>,
    pub cell: Reader<T>,
}

/// What a filter searches: each row's cells as they are shown, in lower case.
#[derive(Default)]
pub struct Haystacks {
    text: String,
    ends: Vec<usize>,
}

impl Haystacks {
    pub fn of<T>(
        items: &[T],
        columns: usize,
        cell: impl Fn(&T, usize) -> Cell,
        now: Timestamp,
    ) -> Self {
        let mut all = Self::default();
        for item in items {
            for column in 0..columns {
                all.text += &text::clean(&words::cell(&cell(item, column), now)).to_lowercase();
                all.text.push('\n');
            }
            all.ends.push(all.text.len());
        }
        all
    }

    /// A row's cells, each on a line.
    pub fn row(&self, at: usize) -> &str {
        let start = at.checked_sub(1).and_then(|before| self.ends.get(before)).unwrap_or(&0);
        self.ends.get(at).and_then(|end| self.text.get(*start..*end)).unwrap_or_default()
    }
}

pub struct Index<T> {
    pub items: Vec<T>,
    /// For each column that was asked for, the items' positions in its order.
    pub orders: Vec<Option<Vec<usize>>>,
    pub haystacks: Haystacks,
}

impl<T> Index<T> {
    /// `wanted` says for each column whether to sort by it.
    pub fn of(Detached { items, cell }: Detached<T>, wanted: &[bool], now: Timestamp) -> Self {
        let items = items();
        let order = |column: usize| {
            let mut order: Vec<_> = (0..items.len()).collect();
            order.sort_by_cached_key(|at| Some(words::sort_key(cell(items.get(*at)?, column))));
            order
        };
        let orders =
            wanted.iter().enumerate().map(|(column, is_wanted)| is_wanted.then(|| order(column)));
        Self {
            orders: orders.collect(),
            haystacks: Haystacks::of(&items, wanted.len(), &cell, now),
            items,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_has_its_own_order_and_a_match_stays_within_its_row() {
        let listing = Detached {
            items: Box::new(|| vec![("Host-10", 1), ("host-9", 3), ("api", 2)]),
            cell: Box::new(
                |(name, ttl), column| {
                    if column == 0 { Cell::text(name) } else { Cell::Number(*ttl) }
                },
            ),
        };
        let index = Index::of(listing, &[true, true], Timestamp::UNIX_EPOCH);
        assert_eq!(index.orders, [Some(vec![2, 1, 0]), Some(vec![0, 2, 1])]);
        let rows = [0, 1, 2].map(|at| index.haystacks.row(at));
        assert_eq!(rows, ["host-10\n1\n", "host-9\n3\n", "api\n2\n"]);
    }
}
