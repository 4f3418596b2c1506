//! Cloudlet policies, legacy and shared.

mod browse;
mod changes;
mod client;
mod detail;
mod history;
mod kinds;
mod paging;
mod policy;
mod probes;
mod product;
mod rules;
mod search;
mod terraform;
mod timeline;
mod users;
mod v2;
mod v3;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
pub use kinds::CLOUDLETS;
pub use product::PRODUCT;

use self::{
    client::Client,
    kinds::{Family, Key},
};
use super::properties::Properties;
use crate::{
    lifecycle::{self, Resource},
    model::{
        Access, Action, Address, Attempt, Check, Choices, Corpus, Detail, Fault, Found, Glance,
        Intent, Interest, Kind, Network, Observation, PlanFragment, Probe, Provider, Row, Scope,
        ServedName, Sink, Step, StepContext, Subject, Timeline, Timing, Undoing, Usages,
        VersionFile, Want, WriteResult,
    },
    transport::{Api, Host, Pacer, RateLimit},
};

const SOURCE: &str = "cloudlets";
/// How many policies a scan has under way. The pacer limits the requests themselves.
const SIDE_BY_SIDE: usize = 32;

/// What every level of access has in common.
pub(super) struct Limits {
    pacer: Arc<Pacer>,
    legacy_activations: RateLimit,
    shared_activations: RateLimit,
    timing: Timing,
}

impl Limits {
    pub fn new(timing: Timing) -> Self {
        let a_minute = |calls| RateLimit::per_minute(calls, calls, timing);
        Self {
            pacer: Arc::default(),
            legacy_activations: a_minute(30),
            shared_activations: a_minute(10),
            timing,
        }
    }
}

pub(super) struct Cloudlets {
    client: Client,
    properties: Properties,
    limits: Arc<Limits>,
}

impl Cloudlets {
    pub fn new(
        host: &Arc<Host>,
        limits: &Arc<Limits>,
        properties: Properties,
        access: Access,
    ) -> Self {
        Self {
            client: Client(Api::new(host.clone(), limits.pacer.clone(), access)),
            properties,
            limits: limits.clone(),
        }
    }

    pub async fn examine(&self) -> [Check; 2] {
        let check = async |source, family| Check {
            source,
            result: self.client.probe(family).await.map(|()| format!("may read {family} policies")),
        };
        futures::join!(check("cloudlets v2", Family::Legacy), check("cloudlets v3", Family::Shared))
            .into()
    }
}

#[async_trait]
impl Provider for Cloudlets {
    fn source(&self) -> &'static str {
        SOURCE
    }

    async fn probe(&self) -> Vec<Probe> {
        probes::run(&self.client.0).await
    }

    async fn scan(&self, _scope: &Scope, sink: Sink<'_, Found>) {
        browse::scan(&self.client, sink).await;
    }

    async fn corpus(&self, _: &'static Kind) -> Corpus {
        search::corpus(&self.client).await
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        browse::resolve(&self.client, address).await
    }

    async fn row(&self, address: &Address) -> Result<Option<Row>, Fault> {
        let Some(mut policy) = self.client.record(Key::of(address)?).await? else {
            return Ok(None);
        };
        Ok(Some(browse::complete(&self.client, &mut policy).await.0))
    }

    async fn glance(&self, address: &Address, _: Timestamp) -> Result<Option<Glance>, Fault> {
        timeline::glance(&self.client, Key::of(address)?).await
    }

    async fn changes(&self, since: Timestamp, interest: Interest<'_>) -> Timeline {
        match interest {
            Interest::Estate(_) => timeline::of_estate(&self.client, since).await,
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

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        detail::read(&self.client, Key::of(address)?).await
    }

    async fn versions(&self, address: &Address) -> Result<Vec<String>, Fault> {
        let versions = self.client.versions(Key::of(address)?).await?;
        Ok(versions.iter().map(|version| version.number.to_string()).collect())
    }

    async fn files(&self, address: &Address, version: &str) -> Result<Vec<VersionFile>, Fault> {
        rules::files(&self.client, Key::of(address)?, version).await
    }

    async fn referrers(&self, objects: &[Subject]) -> Usages {
        users::of(&self.client, &self.properties, objects).await
    }

    async fn is_listed(&self, address: &Address) -> Result<bool, Fault> {
        if Key::of(address).is_ok() {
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
        if let (Action::Activate | Action::Deactivate, Ok(key)) =
            (step.action, Key::of(&step.object))
        {
            let Limits { legacy_activations, shared_activations, .. } = &*self.limits;
            if key.is_legacy() { legacy_activations } else { shared_activations }.take().await;
        }
    }

    async fn act(&self, step: &Step, intent: &Intent, context: &StepContext) -> WriteResult {
        lifecycle::act(self, step, intent, context).await
    }
}
