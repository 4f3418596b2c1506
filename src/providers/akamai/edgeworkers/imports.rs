//! Which EdgeWorkers a live parent imports. The API has no reverse look-up for this.

use std::{collections::HashSet, sync::Mutex};

use super::{
    EdgeWorkers, SOURCE, bundle,
    client::Client,
    kinds::worker_address,
    standing::ActivationState,
    wire::{Bom, Operation, Phase, Revision, Worker},
};
use crate::model::{Fault, Gap, Liveness, Reference, Subject};

/// One child of one activation, however deeply nested.
pub struct Import {
    pub by: Operation,
    pub child: u64,
    version: ChildVersion,
}

enum ChildVersion {
    Exactly(String),
    WhicheverIsLive,
    Unknown,
}

impl Import {
    pub fn may_use(&self, version: &str) -> bool {
        match &self.version {
            ChildVersion::Exactly(used) => used == version,
            ChildVersion::WhicheverIsLive => false,
            ChildVersion::Unknown => true,
        }
    }

    pub fn child_among(&self, workers: &[Worker]) -> Subject {
        let listed = workers.iter().find(|worker| worker.id == self.child);
        listed.map_or_else(|| Subject::new(worker_address(self.child), ""), Worker::subject)
    }

    pub fn reference(&self, parent: &Worker, to: Subject) -> Reference {
        let via = format!("imported by version {} (activation {})", self.by.version, self.by.id);
        Reference { hold: Liveness::on(self.by.network), from: parent.subject(), to, via }
    }
}

/// The finished activations known to import nothing, so that each is checked once. Not kept by
/// version, since an activation that cannot find its children lists none either.
#[derive(Default)]
pub struct KnownPlain(Mutex<HashSet<(u64, u64)>>);

impl KnownPlain {
    fn has(&self, id: u64, activation: u64) -> bool {
        self.0.lock().is_ok_and(|known| known.contains(&(id, activation)))
    }

    fn add(&self, id: u64, activation: u64) {
        if let Ok(mut known) = self.0.lock() {
            known.insert((id, activation));
        }
    }
}

pub fn gap(parent: &Worker, fault: &Fault) -> Gap {
    let lost = format!("What {} imports is unknown", parent.subject());
    Gap::in_object(SOURCE, &worker_address(parent.id), "imports", &lost, fault)
}

/// The imports of every activation that serves traffic or is about to.
pub async fn of(
    provider: &EdgeWorkers,
    id: u64,
    standing: &ActivationState,
) -> Result<Vec<Import>, Fault> {
    let (client, known_plain) = (&provider.client, &provider.shared.known_plain);
    let mut serving = standing.serving();
    serving.retain(|activation| {
        !known_plain.has(id, activation.id)
            && provider.shared.cache.has_no_imports(id, &activation.version) != Some(true)
    });
    if serving.is_empty() {
        return Ok(Vec::new());
    }
    let revisions = client.revisions(id).await?;
    let mut imports = Vec::new();
    for activation in serving {
        let current = current_revisions(revisions.as_deref().unwrap_or_default(), activation);
        let has_none =
            revisions.as_ref().is_some_and(Vec::is_empty) && activation.status.is(Phase::Complete);
        let mut children = Vec::new();
        for revision in &current {
            flatten(client.bom(id, &revision.revision_id).await?, &mut children);
        }
        // Where the revisions say nothing either way, the bundle does.
        if current.is_empty() && !has_none {
            children = from_bundle(client, id, &activation.version).await?;
        }
        if children.is_empty() && activation.status.is(Phase::Complete) {
            known_plain.add(id, activation.id);
        }
        let others = children.into_iter().filter(|(child, _)| *child != id);
        imports.extend(others.map(|(child, version)| Import {
            by: activation.clone(),
            child,
            version,
        }));
    }
    Ok(imports)
}

/// The revision of an activation that went live last, and any that may yet.
fn current_revisions<'a>(revisions: &'a [Revision], activation: &Operation) -> Vec<&'a Revision> {
    let own = || revisions.iter().filter(|revision| revision.activation_id == activation.id);
    let went_live = |revision: &Revision| {
        revision
            .status
            .is(Phase::Complete)
            .then(|| revision.revision_activated_time.max(revision.created_time))
    };
    let last = own().filter_map(went_live).max();
    own()
        .filter(|revision| {
            revision.status.is_open() || last.is_some() && went_live(revision) == last
        })
        .collect()
}

fn flatten(bom: Bom, children: &mut Vec<(u64, ChildVersion)>) {
    for child in bom.dependencies.into_values() {
        children.push((child.edge_worker_id, ChildVersion::Exactly(child.version.clone())));
        flatten(child, children);
    }
}

async fn from_bundle(
    client: &Client,
    id: u64,
    version: &str,
) -> Result<Vec<(u64, ChildVersion)>, Fault> {
    let child = |wanted: bundle::Dependency| {
        (
            wanted.id,
            if wanted.follows_live { ChildVersion::WhicheverIsLive } else { ChildVersion::Unknown },
        )
    };
    Ok(dependencies(client, id, version).await?.into_iter().map(child).collect())
}

/// What a version's own bundle asks for.
pub async fn dependencies(
    client: &Client,
    id: u64,
    version: &str,
) -> Result<Vec<bundle::Dependency>, Fault> {
    bundle::dependencies(&client.bundle(id, version).await?).map_err(|why| {
        Fault::Failed(format!("the bundle of version {version} cannot be read ({why})"))
    })
}
