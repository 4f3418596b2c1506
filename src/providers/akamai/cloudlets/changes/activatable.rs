//! Activating a policy, and creating it again.

use async_trait::async_trait;

use super::{Options, Plan, Snapshot, View, backup, dissociate, format1, key, number, upload};
use crate::{
    lifecycle::{Activatable, Job, Remark, Reversal, Saved, Submission, Upload, Uploading},
    model::{
        Action, Address, Archive, Change, Direction, Fault, Intent, Network, Observation,
        Operation, Past, VersionId, Want, WriteResult, text,
    },
    providers::akamai::cloudlets::{Cloudlets, policy::Policy},
};

#[async_trait]
impl Activatable for Cloudlets {
    const RENUMBERS: bool = true;

    async fn operation(
        &self,
        view: &View<'_>,
        _: Direction,
        id: &str,
    ) -> Result<Option<Operation>, Fault> {
        Ok(self.client.operation(key(view)?, id).await?.map(|found| found.described()))
    }

    async fn extend(&self, plan: &mut Plan<'_>, _: &[Want]) -> Result<(), Fault> {
        if !plan.out.steps.is_empty() {
            plan.out.cautions.extend(plan.object().network_gaps().map(Into::into));
        }
        Ok(())
    }

    fn supports(_: &Change) -> bool {
        false
    }

    fn vet_deactivation(
        &self,
        plan: &mut Plan<'_>,
        network: Network,
        options: &mut Options,
    ) -> Remark {
        if !plan.object().key.is_legacy() {
            return None;
        }
        options.removals = dissociate::plan(plan, network);
        Some(format!(", by removing it from {}", text::list(options.removals.keys())))
    }

    fn keep_scope(policy: &Policy, network: Network, options: &mut Options) {
        options.properties = policy.served_properties(network);
    }

    async fn vet_rollback(
        &self,
        plan: &mut Plan<'_>,
        network: Network,
        _: &VersionId,
        options: &mut Options,
    ) -> Result<Remark, Fault> {
        if plan.object().key.is_legacy() && options.properties.is_empty() {
            plan.block(&format!(
                "has no property on {network} to be activated for; add one in Control Center"
            ));
        }
        Ok(None)
    }

    fn serves(
        snapshot: &Snapshot,
        network: Network,
        version: &VersionId,
        options: &Options,
    ) -> bool {
        number(version).is_ok_and(|it| snapshot.object.serves(network, it, &options.properties))
    }

    fn take_off(view: &View<'_>, snapshot: &Snapshot, network: Network) -> Option<Observation> {
        let policy = Some(&snapshot.object).filter(|policy| policy.key.is_legacy())?;
        Some(dissociate::observe(policy, network, &view.options.removals, view.context))
    }

    fn submission(intent: &Intent) -> Option<Submission> {
        intent.parse().ok().or_else(|| format1::submission(intent))
    }

    fn is_same_write(one: &Intent, other: &Intent) -> bool {
        let key = |intent| {
            let version = Self::submission(intent).map(|submission| submission.version);
            (version, dissociate::property_of(intent), upload::version_of(intent))
        };
        key(one) == key(other)
    }

    async fn submit(
        &self,
        view: &View<'_>,
        direction: Direction,
        network: Network,
        intent: &Intent,
    ) -> Result<WriteResult, Fault> {
        let key = key(view)?;
        if let Some(property) = dissociate::property_of(intent) {
            return Ok(self.client.dissociate(key, property, network).await);
        }
        let version = number(&intent.parse::<Submission>()?.version)?;
        Ok(if key.is_legacy() {
            self.client.activate_for(key, &view.options.properties, network, version).await
        } else {
            self.client.submit(key, direction, network, version).await
        })
    }

    fn saved(archive: &Archive, address: &Address) -> Result<Saved<Policy>, Fault> {
        backup::saved(archive, address)
    }

    async fn namesakes(&self, like: &Snapshot) -> Result<Vec<Address>, Fault> {
        let named = self.client.named(like.object.key.family, &like.subject.name).await?;
        Ok(named.iter().map(|policy| policy.key.address()).collect())
    }

    async fn create(&self, view: &View<'_>) -> Result<WriteResult, Fault> {
        upload::create(&self.client, view).await
    }

    async fn compare_upload(
        &self,
        uploading: &Uploading<'_, Self>,
        position: usize,
        version: &VersionId,
    ) -> Result<Upload, Fault> {
        upload::compare(&self.client, uploading, position, version).await
    }

    async fn upload(&self, view: &View<'_>, intent: &Intent) -> Result<WriteResult, Fault> {
        upload::send(&self.client, view, intent).await
    }

    fn taken_off(past: &Past) -> Option<VersionId> {
        dissociate::taken_off(past)
    }

    fn reverse_options(
        plan: &Plan<'_>,
        reversal: &Reversal<'_>,
        options: &mut Options,
    ) -> Result<(), &'static str> {
        if !plan.object().key.is_legacy() {
            return Ok(());
        }
        let step = &reversal.past.step;
        let earlier = Job::of::<Self>(step).map(|job| job.options).unwrap_or_default();
        options.properties = match step.action {
            Action::Deactivate => dissociate::to_return_to(reversal, earlier.removals),
            _ => earlier.properties,
        };
        if options.properties.is_empty() {
            return Err("cannot come back, since its properties are gone");
        }
        Ok(())
    }

    fn scope_remark(options: &Options) -> Remark {
        (!options.properties.is_empty())
            .then(|| format!(", for {}", text::list(&options.properties)))
    }
}
