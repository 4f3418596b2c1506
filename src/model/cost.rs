//! How many requests a piece of work took.

use std::cell::Cell;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub requests: u32,
    /// Those of them that drew on a budget which the account's pipelines share.
    pub budgeted: u32,
}

tokio::task_local! {
    static SPENT: Cell<Cost>;
}

impl Cost {
    /// Counts the requests that `work` sends.
    pub async fn of<T>(work: impl Future<Output = T>) -> (T, Self) {
        SPENT.scope(Cell::default(), async { (work.await, SPENT.with(Cell::get)) }).await
    }

    /// Adds one request to whatever work is being counted.
    pub fn charge(is_budgeted: bool) {
        let one = Self { requests: 1, budgeted: is_budgeted.into() };
        SPENT.try_with(|spent| spent.set(spent.get() + one)).ok();
    }
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { requests: self.requests + other.requests, budgeted: self.budgeted + other.budgeted }
    }
}
