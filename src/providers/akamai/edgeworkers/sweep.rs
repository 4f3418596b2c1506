//! Finds the live parents of EdgeWorkers. The API has no reverse look-up for them, so each
//! EdgeWorker in the account is asked what it serves: one request, unless that imports something.

use std::{collections::BTreeSet, path::Path, time::Duration};

use futures::future::join_all;

use super::{
    EdgeWorkers,
    browse::{census, unlisted},
    imports::{self, Import},
    kinds::{select, worker_address},
    standing::PartialState,
    wire::{Group, Operation, Phase, Worker},
};
use crate::{
    cache::{DiskCache, Recent},
    model::{Fault, Gap, History, Network, Reuse, Subject, Usage, Usages, distinct_gaps, text},
};

const CACHE_NAME: &str = "bundle-imports-1";

pub struct Cache {
    /// Whether each bundle imports anything. A version's name is never used again.
    disk_cache: DiskCache,
    endpoint: String,
    plain_bundles: Recent<(u64, String), bool>,
    /// The versions of each EdgeWorker that may be serving.
    serving: Recent<u64, BTreeSet<String>>,
    histories: Recent<u64, History>,
    workers: Recent<(), Vec<Worker>>,
    groups: Recent<(), Vec<Group>>,
    pub polls: super::polls::Polls,
}

impl Cache {
    pub fn new(state_dir: &Path, endpoint: &str) -> Self {
        Self {
            disk_cache: DiskCache::new(state_dir, CACHE_NAME),
            endpoint: endpoint.into(),
            plain_bundles: Recent::default(),
            serving: Recent::default(),
            histories: Recent::default(),
            workers: Recent::default(),
            groups: Recent::default(),
            polls: <_>::default(),
        }
    }

    /// Whether the version's bundle imports nothing. `None` if the disk cache does not say.
    pub fn has_no_imports(&self, id: u64, version: &str) -> Option<bool> {
        self.disk_cache.load(&self.endpoint, &entry(id, version))
    }
}

/// A version's name may hold anything, so it is no file name.
fn entry(id: u64, version: &str) -> String {
    format!("{id}-{}", text::sha256(version.as_bytes()))
}

fn versions<'a>(activations: impl IntoIterator<Item = &'a Operation>) -> BTreeSet<String> {
    activations.into_iter().map(|activation| activation.version.clone()).collect()
}

impl EdgeWorkers {
    /// As this command has listed them.
    pub(super) async fn workers(&self) -> Result<Vec<Worker>, Fault> {
        let read = self.client.workers();
        self.shared.cache.workers.get((), self.asker.access, self.asker.own(), read).await
    }

    pub(super) async fn groups(&self) -> Result<Vec<Group>, Fault> {
        let read = self.client.groups();
        self.shared.cache.groups.get((), self.asker.access, self.asker.own(), read).await
    }

    /// Keeps what it finds serving, for a sweep that follows.
    pub(super) async fn partial_state(&self, id: u64) -> PartialState {
        let partial_state = self.client.partial_state(id).await;
        if partial_state.gaps(id).is_empty() {
            self.shared.cache.serving.put(id, Ok(versions(partial_state.standing.serving())));
        }
        self.shared.cache.histories.put(id, partial_state.history());
        partial_state
    }

    pub(super) async fn history(&self, id: u64, reuse: Reuse) -> Result<History, Fault> {
        let read = async { Ok(self.client.histories(id).await?.history()) };
        self.shared.cache.histories.get(id, self.asker.access, reuse, read).await
    }

    /// The versions that are live or being activated, and perhaps one that has since been
    /// deactivated.
    async fn may_serve(&self, id: u64) -> Result<BTreeSet<String>, Fault> {
        let history = self.client.activations_in_sweep(id).await?;
        let last_complete = |network| {
            let on_it = history.iter().filter(|activation| activation.network == network);
            on_it.filter(|it| it.status.is(Phase::Complete)).max_by_key(|it| it.order())
        };
        let open = history.iter().filter(|activation| activation.status.is_open());
        let found = versions(Network::BOTH.into_iter().filter_map(last_complete).chain(open));
        // One empty list is no proof.
        if found.is_empty() { Ok(versions(&self.client.active(id).await?)) } else { Ok(found) }
    }

    /// Whether its bundle is known to import nothing.
    async fn has_no_imports(&self, id: u64, version: &str) -> bool {
        let cache = &self.shared.cache;
        let read = async {
            if let Some(has_no_imports) = cache.has_no_imports(id, version) {
                return Ok(has_no_imports);
            }
            // If the bundle cannot be read, the revisions decide. A gap is reported only if they
            // fail too.
            let Ok(children) = imports::dependencies(&self.client, id, version).await else {
                return Ok(false);
            };
            cache.disk_cache.save(&cache.endpoint, &entry(id, version), &children.is_empty());
            Ok(children.is_empty())
        };
        let for_ever = Reuse::Within(Duration::MAX);
        cache.plain_bundles.get((id, version.into()), self.asker.access, for_ever, read).await
            == Ok(true)
    }

    pub(super) async fn imports(&self, id: u64, reuse: Reuse) -> Result<Vec<Import>, Fault> {
        let serving =
            self.shared.cache.serving.get(id, self.asker.access, reuse, self.may_serve(id));
        if let Ok(serving) = serving.await {
            let reads: Vec<_> =
                serving.iter().map(|version| self.has_no_imports(id, version)).collect();
            if !join_all(reads).await.contains(&false) {
                return Ok(Vec::new());
            }
        }
        match self.client.standing(id).await? {
            Some(standing) => imports::of(self, id, &standing).await,
            None => Ok(Vec::new()),
        }
    }
}

/// What some EdgeWorkers import.
struct Sweep {
    parents: Vec<(Worker, Vec<Import>)>,
    gaps: Vec<Gap>,
}

impl Sweep {
    async fn of(
        provider: &EdgeWorkers,
        workers: Vec<Worker>,
        gaps: Vec<Gap>,
        reuse: Reuse,
    ) -> Self {
        let reads: Vec<_> = workers.iter().map(|it| provider.imports(it.id, reuse)).collect();
        let read = join_all(reads).await;
        let mut sweep = Self { parents: Vec::new(), gaps };
        for (worker, imports) in workers.into_iter().zip(read) {
            match imports {
                Ok(imports) => sweep.parents.push((worker, imports)),
                Err(fault) => sweep.gaps.push(imports::gap(&worker, &fault)),
            }
        }
        sweep
    }

    fn usage(&self, object: &Subject) -> Option<Usage> {
        let (id, version) = select(&object.address).ok()?;
        let is_of_it = |import: &&Import| {
            import.child == id && version.as_ref().is_none_or(|version| import.may_use(version))
        };
        let references = self.parents.iter().flat_map(|(parent, imports)| {
            imports.iter().filter(is_of_it).map(|import| import.reference(parent, object.clone()))
        });
        // What it imports itself has no bearing on who uses it.
        let own = worker_address(id);
        let parents = text::count(self.parents.len(), "EdgeWorker");
        Some(Usage {
            references: references.collect(),
            gaps: self
                .gaps
                .iter()
                .filter(|gap| gap.about.as_ref() != Some(&own))
                .cloned()
                .collect(),
            checked: vec![format!("Checked what is imported by {parents}")],
            ..Usage::default()
        })
    }
}

fn ids(subjects: &[Subject]) -> Vec<u64> {
    subjects.iter().filter_map(|it| Some(select(&it.address).ok()?.0)).collect()
}

/// A list that lacks EdgeWorkers known to exist may lack their parents too, so it is read again.
async fn census_with(provider: &EdgeWorkers, known: &[u64]) -> (Vec<Worker>, Vec<Gap>) {
    let (workers, mut gaps) = census(provider).await;
    if known.iter().all(|id| workers.iter().any(|worker| worker.id == *id)) {
        return (workers, gaps);
    }
    match provider.client.workers().await {
        Ok(again) => (again, gaps),
        Err(fault) => {
            gaps.push(unlisted(&fault));
            (workers, distinct_gaps(gaps))
        }
    }
}

pub async fn parents_of(provider: &EdgeWorkers, objects: &[Subject], reuse: Reuse) -> Usages {
    let ids = ids(objects);
    if ids.is_empty() {
        return Usages::new();
    }
    let (workers, gaps) = census_with(provider, &ids).await;
    let sweep = Sweep::of(provider, workers, gaps, provider.asker.allowing(reuse)).await;
    objects
        .iter()
        .filter_map(|object| Some((object.address.clone(), sweep.usage(object)?)))
        .collect()
}

/// Reads again the EdgeWorkers among the object's holders.
pub async fn recheck(provider: &EdgeWorkers, object: &Subject, holders: &[Subject]) -> Usage {
    let ids = ids(holders);
    if ids.is_empty() {
        return Usage::default();
    }
    let (mut workers, gaps) = census_with(provider, &ids).await;
    workers.retain(|worker| ids.contains(&worker.id));
    Sweep::of(provider, workers, gaps, Reuse::Nothing).await.usage(object).unwrap_or_default()
}
