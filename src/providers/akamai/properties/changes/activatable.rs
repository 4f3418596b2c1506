//! Activating a property, and creating it again.

use async_trait::async_trait;
use http::Method;

use super::{
    Changes, Options, Plan, Snapshot, View,
    backup::{self, Backup},
    bucket, claims,
    content::Object,
    detach, locate, number, reattach, submit,
    unlist::{self, Split},
    upload,
    write::{self, Write},
};
use crate::{
    lifecycle::{Activatable, Likeness, Order, Remark, Reversal, Saved, Upload, Uploading},
    model::{
        Address, Archive, Change, ChangeEntry, DAY, Direction, Fault, Intent, Network, Observation,
        Operation, OperationId, Rollback, VersionId, Want, WriteResult, ago, text,
    },
    providers::akamai::properties::{
        PROPERTIES, cache,
        client::Validation,
        rules::Contents,
        timeline,
        wire::{Activation, Items},
    },
};

#[async_trait]
impl<'p> Activatable for Changes<'p> {
    const RENUMBERS: bool = true;
    const STAGES_RESTORES: bool = true;
    const DEBUG_HEADER: Option<(&'static str, &'static str)> =
        Some(("akamai-x-get-extracted-values", "AKA_PM_PROPERTY_VERSION"));

    async fn operation(
        &self,
        view: &View<'_, 'p>,
        _: Direction,
        id: &str,
    ) -> Result<Option<Operation>, Fault> {
        let request = locate::request(view, Method::GET, &["activations", id])?;
        let reply = match self.0.api.find_raw(request).await {
            Ok(Some(reply)) => reply,
            // The property may have moved, which the next read of it will show.
            Ok(None) | Err(Fault::Denied(_)) => return Ok(None),
            Err(fault) => return Err(fault),
        };
        let found: Items<Activation> = reply.member("activations")?;
        Ok(found.items.last().map(Activation::described))
    }

    async fn extend(&self, plan: &mut Plan<'_, 'p>, wants: &[Want]) -> Result<(), Fault> {
        let own = wants.iter().filter(|want| want.object.address == *plan.address);
        let references = own.filter_map(|want| match &want.change {
            Change::Detach(reference) => Some(reference),
            _ => None,
        });
        let references: Vec<_> = references.collect();
        unlist::note_releases(self.0, plan).await;
        let is_bucket = plan.object().entry().is_bucket();
        let (in_bucket, in_versions): (Vec<_>, Vec<_>) = references
            .into_iter()
            .partition(|it| is_bucket && it.to.address.as_hostname().is_some());
        bucket::plan(self.0, plan, &in_bucket).await?;
        detach::plan(self.0, plan, &in_versions).await
    }

    fn supports(change: &Change) -> bool {
        matches!(change, Change::Cancel(_) | Change::Detach(_))
    }

    async fn vet_rollback(
        &self,
        plan: &mut Plan<'_, 'p>,
        network: Network,
        version: &VersionId,
        options: &mut Options,
    ) -> Result<Remark, Fault> {
        let (standing, version) = (&plan.object().standing, number(version)?);
        let tree = self.0.tree(standing.entry.at(), version, Validation::Full).await?;
        if let Some(errors) = tree.faults() {
            plan.block(&format!("cannot activate version {version}, which has errors: {errors}"));
        }
        options.warnings = submit::show_warnings(plan, &tree);
        options.claims = claims::claim_version(self.0, plan, version, network).await?;
        let is_fast =
            standing.serving(network).and_then(Activation::falls_back_to) == Some(version);
        Ok(is_fast.then(|| ", by fast fallback".into()))
    }

    async fn weigh_rollback(
        &self,
        plan: &mut Plan<'_, 'p>,
        version: &VersionId,
        rollback: &mut Rollback,
    ) -> Result<(), Fault> {
        let standing = &plan.object().standing;
        let (version, network) = (number(version)?, rollback.network);
        let contents = cache::contents_of(self.0, standing, version).await?;
        let mut regained: Vec<_> = contents.mentions.iter().map(|it| it.to.clone()).collect();
        regained.sort();
        regained.dedup();
        if let Some(live) = standing.live(network).filter(|_| !regained.is_empty()) {
            let now = cache::contents_of(self.0, standing, live).await?;
            regained.retain(|to| !now.holds(to));
        }
        if !regained.is_empty() {
            plan.notice(&format!("version {version} brings back {}", text::list(&regained)));
        }
        rollback.regains = regained;
        if let Some(live) = &mut rollback.live {
            let changes = timeline::named_changes(self.0, standing, ago(DAY)).await;
            let is_it = |it: &ChangeEntry| {
                it.network == Some(network)
                    && it.at == live.since
                    && it.to.as_ref() == Some(&live.version)
            };
            if let Some(change) = changes.into_iter().find(is_it) {
                live.by = change.by;
                live.edited_by = change.edited_by;
            }
        }
        claims::compare(self.0, plan, version, rollback).await;
        Ok(())
    }

    async fn made_digest(
        &self,
        snapshot: &Snapshot,
        version: &VersionId,
    ) -> Result<Option<String>, Fault> {
        let at = snapshot.object.entry().at();
        Ok(Some(self.0.tree(at, number(version)?, Validation::Skip).await?.digest()))
    }

    async fn prepare(
        &self,
        view: &View<'_, 'p>,
        snapshot: &Snapshot,
        order: Order,
    ) -> Result<Observation, Fault> {
        submit::prepare(view, &snapshot.object.standing, order).await
    }

    fn is_same_write(one: &Intent, other: &Intent) -> bool {
        Write::of(one).zip(Write::of(other)).is_some_and(|(one, other)| one.is_same_as(&other))
    }

    async fn submit(
        &self,
        view: &View<'_, 'p>,
        _: Direction,
        _: Network,
        intent: &Intent,
    ) -> Result<WriteResult, Fault> {
        submit::send(view, intent.parse()?).await
    }

    async fn cancel(
        &self,
        view: &View<'_, 'p>,
        activation: &OperationId,
    ) -> Result<WriteResult, Fault> {
        let request = locate::request(view, Method::DELETE, &["activations", &activation.0])?;
        Ok(write::send(self.0, request).await)
    }

    fn saved(archive: &Archive, address: &Address) -> Result<Saved<Object>, Fault> {
        backup::saved(archive, address)
    }

    /// Only in its own group, since the whole account takes a request for each.
    async fn namesakes(&self, like: &Snapshot) -> Result<Vec<Address>, Fault> {
        let mut listed = self.0.entries(&PROPERTIES, &like.object.entry().place).await?;
        listed.retain(|entry| entry.name == like.subject.name);
        Ok(listed.iter().map(|entry| entry.id.address()).collect())
    }

    async fn vet_creation(&self, plan: &mut Plan<'_, 'p>, archive: &Archive) -> Result<(), Fault> {
        upload::vet_creation(self.0, plan, &Backup::read(archive, plan.address)?).await
    }

    async fn create(&self, view: &View<'_, 'p>) -> Result<WriteResult, Fault> {
        upload::create(view).await
    }

    async fn compare_upload(
        &self,
        uploading: &Uploading<'_, Self>,
        position: usize,
        version: &VersionId,
    ) -> Result<Upload, Fault> {
        upload::compare(self.0, uploading, position as u64 + 1, number(version)?).await
    }

    async fn upload(&self, view: &View<'_, 'p>, intent: &Intent) -> Result<WriteResult, Fault> {
        upload::send(view, intent.parse()?).await
    }

    async fn likeness(
        &self,
        plan: &Plan<'_, 'p>,
        reversal: &Reversal<'_>,
        version: &VersionId,
    ) -> Result<Likeness, Fault> {
        reattach::likeness(self.0, plan, reversal, number(version)?).await
    }

    fn remake(&self, plan: &mut Plan<'_, 'p>, reversals: &mut [Reversal<'_>]) -> Result<(), Fault> {
        reattach::remake(plan, reversals)
    }

    async fn vet_reversal(
        &self,
        plan: &mut Plan<'_, 'p>,
        reversal: &Reversal<'_>,
        options: &mut Options,
    ) -> Result<bool, Fault> {
        let Reversal { undoing, network, detached, .. } = reversal;
        let (backup, before) =
            (Backup::read(&undoing.archive, plan.address)?, number(&reversal.before)?);
        for mention in Contents::of(&backup.tree(before)?.rules).mentions {
            if undoing.stays_gone(&mention.to) && !detached.contains(&mention.to) {
                plan.block(&format!(
                    "refers to {}, which that run deleted; restore it too",
                    mention.to
                ));
            }
        }
        let returning = Split::of(backup.hostnames(before)?, &unlist::names(&reversal.leave_out));
        options.claims = claims::claim(self.0, plan, &returning.staying, *network).await?;
        Ok(true)
    }
}
