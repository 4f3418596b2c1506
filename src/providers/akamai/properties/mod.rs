//! Property Manager: properties and includes, and what other providers need to know of them.

mod browse;
mod bucket;
mod cache;
mod changes;
mod client;
mod detail;
mod files;
mod history;
pub(super) mod hostnames;
mod kinds;
pub(super) mod listing;
pub(super) mod origins;
mod outgoing_refs;
mod patch;
mod probes;
mod product;
mod rules;
mod search;
mod site;
mod standing;
mod terraform;
pub(super) mod timeline;
mod traffic;
pub(super) mod users;
mod wire;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use async_trait::async_trait;
pub use changes::{NOTIFY, saved_name};
pub use client::At;
pub use hostnames::{Hostname, Served};
use jiff::Timestamp;
pub use kinds::{HOSTNAMES, INCLUDES, Id, PROPERTIES};
pub use origins::Origin;
pub use product::PRODUCT;
use tokio::sync::OnceCell;
pub(super) use traffic::REPORT_PATH;
pub use users::Candidate;

use self::{
    cache::Cache,
    changes::Changes,
    listing::{Directory, LiveDates},
    standing::ActivationState,
};
use crate::{
    cache::Asker,
    config::{ComplianceRecord, Settings},
    lifecycle::{self, Resource},
    model::{
        self, Access, Address, Attempt, Budget, Check, Choices, Detail, Fault, Found, Glance,
        Intent, Interest, Kind, Network, Observation, OutgoingRefs, PlanFragment, Probe, Provider,
        Retirement, Reuse, Row, Scope, Sink, Step, StepContext, Subject, Timeline, Timing, Traffic,
        Undoing, Usage, Usages, VersionFile, Want, Window, WriteResult, text,
    },
    transport::{Api, Host, Pacer, Rate},
};

const SOURCE: &str = "properties";
/// The account has 100 requests a minute and a burst of 1,000, and its pipelines need some of them.
const RATE: u32 = 100;
const BURST: u32 = 800;
const SCAN_RATE: u32 = 50;
const SCAN_BURST: u32 = 550;

/// What every level of access has in common.
pub(super) struct Shared {
    pacer: Arc<Pacer>,
    /// Reports are another API, which does not draw on Property Manager's budget.
    report_pacer: Arc<Pacer>,
    account: OnceCell<Option<String>>,
    group_names: Mutex<HashMap<String, String>>,
    cache: Cache,
    directory: Directory,
    live_dates: LiveDates,
    /// The synchronous form of bulk search has timed out.
    search_is_slow: AtomicBool,
    timing: Timing,
    /// Whom the profile notifies.
    notify: Vec<String>,
    compliance_record: Option<ComplianceRecord>,
}

impl Shared {
    pub fn new(settings: &Settings, endpoint: &str) -> Self {
        let all = Rate::per_minute(RATE, BURST, settings.timing);
        let scans = Rate::per_minute(SCAN_RATE, SCAN_BURST, settings.timing);
        Self {
            pacer: Arc::new(Pacer::with_budget(endpoint, all, scans)),
            report_pacer: Arc::default(),
            account: OnceCell::new(),
            group_names: Mutex::default(),
            directory: Directory::default(),
            live_dates: LiveDates::default(),
            search_is_slow: AtomicBool::new(false),
            timing: settings.timing,
            notify: settings.profile.notify.clone(),
            compliance_record: settings
                .profile
                .akamai
                .as_ref()
                .and_then(|it| it.compliance_record.clone()),
            cache: Cache::new(&settings.state_dir, endpoint),
        }
    }

    pub fn budget(&self, host: &Host) -> Option<Budget> {
        Some(Budget { name: "PAPI", left: host.budget_left(&self.pacer)?, size: SCAN_BURST })
    }
}

/// The provider, and the reader that the other Akamai providers hold.
#[derive(Clone)]
pub struct Properties {
    api: Api,
    /// It does not draw on Property Manager's budget.
    event_viewer: Api,
    reports: Api,
    asker: Asker,
    shared: Arc<Shared>,
}

impl Properties {
    pub(super) fn new(host: &Arc<Host>, shared: &Arc<Shared>, access: Access) -> Self {
        Self {
            api: Api::new(host.clone(), shared.pacer.clone(), access),
            event_viewer: Api::new(host.clone(), Arc::default(), access),
            reports: Api::new(host.clone(), shared.report_pacer.clone(), access),
            asker: Asker::begin(access),
            shared: shared.clone(),
        }
    }

    pub(super) async fn examine(&self) -> Check {
        let result = async {
            self.api.probe(client::request(http::Method::GET, &["groups"])).await?;
            let listing = listing::read(self, &[&PROPERTIES]).await;
            let mut said = format!("may read {}", text::count(listing.entries.len(), "property"));
            if !listing.gaps.is_empty() {
                said += &format!("; cannot read {}", text::count(listing.gaps.len(), "group"));
            }
            if !listing.entries.is_empty() && search::take_census(self).await.is_err() {
                said += "; bulk search does not work, so rule trees are read one by one";
            }
            Ok(said)
        };
        Check { source: SOURCE, result: result.await }
    }
}

#[async_trait]
impl Provider for Properties {
    fn source(&self) -> &'static str {
        SOURCE
    }

    async fn probe(&self) -> Vec<Probe> {
        probes::run(&self.api).await
    }

    async fn scan(&self, scope: &Scope, sink: Sink<'_, Found>) {
        if *scope.kind == HOSTNAMES {
            return site::scan(self, sink).await;
        }
        browse::scan(self, scope.kind, sink).await;
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        if address.as_hostname().is_some() {
            return Ok(self.row(address).await?.iter().map(Row::subject).collect());
        }
        browse::resolve(self, address).await
    }

    async fn row(&self, address: &Address) -> Result<Option<Row>, Fault> {
        match address.as_hostname() {
            Some(name) => Ok(site::detail(self, &name).await?.map(|detail| detail.row)),
            None => browse::read_row(self, address).await,
        }
    }

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        match address.as_hostname() {
            Some(name) => site::detail(self, &name).await,
            None => detail::read(self, address).await,
        }
    }

    fn hostname(&self, address: &Address) -> Option<String> {
        address.as_hostname()
    }

    async fn retirement(&self, hostnames: &BTreeSet<String>) -> Result<Retirement, Fault> {
        site::retire(self, hostnames).await
    }

    async fn glance(&self, address: &Address, since: Timestamp) -> Result<Option<Glance>, Fault> {
        match address.as_hostname() {
            Some(name) => Ok(site::detail(self, &name).await?.map(Glance::from)),
            None => detail::glance(self, address, since).await,
        }
    }

    async fn changes(&self, since: Timestamp, interest: Interest<'_>) -> Timeline {
        match interest {
            Interest::Estate(_) => timeline::of_estate(self, since).await,
            Interest::Chain(links) => {
                timeline::changes_that_dropped(self, &links.unserved, since).await
            }
        }
    }

    async fn versions(&self, address: &Address) -> Result<Vec<String>, Fault> {
        files::names(self, address).await
    }

    async fn files(&self, address: &Address, version: &str) -> Result<Vec<VersionFile>, Fault> {
        files::of_version(self, address, version).await
    }

    async fn traffic(
        &self,
        of: &model::Origin,
        _: Option<Network>,
        window: Window,
    ) -> Vec<Traffic> {
        let measured = match of {
            model::Origin::Hostname(name) => traffic::of_hostname(self, name, window).await,
            model::Origin::Address(it) if it.prefix() == PROPERTIES.prefix => {
                traffic::of_property(self, it, window).await
            }
            model::Origin::Address(_) => return Vec::new(),
        };
        vec![Traffic::new(of.clone(), None, window, measured)]
    }

    async fn departure(
        &self,
        holder: &Address,
        of: &Address,
        window: Window,
    ) -> Option<jiff::Timestamp> {
        traffic::last_departure(self, holder, of, window).await.ok().flatten()
    }

    async fn sweep(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        let mut usages = users::of(self, objects, reuse).await;
        usages.extend(users::sweep_edges(self, objects, reuse).await);
        usages
    }

    async fn referrers(&self, objects: &[Subject]) -> Usages {
        users::look_up_edges(self, objects).await
    }

    async fn recheck(&self, object: &Subject, holders: &[Subject]) -> Usage {
        users::of_holders(self, object, holders).await
    }

    async fn outgoing_refs(&self, kind: &Kind) -> OutgoingRefs {
        outgoing_refs::read(self, kind).await
    }

    async fn is_listed(&self, address: &Address) -> Result<bool, Fault> {
        if let Some(Id::Property(_)) = Id::of(address) {
            return Changes(self).is_listed(address, &<_>::default()).await;
        }
        Ok(!self.resolve(address).await?.is_empty())
    }

    async fn expand(&self, wants: &[Want], choices: &Choices) -> Result<PlanFragment, Fault> {
        Ok(Changes(self).expand(wants, choices).await)
    }

    async fn restore(&self, undoing: &Undoing, choices: &Choices) -> Result<PlanFragment, Fault> {
        Ok(Changes(self).restore(undoing, choices).await)
    }

    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        Changes(self).observe(step, context).await
    }

    fn repeats<'a>(
        &self,
        step: &Step,
        intent: &Intent,
        context: &'a StepContext,
    ) -> Option<&'a Attempt> {
        lifecycle::repeats::<Changes>(step, intent, context)
    }

    async fn act(&self, step: &Step, intent: &Intent, context: &StepContext) -> WriteResult {
        Changes(self).act(step, intent, context).await
    }
}
