//! Expands wants into steps, one policy at a time.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::{
    client::Client,
    draft::Draft,
    kinds::Key,
    policy::{Operation, Phase},
    task::{Seen, Task},
    v2::Group,
};
use crate::model::{
    Action, Change, Choices, Fault, Network, PlanFragment, Removal, Step, Undo, Want, text,
};

pub async fn expand(client: &Client, wants: &[Want], choices: &Choices) -> PlanFragment {
    let mut fragment = PlanFragment::default();
    let mut by_policy = BTreeMap::<_, Vec<_>>::new();
    for want in wants {
        match Key::of(&want.object.address) {
            Ok(key) => by_policy.entry(key).or_default().push(want.change.clone()),
            Err(fault) => fragment.block(&want.object.address, fault.to_string()),
        }
    }
    let mut groups = Vec::new();
    if by_policy.keys().any(|key| key.is_legacy()) {
        match client.groups().await {
            Ok(read) => groups = read,
            Err(fault) => fragment
                .notices
                .push(format!("The cloudlet rights in each group could not be checked: {fault}")),
        }
    }
    let parts =
        by_policy.iter().map(|(key, changes)| expand_one(client, *key, changes, &groups, choices));
    for (key, part) in by_policy.keys().zip(join_all(parts).await) {
        fragment.merge_or_block(&key.address(), part, "cannot be read in full");
    }
    fragment
}

async fn expand_one(
    client: &Client,
    key: Key,
    changes: &[Change],
    groups: &[Group],
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let (policy, versions) = futures::try_join!(client.policy(key), client.versions(key))?;
    let mut policy = policy.ok_or(Fault::Failed("it has just been deleted".into()))?;
    let networks_of = |change: fn(Network) -> Change| -> Vec<_> {
        Network::BOTH.into_iter().filter(|network| changes.contains(&change(*network))).collect()
    };
    let (deactivated, rolled_back) =
        (networks_of(Change::Deactivate), networks_of(Change::Rollback));
    if !key.is_legacy() && !rolled_back.is_empty() && choices.to_version.is_none() {
        client.add_history(&mut policy).await?;
    }
    let groups = if key.is_legacy() { groups } else { &[] };
    let mut draft = Draft { policy: &policy, versions: &versions, groups, out: <_>::default() };

    if changes.iter().any(|change| matches!(change, Change::Cancel(_) | Change::Detach(_))) {
        draft.block("can only be deactivated, rolled back or deleted");
    } else if changes.contains(&Change::Delete) {
        draft.delete();
    } else {
        let seen = Seen::new(&policy, deactivated.clone());
        for network in deactivated {
            if !draft.deactivate(network, &seen) {
                draft.notice(&format!(
                    "is not live on {network}, so there is nothing to deactivate"
                ));
            }
        }
        rolled_back
            .into_iter()
            .for_each(|network| draft.roll_back(network, choices.to_version.as_deref()));
    }
    Ok(draft.finish())
}

impl Draft<'_> {
    /// Says whether there is anything to take off.
    fn deactivate(&mut self, network: Network, seen: &Seen) -> bool {
        let policy = self.policy;
        if let Some(operation) = policy.unfamiliar(network) {
            let what = operation.describe_unfamiliar();
            self.block(&format!(
                "may be in use: {what}. Look at it in Control Center, or upgrade unmoor"
            ));
            return true;
        }
        let Some(last) =
            policy.flight(network).or(policy.live(network)).or(policy.deployed(network).next())
        else {
            return false;
        };
        let mut summary =
            format!("Deactivate {} version {} on {network}", policy.name, last.version);
        let task = if policy.key.is_legacy() {
            let properties = self.associated(network);
            summary += &format!(", by removing it from {}", text::list(properties.keys()));
            self.notice("is a legacy policy: each removal can take an hour, and they go one after the other");
            Task::Dissociate { network, properties, seen: seen.clone() }
        } else {
            Task::Deactivate { network, seen: seen.clone() }
        };
        let step = self.network_step(Action::Deactivate, network, summary, &task);
        let removes = Some(Removal { object: self.address(), network: Some(network) });
        self.out.steps.push(Step { removes, ..step });
        true
    }

    /// The properties for which a legacy policy is, or may be about to be, on the network.
    fn associated(&mut self, network: Network) -> BTreeMap<String, u64> {
        let policy = self.policy;
        let mut properties = BTreeMap::new();
        for operation in
            policy.deployed(network).chain(policy.on(network).filter(|op| op.is(Phase::Pending)))
        {
            let name = operation.property.as_deref().unwrap_or("an unnamed property");
            match policy.association(name).and_then(|listed| listed.id).or(operation.property_id) {
                Some(id) => drop(properties.insert(name.to_owned(), id)),
                None if operation.is(Phase::Pending) => {}
                None => self.block(&format!(
                    "is on {network} for {name}, whose id Akamai does not give; remove it from that property in Control Center"
                )),
            }
        }
        properties
    }

    fn delete(&mut self) {
        self.require("Edit");
        let seen = Seen::new(self.policy, Network::BOTH.into()).with_versions(self.versions);
        for network in Network::BOTH {
            self.deactivate(network, &seen);
        }
        let summary = format!(
            "Delete {} with its {}",
            self.policy.name,
            text::count(self.versions.len(), "version")
        );
        let mut step = self.step(Action::Delete, self.address(), summary, &Task::Delete { seen });
        step.needs.extend(self.out.steps.iter().map(|earlier| earlier.id.clone()));
        let removes = Some(Removal { object: self.address(), network: None });
        self.out.steps.push(Step { undo: Undo::Recreatable, removes, ..step });
        if self.policy.code.as_deref() == Some("ALB") {
            self.notice("leaves its load balancing origins behind, since no API deletes them");
        }
    }

    fn roll_back(&mut self, network: Network, chosen: Option<&str>) {
        let policy = self.policy;
        let live = policy.live(network).map(|live| live.version);
        let known = text::list(self.versions.iter().rev().take(10).map(|version| version.number));
        let Some(wanted) =
            chosen.map(Into::into).or(policy.previous(network).map(|n| n.to_string()))
        else {
            let why = if live.is_some() { "has had no other version live" } else { "is not live" };
            return self
                .block(&format!("{why} on {network}; choose a version (--to) from {known}"));
        };
        let Some(version) =
            self.versions.iter().map(|it| it.number).find(|n| wanted.parse() == Ok(*n))
        else {
            return self.block(&format!("has no version {wanted}; choose one (--to) from {known}"));
        };
        let properties = self.served_properties(network);
        if policy.serves(network, version, &properties) && policy.flight(network).is_none() {
            return self.notice(&format!("already has version {version} live on {network}"));
        }
        let mut summary = format!("Activate {} version {version} on {network}", policy.name);
        summary.extend(live.map(|live| format!(", in place of {live}")));
        if !properties.is_empty() {
            summary += &format!(", for {}", text::list(&properties));
        } else if policy.key.is_legacy() {
            return self.block(&format!(
                "has no property on {network} to be activated for; add one in Control Center"
            ));
        }
        let task = Task::Activate {
            network,
            version,
            properties,
            recreated: false,
            seen: Seen::new(policy, vec![network]),
        };
        let step = self.network_step(Action::Activate, network, summary, &task);
        self.out.steps.push(step);
    }

    /// The properties that a legacy policy is deployed for, and those whose live version needs it.
    fn served_properties(&self, network: Network) -> Vec<String> {
        let policy = self.policy;
        let deployed =
            policy.deployed(network).filter_map(|operation: &Operation| operation.property.clone());
        let using = policy.associations.iter().filter(|property| {
            property.live[network].as_ref().is_some_and(|version| version.may_use(&policy.name))
        });
        Vec::from_iter(
            deployed.chain(using.map(|property| property.name.clone())).collect::<BTreeSet<_>>(),
        )
    }

    /// Puts the backup in front of whatever was planned.
    fn finish(mut self) -> PlanFragment {
        if !self.out.steps.is_empty() {
            self.out.cautions.extend(self.policy.gaps().into_iter().map(Into::into));
            let versions = text::count(self.versions.len(), "version");
            let summary = format!("Back up {versions} and the history of {}", self.policy.name);
            let backup = self.step(Action::Backup, self.address(), summary, &Task::Backup);
            self.out.steps.insert(0, Step { needs: Vec::new(), touches: Vec::new(), ..backup });
        }
        self.out
    }
}
