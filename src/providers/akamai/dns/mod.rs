//! Edge DNS zones and their records.

mod backup;
mod browse;
mod client;
mod dependents;
mod detail;
mod directory;
mod edit;
mod external_dns;
mod findings;
mod kinds;
mod pages;
mod plan;
mod plan_records;
mod probes;
mod product;
mod rdata;
mod recreate;
mod removal;
mod restore;
mod route;
mod served;
mod site;
mod slot;
mod task;
mod terraform;
mod timeline;
mod trace;
mod traffic;
mod users;
mod wire;
mod witness;

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;
pub use product::PRODUCT;

pub use self::kinds::{RECORDS, ZONES};
use self::{
    client::Client,
    task::{Task, Write},
};
use super::properties::Properties;
use crate::{
    cache::DiskCache,
    config::Settings,
    model::{
        Access, Address, Attempt, Check, Choices, Detail, Fault, Found, Gap, Intent, Interest,
        Network, Observation, Origin, PlanFragment, Probe, Provider, Retirement, Reuse, Row, Scope,
        ServedName, Sink, Step, StepContext, Subject, Timeline, Timing, Trace, Traffic, Undoing,
        Usage, Usages, Want, Window, WriteResult, text,
    },
    transport::{Api, Host, Pacer},
};

const SOURCE: &str = "edge-dns";
/// How many reads of one sort are under way. The pacer limits the requests themselves.
const SIDE_BY_SIDE: usize = 8;

/// What every level of access has in common.
pub(super) struct Shared {
    pacer: Arc<Pacer>,
    timing: Timing,
    endpoint: String,
    /// The records that name other hosts, by zone version.
    pointers: DiskCache,
    /// The version that each zone had when it was last listed.
    versions_seen: DiskCache,
}

impl Shared {
    pub fn new(settings: &Settings, endpoint: &str) -> Self {
        Self {
            pacer: Arc::default(),
            timing: settings.timing,
            endpoint: endpoint.into(),
            pointers: DiskCache::new(&settings.state_dir, "zone-pointers-1"),
            versions_seen: DiskCache::new(&settings.state_dir, "zone-versions-1"),
        }
    }
}

pub(super) struct Dns {
    client: Client,
    properties: Properties,
    shared: Arc<Shared>,
    timing: Timing,
}

impl Dns {
    pub fn new(
        host: &Arc<Host>,
        shared: &Arc<Shared>,
        properties: Properties,
        access: Access,
    ) -> Self {
        Self {
            client: Client(Api::new(host.clone(), shared.pacer.clone(), access)),
            properties,
            shared: shared.clone(),
            timing: shared.timing,
        }
    }

    pub async fn examine(&self) -> Check {
        let zones = self.client.probe().await;
        Check {
            source: SOURCE,
            result: zones.map(|zones| format!("may read {}", text::count(zones, "zone"))),
        }
    }
}

#[async_trait]
impl Provider for Dns {
    fn source(&self) -> &'static str {
        SOURCE
    }

    async fn probe(&self) -> Vec<Probe> {
        probes::run(&self.client.0).await
    }

    async fn scan(&self, scope: &Scope, sink: Sink<'_, Found>) {
        browse::scan(&self.client, scope, sink).await;
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        Ok(self.row(address).await?.iter().map(Row::subject).collect())
    }

    async fn row(&self, address: &Address) -> Result<Option<Row>, Fault> {
        browse::row(&self.client, address).await
    }

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        detail::read(self, address).await
    }

    async fn traffic(&self, of: &Origin, _: Option<Network>, window: Window) -> Vec<Traffic> {
        let measured = match of.address().map(kinds::select) {
            Some(Ok((zone, None))) => traffic::measure(&self.client.0, &zone, window).await,
            Some(Ok((_, Some((name, _))))) => Err(Fault::Failed(format!(
                "no report counts one record; ask about the hostname {name}"
            ))),
            _ => return Vec::new(),
        };
        vec![Traffic::new(of.clone(), None, window, measured)]
    }

    async fn sweep(&self, objects: &[Subject], _: Reuse) -> Usages {
        let mut usages = dependents::of(self, objects).await;
        usages.extend(site::of_edge_hostnames(self, objects).await);
        usages
    }

    async fn retirement(&self, hostnames: &BTreeSet<String>) -> Result<Retirement, Fault> {
        site::retire(self, hostnames).await
    }

    async fn referrers(&self, objects: &[Subject]) -> Usages {
        users::of(self, objects).await
    }

    fn hostname(&self, address: &Address) -> Option<String> {
        let (name, kind) = kinds::select(address).ok()?.1?;
        route::STEERING.contains(&kind.as_str()).then_some(name)
    }

    async fn answering(&self, hostname: &str) -> Result<Vec<Subject>, Gap> {
        route::Resolver::new(&self.client).answering(hostname).await
    }

    async fn trace(&self, hostname: &str) -> Trace {
        trace::of(self, hostname).await
    }

    async fn trace_origin(&self, hostname: &str) -> Trace {
        trace::of_origin(self, hostname).await
    }

    async fn visitors(&self, hostname: &ServedName, server: &Subject) -> Usage {
        users::of_hostname(&route::Resolver::new(&self.client), hostname, server).await
    }

    async fn changes(&self, since: Timestamp, interest: Interest<'_>) -> Timeline {
        match interest {
            Interest::Estate(_) => timeline::of_estate(self, since).await,
            Interest::Chain(links) => timeline::of_chain(self, links, since).await,
        }
    }

    async fn restore(&self, undoing: &Undoing, _: &Choices) -> Result<PlanFragment, Fault> {
        restore::expand(&self.client, undoing).await
    }

    async fn expand(&self, wants: &[Want], choices: &Choices) -> Result<PlanFragment, Fault> {
        plan::expand(&self.client, wants, choices).await
    }

    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        let (client, (zone, _)) = (&self.client, kinds::select(&step.object)?);
        match step.operation()? {
            Task::BackUpRecords(edit) => backup::records(client, &zone, &edit, context).await,
            Task::BackUpZone { version, sets } => {
                backup::zone(client, &zone, &version, sets, context).await
            }
            Task::Edit(edit) => edit::observe(self, &zone, &edit, context).await,
            Task::DeleteZone { version } => {
                removal::observe(client, &zone, &version, context, self.timing).await
            }
            Task::CreateZone { .. } => recreate::observe_zone(client, &zone, context).await,
            Task::FillZone => recreate::observe_records(client, &zone, context).await,
            Task::OutwaitCaches { ttl } => Ok(task::outwait(ttl, context)),
        }
    }

    fn is_draft(&self, intent: &Intent) -> bool {
        matches!(
            Write::of(intent),
            Some(Write::Open { .. } | Write::Stage { .. } | Write::Discard { .. })
        )
    }

    /// A change list may be opened and staged again, so only the last write counts.
    fn repeats<'a>(
        &self,
        _: &Step,
        intent: &Intent,
        context: &'a StepContext,
    ) -> Option<&'a Attempt> {
        let write = Write::of(intent)?;
        context
            .last()
            .filter(|last| Write::of(&last.intent).is_some_and(|it| it.is_same_as(&write)))
    }

    async fn act(&self, step: &Step, intent: &Intent, context: &StepContext) -> WriteResult {
        let send = async {
            let (client, (zone, _)) = (&self.client, kinds::select(&step.object)?);
            let damaged = || step.damaged(&"it has no such write");
            Ok(match (Write::of(intent).ok_or_else(damaged)?, step.operation()?) {
                (Write::Open { .. }, _) => client.open_list(&zone).await,
                (Write::Stage { entry, .. }, Task::Edit(edit)) => {
                    client.stage(&zone, edit.sets.get(entry).ok_or_else(damaged)?).await
                }
                (Write::Submit { .. }, _) => client.submit(&zone).await,
                (Write::Discard { .. }, _) => client.discard(&zone).await,
                (Write::CreateZone, Task::CreateZone { group }) => {
                    recreate::create(client, &zone, group, &context.archive).await?
                }
                (Write::FillZone, _) => recreate::fill(client, &zone, &context.archive).await?,
                (Write::DeleteZone, _) => client.delete_zone(&zone).await,
                (Write::Stage { .. } | Write::CreateZone, _) => return Err(damaged()),
            })
        };
        send.await.unwrap_or_else(|fault: Fault| fault.into())
    }

    async fn tidy(&self, step: &Step, context: &StepContext) -> Result<Option<Intent>, Fault> {
        let Task::Edit(edit) = step.operation()? else { return Ok(None) };
        edit::tidy(&self.client, &kinds::select(&step.object)?.0, &edit, context).await
    }
}
