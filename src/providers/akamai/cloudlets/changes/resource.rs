//! Reading, backing up and deleting a policy.

use async_trait::async_trait;
use serde_json::Value;

use super::{Options, Plan, Snapshot, View, backup, format1, key};
use crate::{
    lifecycle::{Digests, Download, MissingRight, Resource, Retention, Right, Version},
    model::{Address, BackupFile, Fault, StepContext, Timing, Undo, VersionId, WriteResult},
    providers::akamai::cloudlets::{
        Cloudlets, SOURCE,
        kinds::Key,
        policy::{self, Policy},
        v2::Group,
    },
};

/// The part of a draft's digests that is the time of its last edit.
pub const MODIFIED: &str = "modified";

#[async_trait]
impl Resource for Cloudlets {
    type Object = Policy;
    type Options = Options;
    /// Only the legacy API reports any.
    type Rights = Vec<Group>;

    const SOURCE: &'static str = SOURCE;

    fn timing(&self) -> Timing {
        self.limits.timing
    }

    fn upgrade(operation: Value) -> serde_json::Result<Value> {
        format1::upgrade(operation)
    }

    async fn get(&self, address: &Address, _: &Options) -> Result<Option<Snapshot>, Fault> {
        let key = Key::of(address)?;
        let Some(policy) = self.client.policy(key).await? else { return Ok(None) };
        let history = if key.is_legacy() {
            policy.legacy_history()
        } else {
            match self.client.shared_operations(key).await {
                Ok(listed) => policy.shared_history(listed),
                Err(_) if matches!(self.client.record(key).await, Ok(None)) => return Ok(None),
                Err(fault) => return Err(fault),
            }
        };
        Ok(Some(Snapshot { subject: policy.subject(), history, object: policy }))
    }

    async fn is_listed(&self, address: &Address, _: &Options) -> Result<bool, Fault> {
        let key = Key::of(address)?;
        match self.client.policies(key.family).await {
            (policies, _) if policies.iter().any(|policy| policy.key == key) => Ok(true),
            (_, fault) => fault.map_or(Ok(false), Err),
        }
    }

    async fn versions(&self, snapshot: &Snapshot) -> Result<Vec<Version>, Fault> {
        let listed = self.client.versions(snapshot.object.key).await?;
        let latest = listed.last().map(|version| version.number);
        let describe = |listed: policy::Version| {
            let id = VersionId::new(listed.number);
            // An activation freezes a version.
            let is_editable = snapshot.history.operations.iter().all(|it| it.version != id);
            let modified = listed.modified.at.filter(|_| is_editable).map(|at| at.to_string());
            Version {
                id,
                by: listed.modified.by,
                digests: Digests::default().with(MODIFIED, modified),
                is_editable,
                is_latest: Some(listed.number) == latest,
                retention: Retention::OnRemoval,
            }
        };
        Ok(listed.into_iter().map(describe).collect())
    }

    /// A policy can have hundreds of drafts, so the older ones go by the time of their last edit.
    async fn digests(&self, snapshot: &Snapshot, version: &Version) -> Result<Digests, Fault> {
        let digests = version.digests.clone();
        if !(version.is_editable && version.is_latest) {
            return Ok(digests);
        }
        let reply = self.client.version(snapshot.object.key, &version.id.0).await?;
        Ok(backup::with_content(digests, &reply.value()))
    }

    async fn rights(&self, objects: &[Address]) -> Result<Vec<Group>, Fault> {
        let has_legacy = objects.iter().any(|it| Key::of(it).is_ok_and(Key::is_legacy));
        if has_legacy { self.client.groups().await } else { Ok(Vec::new()) }
    }

    fn missing_right(groups: &Vec<Group>, policy: &Policy, right: Right) -> Option<MissingRight> {
        let right = match right {
            Right::Activate => "Activate",
            Right::Create | Right::Upload | Right::Delete | Right::DeleteVersion => "Edit",
            Right::Download => return None,
        };
        let group =
            groups.iter().find(|it| policy.key.is_legacy() && it.withholds(right, policy))?;
        Some(MissingRight { group: group.group_name.clone(), right: right.into() })
    }

    async fn vet_delete(&self, plan: &mut Plan<'_>, _: &mut Options) -> Result<Undo, Fault> {
        if plan.object().code.as_deref() == Some("ALB") {
            plan.notice("leaves its load balancing origins behind, since no API deletes them");
        }
        Ok(Undo::Recreatable)
    }

    async fn back_up(
        &self,
        snapshot: &Snapshot,
        _: &[VersionId],
    ) -> Result<Vec<BackupFile>, Fault> {
        backup::records(&self.client, &snapshot.object).await
    }

    fn version_file(version: &VersionId) -> String {
        backup::version_name(version)
    }

    async fn download(
        &self,
        snapshot: &Snapshot,
        version: &VersionId,
        _: &StepContext,
    ) -> Result<Option<Download>, Fault> {
        backup::download(&self.client, snapshot.object.key, version).await
    }

    async fn delete(&self, view: &View<'_>, _: Option<&VersionId>) -> Result<WriteResult, Fault> {
        Ok(self.client.delete(key(view)?).await)
    }
}
