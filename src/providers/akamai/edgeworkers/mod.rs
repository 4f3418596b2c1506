//! EdgeWorkers and their versions.

mod browse;
mod bundle;
mod changes;
mod client;
mod detail;
mod files;
mod history;
mod imports;
mod kinds;
mod polls;
mod probes;
mod product;
mod standing;
mod sweep;
mod terraform;
mod timeline;
mod traffic;
mod users;
mod wire;

use std::sync::{Arc, atomic::AtomicUsize};

use async_trait::async_trait;
use jiff::Timestamp;
pub use product::PRODUCT;

use self::{client::Client, imports::KnownPlain, sweep::Cache};
pub use kinds::{EDGEWORKERS, VERSIONS};

use crate::{
    cache::{Asker, Recent},
    config::Settings,
    lifecycle::{self, Resource, Survey},
    model::{
        Access, Action, Address, Attempt, Check, Choices, Corpus, Detail, Fault, Found, Glance,
        Intent, Interest, Kind, Network, Observation, Origin, PerNetwork, PlanFragment, Probe,
        Provider, Reuse, Row, Scope, ServedName, Sink, Step, StepContext, Subject, Timeline,
        Timing, Traffic, Undoing, Usage, Usages, VersionFile, Want, Window, WriteResult, text,
    },
    providers::akamai::properties::Properties,
    transport::{Api, Host, Pacer, RateLimit},
};

const SOURCE: &str = "edgeworkers";
/// For each network. Whether deactivations count is not documented, so they do here.
const ACTIVATIONS_A_MINUTE: u32 = 20;
const UPLOADS_A_MINUTE: u32 = 20;

/// What every level of access has in common.
pub(super) struct Shared {
    pacer: Arc<Pacer>,
    activations: PerNetwork<RateLimit>,
    uploads: RateLimit,
    known_plain: KnownPlain,
    cache: Cache,
    /// For the steps of a prune.
    surveys: Recent<u64, Option<Arc<Survey>>>,
    timing: Timing,
}

impl Shared {
    pub fn new(settings: &Settings, endpoint: &str) -> Self {
        let timing = settings.timing;
        let limit = |_| RateLimit::per_minute(ACTIVATIONS_A_MINUTE, ACTIVATIONS_A_MINUTE, timing);
        Self {
            pacer: Arc::default(),
            activations: PerNetwork::from_fn(limit),
            uploads: RateLimit::per_minute(UPLOADS_A_MINUTE, UPLOADS_A_MINUTE, timing),
            known_plain: <_>::default(),
            surveys: Recent::default(),
            cache: Cache::new(&settings.state_dir, endpoint),
            timing,
        }
    }
}

pub(super) struct EdgeWorkers {
    client: Client,
    properties: Properties,
    asker: Asker,
    /// How many EdgeWorkers this command has traced.
    outlines: AtomicUsize,
    shared: Arc<Shared>,
}

impl EdgeWorkers {
    pub fn new(
        host: &Arc<Host>,
        shared: &Arc<Shared>,
        properties: Properties,
        access: Access,
    ) -> Self {
        Self {
            client: Client(Api::new(host.clone(), shared.pacer.clone(), access)),
            properties,
            asker: Asker::begin(access),
            outlines: AtomicUsize::new(0),
            shared: shared.clone(),
        }
    }

    pub async fn account(&self) -> Result<Option<String>, Fault> {
        Ok(self.client.workers().await?.into_iter().find_map(|worker| worker.account_id))
    }

    pub async fn examine(&self) -> Check {
        let result = async {
            let workers = text::count(self.client.probe().await?.len(), "EdgeWorker");
            let groups = self.client.groups().await.unwrap_or_default();
            let with = |right| groups.iter().filter(|group| group.allows(right)).count();
            Ok(format!(
                "may read {workers}; of {}, may view {}, activate in {} and delete in {}",
                text::count(groups.len(), "group"),
                with(wire::VIEW),
                with(wire::ACTIVATE),
                with(wire::right_to_delete(&groups)),
            ))
        };
        Check { source: SOURCE, result: result.await }
    }
}

#[async_trait]
impl Provider for EdgeWorkers {
    fn source(&self) -> &'static str {
        SOURCE
    }

    async fn probe(&self) -> Vec<Probe> {
        probes::run(&self.client.0).await
    }

    async fn scan(&self, scope: &Scope, sink: Sink<'_, Found>) {
        browse::scan(self, scope, sink).await;
    }

    /// A scan would read each one's histories, which hold no name.
    async fn corpus(&self, _: &'static Kind) -> Corpus {
        let (workers, gaps) = browse::census(self).await;
        let mut corpus = Corpus { passages: Vec::new(), gaps };
        for worker in workers {
            corpus.add_name(&worker.subject());
        }
        corpus
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        browse::resolve(self, address).await
    }

    async fn row(&self, address: &Address) -> Result<Option<Row>, Fault> {
        browse::row(self, address).await
    }

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        detail::read(self, address).await
    }

    async fn glance(&self, address: &Address, _: Timestamp) -> Result<Option<Glance>, Fault> {
        detail::glance(self, address).await
    }

    async fn changes(&self, _: Timestamp, interest: Interest<'_>) -> Timeline {
        match interest {
            Interest::Estate(reuse) => timeline::of_estate(self, reuse).await,
            Interest::Chain(_) => Timeline::default(),
        }
    }

    async fn hostnames_behind(
        &self,
        object: &Subject,
        network: Network,
    ) -> Result<std::collections::BTreeSet<ServedName>, Fault> {
        timeline::hostnames(self, object, network).await
    }

    async fn versions(&self, address: &Address) -> Result<Vec<String>, Fault> {
        let versions = self.client.versions(kinds::select(address)?.0).await?;
        Ok(versions.into_iter().map(|listed| listed.version).collect())
    }

    async fn files(&self, address: &Address, version: &str) -> Result<Vec<VersionFile>, Fault> {
        let bundle = self.client.bundle(kinds::select(address)?.0, version).await?;
        files::of(&bundle).map_err(|_| {
            Fault::Failed(format!("the bundle of version {version} cannot be unpacked"))
        })
    }

    async fn traffic(&self, of: &Origin, only: Option<Network>, window: Window) -> Vec<Traffic> {
        match of.address() {
            Some(object) => traffic::of(&self.client, object, only, window).await,
            None => Vec::new(),
        }
    }

    async fn sweep(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        sweep::parents_of(self, objects, reuse).await
    }

    async fn recheck(&self, object: &Subject, holders: &[Subject]) -> Usage {
        sweep::recheck(self, object, holders).await
    }

    async fn referrers(&self, objects: &[Subject]) -> Usages {
        users::of(self, objects).await
    }

    async fn is_listed(&self, address: &Address) -> Result<bool, Fault> {
        if kinds::select(address).is_ok_and(|(_, version)| version.is_none()) {
            return Resource::is_listed(self, address, &<_>::default()).await;
        }
        Ok(!self.resolve(address).await?.is_empty())
    }

    async fn expand(&self, wants: &[Want], choices: &Choices) -> Result<PlanFragment, Fault> {
        Ok(lifecycle::expand(self, wants, choices).await)
    }

    async fn restore(&self, undoing: &Undoing, choices: &Choices) -> Result<PlanFragment, Fault> {
        Ok(lifecycle::restore(self, undoing, choices).await)
    }

    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        lifecycle::observe(self, step, context).await
    }

    fn repeats<'a>(
        &self,
        step: &Step,
        intent: &Intent,
        context: &'a StepContext,
    ) -> Option<&'a Attempt> {
        lifecycle::repeats::<Self>(step, intent, context)
    }

    async fn await_turn(&self, step: &Step) {
        match (step.action, step.address.as_activation()) {
            (Action::Activate | Action::Deactivate, Some((_, network))) => {
                self.shared.activations[network].take().await
            }
            (Action::Upload, _) => self.shared.uploads.take().await,
            _ => {}
        }
    }

    async fn act(&self, step: &Step, intent: &Intent, context: &StepContext) -> WriteResult {
        lifecycle::act(self, step, intent, context).await
    }
}
