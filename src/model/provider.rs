//! The connected half of a kind: all that the planner, engine and front ends know of a vendor.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{
    Address, Attempt, Blocker, Choices, Corpus, Detail, Fault, Gap, Glance, Intent, Interest, Kind,
    Network, Observation, Origin, OutgoingRefs, Past, PlanFragment, Retirement, Reuse, Row, Scope,
    ServedName, Step, StepContext, Subject, Timeline, Trace, Traffic, Undoing, Usage, Usages,
    VersionFile, Want, Window, WriteResult,
};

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
