//! The references that DNS makes: an alias zone or a delegation uses a zone, and a record uses the
//! property that it sends visitors to.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::{
    Dns, SOURCE,
    browse::records_gap,
    client::Client,
    directory::Directory,
    kinds::{ZONES, plain, select, zone_address},
    route::{End, Hop, Resolver, Route},
    served,
    wire::{RecordSet, is_akamai_name_server, is_edge_hostname, may_reach_the_edge},
};
use crate::{
    model::{Address, Caution, Fault, Gap, Liveness, Network, Reference, Subject, Usage, Usages},
    providers::akamai::properties::{Hostname, Id, hostnames, origins},
};

pub async fn of(dns: &Dns, objects: &[Subject]) -> Usages {
    let resolver = Resolver::for_users(&dns.client);
    let reads: Vec<_> = objects.iter().map(|object| of_one(dns, &resolver, object)).collect();
    join_all(reads).await.into_iter().flatten().collect()
}

async fn of_one(dns: &Dns, resolver: &Resolver<'_>, object: &Subject) -> Option<(Address, Usage)> {
    let usage = match Id::of(&object.address) {
        Some(id @ Id::Property(_)) => of_property(dns, resolver, id, object).await,
        _ if object.address.as_hostname().is_some() => of_retired(resolver, object).await,
        _ if object.address.prefix() == ZONES.prefix => {
            let mut usage = of_aliases(&dns.client, object).await;
            match delegation(dns, resolver, object).await {
                Ok(reference) => usage.references.extend(reference),
                Err(gap) => usage.gaps.push(gap),
            }
            usage
        }
        _ => return None,
    };
    Some((object.address.clone(), usage))
}

/// Its own records hold a hostname. A wildcard's, or another zone's, only loses it.
async fn of_retired(resolver: &Resolver<'_>, object: &Subject) -> Usage {
    let name = object.address.segments().concat();
    let mut usage =
        of_hostname(resolver, &Hostname { name: name.clone(), edge: None }, object).await;
    let is_own = |it: &&Reference| {
        select(&it.from.address)
            .is_ok_and(|(_, record)| record.is_some_and(|(owner, _)| owner == name))
    };
    usage.breakable = usage.references.iter().filter(|it| !is_own(it)).cloned().collect();
    usage
}

async fn of_property(dns: &Dns, resolver: &Resolver<'_>, id: Id, property: &Subject) -> Usage {
    let mut usage = Usage::default();
    let read = async {
        let served = hostnames::of_property(&dns.properties, id).await?;
        let live = served.into_iter().filter(|served| served.network == Network::Production);
        let hostnames: BTreeSet<_> = live.map(|served| served.hostname).collect();
        let reads = hostnames.iter().map(|name| of_hostname(resolver, name, property));
        for part in join_all(reads).await {
            usage.merge(part);
        }
        if !hostnames.is_empty() && origins::serves_unlisted(&dns.properties, id).await? {
            add_unlisted(dns, &hostnames, property, &mut usage).await?;
        }
        Ok(())
    };
    if let Err(fault) = read.await {
        let lost = format!("the DNS of {property} could not be checked");
        usage.gaps.push(Gap::in_object(SOURCE, &property.address, "hostnames", &lost, &fault));
    }
    for gap in &mut usage.gaps {
        gap.network = Some(Network::Production);
    }
    usage
}

/// Adds every record that is aimed at one of the property's edge hostnames, unless some property
/// lists its name.
async fn add_unlisted(
    dns: &Dns,
    hostnames: &BTreeSet<Hostname>,
    property: &Subject,
    usage: &mut Usage,
) -> Result<(), Fault> {
    let directory = Directory::read(dns).await;
    usage.gaps.extend(directory.gaps.iter().cloned());
    usage.checked.push(directory.checked());
    let active = hostnames::all_active(&dns.properties).await?;
    for pointer in &directory.pointers {
        let is_own = |edge: &String| hostnames.iter().any(|it| it.edge.as_ref() == Some(edge));
        let is_listed = || {
            active
                .iter()
                .any(|it| it.network == Network::Production && it.hostname.name == pointer.set.name)
        };
        if let Some(edge) = pointer.set.target().filter(is_own)
            && !is_listed()
        {
            usage.references.push(Reference {
                hold: Liveness::Production,
                from: pointer.subject(),
                to: property.clone(),
                via: pointer.set.via(&edge),
            });
        }
    }
    Ok(())
}

pub async fn of_hostname(
    resolver: &Resolver<'_>,
    hostname: &Hostname,
    property: &Subject,
) -> Usage {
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
        if let Some(uncovered) = resolver.uncovered(&route, &edges).await {
            usage.gaps.extend(uncovered.gaps());
            for held in uncovered.hops().iter().filter_map(|hop| pointer(hop, property)) {
                let via =
                    format!("{}, which answers for {name} once its own record goes", held.via);
                usage.references.push(Reference { via, ..held });
            }
        }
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
    let why = match outside.find(|on| on.name == route.name || may_reach_the_edge(&on.name))? {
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
        from: hop.subject(),
        to: property.clone(),
        via: hop.set.via(hop.edge()?),
    })
}

/// The records that a record resolves through, the zone that it delegates, and the property that
/// it sends visitors to.
pub async fn uses(
    dns: &Dns,
    zone: &str,
    set: &RecordSet,
    gaps: &mut Vec<Gap>,
) -> Result<Vec<Reference>, Fault> {
    let resolver = Resolver::new(&dns.client);
    let mut uses = Vec::new();
    let is_akamais = |host: &String| is_akamai_name_server(host) || is_edge_hostname(host);
    let mut hosts = set.hosts();
    hosts.retain(|host| !is_akamais(host));
    for host in &hosts {
        let records = resolver.answering(host).await.map_err(|gap| gaps.push(gap));
        uses.extend(records.unwrap_or_default().into_iter().map(|to| Reference {
            hold: Liveness::Always,
            from: set.subject(zone),
            to,
            via: set.via(host),
        }));
    }
    if set.r#type == "NS" && set.name != zone && dns.client.zone(&set.name).await?.is_some() {
        let child = Subject::new(zone_address(&set.name), &set.name);
        uses.extend(
            delegation(dns, &resolver, &child).await.map_err(|gap| gaps.push(gap)).ok().flatten(),
        );
    }
    if set.target().is_none() {
        return Ok(uses);
    }
    let route = resolver.route(&set.name, &[]).await;
    gaps.extend(route.gaps());
    for hop in route.hops() {
        if let Some(edge) = hop.edge().filter(|_| hop.set.r#type == set.r#type) {
            let properties = served::by_record(dns, zone, &set.name, edge).await?;
            uses.extend(properties.iter().filter_map(|property| pointer(hop, property)));
        }
    }
    Ok(uses)
}

/// The NS records that delegate this zone from its parent. Records that name other servers have
/// moved the zone elsewhere, so they are no reference to it.
async fn delegation(
    dns: &Dns,
    resolver: &Resolver<'_>,
    zone: &Subject,
) -> Result<Option<Reference>, Gap> {
    let name = zone.address.segments().concat();
    let Some((label, above)) = name.split_once('.') else { return Ok(None) };
    let Some((parent, there)) = resolver.home(above).await? else { return Ok(None) };
    let read = async {
        let Some(set) = dns.client.set(&parent.zone, &format!("{label}.{there}"), "NS").await?
        else {
            return Ok(None);
        };
        let servers = set.hosts();
        let mut is_here = servers.iter().any(|server| is_akamai_name_server(server));
        if !is_here && dns.client.zone(&name).await?.is_some_and(|zone| zone.has_records()) {
            let own = dns.client.set(&name, &name, "NS").await?;
            is_here = own.is_none_or(|own| own.hosts().iter().any(|it| servers.contains(it)));
        }
        Ok(is_here.then(|| Reference {
            hold: Liveness::Always,
            from: set.subject(&parent.zone),
            to: zone.clone(),
            via: format!("a delegation with TTL {}", set.ttl),
        }))
    };
    read.await.map_err(|fault| records_gap(&zone_address(&parent.zone), &fault))
}

pub fn mirror(alias: &str, target: &str) -> Reference {
    let [from, to] = [alias, target].map(|zone| Subject::new(zone_address(zone), plain(zone)));
    Reference { hold: Liveness::Always, from, to, via: "an alias".into() }
}

async fn of_aliases(client: &Client, zone: &Subject) -> Usage {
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
