//! Activating an EdgeWorker, and creating it again.

use async_trait::async_trait;
use serde_json::json;

use super::{Object, Options, Plan, Snapshot, View, backup, children, id};
use crate::{
    lifecycle::{Activatable, Remark, Reversal, Saved, Submission, Upload, Uploading},
    model::{
        Address, Archive, Change, Direction, Fault, Intent, Network, Operation, OperationId,
        VersionId, Want, WriteResult,
    },
    providers::akamai::edgeworkers::{EdgeWorkers, client::Order, kinds::worker_address},
};

#[async_trait]
impl Activatable for EdgeWorkers {
    const RENUMBERS: bool = false;
    const DEBUG_HEADER: Option<(&'static str, &'static str)> =
        Some(("akamai-x-ew-debug", "X-Akamai-EdgeWorker"));

    async fn operation(
        &self,
        view: &View<'_>,
        direction: Direction,
        operation: &str,
    ) -> Result<Option<Operation>, Fault> {
        let found = match (direction, view.context.last()) {
            (Direction::Deactivating, Some(write)) => {
                self.poll_deactivation(id(view)?, operation, write.age()).await?
            }
            _ => self.client.operation(id(view)?, direction, operation).await?,
        };
        Ok(found.map(|found| found.described(direction)))
    }

    async fn extend(&self, plan: &mut Plan<'_>, wants: &[Want]) -> Result<(), Fault> {
        children::mention_deleted(self, plan, wants).await;
        children::note_releases(self, plan).await;
        Ok(())
    }

    fn supports(change: &Change) -> bool {
        matches!(change, Change::Cancel(_))
    }

    async fn vet_rollback(
        &self,
        plan: &mut Plan<'_>,
        network: Network,
        version: &VersionId,
        options: &mut Options,
    ) -> Result<Remark, Fault> {
        children::require_live(&self.client, plan, version, network).await;
        let Object { worker, standing } = plan.object();
        if let Some(live) = standing.live(network) {
            options.auto_pin = children::is_pinned(&self.client, worker.id, live).await?;
        }
        if options.auto_pin == Some(false) {
            plan.notice(&format!("follows its children on {network}, and is kept unpinned"));
        }
        Ok(None)
    }

    async fn submit(
        &self,
        view: &View<'_>,
        direction: Direction,
        network: Network,
        intent: &Intent,
    ) -> Result<WriteResult, Fault> {
        let Submission { version, .. } = intent.parse()?;
        let note = view.context.reason.as_deref();
        let auto_pin = view.options.auto_pin;
        let order = Order { direction, network, version: &version.0, note, auto_pin };
        Ok(self.client.submit(id(view)?, order).await)
    }

    async fn cancel(
        &self,
        view: &View<'_>,
        activation: &OperationId,
    ) -> Result<WriteResult, Fault> {
        Ok(self.client.delete(id(view)?, &["activations", &activation.0]).await)
    }

    fn saved(archive: &Archive, address: &Address) -> Result<Saved<Object>, Fault> {
        backup::saved(archive, address)
    }

    async fn namesakes(&self, like: &Snapshot) -> Result<Vec<Address>, Fault> {
        let mut workers = self.workers().await?;
        workers.retain(|other| other.name == like.subject.name);
        Ok(workers.iter().map(|worker| worker_address(worker.id)).collect())
    }

    async fn create(&self, view: &View<'_>) -> Result<WriteResult, Fault> {
        let saved = backup::saved(&view.context.archive, &view.step.object)?;
        Ok(self.client.create(&saved.snapshot.object.worker).await)
    }

    async fn compare_upload(
        &self,
        uploading: &Uploading<'_, Self>,
        _position: usize,
        version: &VersionId,
    ) -> Result<Upload, Fault> {
        if uploading.present.iter().any(|present| present.id == *version) {
            return Ok(Upload::Present);
        }
        Ok(Upload::Due(Intent {
            summary: format!("upload version {version}"),
            data: json!(version),
        }))
    }

    async fn upload(&self, view: &View<'_>, intent: &Intent) -> Result<WriteResult, Fault> {
        let name = backup::bundle_name(&intent.parse()?);
        let bundle = view.context.archive.read(&view.step.object, &name)?;
        Ok(self.client.upload(id(view)?, bundle.to_vec()).await)
    }

    async fn vet_reversal(
        &self,
        plan: &mut Plan<'_>,
        reversal: &Reversal<'_>,
        options: &mut Options,
    ) -> Result<bool, Fault> {
        let Reversal { past, undoing, network, before, .. } = reversal;
        if let Some(child) = children::deleted_by(undoing, plan.address, before) {
            let why = format!(
                "cannot come back, since version {before} imports {child}, whose id is gone; \
                 upload a bundle with the new id"
            );
            plan.out.lose(&past.step.address, &why);
            return Ok(false);
        }
        options.auto_pin = backup::was_pinned(&undoing.archive, plan.address, *network)?;
        Ok(true)
    }
}
