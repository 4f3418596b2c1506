//! The connected half of a kind: all that the planner, engine and front ends know of a vendor.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use futures::future::{BoxFuture, join_all};
use jiff::Timestamp;

use super::{
    Address, Attempt, Blocker, Catalog, Choices, Corpus, Detail, Error, Fault, Gap, Glance,
    Identity, Intent, Interest, Kind, Moment, Network, Observation, Origin, OutgoingRefs, Past,
    PlanFragment, Reference, Retirement, Reuse, Row, Scope, ServedName, Step, StepContext, Subject,
    Timeline, Trace, Traffic, Undoing, Usage, Usages, VersionFile, Want, Window, WriteResult,
};

/// Who is asking, in rising order of priority. Only `Run` may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    Background,
    /// A listing that somebody is waiting for.
    Scan,
    View,
    Run,
}

pub struct Connection {
    pub vendor: &'static str,
    pub link: Link,
}

pub enum Link {
    On(Arc<dyn Vendor>),
    /// There are no credentials; the text says how to set them up.
    Off(&'static str),
    /// There are credentials, or something names them, and they cannot be used.
    Broken(Error),
}

/// One set of credentials.
#[async_trait]
pub trait Vendor: Send + Sync {
    fn name(&self) -> &'static str;

    /// Where the credentials came from, and where they lead.
    fn origin(&self) -> String;

    /// Differs between any two set-ups that may see different objects. It needs no request.
    fn cache_key(&self) -> String {
        self.origin()
    }

    async fn identity(&self) -> Result<Identity, Fault>;

    /// Tries each of its APIs once.
    async fn examine(&self) -> Vec<Check>;

    /// How long the vendor has asked us to stay away.
    fn cool_down(&self) -> Option<Duration>;

    fn pacing(&self) -> super::Pacing;

    /// The request budgets that have been drawn on.
    fn budgets(&self) -> Vec<Budget> {
        Vec::new()
    }

    /// Whether the vendor is unused so far and its credentials, such as a default kubeconfig, may
    /// be for something unrelated. Overviews, findings and `doctor` skip it until somebody asks for
    /// one of its kinds.
    fn is_on_standby(&self) -> bool {
        false
    }

    /// The other accounts that these credentials may act in.
    async fn switch_keys(&self) -> Result<Vec<SwitchKey>, Fault> {
        Ok(Vec::new())
    }

    /// What a login gave, for a background process that could not prompt for it again. It is secret.
    fn login(&self) -> Option<serde_json::Value> {
        None
    }

    fn adopt_login(&self, _login: &serde_json::Value) {}

    fn providers(&self, access: Access) -> Vec<Arc<dyn Provider>>;
}

pub struct SwitchKey {
    pub key: String,
    /// The account's.
    pub name: String,
}

/// How many requests an API with a rate limit may still be sent without waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub name: &'static str,
    pub left: u32,
    pub size: u32,
}

/// One line of `doctor`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub source: &'static str,
    /// What may be read, or what is wrong and what to do about it.
    pub result: Result<String, Fault>,
}

pub enum Found {
    /// A later row with the same address replaces an earlier one.
    Rows(Vec<Row>),
    Gap(Gap),
}

/// What a watch reports.
pub enum News {
    Found(Found),
    /// The scan is complete. Whatever follows is a change.
    Listed,
    Gone(Address),
}

pub type Sink<'a, T> = &'a (dyn Fn(T) + Send + Sync);

/// One vendor API, serving the kinds that name it as their source.
#[async_trait]
pub trait Provider: Send + Sync {
    fn source(&self) -> &'static str;

    /// Tests what this provider assumes of its API, by reading a few objects.
    async fn probe(&self) -> Vec<super::Probe> {
        Vec::new()
    }

    /// Streams every row in the scope, and a gap for whatever could not be read.
    async fn scan(&self, scope: &Scope, sink: Sink<'_, Found>);

    /// Scans, then streams each change. Returns once changes can no longer be followed.
    async fn watch(&self, scope: &Scope, sink: Sink<'_, News>) {
        self.scan(scope, &|found| sink(News::Found(found))).await;
        sink(News::Listed);
    }

    /// What a search looks through in one of its kinds.
    async fn corpus(&self, kind: &'static Kind) -> Corpus {
        Corpus::of_scan(self, &Scope::all(kind)).await
    }

    /// The objects that an address could mean, where a name may stand for an id.
    async fn resolve(&self, address: &Address) -> Result<Vec<Subject>, Fault>;

    /// Double-checks when [`Self::resolve`] has found nothing. It should use a different endpoint.
    async fn is_listed(&self, address: &Address) -> Result<bool, Fault> {
        Ok(!self.resolve(address).await?.is_empty())
    }

    /// One row, read afresh; `None` if it does not exist.
    async fn row(&self, address: &Address) -> Result<Option<Row>, Fault> {
        Ok(self.detail(address).await?.map(|detail| detail.row))
    }

    /// `None` if it does not exist.
    async fn detail(&self, address: &Address) -> Result<Option<Detail>, Fault>;

    /// Why the vendor would refuse these credentials its delete, beyond what the row shows.
    async fn refusal(&self, _row: &Row) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// [`Self::detail`] for a trace. Changes older than `since` may lack their author.
    async fn glance(&self, address: &Address, _since: Timestamp) -> Result<Option<Glance>, Fault> {
        Ok(self.detail(address).await?.map(Glance::from))
    }

    /// At least what has changed since then. A chain's activations come with its glances instead.
    async fn changes(&self, _since: Timestamp, _interest: Interest<'_>) -> Timeline {
        Timeline::default()
    }

    /// The versions of a comparable object, oldest first.
    async fn versions(&self, _address: &Address) -> Result<Vec<String>, Fault> {
        Ok(Vec::new())
    }

    /// What one of those versions consists of, with no secret in its text.
    async fn files(&self, _address: &Address, _version: &str) -> Result<Vec<VersionFile>, Fault> {
        Ok(Vec::new())
    }

    /// Searches the whole account for references to the objects, which may be of any kind. A sweep
    /// costs about the same for one object as for many.
    async fn sweep(&self, _objects: &[Subject], _reuse: Reuse) -> Usages {
        Usages::new()
    }

    /// The references that per-object reverse look-ups add to the sweep. The cost grows with the
    /// number of objects.
    async fn referrers(&self, _objects: &[Subject]) -> Usages {
        Usages::new()
    }

    /// Extra look-ups just before a run removes the object. `holders` referred to it recently, so
    /// they are the likeliest to do so again before the vendor's indexes show it.
    async fn recheck(&self, _object: &Subject, _holders: &[Subject]) -> Usage {
        Usage::default()
    }

    /// [`Self::referrers`] for the rows that this value has just scanned. It may reuse what that
    /// scan read, and stop looking once it has found a user.
    async fn cached_referrers(&self, objects: &[Subject]) -> Usages {
        self.referrers(objects).await
    }

    /// The hostname whose visitors this object directs, if it is that sort of object.
    fn hostname(&self, _address: &Address) -> Option<String> {
        None
    }

    /// The objects of this API that give a hostname its address.
    async fn answering(&self, _hostname: &str) -> Result<Vec<Subject>, Gap> {
        Ok(Vec::new())
    }

    /// The links that this API knows from a hostname onwards. Unread nodes are followed from there.
    async fn trace(&self, _hostname: &str) -> Trace {
        Trace::default()
    }

    /// As [`Self::trace`], for a host that a property fetches from.
    async fn trace_origin(&self, _hostname: &str) -> Trace {
        Trace::default()
    }

    /// The objects of this API that take a hostname's requests, however DNS leads there.
    async fn receiving(&self, _hostname: &str, _is_origin: bool) -> Trace {
        Trace::default()
    }

    /// What sends a hostname's visitors to the object that serves it.
    async fn visitors(&self, _hostname: &ServedName, _server: &Subject) -> Usage {
        Usage::default()
    }

    /// The hostnames whose requests reach an object on a network.
    async fn hostnames_behind(
        &self,
        _object: &Subject,
        _network: Network,
    ) -> Result<BTreeSet<ServedName>, Fault> {
        Ok(BTreeSet::new())
    }

    /// What the vendor's report says of a metered object or a hostname: for each network, or only
    /// the one given, where the report tells them apart. Empty if it is not this API's to say.
    async fn traffic(&self, _of: &Origin, _only: Option<Network>, _window: Window) -> Vec<Traffic> {
        Vec::new()
    }

    /// When, within the window, one of this API's objects stopped using another on production.
    async fn departure(
        &self,
        _holder: &Address,
        _of: &Address,
        _: Window,
    ) -> Option<jiff::Timestamp> {
        None
    }

    /// For a holder kind, after a scan of all of it.
    async fn outgoing_refs(&self, _kind: &Kind) -> OutgoingRefs {
        OutgoingRefs::default()
    }

    /// Its part in retiring these hostnames, from fresh reads.
    async fn retirement(&self, _hostnames: &BTreeSet<String>) -> Result<Retirement, Fault> {
        Ok(Retirement::default())
    }

    /// Turns all of a plan's wants for this provider's objects into steps, from fresh reads.
    async fn expand(&self, wants: &[Want], choices: &Choices) -> Result<PlanFragment, Fault>;

    /// The steps that would undo an earlier run's, from fresh reads. Newer work is never overwritten:
    /// it is a blocker. Each step names what it `undoes`, from which the planner orders them.
    async fn restore(&self, undoing: &Undoing, _choices: &Choices) -> Result<PlanFragment, Fault> {
        let lose = |past: &Past| {
            Blocker::new(&past.step.address, format!("`{}` cannot be undone", past.step.summary))
        };
        Ok(PlanFragment {
            lost: undoing.steps.iter().map(lose).collect(),
            ..PlanFragment::default()
        })
    }

    /// Reads, and never writes. It must give a sensible answer at any point of the run, even
    /// before the steps that this one needs.
    async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault>;

    /// Waits until a documented write limit has room, so that the last checks come after the wait.
    async fn await_turn(&self, _step: &Step) {}

    /// Whether the write changes only a draft, so that no user can be affected yet.
    fn is_draft(&self, _intent: &Intent) -> bool {
        false
    }

    /// The earlier write of the step that this one would repeat. Either may have been journalled
    /// by an earlier release, so only their data may be compared.
    fn repeats<'a>(
        &self,
        _step: &Step,
        intent: &Intent,
        context: &'a StepContext,
    ) -> Option<&'a Attempt> {
        context.latest(|earlier| earlier.data == intent.data)
    }

    /// Exactly one write.
    async fn act(&self, step: &Step, intent: &Intent, context: &StepContext) -> WriteResult;

    /// The next write of the step's tidy-up, until none is left.
    async fn tidy(&self, _step: &Step, _context: &StepContext) -> Result<Option<Intent>, Fault> {
        Ok(None)
    }
}

/// Every connected provider, at one level of access.
#[derive(Clone)]
pub struct Providers {
    pub catalog: Catalog,
    pub connected: Vec<Arc<dyn Provider>>,
    /// The sources whose credentials cannot be used, and why.
    pub broken: BTreeMap<&'static str, Error>,
}

impl Providers {
    pub fn get(&self, source: &str) -> Result<&dyn Provider, Error> {
        self.check_unbroken(source)?;
        let found = self.connected.iter().find(|provider| provider.source() == source);
        found.map(AsRef::as_ref).ok_or_else(|| {
            Error::failed(format!(
                "there are no credentials for {source}; `unmoor doctor` says how to set them up, \
                 and `unmoor demo` needs none"
            ))
        })
    }

    pub fn check_unbroken(&self, source: &str) -> Result<(), Error> {
        self.broken.get(source).cloned().map_or(Ok(()), Err)
    }

    pub fn of(&self, address: &Address) -> Result<&dyn Provider, Error> {
        self.get(self.catalog.kind_of(&address.object())?.source)
    }

    /// The one object that an address means, or `None` if there is none.
    pub async fn resolve(&self, address: &Address) -> Result<Option<Subject>, Error> {
        let found = self.of(address)?.resolve(address).await;
        let mut found =
            found.map_err(|fault| Error::failed(format!("cannot read {address}: {fault}")))?;
        if found.len() > 1 {
            let candidates = super::text::list(found.iter().map(|subject| &subject.address));
            return Err(Error::usage(format!(
                "`{address}` is ambiguous; name one of {candidates}"
            )));
        }
        Ok(found.pop())
    }

    /// Replaces each hostname in `detail.uses` with the objects, such as DNS records, that answer
    /// for it.
    pub async fn resolve_hosts(&self, detail: &mut Detail) {
        let by_name: Vec<_> = detail.uses.extract_if(.., |it| it.to.as_host().is_some()).collect();
        let hosts: BTreeSet<_> = by_name.iter().filter_map(|it| it.to.as_host()).collect();
        let mut asked = Vec::new();
        for host in hosts {
            asked.extend(
                self.connected.iter().map(|it| async move { (host, it.answering(host).await) }),
            );
        }
        for (host, answer) in join_all(asked).await {
            let objects = answer.map_err(|gap| detail.gaps.push(gap)).unwrap_or_default();
            for used in by_name.iter().filter(|used| used.to.as_host() == Some(host)) {
                let to = |object: &Subject| Reference { to: object.clone(), ..used.clone() };
                detail.uses.extend(objects.iter().map(to));
            }
        }
    }

    /// The traffic of an object, or of an activation. There is always at least one answer.
    pub async fn traffic(&self, address: &Address, window: Window) -> Vec<Traffic> {
        let object = Origin::from(address.object());
        let network = address.as_activation().map(|(_, network)| network);
        let why = match self.of(address) {
            Ok(provider) => match provider.traffic(&object, network, window).await {
                found if found.is_empty() => "no report counts such objects".into(),
                found => return found,
            },
            Err(error) => error.to_string(),
        };
        vec![Traffic::new(object, network, window, Err(Fault::Failed(why)))]
    }

    pub async fn hostname_traffic(&self, name: &str, window: Window) -> Traffic {
        let hostname = Origin::Hostname(name.into());
        for provider in &self.connected {
            if let Some(found) = provider.traffic(&hostname, None, window).await.pop() {
                return found;
            }
        }
        let why = Fault::Failed("no vendor that is set up reports on hostnames".into());
        Traffic::new(hostname, None, window, Err(why))
    }

    /// Says that there is no such object, and where to look.
    pub fn missing(&self, address: &Address) -> Error {
        match self.catalog.kind_of(address) {
            Ok(kind) => Error::failed(format!(
                "{address} does not exist; `unmoor list {}` shows what does",
                kind.name
            )),
            Err(error) => error,
        }
    }

    /// Who uses each object, asked afresh of every provider. The tables, the findings, the planner
    /// and the engine all ask here, so they cannot disagree.
    pub async fn usages(&self, objects: &[Subject]) -> Usages {
        self.usages_reusing(objects, Reuse::Since(Moment::now())).await
    }

    /// The slow sweep goes first, so that the direct look-ups are as fresh as can be.
    pub async fn usages_reusing(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        let swept = self.sweep(objects, reuse).await;
        merge([swept, self.referrers(objects).await])
    }

    pub async fn referrers(&self, objects: &[Subject]) -> Usages {
        self.gather(objects, |provider| provider.referrers(objects)).await
    }

    pub async fn sweep(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        self.gather(objects, |provider| provider.sweep(objects, reuse)).await
    }

    /// Every direct look-up that comes before the removal of one object.
    pub async fn recheck(&self, object: &Subject, holders: &[Subject]) -> Usage {
        let objects = std::slice::from_ref(object);
        let rechecks = self.connected.iter().map(|provider| provider.recheck(object, holders));
        let (mut usages, rechecked) = futures::join!(
            self.gather(objects, |provider| provider.referrers(objects)),
            join_all(rechecks)
        );
        let mut usage = usages.remove(&object.address).unwrap_or_default();
        for part in rechecked {
            usage.merge(part);
        }
        usage
    }

    /// Who uses each row of a table, with as few requests as still prove that one has no user: an
    /// object is looked up unless the sweep has found a user wherever it is live.
    pub async fn cached_referrers(&self, rows: &[Row]) -> Usages {
        let swept = self.sweep(&Vec::from_iter(rows.iter().map(Row::subject)), Reuse::Scan).await;
        let is_in_use = |row: &Row| {
            swept.get(&row.address).is_some_and(|usage| {
                let is_used = |network| usage.live(network).next().is_some();
                let mut live = row.presences().filter(|(_, presence)| presence.release().is_some());
                is_used(None) && live.all(|(network, _)| is_used(Some(network)))
            })
        };
        let rest: Vec<_> = rows.iter().filter(|row| !is_in_use(row)).map(Row::subject).collect();
        let looked_up = self.gather(&rest, |provider| provider.cached_referrers(&rest)).await;
        merge([swept, looked_up])
    }

    /// Asks every provider, and gives a usage for each of the objects.
    async fn gather<'a>(
        &'a self,
        objects: &[Subject],
        ask: impl Fn(&'a dyn Provider) -> BoxFuture<'a, Usages>,
    ) -> Usages {
        if objects.is_empty() {
            return Usages::new();
        }
        let asked: Vec<_> = self.connected.iter().map(|provider| ask(provider.as_ref())).collect();
        let mut usages = merge(join_all(asked).await);
        for object in objects {
            usages.entry(object.address.clone()).or_default();
        }
        usages
    }
}

fn merge(parts: impl IntoIterator<Item = Usages>) -> Usages {
    let mut usages = Usages::new();
    for (address, usage) in parts.into_iter().flatten() {
        usages.entry(address).or_default().merge(usage);
    }
    usages
}
