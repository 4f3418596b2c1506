//! Follows a hostname or an object link by link, and never scans.

use std::{
    collections::{BTreeSet, HashMap},
    convert::Infallible,
    sync::Arc,
};

use futures::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use jiff::Timestamp;
use tokio::sync::{Mutex, Notify, OnceCell};

use crate::model::{
    Address, ChangeEntry, ChangeState, Detail, Error, Fault, Gap, Glance, Live, Liveness, Network,
    Node, Origin, Providers, Reuse, Row, Sink, Soundness, Subject, Trace, distinct_gaps, text,
};

const DEEPEST: usize = 8;

type Reading = Result<Option<Arc<Glance>>, Fault>;
type Details = HashMap<Address, Arc<OnceCell<Reading>>>;

struct Tracer<'a> {
    providers: &'a Providers,
    /// An object often appears on both networks, and is read once.
    details: Mutex<Details>,
    origins: Mutex<HashMap<String, Arc<OnceCell<Vec<Node>>>>>,
    gaps: Mutex<Vec<Gap>>,
    side_gaps: Mutex<Vec<Gap>>,
    reuse: Reuse,
    since: Timestamp,
    /// Where the chain begins, before any of it is read.
    roots: Mutex<Vec<Node>>,
    has_grown: Notify,
}

/// `sketch` is shown the chain as far as it is known, whenever it grows. Changes older than
/// `since` may lack their author.
pub async fn trace(
    providers: &Providers,
    origin: &Origin,
    reuse: Reuse,
    since: Timestamp,
    sketch: Sink<'_, Trace>,
) -> Result<Trace, Error> {
    let tracer = Tracer {
        providers,
        details: Mutex::default(),
        origins: Mutex::default(),
        gaps: Mutex::default(),
        side_gaps: Mutex::default(),
        reuse,
        since,
        roots: Mutex::default(),
        has_grown: Notify::new(),
    };
    let whole = async {
        match origin {
            Origin::Hostname(name) => Ok(tracer.of_hostname(name).await),
            Origin::Address(address) => tracer.of_address(address).await,
        }
    };
    let nodes = tokio::select! {
        biased;
        nodes = whole => nodes?,
        never = tracer.keep_sketching(sketch) => match never {},
    };
    Ok(Trace {
        nodes,
        gaps: distinct_gaps(tracer.gaps.into_inner()),
        side_gaps: distinct_gaps(tracer.side_gaps.into_inner()),
        changes: Vec::new(),
    })
}

impl Tracer<'_> {
    async fn keep_sketching(&self, sink: Sink<'_, Trace>) -> Infallible {
        loop {
            self.has_grown.notified().await;
            let mut nodes = self.roots.lock().await.clone();
            let details = self.details.lock().await.clone();
            for node in &mut nodes {
                self.sketch(node, &details, Vec::new());
            }
            sink(Trace { nodes, ..Trace::default() });
        }
    }

    /// As [`Self::follow`], with only what has been read so far.
    fn sketch(&self, node: &mut Node, details: &Details, mut path: Vec<Address>) {
        if let Some(Subject { address, .. }) = node.object.clone().filter(|_| node.row.is_none()) {
            match details.get(&address).and_then(|reading| reading.get()) {
                Some(Ok(Some(glance))) => {
                    fill(node, glance.detail.row.clone(), &glance.changes);
                    if may_go_on(&path, &address) {
                        node.children = used(&glance.detail, node.network);
                        node.children.retain(|child| host(child).is_none());
                    }
                }
                _ => node.value = Some("reading…".into()),
            }
            self.label(node);
            path.push(address);
        }
        for child in &mut node.children {
            self.sketch(child, details, path.clone());
        }
    }

    async fn begin_at(&self, roots: &[Node]) {
        *self.roots.lock().await = roots.to_vec();
        self.has_grown.notify_one();
    }

    async fn of_hostname(&self, name: &str) -> Vec<Node> {
        let nodes = self.behind(name, false).await;
        if nodes.is_empty() {
            let soundness =
                Soundness::Unknown("none of the connected vendors knows hostnames".into());
            return vec![Node { soundness, ..Node::new("name", name) }];
        }
        self.begin_at(&nodes).await;
        self.follow_all(nodes, &[]).await
    }

    /// Where DNS leads a name, and from its open end, whatever takes the requests.
    async fn behind(&self, name: &str, is_origin: bool) -> Vec<Node> {
        let providers = self.providers.connected.iter();
        let routes = providers.clone().map(|provider| match is_origin {
            true => provider.trace_origin(name),
            false => provider.trace(name),
        });
        let mut nodes = self.merge(join_all(routes).await).await;
        if !nodes.is_empty() && open_ends(&mut nodes).is_empty() {
            return nodes;
        }
        if !is_origin {
            self.begin_at(&nodes).await;
        }
        let receivers = providers.map(|provider| provider.receiving(name, is_origin));
        let receivers = self.merge(join_all(receivers).await).await;
        match &mut open_ends(&mut nodes)[..] {
            [only] => only.children = receivers,
            _ => nodes.extend(receivers),
        }
        nodes
    }

    /// Keeps the gaps, and gives the nodes.
    async fn merge(&self, parts: Vec<Trace>) -> Vec<Node> {
        let mut nodes = Vec::new();
        for part in parts {
            nodes.extend(part.nodes);
            self.gaps.lock().await.extend(part.gaps);
            self.side_gaps.lock().await.extend(part.side_gaps);
        }
        nodes
    }

    async fn of_address(&self, address: &Address) -> Result<Vec<Node>, Error> {
        let object = address.object();
        let subject = self
            .providers
            .resolve(&object)
            .await?
            .ok_or_else(|| self.providers.missing(&object))?;
        if let Some(name) = self.providers.of(&object)?.hostname(&subject.address) {
            let (mut nodes, users) = futures::join!(
                self.of_hostname(&name),
                self.users(subject.clone(), None, Vec::new())
            );
            if let Some(own) = nodes.iter_mut().find(|it| it.object.as_ref() == Some(&subject)) {
                own.children.splice(..0, users);
            }
            return Ok(nodes);
        }
        let network = address.as_activation().map(|(_, network)| network);
        let root = Node::unread(subject.clone(), network);
        self.begin_at(std::slice::from_ref(&root)).await;
        let (mut root, mut users) =
            futures::join!(self.follow(root, Vec::new()), self.users(subject, network, Vec::new()));
        users.append(&mut root.children);
        Ok(vec![Node { children: users, ..root }])
    }

    fn follow_all<'s>(&'s self, nodes: Vec<Node>, path: &'s [Address]) -> BoxFuture<'s, Vec<Node>> {
        let one = move |node: Node| async move {
            let Some(Subject { address, name }) = host(&node).cloned() else {
                return vec![self.follow(node, path.to_vec()).await];
            };
            if !may_go_on(path, &address) {
                return Vec::new();
            }
            let known = self.origins.lock().await.entry(name.clone()).or_default().clone();
            let nodes = known.get_or_init(|| self.behind(&name, true)).await.clone();
            self.follow_all(nodes, &[path, &[address]].concat()).await
        };
        join_all(nodes.into_iter().map(one)).map(|all| all.concat()).boxed()
    }

    /// Reads every unread node in the tree, and adds what it uses.
    fn follow(&self, mut node: Node, mut path: Vec<Address>) -> BoxFuture<'_, Node> {
        async move {
            if let Some(Subject { address, .. }) =
                node.object.clone().filter(|_| node.row.is_none())
            {
                let read = self.detail(&address).await;
                let glance = read.clone().ok().flatten();
                let row = read.map(|found| found.map(|it| it.detail.row.clone()));
                let changes = glance.as_ref().map(|it| &it.changes[..]).unwrap_or_default();
                self.describe(&mut node, row, changes).await;
                if let Some(glance) = glance.filter(|_| may_go_on(&path, &address)) {
                    self.gaps.lock().await.extend(glance.detail.gaps.iter().cloned());
                    self.side_gaps.lock().await.extend(glance.side_gaps.iter().cloned());
                    node.changed_at = node.changed_at.or(glance.changed_at);
                    node.children = used(&glance.detail, node.network);
                }
                path.push(address);
            }
            Node {
                children: self.follow_all(std::mem::take(&mut node.children), &path).await,
                ..node
            }
        }
        .boxed()
    }

    /// What uses an object, and so on up to the records.
    fn users(
        &self,
        object: Subject,
        network: Option<Network>,
        mut path: Vec<Address>,
    ) -> BoxFuture<'_, Vec<Node>> {
        async move {
            if !may_go_on(&path, &object.address) {
                return Vec::new();
            }
            path.push(object.address.clone());
            let usage = self
                .providers
                .usages_reusing(&[object], self.reuse)
                .await
                .into_values()
                .next()
                .unwrap_or_default();
            self.gaps
                .lock()
                .await
                .extend(usage.gaps.iter().filter(|gap| gap.bears_on(network)).cloned());
            let mut users: Vec<Node> = Vec::new();
            for reference in usage.in_use(network) {
                let place = format!("{} {}", reference.via, reference.hold);
                match users.iter_mut().find(|user| user.object.as_ref() == Some(&reference.from)) {
                    Some(user) => {
                        user.facts.push(place);
                        user.network =
                            user.network.filter(|known| Some(*known) == reference.hold.network());
                    }
                    None => {
                        let user = Node::unread(reference.from.clone(), reference.hold.network());
                        users.push(Node { is_user: true, facts: vec![place], ..user });
                    }
                }
            }
            let all: Vec<_> = users.into_iter().map(|user| self.climb(user, &path)).collect();
            join_all(all).await
        }
        .boxed()
    }

    async fn climb(&self, mut user: Node, path: &[Address]) -> Node {
        let Some(subject) = user.object.clone() else { return user };
        let Ok(provider) = self.providers.of(&subject.address) else { return user };
        let places = std::mem::take(&mut user.facts);
        self.describe(&mut user, provider.row(&subject.address).await, &[]).await;
        if user.facts.is_empty() {
            user.facts = places;
        }
        Node { children: self.users(subject, user.network, path.to_vec()).await, ..user }
    }

    async fn detail(&self, address: &Address) -> Reading {
        let reading = self.details.lock().await.entry(address.clone()).or_default().clone();
        let read = || async {
            let provider =
                self.providers.of(address).map_err(|why| Fault::Denied(why.to_string()))?;
            Ok(provider.glance(address, self.since).await?.map(Arc::new))
        };
        let read = reading.get_or_init(read).await.clone();
        self.has_grown.notify_one();
        read
    }

    async fn describe(
        &self,
        node: &mut Node,
        read: Result<Option<Row>, Fault>,
        changes: &[ChangeEntry],
    ) {
        let Some(object) = node.object.clone() else { return };
        let kind = self.providers.catalog.kind_of(&object.address).ok();
        match read {
            Ok(Some(row)) => fill(node, row, changes),
            Ok(None) => node.soundness = Soundness::Broken("it does not exist".into()),
            Err(fault) => {
                let (source, lost) =
                    (kind.map_or("", |kind| kind.source), format!("{object} could not be read"));
                self.gaps.lock().await.push(Gap::in_object(
                    source,
                    &object.address,
                    "detail",
                    &lost,
                    &fault,
                ));
                node.soundness = Soundness::Unknown("it could not be read".into());
            }
        }
        self.label(node);
    }

    fn label(&self, node: &mut Node) {
        let Some(object) = &node.object else { return };
        node.noun = self.providers.catalog.kind_of(&object.address).map_or("object", |it| it.noun);
        node.name =
            if object.name.is_empty() { object.address.to_string() } else { object.name.clone() };
    }
}

fn host(node: &Node) -> Option<&Subject> {
    node.object.as_ref().filter(|object| object.as_host().is_some())
}

fn open_ends(nodes: &mut [Node]) -> Vec<&mut Node> {
    let mut ends = Vec::new();
    for node in nodes {
        if node.is_open_end {
            ends.push(node);
        } else {
            ends.extend(open_ends(&mut node.children));
        }
    }
    ends
}

fn fill(node: &mut Node, row: Row, changes: &[ChangeEntry]) {
    let network = node.network;
    node.object = Some(row.subject());
    node.changes = changes.to_vec();
    node.changes.retain(|change| network.is_none() || change.network == network);
    describe_networks(node, &row);
    node.row = Some(row);
}

/// What an object uses on a network, or with `None` on any, as nodes to be read.
fn used(detail: &Detail, network: Option<Network>) -> Vec<Node> {
    let live = detail.uses.iter().filter(|used| used.hold.is_live(network));
    let used: BTreeSet<_> = live.map(|used| (used.hold, &used.to)).collect();
    let unread =
        |(hold, to): (Liveness, &Subject)| Node::unread(to.clone(), hold.network().or(network));
    used.into_iter().map(unread).collect()
}

fn may_go_on(path: &[Address], next: &Address) -> bool {
    path.len() < DEEPEST && !path.contains(next)
}

/// Which version is live and who activated it, production first. Being inactive counts as broken
/// only on the network that the trace follows.
fn describe_networks(node: &mut Node, row: &Row) {
    let network = node.network;
    for on in [Network::Production, Network::Staging] {
        let Some(presence) = row.presence(on).filter(|_| network.is_none_or(|it| it == on)) else {
            continue;
        };
        match &mut node.value {
            None => node.value = Some(presence.to_string()),
            Some(same) if *same == presence.to_string() => {}
            Some(value) => *value += &format!(", {on} {presence}"),
        }
        match &presence.live {
            Live::Active(release) => {
                let activation = node.changes.iter().find(|change| {
                    change.network == Some(on)
                        && change.state == ChangeState::Done
                        && change.to.as_ref() == Some(&release.version)
                });
                let by = release.by.clone().or(activation.and_then(|it| it.by.clone()));
                let editor = activation.and_then(|it| it.edited_by.as_ref());
                let editor = editor.map(|editor| format!("edited by {editor}"));
                let mut fact = format!("version {} on {on}", release.version);
                fact.extend(by.iter().map(|by| format!(" by {by}")));
                fact.extend(release.since.map(|at| format!(" at {}", text::moment(at))));
                fact.extend(editor.iter().map(|editor| format!(", {editor}")));
                node.facts.push(fact);
                if node.changed_at.is_none() {
                    node.changed_at = release.since;
                    node.who = by.or(editor);
                }
            }
            Live::Inactive if network.is_some() => {
                node.soundness = Soundness::Broken(format!("it is not live on {on}"))
            }
            Live::Inactive => node.facts.push(format!("not live on {on}")),
            Live::Unknown | Live::NotAsked => {
                node.soundness = Soundness::Unknown(format!("what is live on {on} is unknown"))
            }
        }
        node.facts.extend(presence.flight.iter().map(|flight| format!("{flight} on {on}")));
    }
}
