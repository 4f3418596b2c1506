//! F5 Distributed Cloud: service policies, and the load balancers and namespaces that list them.

mod browse;
mod certificate;
mod client;
mod credentials;
mod detach;
mod detail;
mod form;
mod gateway;
mod hits;
mod kinds;
mod lists;
mod object;
mod plan;
mod probes;
mod product;
mod recreate;
mod restore;
mod rules;
mod run;
mod search;
mod secrets;
mod task;
mod terraform;
mod timeline;
mod trace;
mod traffic;
mod users;
mod when_empty;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_trait::async_trait;
pub use credentials::VARIABLES;
use jiff::Timestamp;
pub use kinds::{LOAD_BALANCERS, NAMESPACE_POLICIES, POLICIES};
pub use product::PRODUCT;
use tokio::sync::OnceCell;
pub use when_empty::WhenEmpty;

use self::{
    client::Client, credentials::Credentials, gateway::Gateway, lists::Lists, users::Asking,
};
use crate::{
    config::Settings,
    model::{
        Access, Address, Check, Choices, Connection, Corpus, Detail, Fault, Found, Glance,
        Identity, Intent, Interest, Kind, Link, Network, Observation, Origin, OutgoingRefs,
        PlanFragment, Probe, Provider, Retirement, Reuse, Scope, Sink, Step, StepContext, Subject,
        Timeline, Trace, Traffic, Undoing, Usage, Usages, Vendor, Want, Window, WriteResult,
    },
    transport::{Api, Host, Pacer},
};

/// Also the name of its one source.
pub const VENDOR: &str = "f5xc";
const SET_UP: &str = "set F5XC_API_URL and F5XC_API_TOKEN, or VOLT_API_URL with VOLT_API_P12_FILE and \
                      VES_P12_PASSWORD, or save a ~/.vesconfig";

pub fn connect(settings: &Settings) -> Connection {
    let link = match credentials::find(settings) {
        Ok(Some(credentials)) => Link::On(Arc::new(Tenant::new(credentials, settings))),
        Ok(None) => Link::Off(SET_UP),
        Err(error) => Link::Broken(error),
    };
    Connection { vendor: VENDOR, link }
}

struct Tenant {
    host: Arc<Host>,
    pacer: Arc<Pacer>,
    source: String,
    endpoint: String,
    default_namespace: Option<String>,
    id: OnceCell<Option<String>>,
}

impl Tenant {
    fn new(credentials: Credentials, settings: &Settings) -> Self {
        let Credentials { origin, token, trust, source, default_namespace } = credentials;
        let (endpoint, gateway) =
            (origin.authority().into(), Gateway { token, source: source.clone() });
        let host = Arc::new(Host::new(origin, gateway, trust, settings.timing));
        Self {
            host,
            pacer: Arc::default(),
            source,
            endpoint,
            default_namespace,
            id: OnceCell::new(),
        }
    }

    fn client(&self, access: Access) -> Client {
        let api = Api::new(self.host.clone(), self.pacer.clone(), access);
        Client { api, default_namespace: self.default_namespace.clone() }
    }
}

#[async_trait]
impl Vendor for Tenant {
    fn name(&self) -> &'static str {
        VENDOR
    }

    fn origin(&self) -> String {
        format!("{}, for {}", self.source, self.endpoint)
    }

    async fn identity(&self) -> Result<Identity, Fault> {
        let client = self.client(Access::View);
        let account = self.id.get_or_try_init(|| client.tenant()).await?.clone();
        Ok(Identity { vendor: VENDOR.into(), account, endpoint: self.endpoint.clone() })
    }

    async fn examine(&self) -> Vec<Check> {
        vec![Check { source: VENDOR, result: browse::examine(&self.client(Access::View)).await }]
    }

    fn cool_down(&self) -> Option<Duration> {
        self.host.cool_down()
    }

    fn pacing(&self) -> crate::model::Pacing {
        self.host.pacing()
    }

    fn providers(&self, access: Access) -> Vec<Arc<dyn Provider>> {
        let client = self.client(access);
        vec![Arc::new(F5xc { scanned: Lists::new(&client), client })]
    }
}

/// Made anew for each operation.
struct F5xc {
    client: Client,
    /// What this operation's scans have read. Nothing that leads to a write looks here.
    scanned: Lists,
}

#[async_trait]
impl Provider for F5xc {
    fn source(&self) -> &'static str {
        VENDOR
    }

    async fn probe(&self) -> Vec<Probe> {
        probes::run(&self.client).await
    }

    async fn scan(&self, scope: &Scope, sink: Sink<'_, Found>) {
        browse::scan(&self.scanned, scope, sink).await;
    }

    async fn corpus(&self, kind: &'static Kind) -> Corpus {
        search::corpus(&self.scanned, kind).await
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        let object = self.client.find(&kinds::key(address)?).await?;
        Ok(object.iter().map(|(object, _)| object.key.subject()).collect())
    }

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        detail::read(&self.client, &kinds::key(address)?).await
    }

    async fn glance(&self, address: &Address, _: Timestamp) -> Result<Option<Glance>, Fault> {
        trace::glance(&self.scanned, &kinds::key(address)?).await
    }

    async fn retirement(&self, hostnames: &BTreeSet<String>) -> Result<Retirement, Fault> {
        Ok(trace::retirement(&Lists::new(&self.client), hostnames).await)
    }

    async fn receiving(&self, hostname: &str, is_origin: bool) -> Trace {
        trace::serving(&self.scanned, hostname, is_origin).await
    }

    async fn changes(&self, since: Timestamp, interest: Interest<'_>) -> Timeline {
        match interest {
            Interest::Estate(_) => timeline::of_estate(&self.scanned, since).await,
            Interest::Chain(links) => timeline::of_chain(&self.client, links, since).await,
        }
    }

    async fn traffic(&self, of: &Origin, _: Option<Network>, window: Window) -> Vec<Traffic> {
        let Some(Ok(key)) = of.address().map(kinds::key) else { return Vec::new() };
        vec![Traffic::new(
            of.clone(),
            None,
            window,
            hits::measure(&self.client, &key, window).await,
        )]
    }

    async fn sweep(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        // A table's users come from `cached_referrers`, with the lists that its scan has read.
        if reuse == Reuse::Scan {
            return Usages::new();
        }
        let shared: Vec<_> = objects.iter().filter(|it| users::is_shared(it)).cloned().collect();
        users::of(&Lists::new(&self.client), &shared, Asking::Always).await
    }

    async fn referrers(&self, objects: &[Subject]) -> Usages {
        let local: Vec<_> = objects.iter().filter(|it| !users::is_shared(it)).cloned().collect();
        users::of(&Lists::new(&self.client), &local, Asking::Always).await
    }

    async fn recheck(&self, object: &Subject, _holders: &[Subject]) -> Usage {
        users::recheck(&Lists::new(&self.client), object).await
    }

    async fn cached_referrers(&self, objects: &[Subject]) -> Usages {
        users::of(&self.scanned, objects, Asking::WhereNoneIsFound).await
    }

    async fn outgoing_refs(&self, _: &Kind) -> OutgoingRefs {
        users::outgoing_refs(&self.scanned).await
    }

    async fn expand(&self, wants: &[Want], choices: &Choices) -> Result<PlanFragment, Fault> {
        plan::expand(&self.client, wants, choices).await
    }

    async fn restore(&self, undoing: &Undoing, _choices: &Choices) -> Result<PlanFragment, Fault> {
        restore::plan(&self.client, undoing).await
    }

    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        run::observe(&self.client, step, context).await
    }

    async fn act(&self, step: &Step, _intent: &Intent, context: &StepContext) -> WriteResult {
        run::act(&self.client, step, context).await.unwrap_or_else(Into::into)
    }
}
