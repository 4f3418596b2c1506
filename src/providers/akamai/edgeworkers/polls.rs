//! Polls of the operations of one EdgeWorker, which share a request while several are open.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use super::{EdgeWorkers, wire::Operation};
use crate::{
    cache::Recent,
    model::{Direction, Fault, Reuse},
};

#[derive(Default)]
pub struct Polls {
    /// The deactivations that were open when last read, by EdgeWorker and id.
    open: Mutex<BTreeSet<(u64, String)>>,
    histories: Recent<u64, Vec<Operation>>,
}

impl Polls {
    fn open(&self) -> MutexGuard<'_, BTreeSet<(u64, String)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_one_of_several(&self, key: &(u64, String)) -> bool {
        let open = self.open();
        open.contains(key) && open.iter().filter(|(id, _)| *id == key.0).count() > 1
    }
}

impl EdgeWorkers {
    /// Polls a deactivation. While several are open they share one read of the history, which can
    /// only prolong a wait: completion is always confirmed by a fresh read.
    pub(super) async fn poll_deactivation(
        &self,
        id: u64,
        operation: &str,
        waited: Duration,
    ) -> Result<Option<Operation>, Fault> {
        let polls = &self.shared.cache.polls;
        let key = (id, operation.to_owned());
        if polls.is_one_of_several(&key) {
            let reuse = Reuse::Within(self.shared.timing.poll_after(waited));
            let read = self.client.history(id, Direction::Deactivating);
            let history = polls.histories.get(id, self.asker.access, reuse, read).await;
            let listed = history.into_iter().flatten().find(|it| it.id.to_string() == operation);
            if let Some(open) = listed.filter(|it| it.status.is_open()) {
                return Ok(Some(open));
            }
        }
        let found = self.client.operation(id, Direction::Deactivating, operation).await?;
        if found.as_ref().is_some_and(|it| it.status.is_open()) {
            polls.open().insert(key);
        } else {
            polls.open().remove(&key);
        }
        Ok(found)
    }
}
