//! Expands wants into steps, one EdgeWorker at a time.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::{
    EdgeWorkers,
    draft::Draft,
    imports::{self, Import},
    kinds::{select, version_address, worker_address},
    rollback, standing,
    task::{Bundles, Seen, Task},
    wire::{self, Group, Operation},
};
use crate::{
    model::{
        Action, Address, Change, Choices, Direction, Fault, Freeing, Network, PlanFragment,
        Removal, Step, StepId, Undo, Want, text,
    },
    transport::Request,
};

pub async fn expand(provider: &EdgeWorkers, wants: &[Want], choices: &Choices) -> PlanFragment {
    let (client, mut fragment) = (&provider.client, PlanFragment::default());
    let mut by_worker = BTreeMap::<_, Vec<_>>::new();
    for want in wants {
        match select(&want.object.address) {
            Ok((id, version)) => {
                by_worker.entry(id).or_default().push((version, want.change.clone()))
            }
            Err(fault) => fragment.block(&want.object.address, fault.to_string()),
        }
    }
    let groups = client.groups().await.unwrap_or_else(|fault| {
        fragment.notices.push(format!("The rights in each group could not be checked: {fault}"));
        Vec::new()
    });
    let deleted = by_worker.iter().filter(|(_, changes)| changes.contains(&(None, Change::Delete)));
    let deleted: Vec<_> = deleted.map(|(id, _)| *id).collect();
    let parts = by_worker
        .iter()
        .map(|(id, changes)| expand_one(provider, *id, changes, &deleted, &groups, choices));
    for (id, part) in by_worker.keys().zip(join_all(parts).await) {
        fragment.merge_or_block(&worker_address(*id), part, "cannot be read in full");
    }
    fragment
}

async fn expand_one(
    provider: &EdgeWorkers,
    id: u64,
    changes: &[(Option<String>, Change)],
    deleted: &[u64],
    groups: &[Group],
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let client = &provider.client;
    let (worker, standing, versions) =
        futures::try_join!(client.worker(id), client.standing(id), client.versions(id))?;
    let (worker, standing) =
        worker.zip(standing).ok_or(Fault::Failed("it has just been deleted".into()))?;
    let mut draft = Draft::new(&worker, &standing, &versions, groups);

    if changes.contains(&(None, Change::Delete)) {
        draft.delete();
    } else {
        let deactivated =
            |network: &Network| changes.contains(&(None, Change::Deactivate(*network)));
        let seen = Seen::new(&standing, Network::BOTH.into_iter().filter(deactivated).collect());
        for change in changes {
            match change {
                (Some(version), _) => draft.delete_version(version),
                (None, Change::Deactivate(network)) => draft.deactivate_only(*network, &seen),
                (None, Change::Rollback(network)) => {
                    rollback::plan(&mut draft, client, *network, choices).await?
                }
                (None, Change::Cancel(network)) => draft.cancel(*network),
                (None, _) => draft.block("cannot be edited here"),
            }
        }
    }
    if deleted.iter().any(|other| *other != id) {
        // Imports that cannot be read are a gap in the children's users already.
        let imports = imports::of(provider, id, &standing).await.unwrap_or_default();
        imports
            .iter()
            .filter(|import| deleted.contains(&import.child))
            .for_each(|it| draft.lose_child(it));
    }
    Ok(draft.finish())
}

impl Draft<'_> {
    fn version_spellings(&self, version: &str) -> [Address; 2] {
        [version_address(self.worker.id, version), version_address(&self.worker.name, version)]
    }

    fn block_if_unfamiliar(&mut self, matters: impl Fn(&Operation) -> bool) {
        if let Some(entry) = self.standing.unfamiliar(matters) {
            let what = standing::describe_unfamiliar(entry);
            self.block(&format!(
                "may be in use: {what}. Look at it in Control Center, or upgrade unmoor"
            ));
        }
    }

    /// A bundle names its child by an id that will not come back.
    fn lose_child(&mut self, import: &Import) {
        let (network, child) = (import.by.network, worker_address(import.child));
        let deactivation = StepId::new(Action::Deactivate, &self.address().on(network));
        if let Some(step) = self.out.steps.iter_mut().find(|step| step.id == deactivation) {
            step.undo = Undo::Permanent;
            self.notice(&format!(
                "imports {child}, so it cannot return to {network} without a new bundle"
            ));
        }
    }

    fn deactivate_only(&mut self, network: Network, seen: &Seen) {
        self.doubt(network);
        if self.deactivate(network, seen).is_none() {
            self.notice(&format!("is not live on {network}, so there is nothing to deactivate"));
        }
    }

    fn deactivate(&mut self, network: Network, seen: &Seen) -> Option<StepId> {
        let flight = self.standing.flight(network).map(|(_, operation)| operation);
        let version = &flight.or(self.standing.live(network))?.version;
        self.mention_flights(network);
        let summary = format!("Deactivate {} version {version} on {network}", self.worker.name);
        let step = Step {
            removes: Some(Removal { object: self.address(), network: Some(network) }),
            frees: vec![Freeing { holder: self.address(), held: None, network: Some(network) }],
            ..self.network_step(
                Action::Deactivate,
                network,
                summary,
                &Task::Deactivate { network, seen: seen.clone() },
            )
        };
        let id = step.id.clone();
        self.out.steps.push(step);
        Some(id)
    }

    fn delete(&mut self) {
        self.block_if_unfamiliar(|_| true);
        self.require(&[wire::EDIT]);
        let names: BTreeSet<_> =
            self.versions.iter().map(|version| version.version.clone()).collect();
        let seen = Seen {
            versions: Some(names.clone()),
            ..Seen::new(self.standing, Network::BOTH.into())
        };
        let deactivations: Vec<_> =
            Network::BOTH.iter().filter_map(|network| self.deactivate(*network, &seen)).collect();

        let summary =
            format!("Delete {} with its {}", self.worker.name, text::count(names.len(), "version"));
        let mut step = self.step(Action::Delete, self.address(), summary, &Task::Delete { seen });
        step.needs.extend(deactivations);
        step.touches.extend(names.iter().flat_map(|version| self.version_spellings(version)));
        let removes = Some(Removal { object: self.address(), network: None });
        self.out.steps.push(Step { undo: Undo::Recreatable, removes, ..step });
    }

    fn delete_version(&mut self, version: &str) {
        self.block_if_unfamiliar(|operation| operation.version == version);
        self.require(&[wire::EDIT, wire::CREATE_VERSION]);
        for network in Network::BOTH {
            if let Some(why) = self.standing.version_in_use(version, network) {
                let command = format!("unmoor deactivate {}", self.address().on(network));
                self.block(&format!(
                    "keeps version {version}, since {why}; activate another, or run `{command}`"
                ));
            }
        }
        let address = version_address(self.worker.id, version);
        let summary = format!("Delete version {version} of {}", self.worker.name);
        let mut step = self.step(
            Action::Delete,
            address.clone(),
            summary,
            &Task::DeleteVersion { version: version.into() },
        );
        step.touches.extend(self.version_spellings(version));
        let removes = Some(Removal { object: address, network: None });
        self.out.steps.push(Step { undo: Undo::Permanent, removes, ..step });
        self.notice(&format!(
            "can never have a version named {version} again, and loses that version's history"
        ));
    }

    fn cancel(&mut self, network: Network) {
        let standing = self.standing;
        let activations =
            standing.flights(network).filter(|(direction, _)| *direction == Direction::Activating);
        let Some(flight @ (_, activation)) =
            activations.max_by_key(|(_, operation)| operation.order())
        else {
            let also = if standing.flight(network).is_some() {
                "; a deactivation cannot be cancelled"
            } else {
                ""
            };
            return self.block(&format!(
                "has no activation in flight on {network}, so nothing can be cancelled{also}"
            ));
        };
        let summary =
            format!("Cancel {} of {} on {network}", standing::name(flight), self.worker.name);
        let step = self.network_step(
            Action::Cancel,
            network,
            summary,
            &Task::Cancel { activation: activation.id },
        );
        self.out.steps.push(step);
    }

    /// Puts the backup in front of whatever was planned.
    fn finish(mut self) -> PlanFragment {
        if self.out.steps.is_empty() {
            return self.out;
        }
        let steps = &self.out.steps;
        let takes_down = |step: &Step| {
            step.removes.as_ref().is_some_and(|removal| removal.object == self.address())
        };
        let is_whole = steps.iter().any(takes_down);
        let is_deleted = |name: &String| {
            steps.iter().any(|step| step.address == version_address(self.worker.id, name))
        };
        let names = self.versions.iter().map(|version| version.version.clone());
        let names: BTreeSet<_> = names.filter(|name| is_whole || is_deleted(name)).collect();
        let targets: BTreeSet<_> = steps.iter().flat_map(|step| step.targets.clone()).collect();

        let mut summary = format!("Back up the histories of {}", self.worker.name);
        if !names.is_empty() {
            summary = format!(
                "Back up {} and the histories of {}",
                text::count(names.len(), "bundle"),
                self.worker.name
            );
            self.require(&[wire::VIEW_VERSION]);
        }
        if let Some(name) = names.iter().find(|name| !Request::can_name(name)) {
            self.block(&format!(
                "has a version named `{name}`, which no URL can name; use Control Center"
            ));
        }
        let task =
            Task::Backup { bundles: if is_whole { Bundles::All } else { Bundles::Only(names) } };
        let backup = self.step(Action::Backup, self.address(), summary, &task);
        self.out.steps.insert(
            0,
            Step {
                needs: Vec::new(),
                touches: Vec::new(),
                targets: Vec::from_iter(targets),
                ..backup
            },
        );
        self.out
    }
}
