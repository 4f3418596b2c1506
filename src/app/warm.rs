//! The last known rows, which fill the console while its first scans run. Nothing else reads them.

use std::sync::Arc;

use super::{App, Inventory, Update};
use crate::{model::Scope, providers};

pub const CACHE_NAME: &str = concat!("rows-", env!("CARGO_PKG_VERSION"));
/// More would delay the start that they are to speed up.
const MOST_ROWS: usize = 10_000;

impl App {
    fn account_of(&self, scope: &Scope) -> Option<String> {
        let name = providers::vendor_of(scope.kind.source);
        let vendor =
            self.vendors().find(|vendor| vendor.name() == name && scope.parent.is_none())?;
        Some(vendor.cache_key())
    }

    /// Loads a scope's cached rows. It blocks on the disk.
    pub fn recall(&self, scope: &Scope) -> Option<Update> {
        Some(Update::Recalled(
            scope.clone(),
            self.last_rows.load(&self.account_of(scope)?, scope.kind.name)?,
        ))
    }

    /// Takes a scope's rows now, and returns the slow part: the work of saving them.
    pub fn remember(
        self: &Arc<Self>,
        inventory: &Inventory,
        scope: &Scope,
    ) -> Option<impl FnOnce() + Send + use<>> {
        let (app, account, entry) = (self.clone(), self.account_of(scope)?, scope.kind.name);
        let snapshot = inventory.tables(scope).next()?.snapshot(MOST_ROWS)?;
        Some(move || app.last_rows.save(&account, entry, &snapshot))
    }
}
