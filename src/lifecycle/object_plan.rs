//! One object as it was just read, and its part of a plan.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{
    Job, MissingRight, Precondition, Resource, Right, Snapshot, Task, Version, Wanted, absence,
    deletion::describe_unfamiliar,
};
use crate::model::{
    Action, Address, Caution, Choices, Direction, Fault, Gap, History, Network, PlanFragment, Step,
    StepId, VersionId, text,
};

/// An operation older than this has long since reached every source.
const RECENT: Duration = Duration::from_secs(60 * 60);

pub struct ObjectPlan<'a, R: Resource> {
    /// As its steps name it. A restore keeps the old address, and finds the new one when it runs.
    pub address: &'a Address,
    pub snapshot: &'a Snapshot<R::Object>,
    pub versions: &'a [Version],
    pub choices: &'a Choices,
    pub out: PlanFragment,
    pub(super) resource: &'a R,
    pub(super) rights: &'a R::Rights,
}

/// Rights that cannot be read are only mentioned, in a delete and in its restore alike.
pub(super) async fn read_rights<R: Resource>(
    resource: &R,
    objects: &[Address],
    out: &mut PlanFragment,
) -> R::Rights {
    resource.rights(objects).await.unwrap_or_else(|fault| {
        let source = R::SOURCE;
        out.notice_once(format!(
            "The rights to {source} in each group could not be checked: {fault}"
        ));
        R::Rights::default()
    })
}

/// The object and its versions. Sources that disagree on what is live get a moment to catch up.
pub(super) async fn read<R: Resource>(
    resource: &R,
    address: &Address,
    options: &R::Options,
) -> Result<Option<(Snapshot<R::Object>, Vec<Version>)>, Fault> {
    let find = || {
        let get = || resource.get(address, options);
        absence::find(address, get, || resource.is_listed(address, options))
    };
    let is_disputed = |it: &Snapshot<_>| Network::BOTH.iter().any(|on| it.history.is_disputed(*on));
    let (timing, began) = (resource.timing(), Instant::now());
    let mut found = find().await?;
    if found.as_ref().is_some_and(is_disputed) {
        found = find().await?;
    }
    while found.as_ref().is_some_and(|it| is_disputed(it) && has_recent_operation(&it.history))
        && began.elapsed() < timing.seconds(4)
    {
        tokio::time::sleep(timing.seconds(2)).await;
        found = find().await?;
    }
    let Some(snapshot) = found else { return Ok(None) };
    let mut versions = resource.versions(&snapshot).await?;
    if versions.is_empty() {
        versions = resource.versions(&snapshot).await?;
    }
    Ok(Some((snapshot, versions)))
}

fn has_recent_operation(history: &History) -> bool {
    history.operations.last().is_some_and(|last| is_recent(last.at))
}

pub(super) fn is_recent(at: Option<Timestamp>) -> bool {
    at.is_none_or(|at| text::elapsed(at, Timestamp::now()) < RECENT)
}

impl<'a, R: Resource> ObjectPlan<'a, R> {
    pub fn name(&self) -> &'a str {
        &self.snapshot.subject.name
    }

    pub fn history(&self) -> &'a History {
        &self.snapshot.history
    }

    pub fn object(&self) -> &'a R::Object {
        &self.snapshot.object
    }

    pub fn options(&self) -> R::Options {
        self.resource.options(self.object(), self.choices)
    }

    /// Blocks the plan, with a message of the object's name followed by `why`.
    pub fn block(&mut self, why: &str) {
        self.out.block_once(self.address, format!("{} {why}", self.snapshot.subject));
    }

    pub fn notice(&mut self, what: &str) {
        self.out.notice_once(format!("{} {what}", self.name()));
    }

    pub fn caution(&mut self, id: String, what: &str) {
        self.out.cautions.push(Caution::new(id, format!("{} {what}", self.snapshot.subject)));
    }

    pub fn add(&mut self, step: Step) -> StepId {
        let id = step.id.clone();
        self.out.steps.push(step);
        id
    }

    pub(super) fn require(&mut self, right: Right) {
        if let Some(MissingRight { group, right }) =
            R::missing_right(self.rights, self.object(), right)
        {
            self.block(&format!(
                "is in the group {group}, where the API client lacks {right}; ask an administrator"
            ));
        }
    }

    /// A step on the object itself.
    pub fn step(&self, action: Action, summary: String, operation: impl Serialize) -> Step {
        Step {
            touches: self.snapshot.subject.spellings(),
            operation: json!(operation),
            ..Step::new(R::SOURCE, action, self.address.clone(), summary)
        }
    }

    /// A step that changes what a network serves.
    pub(super) fn network_step(
        &mut self,
        action: Action,
        network: Network,
        summary: String,
        job: Job<R::Options>,
    ) -> Step {
        self.require(Right::Activate);
        let address = self.address.on(network);
        let mut step = self.step(action, summary, job).on(network);
        step.id = StepId::new(action, &address);
        step.address = address;
        step.usual_seconds = match action {
            Action::Activate => self.history().usual_seconds(Direction::Activating, network),
            Action::Deactivate => self.history().usual_seconds(Direction::Deactivating, network),
            _ => None,
        };
        if self.history().is_serial {
            step.needs.extend(self.out.steps.iter().map(|earlier| earlier.id.clone()));
        }
        step
    }

    /// The step that puts a version live, after whatever is in flight.
    pub fn activation(
        &mut self,
        network: Network,
        version: Wanted,
        summary: String,
        options: R::Options,
    ) -> Step {
        self.mention_flight(network);
        self.mention_unfamiliar(network);
        let history = self.history();
        let replaces = history.heading(network).cloned();
        let expects = Precondition::new(history, vec![network]);
        let activates = match &version {
            Wanted::Existing(version) => Some(version.to_string()),
            Wanted::MadeBy(_) | Wanted::CopyOf(_) => None,
        };
        let task = Task::Activate { network, version, replaces, expects };
        Step {
            activates,
            ..self.network_step(Action::Activate, network, summary, Job { task, options })
        }
    }

    /// Says that a step will wait for whatever is in flight.
    pub fn mention_flight(&mut self, network: Network) {
        if let Some(flight) = self.history().obstacle(network) {
            let by = flight.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
            let fate = if flight.deactivates() { "followed, not repeated" } else { "waited out" };
            self.notice(&format!(
                "has {flight}{by} in flight on {} ({}); it is {fate}",
                flight.network, flight.status
            ));
        }
    }

    /// An unknown status is only a caution, so that it cannot block an urgent rollback. It applies
    /// to its own network, and only until a later success shows what that network serves.
    pub(super) fn mention_unfamiliar(&mut self, network: Network) {
        if let Some(operation) = self.history().unfamiliar(network) {
            let subject = &self.snapshot.subject;
            let lost = format!("The state of {subject} is not certain");
            let fault = Fault::Failed(describe_unfamiliar(operation));
            let gap = Gap::in_object(R::SOURCE, &subject.address, "status", &lost, &fault);
            self.out.cautions.push(gap.into());
        }
    }

    pub(super) fn has_version(&self, version: &VersionId) -> bool {
        self.versions.iter().any(|listed| listed.id == *version)
    }
}
