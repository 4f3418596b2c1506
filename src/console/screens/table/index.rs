//! The orders and search texts of a table so large that making them on a key press would be felt.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;

use crate::{console::widgets::words, model::Cell};

pub struct Index {
    /// For each column, the rows' positions in its order.
    pub orders: Vec<Vec<usize>>,
    pub haystacks: Vec<String>,
}

/// Made on another thread. Whoever needs it sooner waits for the rest.
pub type Coming = Arc<LazyLock<Index, Box<dyn FnOnce() -> Index + Send>>>;

impl Index {
    /// `cells` holds one row after another.
    pub fn begin(cells: Vec<Cell>, columns: usize, now: Timestamp) -> Coming {
        let index: Coming = Arc::new(LazyLock::new(Box::new(move || Self::of(&cells, columns.max(1), now))));
        let early = index.clone();
        // Without the thread it is simply made on first use.
        std::thread::Builder::new().spawn(move || _ = LazyLock::force(&early)).ok();
        index
    }

    fn of(cells: &[Cell], columns: usize, now: Timestamp) -> Self {
        let order = |column: usize| {
            let mut order: Vec<_> = (0..cells.len() / columns).collect();
            order.sort_by_cached_key(|row| cells.get(row * columns + column).cloned().map(words::sort_key));
            order
        };
        Self {
            orders: (0..columns).map(order).collect(),
            haystacks: cells.chunks(columns).map(|row| haystack(row, now)).collect(),
        }
    }
}

/// What a filter searches: a row's cells as they are shown, in lower case.
pub fn haystack(cells: &[Cell], now: Timestamp) -> String {
    cells.iter().map(|cell| words::cell(cell, now) + "\n").collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_has_its_own_order() {
        let cells = [("Host-10", 1), ("host-9", 3), ("api", 2)]
            .map(|(name, ttl)| [Cell::text(name), Cell::Number(ttl)]);
        let index = Index::begin(cells.concat(), 2, Timestamp::UNIX_EPOCH);
        assert_eq!(index.orders, [[2, 1, 0], [0, 2, 1]]);
        assert_eq!(index.haystacks[0], "host-10\n1\n");
    }
}
