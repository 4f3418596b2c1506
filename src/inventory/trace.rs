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
use tokio::sync::{Mutex, Notify, OnceCell};

use crate::model::{
    Address, Detail, Error, Fault, Gap, Live, Liveness, Network, Node, Origin, Providers, Reuse,
    Row, Sink, Soundness, Subject, Trace, distinct_gaps, text,
};

const DEEPEST: usize = 8;

type Reading = Result<Option<Arc<Detail>>, Fault>;
type Details = HashMap<Address, Arc<OnceCell<Reading>>>;

struct Tracer<'a> {
    providers: &'a Providers,
    /// An object often appears on both networks, and is read once.
    details: Mutex<Details>,
    gaps: Mutex<Vec<Gap>>,
    reuse: Reuse,
    /// Where the chain begins, before any of it is read.
    roots: Mutex<Vec<Node>>,
    has_grown: Notify,
}

/// `sketch` is shown the chain as far as it is known, whenever it grows.
pub async fn trace(
    providers: &Providers,
    origin: &Origin,
    reuse: Reuse,
    sketch: Sink<'_, Trace>,
) -> Result<Trace, Error> {
    let tracer = Tracer {
        providers,
        details: Mutex::default(),
        gaps: Mutex::default(),
        reuse,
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
    Ok(Trace { nodes, gaps: distinct_gaps(tracer.gaps.into_inner()) })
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
            sink(Trace { nodes, gaps: Vec::new() });
        }
    }

    /// As [`Self::follow`], with only what has been read so far.
    fn sketch(&self, node: &mut Node, details: &Details, mut path: Vec<Address>) {
        if let Some(Subject { address, .. }) = node.object.clone().filter(|_| node.row.is_none()) {
            match details.get(&address).and_then(|reading| reading.get()) {
                Some(Ok(Some(detail))) => {
                    fill(node, detail.row.clone());
                    if may_go_on(&path, &address) {
                        node.children = used(detail, node.network);
                    }
                }
                _ => node.facts.push("reading…".into()),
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
        let asked: Vec<_> =
            self.providers.connected.iter().map(|provider| provider.trace(name)).collect();
        let mut nodes = Vec::new();
        for known in join_all(asked).await {
            nodes.extend(known.nodes);
            self.gaps.lock().await.extend(known.gaps);
        }
        if nodes.is_empty() {
            let soundness =
                Soundness::Unknown("none of the connected vendors knows hostnames".into());
            return vec![Node { soundness, ..Node::new("name", name) }];
        }
        self.begin_at(&nodes).await;
        self.follow_all(nodes, &[]).await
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

    async fn follow_all(&self, nodes: Vec<Node>, path: &[Address]) -> Vec<Node> {
        let all: Vec<_> = nodes.into_iter().map(|node| self.follow(node, path.to_vec())).collect();
        join_all(all).await
    }

    /// Reads every unread node in the tree, and adds what it uses.
    fn follow(&self, mut node: Node, mut path: Vec<Address>) -> BoxFuture<'_, Node> {
        async move {
            if let Some(Subject { address, .. }) =
                node.object.clone().filter(|_| node.row.is_none())
            {
                let read = self.detail(&address).await;
                self.describe(&mut node, read.clone().map(|found| found.map(|it| it.row.clone())))
                    .await;
                if let Some(detail) = read.ok().flatten().filter(|_| may_go_on(&path, &address)) {
                    self.gaps.lock().await.extend(detail.gaps.iter().cloned());
                    node.children = used(&detail, node.network);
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
        self.describe(&mut user, provider.row(&subject.address).await).await;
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
            let Some(mut detail) = provider.outline(address).await? else { return Ok(None) };
            self.providers.resolve_hosts(&mut detail).await;
            Ok(Some(Arc::new(detail)))
        };
        let read = reading.get_or_init(read).await.clone();
        self.has_grown.notify_one();
        read
    }

    async fn describe(&self, node: &mut Node, read: Result<Option<Row>, Fault>) {
        let Some(object) = node.object.clone() else { return };
        let kind = self.providers.catalog.kind_of(&object.address).ok();
        match read {
            Ok(Some(row)) => fill(node, row),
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

fn fill(node: &mut Node, row: Row) {
    node.object = Some(row.subject());
    (node.facts, node.soundness) = standing(&row, node.network);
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

/// What is live and whose doing that is, production first. Only a chain's own network must be live.
fn standing(row: &Row, network: Option<Network>) -> (Vec<String>, Soundness) {
    let (mut facts, mut soundness) = (Vec::new(), Soundness::Whole);
    for on in [Network::Production, Network::Staging]
        .into_iter()
        .filter(|on| network.is_none_or(|it| it == *on))
    {
        let Some(presence) = row.presence(on) else { continue };
        match &presence.live {
            Live::Active(release) => {
                let by = release.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
                let at =
                    release.since.map(|at| format!(" at {}", text::moment(at))).unwrap_or_default();
                facts.push(format!("version {} on {on}{by}{at}", release.version));
            }
            Live::Inactive if network.is_some() => {
                soundness = Soundness::Broken(format!("it is not live on {on}"))
            }
            Live::Inactive => facts.push(format!("not live on {on}")),
            Live::Unknown | Live::NotAsked => {
                soundness = Soundness::Unknown(format!("what is live on {on} is unknown"))
            }
        }
        facts.extend(presence.flight.iter().map(|flight| format!("{flight} on {on}")));
    }
    (facts, soundness)
}
