//! Plans the undoing of a run: the policy, its versions oldest first, then each network's version.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde::Deserialize;

use super::{
    backup::Saved,
    client::Client,
    draft::Draft,
    kinds::Key,
    policy::Policy,
    recreate,
    task::{Dissociation, Seen, Submission, Task},
};
use crate::{
    model::{
        Action, Direction, Fault, Network, Observation, Past, PlanFragment, Step, StepContext,
        Undoing, text,
    },
    providers::akamai::properties::Id,
};

pub async fn plan(client: &Client, undoing: &Undoing) -> Result<PlanFragment, Fault> {
    let mut by_policy = BTreeMap::<_, Vec<_>>::new();
    for past in &undoing.steps {
        by_policy.entry(Key::of(&past.step.object)?).or_default().push(past);
    }
    let parts = by_policy.iter().map(|(key, pasts)| plan_one(client, *key, pasts, undoing));
    let mut fragment = PlanFragment::default();
    for (key, part) in by_policy.keys().zip(join_all(parts).await) {
        fragment.merge_or_block(&key.address(), part, "cannot be restored");
    }
    Ok(fragment)
}

async fn plan_one(
    client: &Client,
    old: Key,
    pasts: &[&Past],
    undoing: &Undoing,
) -> Result<PlanFragment, Fault> {
    let saved = Saved::new(&undoing.archive, old);
    let now = Key::of(undoing.renewed.current(&old.address()))?;
    let found = client.policy(now).await?;
    let exists = found.is_some();
    let versions = if exists { client.versions(now).await? } else { Vec::new() };
    // Steps keep the old address, and find the new one when they run.
    let policy = match found {
        Some(policy) => Policy { key: old, ..policy },
        None => {
            Policy { operations: Vec::new(), other_networks: <_>::default(), ..saved.policy()? }
        }
    };
    let groups =
        if old.is_legacy() { client.groups().await.unwrap_or_default() } else { Vec::new() };
    let mut draft =
        Draft { policy: &policy, versions: &versions, groups: &groups, out: <_>::default() };

    let is_recreated = !exists || now != old;
    match pasts.iter().find(|past| past.step.action == Action::Delete) {
        _ if !exists && now != old => {
            draft.block(&format!("was restored as {}, and deleted again since", now.address()))
        }
        None if !exists => {
            draft.block("has been deleted since, by another run or person; restore that instead")
        }
        Some(deletion) if !exists => match client.named(old.family, &policy.name).await?.pop() {
            Some(namesake) => {
                draft.block(&format!(
                    "has been recreated since, as {}, which is left as it is",
                    namesake.key.address()
                ));
            }
            None => {
                let summary = format!("Create {} again, under a new id", policy.name);
                add(&mut draft, deletion, Action::Create, summary, &Task::Create);
                draft.notice("comes back under a new id, without its history");
                upload(&mut draft, &saved, deletion);
            }
        },
        Some(deletion) if is_recreated => {
            let context =
                StepContext { archive: undoing.archive.clone(), ..StepContext::default() };
            match recreate::observe_upload(client, (old, now), &context).await? {
                Observation::Done(_) => {}
                Observation::Changed(why) => {
                    draft.block(&format!("was restored in part, and {why}"))
                }
                _ => upload(&mut draft, &saved, deletion),
            }
        }
        _ => {}
    }
    // What left last comes back first.
    for past in pasts.iter().rev() {
        if draft.out.blockers.is_empty()
            && let Some(change) = Reversal::of(past, &saved, undoing)?
        {
            let numbers = saved.numbers();
            let current = |number: u64| match numbers.iter().position(|it| *it == number) {
                Some(at) if is_recreated => versions.get(at).map(|version| version.number),
                _ => versions.iter().map(|version| version.number).find(|it| *it == number),
            };
            change.plan(&mut draft, past, is_recreated, current);
        }
    }
    for step in draft.out.steps.iter_mut().filter(|_| now != old) {
        step.touches
            .extend(step.address.as_activation().map(|(_, network)| now.address().on(network)));
        step.touches.push(now.address());
    }
    Ok(draft.out)
}

fn add(draft: &mut Draft<'_>, deletion: &Past, action: Action, summary: String, task: &Task) {
    draft.require("Edit");
    let step = draft.step(action, draft.policy.key.address(), summary, task);
    draft.out.steps.push(Step {
        needs: Vec::new(),
        undoes: vec![deletion.step.id.clone()],
        ..step
    });
}

fn upload(draft: &mut Draft<'_>, saved: &Saved<'_>, deletion: &Past) {
    let versions = text::count(saved.numbers().len(), "version");
    let summary = format!("Upload the rules of {versions} of {}, oldest first", draft.policy.name);
    add(draft, deletion, Action::Upload, summary, &Task::Upload);
}

/// What a step did to one network.
struct Reversal {
    network: Network,
    /// The version that was there before it, and the one that it left.
    before: Option<u64>,
    left: Option<u64>,
    properties: Vec<String>,
}

impl Reversal {
    /// `None` if it changed no network.
    fn of(past: &Past, saved: &Saved<'_>, undoing: &Undoing) -> Result<Option<Self>, Fault> {
        let sent = past
            .effective()
            .next_back()
            .and_then(|last| Submission::deserialize(&last.intent.data).ok());
        Ok(match (past.step.operation()?, sent) {
            (Task::Deactivate { network, .. }, Some(sent)) => Some(Self {
                network,
                before: Some(sent.version),
                left: None,
                properties: Vec::new(),
            }),
            (Task::Activate { network, properties, .. }, Some(sent)) => Some(Self {
                network,
                before: saved.live()?[network].version,
                left: Some(sent.version),
                properties,
            }),
            (Task::Dissociate { network, properties, .. }, _) => {
                let asked: Vec<_> = past
                    .effective()
                    .filter_map(|it| Dissociation::deserialize(&it.intent.data).ok())
                    .collect();
                let ids: BTreeSet<_> = asked.iter().map(|removal| removal.property).collect();
                let is_wanted = |id: &u64| {
                    ids.contains(id) && !undoing.stays_gone(&Id::Property(*id).address())
                };
                let properties = properties
                    .into_iter()
                    .filter(|(_, id)| is_wanted(id))
                    .map(|(name, _)| name)
                    .collect();
                let before =
                    asked.iter().map(|removal| (removal.was_active, removal.version)).max();
                before.map(|(_, version)| Self {
                    network,
                    before: Some(version),
                    left: None,
                    properties,
                })
            }
            _ => None,
        })
    }

    /// `current` gives the number that a version of the backup has now.
    fn plan(
        self,
        draft: &mut Draft<'_>,
        past: &Past,
        recreated: bool,
        current: impl Fn(u64) -> Option<u64>,
    ) {
        let (Self { network, before, left, properties }, policy) = (self, draft.policy);
        let mut lose = |why: &str| draft.out.lose(&past.step.address, why);
        let Some(version) = before else {
            return lose("had nothing live before; `deactivate` takes it off again");
        };
        if policy.key.is_legacy() && properties.is_empty() {
            return lose("cannot come back, since its properties are gone");
        }
        let is_back = policy.flight(network).is_none()
            && current(version).is_some_and(|number| policy.serves(network, number, &properties));
        if is_back
            && !recreated
            && past.outcome.is_none()
            && policy.key.is_legacy()
            && left.is_none()
        {
            return lose(
                "still shows as active; if its removal is under way, restore again when that is over",
            );
        }
        if is_back {
            return draft.notice(&format!("has version {version} on {network} already"));
        }
        let heading = match policy.flight(network) {
            Some(flight) => {
                Some(flight.version).filter(|_| flight.direction == Direction::Activating)
            }
            None => policy.live(network).map(|live| live.version),
        };
        match heading {
            Some(now) if Some(now) != current(version) && Some(now) != left => {
                return draft.block(&format!(
                    "has had version {now} activated on {network} since, which is left as it is"
                ));
            }
            None if left.is_some() => {
                return draft.block(&format!("has been taken off {network} since"));
            }
            _ if !recreated && current(version).is_none() => {
                return draft
                    .block(&format!("no longer has version {version}, which was on {network}"));
            }
            _ => {}
        }
        let mut summary = format!("Activate {} version {version} on {network}", policy.name);
        if !properties.is_empty() {
            summary += &format!(", for {}", text::list(&properties));
        }
        let task = Task::Activate {
            network,
            version,
            properties,
            recreated,
            seen: Seen::new(policy, vec![network]),
        };
        let step = draft.network_step(Action::Activate, network, summary, &task);
        let comes_first = |other: &&Step| policy.key.is_legacy() || other.action == Action::Upload;
        let needs =
            draft.out.steps.iter().filter(comes_first).map(|other| other.id.clone()).collect();
        draft.out.steps.push(Step { needs, undoes: vec![past.step.id.clone()], ..step });
    }
}
