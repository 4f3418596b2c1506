//! One step as it runs: the reads and the drift checks that every task shares.

use super::{Precondition, Resource, Retention, Snapshot, absence, precondition::Intrusion};
use crate::model::{Action, Address, Fault, Observation, Step, StepContext, StepId, VersionId};

pub struct StepView<'a, R: Resource> {
    pub resource: &'a R,
    pub step: &'a Step,
    pub context: &'a StepContext,
    pub options: &'a R::Options,
}

impl<R: Resource> StepView<'_, R> {
    /// Where the object is now, which after a restore is not where the plan names it.
    pub fn address(&self) -> &Address {
        self.context.renewed.current(&self.step.object)
    }

    /// `None` if two reads agree that it is gone.
    pub async fn read(&self) -> Result<Option<Snapshot<R::Object>>, Fault> {
        let (resource, address, options) = (self.resource, self.address(), self.options);
        let get = || resource.get(address, options);
        absence::find(address, get, || resource.is_listed(address, options)).await
    }

    pub fn awaits_creation(&self) -> bool {
        self.follows(Action::Create, &self.step.object)
            && !self.context.renewed.has(&self.step.object)
    }

    pub(super) fn follows(&self, action: Action, address: &Address) -> bool {
        self.step.needs.contains(&StepId::new(action, address))
    }

    /// Reports drift. `what` follows the object's address in the message: `was deleted`.
    pub fn changed(&self, what: &str) -> Observation {
        Observation::Changed(format!("{} {what} after the plan was made", self.address()))
    }

    /// Somebody else's activation, unless it is of the `wanted` version.
    pub async fn new_activation(
        &self,
        snapshot: &Snapshot<R::Object>,
        expects: &Precondition,
        wanted: Option<&VersionId>,
    ) -> Option<Observation> {
        let Intrusion { network, version, operation } =
            expects.intrusion(&snapshot.history, wanted)?;
        let author = operation.and_then(|operation| operation.by.as_deref());
        let mut facts = Vec::new();
        if let Some(operation) = operation {
            facts.extend([operation.to_string(), operation.status.clone()]);
            facts.extend(operation.notified.iter().map(|whom| format!("notifying {whom}")));
        }
        // Whoever edited a version need not be the one who activated it.
        if author.is_none() {
            let editor = self.resource.editor(snapshot, version).await;
            facts.extend(editor.map(|editor| format!("edited by {editor}")));
        }
        let facts =
            if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
        Some(Observation::Changed(format!(
            "{} activated version {version} of {} on {network} after the plan was made{facts}",
            author.unwrap_or("somebody"),
            self.address(),
        )))
    }

    /// Stops the step if the delete would destroy a version that the plan did not see, or that is
    /// not in the backup.
    pub(super) async fn unsaved_work(
        &self,
        snapshot: &Snapshot<R::Object>,
        expects: &Precondition,
    ) -> Result<Option<Observation>, Fault> {
        let Some(content) = &expects.content else { return Ok(None) };
        let mut versions = self.resource.versions(snapshot).await?;
        // An empty list would hide a new version as well as the known ones.
        if versions.is_empty() && !content.0.is_empty() {
            versions = self.resource.versions(snapshot).await?;
        }
        versions.retain(|version| version.retention != Retention::Never);
        if let Some(new) = content.new_work(self.resource, snapshot, &versions).await? {
            return Ok(Some(self.saved_by(snapshot, &new.id, new.by.clone()).await));
        }
        Ok(versions.iter().find_map(|version| self.unsaved(&version.id)))
    }

    /// Stops a removal whose version the backup lacks.
    pub(super) fn unsaved(&self, version: &VersionId) -> Option<Observation> {
        let is_saved = self.context.backup.contains(&R::version_file(version));
        (!is_saved && !self.context.is_preflight()).then(|| {
            Observation::Changed(format!(
                "version {version} of {} is not in the backup; plan again",
                self.address()
            ))
        })
    }

    pub async fn saved_by(
        &self,
        snapshot: &Snapshot<R::Object>,
        version: &VersionId,
        listed: Option<String>,
    ) -> Observation {
        let editor = match listed {
            Some(editor) => Some(editor),
            None => self.resource.editor(snapshot, version).await,
        };
        Observation::Changed(format!(
            "{} saved version {version} of {} after the plan was made",
            editor.as_deref().unwrap_or("somebody"),
            self.address()
        ))
    }
}
