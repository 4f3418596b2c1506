//! What a provider describes of a kind whose versions are activated on networks.

use async_trait::async_trait;
use serde_json::json;

use super::{
    Fingerprint, Likeness, ObjectPlan, Resource, Reversal, Snapshot, StepView, Submission, Version,
};
use crate::model::{
    Address, Archive, Attempt, Change, Direction, Fault, IdMap, Intent, Network, Observation,
    Operation, OperationId, Past, PerNetwork, Rollback, VersionId, Want, WriteResult,
};

/// An activation or a deactivation that is due.
pub struct Order {
    pub direction: Direction,
    pub network: Network,
    pub submission: Submission,
}

impl Order {
    /// `deactivate version 3 on staging`.
    pub fn summary(&self) -> String {
        let verb = match self.direction {
            Direction::Activating => "activate",
            Direction::Deactivating => "deactivate",
        };
        format!("{verb} version {} on {}", self.submission.version, self.network)
    }
}

/// Whether a backed-up version is present yet in the object that a restore has created.
pub enum Upload {
    Present,
    Due(Intent),
    /// Something else is in its place, which is neither blank nor ours.
    Occupied {
        version: VersionId,
    },
    /// It is there, and the vendor will not activate it.
    Invalid(String),
}

/// An object as a backup has it.
pub struct Saved<T> {
    /// With an empty history.
    pub snapshot: Snapshot<T>,
    /// Oldest first.
    pub versions: Vec<VersionId>,
    pub live: PerNetwork<Option<VersionId>>,
    /// Other objects that had the same name at backup time, so are not a recreation of this one.
    pub namesakes: Vec<Address>,
}

/// What follows the summary of a step, such as `, by fast fallback`.
pub type Remark = Option<String>;

/// Something with versions that are activated on networks, and that a restore can create again.
#[async_trait]
pub trait Activatable: Resource {
    /// Whether the vendor assigns version numbers, so that restored versions are matched to the
    /// backup's by position instead of by name.
    const RENUMBERS: bool;
    /// Whether a restore tries staging before it touches production.
    const STAGES_RESTORES: bool = false;
    /// The `Pragma` value with which the edge says what it serves, and the header that says so.
    const DEBUG_HEADER: Option<(&'static str, &'static str)> = None;

    /// One operation, by the id in its receipt.
    async fn operation(
        &self,
        step: &StepView<'_, Self>,
        direction: Direction,
        id: &str,
    ) -> Result<Option<Operation>, Fault>;

    /// Plans the changes that only this vendor has, and reviews the finished plan. `wants` are all
    /// those of the plan for this provider.
    async fn extend(&self, plan: &mut ObjectPlan<'_, Self>, wants: &[Want]) -> Result<(), Fault>;

    /// Whether [`Self::extend`] plans this change, or the vendor has the call for it.
    fn supports(change: &Change) -> bool;

    fn vet_deactivation(
        &self,
        _plan: &mut ObjectPlan<'_, Self>,
        _network: Network,
        _options: &mut Self::Options,
    ) -> Remark {
        None
    }

    /// Fills in which users a rollback on this network would be for, so that [`Self::serves`] can
    /// tell whether there is anything to do.
    fn keep_scope(_object: &Self::Object, _network: Network, _options: &mut Self::Options) {}

    async fn vet_rollback(
        &self,
        plan: &mut ObjectPlan<'_, Self>,
        network: Network,
        version: &VersionId,
        options: &mut Self::Options,
    ) -> Result<Remark, Fault>;

    /// Says which hostnames a rollback reaches, which it drops, and what it comes to use again.
    async fn weigh_rollback(
        &self,
        _plan: &mut ObjectPlan<'_, Self>,
        _version: &VersionId,
        _rollback: &mut Rollback,
    ) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether the network serves that version as an activation with these options would leave it.
    fn serves(
        snapshot: &Snapshot<Self::Object>,
        network: Network,
        version: &VersionId,
        _options: &Self::Options,
    ) -> bool {
        snapshot.history.live(network) == Some(version)
    }

    /// The version's current digest, to compare with the one recorded in [`super::Made`].
    async fn made_digest(
        &self,
        _snapshot: &Snapshot<Self::Object>,
        _version: &VersionId,
    ) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// For a vendor with no call to deactivate: the progress of its own procedure for that. `None`
    /// means that an ordinary deactivation applies.
    fn take_off(
        _step: &StepView<'_, Self>,
        _snapshot: &Snapshot<Self::Object>,
        _network: Network,
    ) -> Option<Observation> {
        None
    }

    /// The write for an order, with the submission as its data, or else why it cannot be sent.
    async fn prepare(
        &self,
        _step: &StepView<'_, Self>,
        _snapshot: &Snapshot<Self::Object>,
        order: Order,
    ) -> Result<Observation, Fault> {
        Ok(Observation::Ready(Intent { summary: order.summary(), data: json!(order.submission) }))
    }

    /// The submission in an intent, of this release or an earlier one.
    fn submission(intent: &Intent) -> Option<Submission> {
        intent.parse().ok()
    }

    /// Whether two intents of one step ask for the same write, ignoring data such as the baseline.
    fn is_same_write(one: &Intent, other: &Intent) -> bool {
        match (Self::submission(one), Self::submission(other)) {
            (Some(one), Some(other)) => one.version == other.version,
            _ => one.data == other.data,
        }
    }

    async fn submit(
        &self,
        step: &StepView<'_, Self>,
        direction: Direction,
        network: Network,
        intent: &Intent,
    ) -> Result<WriteResult, Fault>;

    async fn cancel(
        &self,
        step: &StepView<'_, Self>,
        _activation: &OperationId,
    ) -> Result<WriteResult, Fault> {
        Err(step.step.damaged(&"this vendor cannot cancel"))
    }

    fn saved(archive: &Archive, address: &Address) -> Result<Saved<Self::Object>, Fault>;

    /// Every object with the name of this one that could stand in the way of creating it.
    async fn namesakes(&self, like: &Snapshot<Self::Object>) -> Result<Vec<Address>, Fault>;

    /// Adds the vendor's own blockers and notices to creating it again.
    async fn vet_creation(
        &self,
        _plan: &mut ObjectPlan<'_, Self>,
        _: &Archive,
    ) -> Result<(), Fault> {
        Ok(())
    }

    async fn create(&self, step: &StepView<'_, Self>) -> Result<WriteResult, Fault>;

    /// Whether the backup's version at this position has been uploaded to the new object.
    async fn compare_upload(
        &self,
        upload: &Uploading<'_, Self>,
        position: usize,
        version: &VersionId,
    ) -> Result<Upload, Fault>;

    async fn upload(
        &self,
        step: &StepView<'_, Self>,
        intent: &Intent,
    ) -> Result<WriteResult, Fault>;

    /// Where the vendor has its own way to deactivate, the version that such a step took off.
    fn taken_off(_past: &Past) -> Option<VersionId> {
        None
    }

    /// Narrows the options of a step in the earlier run to those of its reversal. The error says
    /// why it cannot be reversed.
    fn reverse_options(
        _plan: &ObjectPlan<'_, Self>,
        _reversal: &Reversal<'_>,
        _options: &mut Self::Options,
    ) -> Result<(), &'static str> {
        Ok(())
    }

    /// Whether a version activated since the run has the same content as the one from before it.
    async fn likeness(
        &self,
        _plan: &ObjectPlan<'_, Self>,
        _reversal: &Reversal<'_>,
        _version: &VersionId,
    ) -> Result<Likeness, Fault> {
        Ok(Likeness::Other)
    }

    /// Plans whatever new versions the reversals need, and points them at those.
    fn remake(
        &self,
        _plan: &mut ObjectPlan<'_, Self>,
        _reversals: &mut [Reversal<'_>],
    ) -> Result<(), Fault> {
        Ok(())
    }

    /// Adds the vendor's own blockers and options to a reversal. `false` if it cannot be made.
    async fn vet_reversal(
        &self,
        _plan: &mut ObjectPlan<'_, Self>,
        _reversal: &Reversal<'_>,
        _options: &mut Self::Options,
    ) -> Result<bool, Fault> {
        Ok(true)
    }

    /// What follows the summary of an activation with these options.
    fn scope_remark(_options: &Self::Options) -> Remark {
        None
    }
}

/// What a provider needs to tell how far a restore's uploads have come.
pub struct Uploading<'a, R: Resource> {
    pub archive: &'a Archive,
    pub saved: &'a Saved<R::Object>,
    pub renewed: &'a IdMap,
    pub now: &'a Snapshot<R::Object>,
    /// The versions that it has now, oldest first.
    pub present: &'a [Version],
    /// The object as it was created, if that is known.
    pub born: Option<&'a Fingerprint>,
    /// Our uploads so far, oldest first.
    pub writes: &'a [Attempt],
}
