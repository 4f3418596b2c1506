//! A hostname's way through DNS and GTM to the properties that serve it.

use std::{
    net::IpAddr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};

use super::{
    Dns, SOURCE,
    kinds::RECORDS,
    route::{End, Hop, LONGEST_CHAIN, Resolver, Route},
    wire::is_edge_hostname,
};
use crate::providers::akamai::properties::hostnames;
use crate::{
    model::{Fault, Gap, Network, Node, Soundness, Trace},
    providers::akamai::{
        gtm::{Gtm, GtmProperty, Role, Target},
        properties::Served,
    },
};

const EDGE: &str = "edge hostname";
/// GTM's own domains. Others are rare, so only here is it worth saying that GTM could not be read.
const GTM_SUFFIX: &str = ".akadns.net";

/// `None` if Property Manager could not say.
type Servers<'a> = Option<&'a [Served]>;

pub async fn of(dns: &Dns, hostname: &str) -> Trace {
    let served = hostnames::serving(&dns.properties, hostname).await;
    let edges = served.iter().flatten().filter_map(|served| served.hostname.edge.clone());
    let trace = Walk::from(dns, hostname, edges.collect()).await;
    with_properties(dns, hostname, trace, served).await
}

/// Few origins are served by a property, so Property Manager is asked only if DNS leads there.
pub async fn of_origin(dns: &Dns, hostname: &str) -> Trace {
    let mut trace = Walk::from(dns, hostname, Vec::new()).await;
    for node in &mut trace.nodes {
        node.remark = Some("origin");
        // An origin may well be in somebody else's DNS, or in none that the public sees.
        node.soundness = match node.soundness.clone() {
            Soundness::Broken(why) => Soundness::Unknown(why),
            _ if trace.gaps.is_empty() && trace.side_gaps.is_empty() => Soundness::Whole,
            other => other,
        };
    }
    if first_edge(&trace).is_none() {
        return trace;
    }
    with_properties(dns, hostname, trace, hostnames::serving(&dns.properties, hostname).await).await
}

fn first_edge(trace: &Trace) -> Option<String> {
    let mut nodes = trace.branches().into_iter().map(|branch| branch.node);
    nodes.find(|node| node.noun == EDGE).map(|node| node.name.clone())
}

async fn with_properties(
    dns: &Dns,
    hostname: &str,
    mut trace: Trace,
    mut served: Result<Vec<Served>, Fault>,
) -> Trace {
    let reached = first_edge(&trace);
    if let Ok(listed) = &mut served {
        listed.sort_by_key(|served| served.network != Network::Production);
        if let Some(edge) = &reached
            && !listed.iter().any(|served| served.network == Network::Production)
        {
            match super::served::unlisted(dns, edge).await {
                Ok(unlisted) => drop(listed.splice(..0, unlisted)),
                Err(fault) => served = Err(fault),
            }
        }
    }
    let servers = served.as_deref().ok();
    if reached.is_some() {
        enter(&mut trace.nodes, hostname, servers);
    } else {
        let is_open = |node: &Node| matches!(node.soundness, Soundness::Unknown(_));
        let soundness = match trace.branches().iter().any(|branch| is_open(branch.node)) {
            true => Soundness::Unknown("whether DNS leads here is not known".into()),
            false => Soundness::Broken("no record leads here".into()),
        };
        for same in servers.unwrap_or_default().chunk_by(|a, b| a.hostname.edge == b.hostname.edge)
        {
            let name = same.first().and_then(|served| served.hostname.edge.as_deref());
            trace.nodes.push(edge(name.unwrap_or("unnamed"), same, soundness.clone()));
        }
    }
    if let Err(fault) = &served {
        let lost = format!("the property that serves {hostname} is unknown");
        trace.gaps.push(Gap::new(SOURCE, format_args!("hostname/{hostname}"), &lost, fault));
    }
    trace
}

/// Puts the properties under every edge hostname, since the edge picks by the name that was asked.
fn enter(nodes: &mut [Node], hostname: &str, servers: Servers) {
    for node in nodes {
        if node.noun == EDGE {
            let remark = node.remark;
            *node =
                Node { remark, ..edge(&node.name, servers.unwrap_or_default(), entrance(servers)) };
            node.unserved = matches!(node.soundness, Soundness::Broken(_)).then(|| hostname.into());
        } else {
            enter(&mut node.children, hostname, servers);
        }
    }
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
    Node { soundness, children: children.collect(), ..Node::new(EDGE, name) }
}

/// Follows a name as far as the edge hostnames.
struct Walk<'a> {
    resolver: Resolver<'a>,
    gtm: Gtm,
    /// Edge hostnames beyond those with the usual endings.
    edges: Vec<String>,
    /// Collects the gaps.
    trace: Mutex<Trace>,
}

impl<'a> Walk<'a> {
    async fn from(dns: &'a Dns, hostname: &str, edges: Vec<String>) -> Trace {
        let walk = Self {
            resolver: Resolver::new(&dns.client),
            gtm: Gtm::new(dns.client.0.clone()),
            edges,
            trace: Mutex::default(),
        };
        let nodes = walk.name(hostname, &[]).await;
        Trace { nodes, ..walk.trace().clone() }
    }

    fn trace(&self) -> MutexGuard<'_, Trace> {
        self.trace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `passed` are the GTM names on the way here.
    async fn name(&self, name: &str, passed: &[String]) -> Vec<Node> {
        let route = self.resolver.route(name, &self.edges).await;
        self.trace().gaps.extend(route.gaps());
        self.route(&route, passed).await
    }

    fn route<'s>(&'s self, route: &'s Route, passed: &'s [String]) -> BoxFuture<'s, Vec<Node>> {
        async move {
            let name = Node { is_open_end: true, ..Node::new("name", &route.name) };
            let ending = |soundness| vec![Node { soundness, ..name.clone() }];
            match &route.end {
                End::Records(hops) => join_all(hops.iter().map(|it| self.record(it, passed))).await,
                End::Edge => vec![Node::new(EDGE, &route.name)],
                End::Elsewhere => match self.managed(&route.name, passed).await {
                    Ok(node) => vec![node],
                    Err(soundness) => ending(soundness),
                },
                End::Unknown(_) => ending(Soundness::Unknown("its zone could not be read".into())),
                End::Missing => vec![Node {
                    soundness: Soundness::Broken("its zone has no address record for it".into()),
                    unanswered: Some(route.name.clone()),
                    ..name.clone()
                }],
                End::Loop => ending(Soundness::Broken("the CNAMEs go round in a circle".into())),
            }
        }
        .boxed()
    }

    /// Only the zone says when it was changed, and that may have been in another record.
    async fn record(&self, Hop { zone, set, next }: &Hop, passed: &[String]) -> Node {
        let row = set.row(&zone.zone);
        let children = match next {
            Some(route) => self.route(route, passed).await,
            None => Vec::new(),
        };
        Node {
            object: Some(row.subject()),
            row: Some(row),
            facts: vec![
                format!("{} {}", set.r#type, set.data()),
                format!("zone changed by {}", zone.last_change()),
            ],
            value: Some(if next.is_some() { set.r#type.clone() } else { set.rdata.join(", ") }),
            maybe_changed_at: zone.changed(),
            is_open_end: next.is_none(),
            children,
            ..Node::new(RECORDS.noun, &set.name)
        }
    }

    /// The GTM property behind a name that no zone has, or else what is known of that name.
    async fn managed(&self, name: &str, passed: &[String]) -> Result<Node, Soundness> {
        if passed.iter().any(|it| it == name) || passed.len() > LONGEST_CHAIN {
            return Err(Soundness::Broken("the GTM targets go round in a circle".into()));
        }
        match self.gtm.answering(name).await {
            Ok(Some(GtmProperty { targets, .. })) => {
                let passed = [passed, &[name.to_owned()]].concat();
                let children = join_all(targets.iter().map(|it| self.target(it, &passed))).await;
                Ok(Node { children: children.concat(), ..Node::new("GTM property", name) })
            }
            Err(fault) if name.ends_with(GTM_SUFFIX) => {
                let lost = format!("Where GTM sends {name} is unknown");
                self.trace().side_gaps.push(Gap::new(SOURCE, "gtm", &lost, &fault));
                Err(Soundness::Unknown("GTM could not be read".into()))
            }
            Ok(None) | Err(_) => Err(Soundness::Unknown("its zone is hosted elsewhere".into())),
        }
    }

    async fn target(&self, Target { host, role }: &Target, passed: &[String]) -> Vec<Node> {
        let mut nodes = if host.parse::<IpAddr>().is_ok() {
            vec![Node { is_open_end: true, ..Node::new("address", host) }]
        } else if is_edge_hostname(host) || self.edges.contains(host) {
            vec![Node::new(EDGE, host)]
        } else {
            self.name(host, passed).await
        };
        let remark = match role {
            Role::Enabled => return nodes,
            Role::Disabled => "a disabled target",
            Role::Backup => "the backup",
            Role::Static => "in a static record",
        };
        for node in &mut nodes {
            node.remark = Some(remark);
        }
        nodes
    }
}
