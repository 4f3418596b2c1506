//! Gardener: the Shoots of one garden cluster, reached through a kubeconfig.

mod approval;
mod client;
mod conventions;
mod detail;
mod findings;
mod kind;
mod kubeconfig;
mod list;
mod login;
mod namespaces;
mod plan;
mod plugin;
mod probes;
mod product;
mod proxy;
mod restore;
mod run;
mod shoot;
mod task;
mod terraform;
mod timeline;
mod watch;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
pub use kind::SHOOTS;
pub use product::PRODUCT;

use self::{
    client::{Client, Garden},
    kubeconfig::Source,
};
use crate::{
    config::Settings,
    model::{
        Access, Address, Attempt, Check, Choices, Connection, Detail, Error, Fault, Found,
        Identity, Intent, Interest, Link, News, Observation, PlanFragment, Probe, Provider, Row,
        Scope, Sign, Sink, Step, StepContext, Subject, Timeline, Undoing, Usages, Vendor, Want,
        WriteResult,
    },
};

pub const VENDOR: &str = "gardener";
const SOURCE: &str = "gardener";
const SET_UP: &str = "name the garden cluster's kubeconfig in KUBECONFIG (--kubeconfig), and its context in the profile (--context)";

pub fn connect(settings: &Settings) -> Connection {
    let is_flagged = settings.flags.kubeconfig.is_some() || settings.flags.context.is_some();
    let is_named = is_flagged || settings.profile.gardener.is_some();
    let profile = settings.profile.gardener.clone().unwrap_or_default();
    let loaded = match Source::find(settings, &profile) {
        Some(source) => source.load(&settings.environment),
        None if is_named => Err(format!("there is no kubeconfig; {SET_UP}")),
        None => return Connection { vendor: VENDOR, link: Link::Off(SET_UP) },
    };
    let link = match loaded {
        Err(why) if is_flagged => Link::Broken(Error::failed(why)),
        // Shoots refer to nothing of other vendors, so an unusable kubeconfig must not block work
        // on those.
        loaded => {
            let garden =
                loaded.map(|cluster| Garden::new(cluster, profile.namespaces, settings.timing));
            Link::On(Arc::new(Gardener {
                garden: garden.map(Arc::new).map_err(Fault::Failed),
                is_named,
            }))
        }
    };
    Connection { vendor: VENDOR, link }
}

struct Gardener {
    garden: Result<Arc<Garden>, Fault>,
    is_named: bool,
}

impl Gardener {
    fn client(&self, access: Access) -> Result<Client, Fault> {
        self.garden.clone().map(|garden| Client::new(garden, access))
    }
}

#[async_trait]
impl Vendor for Gardener {
    fn name(&self) -> &'static str {
        VENDOR
    }

    fn origin(&self) -> String {
        match &self.garden {
            Err(why) => why.to_string(),
            Ok(garden) if self.is_on_standby() => format!(
                "{}; it may be any cluster, so name it with --context or the profile's `gardener`, or ask for `shoots`",
                garden.origin
            ),
            Ok(garden) => garden.origin.clone(),
        }
    }

    fn cache_key(&self) -> String {
        self.garden
            .iter()
            .map(|garden| format!("{} {:?}", garden.origin, garden.namespaces))
            .collect()
    }

    async fn identity(&self) -> Result<Identity, Fault> {
        Ok(Identity {
            vendor: VENDOR.into(),
            account: None,
            endpoint: self.garden.clone()?.endpoint.clone(),
        })
    }

    async fn examine(&self) -> Vec<Check> {
        let result = async { namespaces::examine(&self.client(Access::View)?).await };
        vec![Check { source: SOURCE, result: result.await }]
    }

    fn cool_down(&self) -> Option<Duration> {
        self.garden.as_ref().ok()?.host.cool_down()
    }

    fn pacing(&self) -> crate::model::Pacing {
        self.garden.as_ref().map(|garden| garden.host.pacing()).unwrap_or_default()
    }

    fn login(&self) -> Option<serde_json::Value> {
        serde_json::to_value(self.garden.as_ref().ok()?.login.last_credential()?).ok()
    }

    fn adopt_login(&self, login: &serde_json::Value) {
        if let (Ok(garden), Ok(credential)) = (&self.garden, serde_json::from_value(login.clone()))
        {
            garden.login.adopt(credential);
        }
    }

    fn is_on_standby(&self) -> bool {
        !self.is_named && !self.garden.as_ref().is_ok_and(|garden| garden.login.was_used())
    }

    fn providers(&self, access: Access) -> Vec<Arc<dyn Provider>> {
        vec![Arc::new(Shoots(self.client(access)))]
    }
}

struct Shoots(Result<Client, Fault>);

impl Shoots {
    fn client(&self) -> Result<&Client, Fault> {
        self.0.as_ref().map_err(Clone::clone)
    }

    async fn list(&self, sink: Sink<'_, Found>) -> Vec<list::Bookmark> {
        match self.client() {
            Ok(client) => list::all(client, sink).await,
            Err(fault) => {
                sink(Found::Gap(list::gap(None, &fault)));
                Vec::new()
            }
        }
    }
}

#[async_trait]
impl Provider for Shoots {
    fn source(&self) -> &'static str {
        SOURCE
    }

    async fn probe(&self) -> Vec<Probe> {
        match self.client() {
            Ok(client) => probes::run(client).await,
            Err(_) => Vec::new(),
        }
    }

    async fn scan(&self, _scope: &Scope, sink: Sink<'_, Found>) {
        self.list(sink).await;
    }

    async fn watch(&self, _scope: &Scope, sink: Sink<'_, News>) {
        let bookmarks = self.list(&|found| sink(News::Found(found))).await;
        sink(News::Listed);
        if let Ok(client) = self.client() {
            watch::follow(&client.in_background(), bookmarks, sink).await;
        }
    }

    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault> {
        Ok(self
            .client()?
            .shoot(address)
            .await?
            .iter()
            .map(|shoot| kind::row(shoot).subject())
            .collect())
    }

    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault> {
        self.client()?.manifest(address).await?.as_ref().map(detail::of).transpose()
    }

    async fn refusal(&self, row: &Row) -> Result<Option<String>, Fault> {
        let is_armed = row.signs().iter().any(|sign| matches!(sign, Sign::Armed(_)));
        let is_refused = is_armed && approval::refuses_caller(self.client()?, &row.address).await?;
        Ok(is_refused
            .then(|| format!("You confirmed it, and its delete {}", approval::SECOND_PERSON)))
    }

    async fn changes(&self, since: Timestamp, interest: Interest<'_>) -> Timeline {
        match (self.client(), interest) {
            (Ok(client), Interest::Estate(_)) => timeline::of_estate(client, since).await,
            (Ok(client), Interest::Chain(links)) => timeline::of_chain(client, links).await,
            (Err(fault), Interest::Estate(_)) => Timeline::unreadable(list::gap(None, &fault)),
            (Err(_), Interest::Chain(_)) => Timeline::default(),
        }
    }

    /// A Shoot refers to nothing that another kind could be.
    async fn referrers(&self, _objects: &[Subject]) -> Usages {
        Usages::new()
    }

    async fn expand(&self, wants: &[Want], _choices: &Choices) -> Result<PlanFragment, Fault> {
        plan::expand(self.client()?, wants).await
    }

    async fn restore(&self, undoing: &Undoing, _choices: &Choices) -> Result<PlanFragment, Fault> {
        restore::expand(self.client()?, undoing).await
    }

    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        run::observe(self.client()?, step, context).await
    }

    fn repeats<'a>(
        &self,
        _: &Step,
        intent: &Intent,
        context: &'a StepContext,
    ) -> Option<&'a Attempt> {
        context.last().filter(|last| run::is_same_write(&last.intent, intent))
    }

    async fn act(&self, step: &Step, intent: &Intent, _context: &StepContext) -> WriteResult {
        let sent = async { run::act(self.client()?, step, intent).await };
        sent.await.unwrap_or_else(|why| WriteResult::refused(why.to_string()))
    }

    async fn tidy(&self, step: &Step, context: &StepContext) -> Result<Option<Intent>, Fault> {
        run::tidy(self.client()?, step, context).await
    }
}
