//! What a provider describes: how its API reads and writes one kind, and nothing of policy.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Digests, ObjectPlan, StepView, Survey};
use crate::model::{
    Address, BackupFile, Choices, Fault, History, Operation, StepContext, Subject, Timing, Undo,
    VersionId, WriteResult,
};

/// An object as one read found it.
pub struct Snapshot<T> {
    pub subject: Subject,
    pub history: History,
    pub object: T,
}

/// A version as its object lists it.
#[derive(Clone, Debug)]
pub struct Version {
    pub id: VersionId,
    /// Who last saved it, where the list says.
    pub by: Option<String>,
    /// What the list says of its content, such as a checksum.
    pub digests: Digests,
    /// Whether it can still be saved over.
    pub is_editable: bool,
    pub is_latest: bool,
    pub retention: Retention,
}

/// When a backup keeps a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retention {
    /// A restore does without it.
    Never,
    /// When it or its object is deleted, or its object deactivated.
    OnRemoval,
    /// Before any change, because undoing any change reads it.
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    Activate,
    Create,
    Delete,
    DeleteVersion,
    Download,
    Upload,
}

/// A right that the credentials do not have, in the vendor's words.
pub struct MissingRight {
    pub group: String,
    pub right: String,
}

/// A delete that the vendor carries out in the background.
pub struct DeleteRequest {
    /// `change request 7`.
    pub name: String,
    pub phase: DeletePhase,
    /// The vendor's own words for the phase.
    pub status: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeletePhase {
    Pending,
    Succeeded,
    Failed,
}

/// Something that can be backed up and deleted. The defaults are those of a kind without versions.
#[async_trait]
pub trait Resource: Send + Sync + Sized {
    /// What the provider keeps of a read, beyond the history.
    type Object: Send + Sync;
    /// What the vendor's calls need beyond an address. Each step keeps its own.
    type Options: Clone + Default + Serialize + DeserializeOwned + Send + Sync;
    /// What the credentials may do. The default withholds nothing.
    type Rights: Default + Send + Sync;

    const SOURCE: &'static str;

    fn timing(&self) -> Timing;

    /// Brings an `operation` that an earlier release saved into today's shape.
    fn upgrade(operation: Value) -> serde_json::Result<Value> {
        Ok(operation)
    }

    /// The object that an address is, or is a version of.
    fn locate(address: &Address) -> Result<(Address, Option<VersionId>), Fault> {
        Ok((address.clone(), None))
    }

    /// Every way to address a version, the one by id first. Empty if versions have no addresses.
    fn version_addresses(_object: &Subject, _version: &VersionId) -> Vec<Address> {
        Vec::new()
    }

    /// `None` if the vendor says that there is no such object.
    async fn get(
        &self,
        address: &Address,
        options: &Self::Options,
    ) -> Result<Option<Snapshot<Self::Object>>, Fault>;

    /// Asks another endpoint than [`Self::get`] does.
    async fn is_listed(&self, address: &Address, options: &Self::Options) -> Result<bool, Fault>;

    /// Of an object without versions: it differs after any edit, and for any namesake.
    fn digest(_object: &Self::Object) -> Option<String> {
        None
    }

    /// Oldest first.
    async fn versions(&self, _snapshot: &Snapshot<Self::Object>) -> Result<Vec<Version>, Fault> {
        Ok(Vec::new())
    }

    /// All that is worth a request to know of a version's content.
    async fn digests(
        &self,
        _snapshot: &Snapshot<Self::Object>,
        version: &Version,
    ) -> Result<Digests, Fault> {
        Ok(version.digests.clone())
    }

    /// Who last saved a version, where that takes another request than the list.
    async fn editor(&self, _snapshot: &Snapshot<Self::Object>, _: &VersionId) -> Option<String> {
        None
    }

    /// What every step on this object needs.
    fn options(&self, _object: &Self::Object, _choices: &Choices) -> Self::Options {
        Self::Options::default()
    }

    async fn rights(&self, _objects: &[Address]) -> Result<Self::Rights, Fault> {
        Ok(Self::Rights::default())
    }

    fn missing_right(_: &Self::Rights, _: &Self::Object, _: Right) -> Option<MissingRight> {
        None
    }

    /// Adds the vendor's own blockers and notices to a delete, and says what can be taken back.
    async fn vet_delete(
        &self,
        plan: &mut ObjectPlan<'_, Self>,
        options: &mut Self::Options,
    ) -> Result<Undo, Fault>;

    /// The backup's files other than those of versions. `kept` are the versions that will follow.
    async fn back_up(
        &self,
        snapshot: &Snapshot<Self::Object>,
        kept: &[VersionId],
    ) -> Result<Vec<BackupFile>, Fault>;

    /// The name of a file that every saved version has.
    fn version_file(version: &VersionId) -> String {
        format!("version {version}")
    }

    /// Why no request could download that version, worded to follow the object's name.
    fn why_unreadable(_version: &VersionId) -> Option<String> {
        None
    }

    /// `None` if the vendor says that there is no such version.
    async fn download(
        &self,
        _snapshot: &Snapshot<Self::Object>,
        _version: &VersionId,
        _context: &StepContext,
    ) -> Result<Option<Download>, Fault> {
        Ok(None)
    }

    /// Whether a read of this very version finds it.
    async fn has_version(&self, _object: &Address, _version: &VersionId) -> Result<bool, Fault> {
        Ok(true)
    }

    /// A read that the steps of a prune share, for as long as a look-up lasts. Without one, each
    /// step reads everything for itself.
    async fn survey(&self, _object: &Address) -> Result<Option<Arc<Survey>>, Fault> {
        Ok(None)
    }

    /// Every activation of one version, read afresh. Only a resource with a survey is asked.
    async fn activations_of(&self, _: &Address, _: &VersionId) -> Result<Vec<Operation>, Fault> {
        Err(Fault::Failed("the vendor does not list activations by version".into()))
    }

    /// The most versions that one object may have.
    async fn version_limit(&self) -> Result<Option<u64>, Fault> {
        Ok(None)
    }

    /// Deletes the object, or one version of it.
    async fn delete(
        &self,
        step: &StepView<'_, Self>,
        version: Option<&VersionId>,
    ) -> Result<WriteResult, Fault>;

    /// The request whose id [`Self::delete`] gave, where the vendor deletes in the background.
    async fn delete_request(&self, _id: &str) -> Result<Option<DeleteRequest>, Fault> {
        Ok(None)
    }

    /// Anybody's unfinished request to delete or change the object.
    async fn pending_request(&self, _address: &Address) -> Result<Option<DeleteRequest>, Fault> {
        Ok(None)
    }

    /// What outlives a deleted object.
    fn left_behind(_options: &Self::Options) -> Vec<String> {
        Vec::new()
    }
}

/// One version's files, with the digests of what is in them.
pub struct Download {
    pub files: Vec<BackupFile>,
    pub digests: Digests,
}
