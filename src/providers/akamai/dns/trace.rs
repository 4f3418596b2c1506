//! A hostname's way through DNS to the properties that serve it.

use super::{
    Dns, SOURCE,
    kinds::RECORDS,
    route::{End, Hop, Resolver, Route},
};
use crate::{
    model::{Fault, Gap, Network, Node, Soundness, Trace},
    providers::akamai::properties::Served,
};

/// `None` if Property Manager could not say.
type Servers<'a> = Option<&'a [Served]>;

pub async fn of(dns: &Dns, hostname: &str) -> Trace {
    let mut served = dns.properties.serving(hostname).await;
    served
        .iter_mut()
        .for_each(|all| all.sort_by_key(|served| served.network != Network::Production));
    let edges: Vec<_> =
        served.iter().flatten().filter_map(|served| served.hostname.edge.clone()).collect();
    let route = Resolver::new(&dns.client).route(hostname, &edges).await;
    if let Ok(listed) = &mut served
        && !listed.iter().any(|served| served.network == Network::Production)
        && let Some(edge) = route.hops().iter().find_map(Hop::edge)
    {
        match super::served::unlisted(dns, edge).await {
            Ok(unlisted) => drop(listed.splice(..0, unlisted)),
            Err(fault) => served = Err(fault),
        }
    }
    let servers = served.as_deref().ok();

    let mut nodes = branches(&route, servers);
    if !route.hops().iter().any(|hop| hop.edge().is_some()) {
        let is_open =
            route.all().iter().any(|on| matches!(on.end, End::Elsewhere | End::Unknown(_)));
        let soundness = match is_open {
            true => Soundness::Unknown("whether DNS leads here is not known".into()),
            false => Soundness::Broken("no record leads here".into()),
        };
        for same in servers.unwrap_or_default().chunk_by(|a, b| a.hostname.edge == b.hostname.edge)
        {
            let name = same
                .first()
                .and_then(|served| served.hostname.edge.as_deref())
                .unwrap_or("unnamed");
            nodes.push(edge(name, same, soundness.clone()));
        }
    }
    let gap = |fault: &Fault| {
        let lost = format!("the property that serves {hostname} is unknown");
        Gap::new(SOURCE, format_args!("hostname/{hostname}"), &lost, fault)
    };
    Trace { nodes, gaps: route.gaps().into_iter().chain(served.as_ref().err().map(gap)).collect() }
}

fn branches(route: &Route, servers: Servers) -> Vec<Node> {
    let soundness = match &route.end {
        End::Records(hops) => return hops.iter().map(|hop| record(hop, servers)).collect(),
        End::Edge => {
            return vec![edge(&route.name, servers.unwrap_or_default(), entrance(servers))];
        }
        End::Elsewhere => Soundness::Unknown("its zone is hosted elsewhere".into()),
        End::Unknown(_) => Soundness::Unknown("its zone could not be read".into()),
        End::Missing => Soundness::Broken("its zone has no record for it".into()),
        End::Loop => Soundness::Broken("the CNAMEs go round in a circle".into()),
    };
    vec![Node { soundness, ..Node::new("name", &route.name) }]
}

fn entrance(servers: Servers) -> Soundness {
    match servers {
        None => Soundness::Unknown("the properties could not be read".into()),
        Some(all) if all.iter().any(|served| served.network == Network::Production) => {
            Soundness::Whole
        }
        Some(_) => Soundness::Broken(
            "no property that can be seen serves the hostname on production".into(),
        ),
    }
}

fn edge(name: &str, servers: &[Served], soundness: Soundness) -> Node {
    let children =
        servers.iter().map(|served| Node::unread(served.property.clone(), Some(served.network)));
    Node { soundness, children: children.collect(), ..Node::new("edge hostname", name) }
}

/// Only the zone says who changed it last.
fn record(Hop { zone, set, next }: &Hop, servers: Servers) -> Node {
    let row = set.row(&zone.zone);
    Node {
        object: Some(row.subject()),
        row: Some(row),
        facts: vec![
            format!("{} {}", set.r#type, set.data()),
            format!("zone changed by {}", zone.last_change()),
        ],
        children: next.iter().flat_map(|route| branches(route, servers)).collect(),
        ..Node::new(RECORDS.noun, &set.name)
    }
}
