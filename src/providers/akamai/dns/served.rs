//! Which property serves a record's name: one that lists the name, in its own zone or an alias
//! zone, or one that serves any name pointed at its edge hostnames.

use std::collections::BTreeSet;

use super::{Dns, directory::Directory};
use crate::{
    model::{Fault, Network, Subject},
    providers::akamai::properties::{Id, Served, hostnames, origins},
};

fn is_on_production(served: &Served) -> bool {
    served.network == Network::Production
}

/// The properties that serve a record on production, where it leads to `edge`.
pub async fn by_record(
    dns: &Dns,
    zone: &str,
    name: &str,
    edge: &str,
) -> Result<Vec<Subject>, Fault> {
    let mut served = hostnames::serving(&dns.properties, name).await?;
    let labels = name.strip_suffix(zone).unwrap_or_default();
    for alias in dns.client.aliases(zone).await? {
        served.extend(hostnames::serving(&dns.properties, &format!("{labels}{alias}")).await?);
    }
    if !served.iter().any(is_on_production) {
        served = unlisted(dns, edge).await?;
    }
    let properties = served.into_iter().filter(is_on_production).map(|served| served.property);
    Ok(Vec::from_iter(properties.collect::<BTreeSet<_>>()))
}

/// Who serves the names that no property lists, when they arrive at that edge hostname.
pub async fn unlisted(dns: &Dns, edge: &str) -> Result<Vec<Served>, Fault> {
    among(dns, edge, &hostnames::served_through(&dns.properties, edge).await?).await
}

async fn among(dns: &Dns, edge: &str, active: &[Served]) -> Result<Vec<Served>, Fault> {
    let (mut asked, mut found) = (BTreeSet::new(), Vec::new());
    for served in active {
        if served.hostname.edge.as_deref() == Some(edge)
            && let Some(id) = Id::of(&served.property.address).filter(|_| is_on_production(served))
            && asked.insert(id)
            && origins::serves_unlisted(&dns.properties, id).await?
        {
            found.push(served.clone());
        }
    }
    Ok(found)
}

/// Each property and hostname whose visitors on production are sent there by the zone.
pub async fn by_zone(
    dns: &Dns,
    directory: &Directory,
    zone: &str,
    active: &[Served],
) -> Result<BTreeSet<(Subject, String)>, Fault> {
    let mut found = BTreeSet::new();
    let mut explained = BTreeSet::new();
    for Served { hostname, property, .. } in active.iter().filter(|it| is_on_production(it)) {
        for pointer in directory.steering(&hostname.name) {
            let is_asked = directory.zone_of(&hostname.name).is_some_and(|it| it.zone == zone);
            if (is_asked || pointer.zone == zone)
                && directory.leads_to_the_edge(pointer, hostname.edge.as_deref())
            {
                found.insert((property.clone(), hostname.name.clone()));
                explained.insert(&pointer.set.name);
            }
        }
    }
    for pointer in &directory.pointers {
        if pointer.zone == zone
            && !explained.contains(&pointer.set.name)
            && let Some(edge) = pointer.set.edge_hostname()
        {
            let served = among(dns, &edge, active).await?;
            found.extend(served.into_iter().map(|it| (it.property, pointer.set.name.clone())));
        }
    }
    Ok(found)
}
