//! The records that send a hostname to the edge, and those that name an edge hostname.

use std::collections::BTreeSet;

use super::{
    Dns,
    directory::{Directory, Pointer},
    route::{Hop, LONGEST_CHAIN, Resolver},
    wire::{RecordSet, may_reach_the_edge},
};
use crate::providers::akamai::properties::hostnames;
use crate::{
    model::{
        Address, Blocker, Fault, Kept, Liveness, Reference, Retirement, Subject, Usage, Usages,
        text,
    },
    providers::akamai::edge_hostnames::{name_of, subject},
};

/// The edge hostnames that these records name.
pub fn edge_hostnames<'a>(sets: impl IntoIterator<Item = &'a RecordSet>) -> Vec<Address> {
    let names: BTreeSet<_> = sets.into_iter().filter_map(RecordSet::edge_hostname).collect();
    names.iter().map(|name| subject(name).address).collect()
}

pub async fn of_edge_hostnames(dns: &Dns, objects: &[Subject]) -> Usages {
    let ours: Vec<_> = objects.iter().filter_map(|it| Some((it, name_of(&it.address)?))).collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let directory = Directory::read(dns).await;
    let usage = |(object, name): (&Subject, String)| {
        let reference = |pointer: &Pointer| {
            // Its twin on staging goes with it.
            let is_it = |host: &String| host.replace("-staging.net", ".net") == name;
            Some(Reference {
                hold: Liveness::Always,
                from: pointer.subject(),
                to: object.clone(),
                via: pointer.set.via(&pointer.set.hosts().into_iter().find(is_it)?),
            })
        };
        let usage = Usage {
            references: directory.pointers.iter().filter_map(reference).collect(),
            gaps: directory.gaps.clone(),
            checked: vec![directory.checked()],
            ..Usage::default()
        };
        (object.address.clone(), usage)
    };
    ours.into_iter().map(usage).collect()
}

pub async fn retire(dns: &Dns, names: &BTreeSet<String>) -> Result<Retirement, Fault> {
    let mut out = Retirement::default();
    let (directory, resolver) = (Directory::read(dns).await, Resolver::for_users(&dns.client));
    let active = hostnames::all_active(&dns.properties).await?;
    let others: BTreeSet<_> =
        active.iter().map(|it| &it.hostname.name).filter(|it| !names.contains(*it)).collect();
    let passed: Vec<_> = others.into_iter().map(|it| (it, way_of(&directory, it, names))).collect();
    for name in names {
        let own = active.iter().filter(|it| it.hostname.name == *name);
        let edges: Vec<_> = own.filter_map(|it| it.hostname.edge.clone()).collect();
        let route = resolver.route(name, &edges).await;
        if let Some(hop) = route.hops().first() {
            let reason = format!(
                "{name} is only a record: no property that can be seen lists it. To remove the \
                 record, run `unmoor delete {}`",
                hop.subject().address.quoted()
            );
            out.fallbacks.push(Blocker::new(&Subject::hostname(name).address, reason));
        }
        for on in route.all() {
            for hop in on.hops() {
                let record = hop.subject();
                let is_it = |it: &&Pointer| it.subject() == record;
                let sharing = passed.iter().filter(|(_, way)| way.iter().any(is_it));
                let sharing = text::list(sharing.map(|(other, _)| other));
                let reason = if !leads_to_the_edge(hop) {
                    "it does not lead to the edge".into()
                } else if hop.set.name != on.name && !names.contains(&hop.set.name) {
                    format!(
                        "it is the record of {}, and only stands in for {}",
                        hop.set.name, on.name
                    )
                } else if !sharing.is_empty() {
                    format!("the visitors of {} come by it too", text::shorten(&sharing, 200))
                } else {
                    out.used.push(record);
                    continue;
                };
                out.kept.push(Kept { address: record.address, reason });
            }
        }
        out.entrances.extend(
            (route.hops().iter())
                .filter(|hop| leads_to_the_edge(hop) && hop.set.name == *name)
                .map(Hop::subject),
        );
    }
    Ok(out)
}

fn leads_to_the_edge(hop: &Hop) -> bool {
    let mut onward = hop.next.iter().flat_map(|route| route.all());
    hop.edge().is_some() || onward.any(|route| may_reach_the_edge(&route.name))
}

/// The records that a hostname's visitors pass. A wildcard does not speak for a retired name.
fn way_of<'a>(
    directory: &'a Directory,
    name: &str,
    retired: &BTreeSet<String>,
) -> Vec<&'a Pointer> {
    let mut next = directory.steering(name);
    if name.starts_with("*.") {
        next.retain(|it| it.set.name.starts_with("*.") || !retired.contains(&it.set.name));
    }
    let mut way = Vec::new();
    for _ in 0..LONGEST_CHAIN {
        let targets: Vec<_> = next.iter().filter_map(|it| it.set.target()).collect();
        way.append(&mut next);
        next = targets.iter().flat_map(|target| directory.steering(target)).collect();
    }
    way
}
