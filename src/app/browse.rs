//! Operations that only look.

use super::{App, Depth, Inventory, Update};
use crate::{
    inventory,
    model::{
        ACTIVATIONS, Access, Address, Capability, ChangeEntry, ChangeState, DAY, Detail, Error,
        Gap, Kind, Moment, Origin, Reference, Refresh, Reuse, Scope, Sink, Subject, Trace, ago,
        distinct_gaps,
    },
};

/// How many of its chain's changes a trace begins with.
const NEWEST_CHANGES: usize = 3;

/// One object in full, with what refers to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub detail: Detail,
    pub used_by: Vec<Reference>,
    /// What is unknown about its users.
    pub usage_gaps: Vec<Gap>,
}

impl Shown {
    pub fn gaps(&self) -> Vec<Gap> {
        distinct_gaps(self.detail.gaps.iter().chain(&self.usage_gaps).cloned())
    }
}

impl App {
    /// The kinds that the credentials can serve.
    pub fn kinds(&self) -> Vec<&'static Kind> {
        let Ok(providers) = self.providers(Access::View) else { return Vec::new() };
        let is_served = |scope: &Scope| providers.get(scope.kind.source).is_ok();
        let kinds = Self::CATALOG.kinds();
        kinds
            .filter(|kind| Self::CATALOG.scopes_behind(&Scope::all(kind)).iter().any(is_served))
            .collect()
    }

    /// The kinds that may be read without being asked for by name.
    pub fn kinds_in_use(&self) -> Vec<&'static Kind> {
        self.kinds().into_iter().filter(|kind| !self.is_on_standby(kind)).collect()
    }

    /// What the overview counts.
    pub fn estate(&self) -> Vec<Scope> {
        self.kinds_in_use()
            .into_iter()
            .filter(|kind| kind.refresh != Refresh::OnRequest)
            .map(Scope::all)
            .collect()
    }

    /// Streams updates for an [`Inventory`]. `access` is the scan's place in the queue.
    pub async fn scan(
        &self,
        scopes: &[Scope],
        depth: Depth,
        access: Access,
        sink: Sink<'_, Update>,
    ) -> Result<(), Error> {
        match scopes.iter().find_map(|scope| self.standby_for(scope.kind)) {
            // Nobody has been told yet if its credentials are broken.
            Some(vendor) => {
                drop(vendor.identity().await.map_err(|why| Error::failed(why.to_string()))?)
            }
            None => self.check_connected()?,
        }
        let providers = self.providers(access.min(Access::Scan))?;
        for scope in scopes.iter().filter(|scope| *scope.kind != ACTIVATIONS) {
            providers.get(scope.kind.source)?;
        }
        for scope in scopes.iter().flat_map(|scope| Self::CATALOG.scopes_behind(scope)) {
            providers.check_unbroken(scope.kind.source)?;
        }
        inventory::scan(&providers, scopes, depth, &*self.owners()?, sink).await;
        Ok(())
    }

    /// Scans a [`Refresh::Watched`] kind, and keeps its rows current for as long as this is polled.
    pub async fn watch(&self, scope: &Scope, sink: Sink<'_, Update>) -> Result<(), Error> {
        let (view, background) =
            (self.providers(Access::View)?, self.providers(Access::Background)?);
        let source = scope.kind.source;
        match inventory::watch(
            view.get(source)?,
            background.get(source)?,
            scope,
            self.timing(),
            sink,
        )
        .await {}
    }

    /// A whole scan at once.
    pub async fn inventory(&self, scopes: &[Scope], depth: Depth) -> Result<Inventory, Error> {
        let (sender, updates) = std::sync::mpsc::channel();
        self.scan(scopes, depth, Access::View, &|update| drop(sender.send(update))).await?;
        let mut inventory = Inventory::new(Self::CATALOG);
        updates.try_iter().for_each(|update| inventory.apply(update));
        inventory.apply(Update::Soaking(self.soaking()));
        Ok(inventory)
    }

    /// Reads one object again; `None` if that failed, which the next scan will report.
    pub async fn refresh(&self, address: &Address) -> Option<Update> {
        inventory::refresh(&self.providers(Access::View).ok()?, &address.object()).await
    }

    /// Asks again who uses one object.
    pub async fn users(&self, object: &Subject, reuse: Reuse) -> Result<Update, Error> {
        let providers = self.providers(Access::View)?;
        Ok(Update::Usages(providers.usages_reusing(std::slice::from_ref(object), reuse).await))
    }

    /// The one object that an address means, where a name may stand for an id.
    pub async fn resolve(&self, address: &Address) -> Result<Subject, Error> {
        let (providers, object) = (self.providers(Access::View)?, address.object());
        providers.resolve(&object).await?.ok_or_else(|| providers.missing(&object))
    }

    /// The part of a kind that is listed under a parent.
    pub async fn scope_under(&self, kind: &'static Kind, parent: &Address) -> Result<Scope, Error> {
        let fits = match &kind.parent {
            Some(listed_under) => listed_under.prefix == parent.prefix(),
            None => {
                *kind == ACTIVATIONS && Self::CATALOG.kind_of(parent)?.is(Capability::Networked)
            }
        };
        if !fits {
            return Err(Error::usage(format!(
                "{} are not listed under {parent}; leave it out",
                kind.name
            )));
        }
        Ok(Scope { kind, parent: Some(self.resolve(parent).await?.address) })
    }

    /// An object by its exact address. For an activation, its object under the activation's row.
    pub async fn detail(&self, address: &Address) -> Result<Detail, Error> {
        let (providers, object) = (self.providers(Access::View)?, address.object());
        let read = providers.of(&object)?.detail(&object).await;
        let read = read.map_err(|fault| Error::failed(format!("cannot read {object}: {fault}")))?;
        let mut detail = read.ok_or_else(|| providers.missing(&object))?;
        providers.resolve_hosts(&mut detail).await;
        if let Some((_, network)) = address.as_activation()
            && let Some(presence) = detail.row.presence(network)
        {
            detail.row = inventory::activation(&detail.row, network, presence);
        }
        Ok(detail)
    }

    /// An object and its users. Slower than [`Self::detail`], since users may be anywhere.
    pub async fn show(&self, address: &Address) -> Result<Shown, Error> {
        let objects = [self.resolve(address).await?];
        let network = address.as_activation().map(|(_, network)| network);
        let [Subject { address: object, .. }] = &objects;
        let exact = network.map_or_else(|| object.clone(), |network| object.on(network));
        let providers = self.providers(Access::View)?;
        let (detail, mut usages) = futures::join!(self.detail(&exact), providers.usages(&objects));
        let mut usage = usages.remove(object).unwrap_or_default();
        usage.references.retain(|reference| network.is_none() || reference.hold.is_live(network));
        Ok(Shown { detail: detail?, used_by: usage.references, usage_gaps: usage.gaps })
    }

    /// The chain behind a hostname or an object, from look-ups of its own.
    pub async fn trace(&self, origin: &Origin) -> Result<Trace, Error> {
        self.trace_gradually(origin, Reuse::Since(Moment::now()), &drop).await
    }

    /// As [`Self::trace`], and shows the chain as far as it is known whenever it grows.
    pub async fn trace_gradually(
        &self,
        origin: &Origin,
        reuse: Reuse,
        sketch: Sink<'_, Trace>,
    ) -> Result<Trace, Error> {
        let owners = self.owners()?;
        let (providers, since) = (self.providers(Access::View)?, ago(DAY));
        let mut trace = inventory::trace(&providers, origin, reuse, since, sketch).await?;
        let mut timeline = inventory::timeline::beside_trace(&providers, &trace, since).await;
        self.add_runs(&mut timeline, since, Some(&trace.objects())).await;
        let mut nodes: Vec<_> = trace.nodes.iter_mut().collect();
        while let Some(node) = nodes.pop() {
            let object = node.object.as_ref().map(|object| &object.address);
            let activation = object.zip(node.network).map(|(object, network)| object.on(network));
            let owned =
                object.into_iter().chain(&activation).flat_map(|address| owners.of(address));
            node.owners = owned.cloned().collect();
            let is_edit = |it: &&ChangeEntry| {
                it.network.is_none()
                    && it.state == ChangeState::Done
                    && it.address.as_ref() == object
            };
            let has_networks = node.row.as_ref().is_none_or(|row| row.networks.is_some());
            if let Some(edit) = timeline.changes.iter().find(is_edit).filter(|_| !has_networks) {
                node.changed_at = edit.at;
                node.who = edit.who();
            }
            nodes.extend(&mut node.children);
        }
        trace.side_gaps.extend(timeline.gaps);
        trace.changes = timeline.changes.into_iter().take(NEWEST_CHANGES).collect();
        Ok(trace)
    }
}
