//! What need not be read again: activated versions for ever, and the rest within one command.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use tokio::sync::OnceCell;

use super::{
    Properties,
    client::{At, Validation},
    kinds::Id,
    rules::Contents,
    wire::{self, Groups, Hit},
};
use crate::{
    cache::{DiskCache, Recent},
    model::{Access, Fault},
};

const CACHE_NAME: &str = "rule-trees-3";

type Entry = Arc<OnceCell<Arc<Contents>>>;
/// A version, and the queue of those who read it.
type Slot = (Id, u64, Option<Access>);

pub struct Cache {
    disk_cache: DiskCache,
    endpoint: String,
    /// Readers of one version share a request, but a run never waits on a scan's.
    slots: Mutex<BTreeMap<Slot, Entry>>,
    drafts: Recent<(Id, u64), Arc<Contents>>,
    pub groups: Recent<(), Groups>,
    /// By kind, contract and group.
    pub listings: Recent<(&'static str, String, String), Vec<wire::Entry>>,
    /// By the request's body.
    pub searches: Recent<String, Vec<Hit>>,
    pub standings: Recent<Id, Option<Arc<super::ActivationState>>>,
}

impl Cache {
    pub fn new(state_dir: &Path, endpoint: &str) -> Self {
        Self {
            disk_cache: DiskCache::new(state_dir, CACHE_NAME),
            endpoint: endpoint.into(),
            slots: <_>::default(),
            drafts: <_>::default(),
            groups: <_>::default(),
            listings: <_>::default(),
            searches: <_>::default(),
            standings: <_>::default(),
        }
    }

    fn slot(&self, key: (Id, u64, Option<Access>)) -> Entry {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }
}

/// What a version that may still be edited refers to.
pub async fn draft_contents(
    api: &Properties,
    at: At<'_>,
    version: u64,
) -> Result<Arc<Contents>, Fault> {
    Ok(Arc::new(Contents::of(&api.tree(at, version, Validation::Skip).await?.rules)))
}

/// What a version that is or was live refers to. Its tree is read once, ever.
pub async fn live_contents(
    api: &Properties,
    at: At<'_>,
    version: u64,
) -> Result<Arc<Contents>, Fault> {
    let cache = &api.shared.cache;
    let read = async || {
        let account = api.account().await.ok().flatten();
        let account = account.map(|account| format!("{account} {}", cache.endpoint));
        let entry = format!("{}-{version}", at.id);
        if let Some(saved) =
            account.as_ref().and_then(|account| cache.disk_cache.load(account, &entry))
        {
            return Ok(Arc::new(saved));
        }
        let contents = draft_contents(api, at, version).await?;
        account.inspect(|account| cache.disk_cache.save(account, &entry, &contents));
        Ok(contents)
    };
    cache.slot((at.id, version, api.asker.queue())).get_or_try_init(read).await.cloned()
}

pub(super) async fn contents_of(
    api: &Properties,
    standing: &super::ActivationState,
    version: u64,
) -> Result<Arc<Contents>, Fault> {
    if standing.was_live(version) {
        live_contents(api, standing.entry.at(), version).await
    } else {
        let read = draft_contents(api, standing.entry.at(), version);
        let key = (standing.entry.id, version);
        api.shared.cache.drafts.get(key, api.asker.access, api.asker.own(), read).await
    }
}
