//! Plans the undoing of a run: the EdgeWorker, its bundles oldest first, then each network's version.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde::Deserialize;

use super::{
    backup::Saved,
    bundle,
    client::Client,
    draft::Draft,
    kinds::{select, worker_address},
    standing::Standing,
    task::{Seen, Submission, Task},
    wire::{self, Group, Worker},
};
use crate::model::{Action, Direction, Fault, Network, Past, PlanFragment, Step, Undoing, text};

pub async fn plan(client: &Client, undoing: &Undoing) -> Result<PlanFragment, Fault> {
    let mut by_worker = BTreeMap::<_, Vec<_>>::new();
    for past in &undoing.steps {
        by_worker.entry(select(&past.step.object)?.0).or_default().push(past);
    }
    let (workers, groups) = futures::try_join!(client.workers(), client.groups())?;
    let parts = by_worker
        .iter()
        .map(|(id, pasts)| plan_one(client, *id, pasts, undoing, (&workers, &groups)));
    let mut fragment = PlanFragment::default();
    for (id, part) in by_worker.keys().zip(join_all(parts).await) {
        fragment.merge_or_block(&worker_address(*id), part, "cannot be restored");
    }
    Ok(fragment)
}

async fn plan_one(
    client: &Client,
    old: u64,
    pasts: &[&Past],
    undoing: &Undoing,
    (workers, groups): (&[Worker], &[Group]),
) -> Result<PlanFragment, Fault> {
    let address = worker_address(old);
    let saved = Saved::read(&undoing.archive, old)?;
    let id = select(undoing.renewed.current(&address))?.0;
    let standing = client.standing(id).await?;
    let versions = if standing.is_some() { client.versions(id).await? } else { Vec::new() };
    let exists = standing.is_some();
    let standing = standing.unwrap_or_default();
    let mut draft = Draft::new(&saved.worker, &standing, &versions, groups);

    let deletion = pasts
        .iter()
        .find(|past| past.step.action == Action::Delete && past.step.address == address);
    let mut uploaded = None;
    match deletion {
        _ if !exists && id != old => {
            draft.block(&format!("was restored as {}, and deleted again since", worker_address(id)))
        }
        None if !exists => {
            draft.block("has been deleted since, by another run or person; restore that instead")
        }
        Some(deletion) if !exists || id != old => {
            if !exists {
                create(&mut draft, &saved, workers, deletion);
            }
            uploaded = upload(&mut draft, &saved, deletion);
        }
        _ => {}
    }
    for past in pasts {
        match past.step.operation()? {
            Task::Deactivate { network, .. } | Task::Activate { network, .. } => {
                reactivate(&mut draft, &saved, past, network, uploaded.as_ref(), undoing);
            }
            Task::DeleteVersion { version }
                if !versions.iter().any(|listed| listed.version == version) =>
            {
                draft.out.lose(
                    &past.step.address,
                    "cannot come back, since Akamai never reuses a version's name; \
                     repack the bundle in the backup",
                )
            }
            Task::Cancel { .. } => draft.out.lose(
                &past.step.address,
                "was only cancelled; `rollback --to` activates a version",
            ),
            _ => {}
        }
    }
    Ok(draft.out)
}

fn create(draft: &mut Draft<'_>, saved: &Saved, workers: &[Worker], deletion: &Past) {
    if let Some(namesake) = saved.new_namesakes(workers).next() {
        return draft.block(&format!(
            "has been recreated since, as {}, which is left as it is",
            namesake.subject().address
        ));
    }
    draft.require(&[wire::EDIT]);
    let summary = format!("Create {} again, under a new id", saved.worker.name);
    let step = draft.undoing(deletion, Action::Create, summary, &Task::Create);
    draft.out.steps.push(step);
    draft.notice("comes back under a new id, without its history");
}

/// The step that uploads whatever bundles the new EdgeWorker lacks.
fn upload(draft: &mut Draft<'_>, saved: &Saved, deletion: &Past) -> Option<Step> {
    let present: BTreeSet<_> = draft.versions.iter().map(|version| &version.version).collect();
    let missing =
        saved.versions.iter().filter(|version| !present.contains(&version.version)).count();
    if missing == 0 {
        return None;
    }
    draft.require(&[wire::CREATE_VERSION]);
    let summary =
        format!("Upload {} of {}, oldest first", text::count(missing, "bundle"), saved.worker.name);
    let step = draft.undoing(deletion, Action::Upload, summary, &Task::Upload);
    draft.out.steps.push(step.clone());
    Some(step)
}

fn reactivate(
    draft: &mut Draft<'_>,
    saved: &Saved,
    past: &Past,
    network: Network,
    upload: Option<&Step>,
    undoing: &Undoing,
) {
    let Some(Submission { version: sent, .. }) = past
        .effective()
        .next_back()
        .and_then(|last| Submission::deserialize(&last.intent.data).ok())
    else {
        if past.outcome.is_some() && past.step.action == Action::Deactivate {
            draft.notice(&format!("was taken off {network} by somebody else, and stays off"));
        }
        return;
    };
    // What the run left there, and what was there before it.
    let (left, before) = match past.step.action {
        Action::Deactivate => (None, Some(sent)),
        _ => (Some(sent), saved.live[network].clone()),
    };
    let Some(version) = before else {
        return draft
            .out
            .lose(&past.step.address, "had nothing live before; `deactivate` takes it off again");
    };
    let standing = draft.standing;
    match heading(standing, network) {
        Some(now) if *now == version => {
            return draft.notice(&format!("has version {version} on {network} already"));
        }
        Some(now) if Some(now) != left.as_ref() => {
            return draft.block(&format!(
                "has had version {now} activated on {network} since, which is left as it is"
            ));
        }
        None if left.is_some() => {
            return draft.block(&format!("has been taken off {network} since"));
        }
        _ => {}
    }
    if upload.is_none() && !draft.versions.iter().any(|listed| listed.version == version) {
        return draft.block(&format!("no longer has version {version}, which was on {network}"));
    }
    let children = saved
        .bundle(&undoing.archive, &version)
        .ok()
        .and_then(|tgz| bundle::dependencies(tgz).ok());
    if let Some(child) = children
        .into_iter()
        .flatten()
        .map(|child| worker_address(child.id))
        .find(|child| undoing.deleted.contains(child))
    {
        let why = format!(
            "cannot come back, since version {version} imports {child}, whose id is gone; upload a bundle with the new id"
        );
        return draft.out.lose(&past.step.address, &why);
    }
    draft.doubt(network);
    draft.mention_flights(network);
    let summary = format!("Activate {} version {version} on {network}", saved.worker.name);
    let task = Task::Activate {
        network,
        version,
        auto_pin: saved.pinned[network],
        seen: Seen::new(standing, vec![network]),
    };
    let step = draft.network_step(Action::Activate, network, summary, &task);
    let needs = Vec::from_iter(upload.map(|upload| upload.id.clone()));
    draft.out.steps.push(Step { needs, undoes: vec![past.step.id.clone()], ..step });
}

/// The version that the network will serve once what is in flight has landed.
fn heading(standing: &Standing, network: Network) -> Option<&String> {
    match standing.flight(network) {
        Some((Direction::Activating, operation)) => Some(&operation.version),
        Some((Direction::Deactivating, _)) => None,
        None => standing.live(network).map(|live| &live.version),
    }
}
