//! What DNS refers to: an alias holds its zone, and a record the property that it sends visitors to.

use std::collections::BTreeSet;

use futures::{StreamExt, future::join_all, stream};

use super::{
    Dns, SIDE_BY_SIDE, SOURCE,
    client::Client,
    kinds::{ZONES, plain, zone_address},
    route::{End, Hop, Resolver, Route},
    wire::RecordSet,
};
use crate::{
    model::{Address, Caution, Fault, Gap, Liveness, Network, Reference, Subject, Usage, Usages},
    providers::akamai::properties::{Hostname, Id},
};

/// Akamai's traffic management, which often hands out edge hostnames and cannot be read here.
const TRAFFIC_MANAGER: &str = ".akadns.net";

pub async fn of(dns: &Dns, objects: &[Subject]) -> Usages {
    let resolver = Resolver::new(&dns.client);
    let reads: Vec<_> = objects.iter().map(|object| of_one(dns, &resolver, object)).collect();
    join_all(reads).await.into_iter().flatten().collect()
}

async fn of_one(dns: &Dns, resolver: &Resolver<'_>, object: &Subject) -> Option<(Address, Usage)> {
    let usage = match Id::of(&object.address) {
        Some(id @ Id::Property(_)) => of_property(dns, resolver, id, object).await,
        _ if object.address.prefix() == ZONES.prefix => of_zone(&dns.client, object).await,
        _ => return None,
    };
    Some((object.address.clone(), usage))
}

async fn of_property(dns: &Dns, resolver: &Resolver<'_>, id: Id, property: &Subject) -> Usage {
    let mut usage = Usage::default();
    match dns.properties.hostnames(id).await {
        Ok(served) => {
            let live = served.into_iter().filter(|served| served.network == Network::Production);
            let hostnames: BTreeSet<_> = live.map(|served| served.hostname).collect();
            let reads: Vec<_> =
                hostnames.iter().map(|name| of_hostname(resolver, name, property)).collect();
            let all: Vec<_> = stream::iter(reads).buffered(SIDE_BY_SIDE).collect().await;
            all.into_iter().for_each(|part| usage.merge(part));
        }
        Err(fault) => {
            let lost = format!("the DNS of {property} could not be checked");
            usage.gaps.push(Gap::in_object(SOURCE, &property.address, "hostnames", &lost, &fault));
        }
    }
    usage.gaps.iter_mut().for_each(|gap| gap.network = Some(Network::Production));
    usage
}

async fn of_hostname(resolver: &Resolver<'_>, hostname: &Hostname, property: &Subject) -> Usage {
    let (mut usage, edges) = (Usage::default(), Vec::from_iter(hostname.edge.clone()));
    let mut names = BTreeSet::from([hostname.name.clone()]);
    match resolver.under(&hostname.name).await {
        Ok(under) => names.extend(under),
        Err(gap) => usage.gaps.push(gap),
    }
    for name in names {
        let route = resolver.route(&name, &edges).await;
        usage.gaps.extend(route.gaps());
        usage.references.extend(route.hops().iter().filter_map(|hop| pointer(hop, property)));
        match unchecked(&route) {
            Some(reason) => {
                let caution = Caution::new(format!("traffic:dns:{name}"), reason);
                usage.risks.push((Liveness::Production, caution));
            }
            None => usage.checked.push(format!("the records of {name}")),
        }
    }
    usage
}

/// Why visitors may still arrive although no record here says so.
fn unchecked(route: &Route) -> Option<String> {
    let mut outside = route.all().into_iter().filter(|on| matches!(on.end, End::Elsewhere));
    let why =
        match outside.find(|on| on.name == route.name || on.name.ends_with(TRAFFIC_MANAGER))? {
            on if on.name == route.name => "its zone is hosted elsewhere".into(),
            on => format!("it leads to {}, which is not in Edge DNS", on.name),
        };
    Some(format!(
        "the DNS of {} was not checked, since {why}; visitors that it still sends here will get errors",
        route.name
    ))
}

fn pointer(hop: &Hop, property: &Subject) -> Option<Reference> {
    Some(Reference {
        hold: Liveness::Production,
        from: Subject::new(hop.set.address(&hop.zone.zone), &hop.set.name),
        to: property.clone(),
        via: format!("{} to {} with TTL {}", hop.set.r#type, hop.edge()?, hop.set.ttl),
    })
}

/// The property that a record sends visitors to.
pub async fn uses(
    dns: &Dns,
    set: &RecordSet,
    gaps: &mut Vec<Gap>,
) -> Result<Vec<Reference>, Fault> {
    if set.target().is_none() {
        return Ok(Vec::new());
    }
    let route = Resolver::new(&dns.client).route(&set.name, &[]).await;
    gaps.extend(route.gaps());
    let Some(hop) =
        route.hops().iter().find(|hop| hop.set.r#type == set.r#type && hop.edge().is_some())
    else {
        return Ok(Vec::new());
    };
    let served = dns.properties.serving(&set.name).await?;
    let live = served.iter().filter(|served| served.network == Network::Production);
    Ok(live.filter_map(|served| pointer(hop, &served.property)).collect())
}

pub fn mirror(alias: &str, target: &str) -> Reference {
    let [from, to] = [alias, target].map(|zone| Subject::new(zone_address(zone), plain(zone)));
    Reference { hold: Liveness::Always, from, to, via: "an alias".into() }
}

async fn of_zone(client: &Client, zone: &Subject) -> Usage {
    let name = zone.address.segments().pop().unwrap_or_default();
    let aliases = async {
        match client.zone(&name).await? {
            Some(found) if !found.is_alias() => client.aliases(&name).await,
            _ => Ok(Vec::new()),
        }
    };
    match aliases.await {
        Ok(aliases) => Usage {
            references: aliases.iter().map(|alias| mirror(alias, &name)).collect(),
            checked: vec![format!("the aliases of {name}")],
            ..Usage::default()
        },
        Err(fault) => {
            let lost = format!("the aliases of {name} are unknown");
            Usage {
                gaps: vec![Gap::in_object(SOURCE, &zone.address, "aliases", &lost, &fault)],
                ..Usage::default()
            }
        }
    }
}
