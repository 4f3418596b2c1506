//! Reading, backing up and deleting a property.

use std::collections::BTreeSet;

use async_trait::async_trait;
use http::Method;
use serde_json::Value;

use super::{
    Changes, Options, Plan, Snapshot, View, backup,
    content::{self, Object},
    format1, locate, number, upload, write,
};
use crate::{
    lifecycle::{Digests, Download, Resource, Retention, Version},
    model::{
        Address, BackupFile, Choices, Fault, StepContext, Timing, Undo, VersionId, WriteResult,
        text,
    },
    providers::akamai::properties::{SOURCE, hostnames, kinds::Id, standing},
};

/// Far more than a property ever has. It keeps a wild `latestVersion` from filling memory.
const VERSION_LIMIT: u64 = 20_000;

#[async_trait]
impl<'p> Resource for Changes<'p> {
    type Object = Object;
    type Options = Options;
    /// Property Manager reports none.
    type Rights = ();

    const SOURCE: &'static str = SOURCE;

    fn timing(&self) -> Timing {
        self.0.shared.timing
    }

    fn upgrade(operation: Value) -> serde_json::Result<Value> {
        format1::upgrade(operation)
    }

    async fn get(&self, address: &Address, options: &Options) -> Result<Option<Snapshot>, Fault> {
        match locate::entry(self.0, Id::exact(address)?, options.place.as_ref()).await? {
            Some(entry) => Ok(Some(content::snapshot(standing::of(self.0, entry).await?))),
            None => Ok(None),
        }
    }

    async fn is_listed(&self, address: &Address, options: &Options) -> Result<bool, Fault> {
        locate::is_listed(self.0, Id::exact(address)?, options.place.as_ref()).await
    }

    /// Property versions cannot be deleted, so they are all the numbers up to the latest.
    async fn versions(&self, snapshot: &Snapshot) -> Result<Vec<Version>, Fault> {
        let standing = &snapshot.object.standing;
        let (notable, latest) = (standing.notable_versions(), standing.entry.latest_version);
        let numbers: BTreeSet<_> = (latest.saturating_sub(VERSION_LIMIT) + 1..=latest)
            .chain(notable.iter().copied())
            .collect();
        let describe = |number| Version {
            id: VersionId::new(number),
            by: None,
            digests: Digests::default(),
            is_editable: !standing.was_live(number),
            is_latest: number == latest,
            retention: if notable.contains(&number) { Retention::Always } else { Retention::Never },
        };
        Ok(numbers.into_iter().map(describe).collect())
    }

    async fn digests(&self, snapshot: &Snapshot, version: &Version) -> Result<Digests, Fault> {
        let content = snapshot.object.content(self.0, number(&version.id)?).await?;
        Ok(content::digests(&content.tree, content.hostnames.as_deref().ok()))
    }

    async fn editor(&self, snapshot: &Snapshot, version: &VersionId) -> Option<String> {
        self.0.editor(snapshot.object.entry().at(), number(version).ok()?).await
    }

    fn options(&self, object: &Object, choices: &Choices) -> Options {
        let place = Some(object.entry().place.clone());
        Options { place, notify: self.notify(choices).into(), ..Options::default() }
    }

    async fn vet_delete(&self, plan: &mut Plan<'_, 'p>, _: &mut Options) -> Result<Undo, Fault> {
        let object = plan.object();
        let mut undo = Undo::Recreatable;
        let mut hostnames = BTreeSet::new();
        if object.entry().is_bucket() {
            let served = hostnames::live(self.0, &object.standing).await?;
            hostnames.extend(served.into_iter().map(|served| served.hostname));
        }
        for version in object.standing.notable_versions() {
            let content = object.content(self.0, version).await?;
            match &content.hostnames {
                Ok(listed) => hostnames.extend(listed.iter().cloned()),
                Err(fault) => {
                    let gap = content::unknown_hostnames(object.entry(), version, fault);
                    plan.out.cautions.push(gap.into());
                }
            }
            if let Some(why) = upload::why_unwritable(version, &content.tree) {
                plan.notice(&format!("can never be restored, since {why}"));
                undo = Undo::Permanent;
            }
        }
        let names: BTreeSet<_> = hostnames.iter().map(|hostname| hostname.name.clone()).collect();
        if !names.is_empty() {
            let names = text::shorten(&text::list(names), 200);
            plan.notice(&format!("has the hostnames {names}"));
        }
        Ok(undo)
    }

    async fn back_up(
        &self,
        snapshot: &Snapshot,
        kept: &[VersionId],
    ) -> Result<Vec<BackupFile>, Fault> {
        backup::records(self.0, &snapshot.object.standing, kept).await
    }

    fn version_file(version: &VersionId) -> String {
        backup::rules_name(version)
    }

    async fn download(
        &self,
        snapshot: &Snapshot,
        version: &VersionId,
        context: &StepContext,
    ) -> Result<Option<Download>, Fault> {
        backup::download(self.0, snapshot.object.entry(), number(version)?, &context.accepted).await
    }

    async fn delete(
        &self,
        view: &View<'_, 'p>,
        _: Option<&VersionId>,
    ) -> Result<WriteResult, Fault> {
        Ok(write::send(self.0, locate::request(view, Method::DELETE, &[])?).await)
    }

    fn left_behind(options: &Options) -> Vec<String> {
        let describe = |name| format!("the edge hostname {name}");
        options.edge_hostnames.iter().map(describe).collect()
    }
}
