//! Takes hostnames off a property that keeps others.

use std::collections::BTreeSet;

use serde_json::json;

use super::Plan;
use crate::{
    lifecycle,
    model::{Action, Address, Fault, Freeing, Network, Step, Subject},
    providers::akamai::{
        edge_hostnames,
        properties::{Hostname, Properties, bucket, hostnames},
    },
};

/// The hostnames among the things that a property lets go of.
pub fn names<'a>(objects: impl IntoIterator<Item = &'a Address>) -> BTreeSet<String> {
    objects.into_iter().filter_map(Address::as_hostname).collect()
}

pub fn digest(hostnames: &[Hostname]) -> String {
    lifecycle::digest(hostnames.iter().map(|it| json!([it.name, it.edge])).collect())
}

/// One list of hostnames, divided by an edit.
#[derive(Default)]
pub struct Split {
    pub going: Vec<Hostname>,
    pub staying: Vec<Hostname>,
}

impl Split {
    pub fn of(listed: Vec<Hostname>, names: &BTreeSet<String>) -> Self {
        let (going, staying) = listed.into_iter().partition(|it| names.contains(&it.name));
        Self { going, staying }
    }

    /// It makes no request for an edit that takes no hostname off.
    pub async fn of_version(
        api: &Properties,
        plan: &Plan<'_, '_>,
        version: u64,
        remove: &BTreeSet<Address>,
    ) -> Result<Self, Fault> {
        let names = names(remove);
        if names.is_empty() {
            return Ok(Self::default());
        }
        Ok(Self::of(hostnames::of_version(api, plan.object().entry(), version).await?, &names))
    }

    pub fn has(&self, object: &Address) -> bool {
        self.going.iter().any(|it| Some(&it.name) == object.as_hostname().as_ref())
    }

    pub fn diff(&self, sign: char) -> impl Iterator<Item = String> {
        self.going.iter().map(move |Hostname { name, edge }| match edge {
            Some(edge) => format!("{sign} hostname {name}, through {edge}"),
            None => format!("{sign} hostname {name}"),
        })
    }

    /// The edge hostnames that none of the remaining hostnames uses.
    pub fn released(&self) -> Vec<Address> {
        let is_spare = |it: &&Hostname| !self.staying.iter().any(|other| other.edge == it.edge);
        edges(self.going.iter().filter(is_spare))
    }

    /// Says on the step that puts it live what the edit takes away.
    pub fn mark(&self, step: &mut Step, network: Network) {
        step.releases = self.released();
        for edge in &step.releases {
            let (holder, held) = (step.object.clone(), Some(edge.clone()));
            step.frees.push(Freeing { holder, held, network: Some(network) });
        }
        let hostnames = self.going.iter().map(|it| Subject::hostname(&it.name).address);
        step.touches.extend(hostnames.clone());
        if network == Network::Production {
            step.strands.extend(hostnames);
        }
    }

    /// With `instantConfig`, the last hostname of an edge hostname carries every unlisted name.
    pub fn guard_unlisted(&self, plan: &mut Plan<'_, '_>, serves_unlisted: bool) {
        if let Some(edge) = self.released().first().filter(|_| serves_unlisted) {
            plan.block(&format!(
                "serves any name that is aimed at {edge} (instantConfig), and would stop; take the \
                 hostname off in Property Manager"
            ));
        }
    }
}

fn edges<'a>(hostnames: impl IntoIterator<Item = &'a Hostname>) -> Vec<Address> {
    let names: BTreeSet<_> = hostnames.into_iter().filter_map(|it| it.edge.as_ref()).collect();
    names.into_iter().map(|name| edge_hostnames::subject(name).address).collect()
}

/// Says on each deactivation, and on the delete, what the property stops using by it.
pub async fn note_releases(api: &Properties, plan: &mut Plan<'_, '_>) {
    let object = plan.object();
    let standing = &object.standing;
    let is_removal = |step: &&mut Step| matches!(step.action, Action::Deactivate | Action::Delete);
    let mut bucket = None;
    for step in plan.out.steps.iter_mut().filter(is_removal) {
        let network = step.address.as_activation().map(|(_, network)| network);
        let versions = match network {
            Some(network) => standing.live_or_coming(network).collect(),
            None => standing.notable_versions(),
        };
        // What cannot be read holds up the backup; here it only goes unmentioned.
        let mut released = BTreeSet::new();
        for version in versions {
            let Ok(content) = object.content(api, version).await else { continue };
            released.extend(content.mentions());
            released.extend(edges(content.hostnames.iter().flatten()));
        }
        if standing.entry.is_bucket() {
            if bucket.is_none() {
                bucket = bucket::read(api, &standing.entry).await.ok();
            }
            let served =
                bucket.iter().flatten().filter(|it| network.is_none_or(|on| on == it.network));
            released.extend(edges(served.map(|it| &it.hostname)));
        }
        step.releases = Vec::from_iter(released);
    }
}
