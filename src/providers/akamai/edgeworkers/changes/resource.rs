//! Reading, backing up and deleting an EdgeWorker.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::{Object, Options, Plan, Snapshot, View, backup, format1, id, snapshot};
use crate::{
    lifecycle::{Digests, Download, MissingRight, Resource, Retention, Right, Survey, Version},
    model::{
        Address, BackupFile, Direction, Fault, Network, Operation, Reuse, StepContext, Subject,
        Timing, Undo, VersionId, WriteResult,
    },
    providers::akamai::edgeworkers::{
        EdgeWorkers, SOURCE, bundle,
        kinds::{select, version_address, worker_address},
        wire::{self, Group},
    },
    transport::Request,
};

#[async_trait]
impl Resource for EdgeWorkers {
    type Object = Object;
    type Options = Options;
    type Rights = Vec<Group>;

    const SOURCE: &'static str = SOURCE;

    fn timing(&self) -> Timing {
        self.shared.timing
    }

    fn upgrade(operation: Value) -> serde_json::Result<Value> {
        format1::upgrade(operation)
    }

    fn locate(address: &Address) -> Result<(Address, Option<VersionId>), Fault> {
        let (id, version) = select(address)?;
        Ok((worker_address(id), version.map(VersionId)))
    }

    fn version_addresses(object: &Subject, version: &VersionId) -> Vec<Address> {
        let names = object.address.segments().into_iter().chain([object.name.clone()]);
        names.map(|worker| version_address(worker, &version.0)).collect()
    }

    async fn get(&self, address: &Address, _: &Options) -> Result<Option<Snapshot>, Fault> {
        let id = select(address)?.0;
        let Some(worker) = self.client.worker(id).await? else { return Ok(None) };
        Ok(self.client.standing(id).await?.map(|standing| snapshot(worker, standing)))
    }

    async fn is_listed(&self, address: &Address, _: &Options) -> Result<bool, Fault> {
        let id = select(address)?.0;
        Ok(self.client.workers().await?.iter().any(|worker| worker.id == id))
    }

    async fn versions(&self, snapshot: &Snapshot) -> Result<Vec<Version>, Fault> {
        let listed = self.client.versions(snapshot.object.worker.id).await?;
        let describe = |listed: wire::Version| Version {
            id: VersionId(listed.version),
            by: listed.created_by,
            digests: Digests::default(),
            is_editable: false,
            is_latest: false,
            retention: Retention::OnRemoval,
        };
        Ok(listed.into_iter().map(describe).collect())
    }

    async fn rights(&self, _objects: &[Address]) -> Result<Vec<Group>, Fault> {
        self.groups().await
    }

    fn missing_right(groups: &Vec<Group>, object: &Object, right: Right) -> Option<MissingRight> {
        let group = groups.iter().find(|group| Some(group.group_id) == object.worker.group_id)?;
        let any_of: &[&str] = match right {
            Right::Activate => &[wire::ACTIVATE],
            Right::Create => &[wire::EDIT],
            Right::Upload => &[wire::CREATE_VERSION],
            Right::Download => &[wire::VIEW_VERSION],
            Right::Delete => &[wire::right_to_delete(groups)],
            Right::DeleteVersion if wire::has_delete_rights(groups) => &[wire::DELETE_VERSION],
            Right::DeleteVersion => &[wire::EDIT, wire::CREATE_VERSION],
        };
        let missing =
            || MissingRight { group: group.group_name.clone(), right: any_of.join(" or ") };
        (!any_of.iter().any(|right| group.allows(right))).then(missing)
    }

    async fn vet_delete(&self, plan: &mut Plan<'_>, _: &mut Options) -> Result<Undo, Fault> {
        let live = Network::BOTH.into_iter().rev().find_map(|network| plan.history().live(network));
        if let Some(version) = live.or(plan.versions.last().map(|version| &version.id)) {
            // The backup reports a bundle that cannot be read; here it would only cost a notice.
            let tgz = self.client.bundle(plan.object().worker.id, &version.0).await;
            if tgz.is_ok_and(|tgz| bundle::has_edgekv_tokens(&tgz)) {
                plan.notice(
                    "has EdgeKV tokens, which may be bound to its id; once restored under a new \
                     one, it may need new tokens and a new bundle",
                );
            }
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
        backup::bundle_name(version)
    }

    fn why_unreadable(version: &VersionId) -> Option<String> {
        (!Request::can_name(&version.0)).then(|| {
            format!("has a version named `{version}`, which no URL can name; use Control Center")
        })
    }

    async fn download(
        &self,
        snapshot: &Snapshot,
        version: &VersionId,
        _: &StepContext,
    ) -> Result<Option<Download>, Fault> {
        backup::download(&self.client, snapshot.object.worker.id, version).await
    }

    async fn has_version(&self, object: &Address, version: &VersionId) -> Result<bool, Fault> {
        Ok(self.client.version(select(object)?.0, &version.0).await?.is_some())
    }

    async fn survey(&self, object: &Address) -> Result<Option<Arc<Survey>>, Fault> {
        let id = select(object)?.0;
        let read = async {
            let Some(standing) = self.client.standing(id).await? else { return Ok(None) };
            let listed = self.client.versions(id).await?;
            let versions = listed.into_iter().map(|listed| VersionId(listed.version)).collect();
            Ok(Some(Arc::new(Survey { history: standing.history(), versions })))
        };
        let reuse = Reuse::Within(self.shared.timing.look_up_lifetime());
        self.shared.surveys.get(id, self.asker.access, reuse, read).await
    }

    async fn activations_of(
        &self,
        object: &Address,
        version: &VersionId,
    ) -> Result<Vec<Operation>, Fault> {
        let listed = self.client.activations_of(select(object)?.0, &version.0).await?;
        Ok(listed.iter().map(|listed| listed.described(Direction::Activating)).collect())
    }

    async fn version_limit(&self) -> Result<Option<u64>, Fault> {
        self.client.limit("version-per-ew-id-limit").await
    }

    async fn delete(
        &self,
        view: &View<'_>,
        version: Option<&VersionId>,
    ) -> Result<WriteResult, Fault> {
        Ok(match version {
            Some(version) => self.client.delete(id(view)?, &["versions", &version.0]).await,
            None => self.client.delete(id(view)?, &[]).await,
        })
    }
}
