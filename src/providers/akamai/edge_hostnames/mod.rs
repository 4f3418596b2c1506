//! The Edge Hostnames API. Property Manager and Edge DNS each say what of theirs uses one.

mod client;
mod kind;
mod probes;
mod product;
mod resource;
mod users;

use async_trait::async_trait;
pub use kind::{EDGE_HOSTNAMES, name_of, subject};
pub use product::PRODUCT;

use super::{gtm::Gtm, properties::Properties};
use crate::{
    lifecycle::{Resource, plain},
    model::{
        Address, Choices, Detail, Fault, Found, Gap, Intent, Observation, PlanFragment, Probe,
        Provider, Reuse, Row, Scope, Sink, Step, StepContext, Subject, Timing, Undoing, Usages,
        Want, WriteResult,
    },
    transport::Api,
};

const SOURCE: &str = "edge-hostnames";

struct EdgeHostnames {
    api: Api,
    properties: Properties,
    timing: Timing,
}

#[async_trait]
impl Provider for EdgeHostnames {
    fn source(&self) -> &'static str {
        SOURCE
    }

    async fn probe(&self) -> Vec<Probe> {
        probes::run(&self.api).await
    }

    async fn scan(&self, _scope: &Scope, sink: Sink<'_, Found>) {
        sink(match self.list().await {
            Ok(all) => Found::Rows(all.iter().map(client::EdgeHostname::row).collect()),
            Err(fault) => {
                Found::Gap(Gap::new(SOURCE, SOURCE, "Edge hostnames are unknown", &fault))
            }
        });
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        Ok(self.row(address).await?.iter().map(Row::subject).collect())
    }

    async fn is_listed(&self, address: &Address) -> Result<bool, Fault> {
        Resource::is_listed(self, address, &()).await
    }

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        Ok(self.find(address).await?.map(|found| found.detail()))
    }

    async fn sweep(&self, objects: &[Subject], _reuse: Reuse) -> Usages {
        users::in_gtm(&Gtm::new(self.api.clone()), objects).await
    }

    async fn expand(&self, wants: &[Want], choices: &Choices) -> Result<PlanFragment, Fault> {
        Ok(plain::expand(self, wants, choices).await)
    }

    async fn restore(&self, undoing: &Undoing, _: &Choices) -> Result<PlanFragment, Fault> {
        plain::restore(self, undoing).await
    }

    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        plain::observe(self, step, context).await
    }

    async fn act(&self, step: &Step, _: &Intent, context: &StepContext) -> WriteResult {
        plain::act(self, step, context).await
    }
}
