//! Callers that ask the same at once share one request. A caller joins only a request that has
//! yet to be sent, so its reply is never older than the question.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio::sync::watch;

use super::Reply;

/// The reads that are waiting to be sent, keyed by priority, URL and headers.
#[derive(Default)]
pub(super) struct Unsent(Mutex<HashMap<String, watch::Receiver<Option<Reply>>>>);

pub(super) enum Role<'a> {
    Sends(JoinGuard<'a>, watch::Sender<Option<Reply>>),
    /// The channel closes without a reply if the sender fails or gives up.
    Waits(watch::Receiver<Option<Reply>>),
}

/// Others can join until it is dropped.
pub(super) struct JoinGuard<'a> {
    unsent: &'a Unsent,
    key: String,
}

impl Drop for JoinGuard<'_> {
    fn drop(&mut self) {
        self.unsent.reads().remove(&self.key);
    }
}

impl Unsent {
    fn reads(&self) -> MutexGuard<'_, HashMap<String, watch::Receiver<Option<Reply>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn join(&self, key: String) -> Role<'_> {
        let mut reads = self.reads();
        if let Some(reply) = reads.get(&key) {
            return Role::Waits(reply.clone());
        }
        let (sender, reply) = watch::channel(None);
        reads.insert(key.clone(), reply);
        Role::Sends(JoinGuard { unsent: self, key }, sender)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_can_be_joined_only_until_it_is_sent() {
        let unsent = Unsent::default();
        let first = unsent.join("a".into());
        assert!(matches!(unsent.join("a".into()), Role::Waits(_)));
        assert!(matches!(unsent.join("b".into()), Role::Sends(..)));
        drop(first);
        assert!(matches!(unsent.join("a".into()), Role::Sends(..)));
    }
}
