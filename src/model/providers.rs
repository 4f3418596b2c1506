//! The questions that go to every connected provider, and how their answers combine.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::{BoxFuture, join_all};

use super::{
    Address, Catalog, Detail, Error, Fault, Moment, Origin, Provider, Reference, Reuse, Row,
    Subject, Traffic, Usage, Usages, Window,
};

/// Every connected provider, at one level of access.
#[derive(Clone)]
pub struct Providers {
    pub catalog: Catalog,
    pub connected: Vec<Arc<dyn Provider>>,
    /// The sources whose credentials cannot be used, and why.
    pub broken: BTreeMap<&'static str, Error>,
}

impl Providers {
    pub fn get(&self, source: &str) -> Result<&dyn Provider, Error> {
        self.check_unbroken(source)?;
        let found = self.connected.iter().find(|provider| provider.source() == source);
        found.map(AsRef::as_ref).ok_or_else(|| {
            Error::failed(format!(
                "there are no credentials for {source}; `unmoor doctor` says how to set them up, \
                 and `unmoor demo` needs none"
            ))
        })
    }

    pub fn check_unbroken(&self, source: &str) -> Result<(), Error> {
        self.broken.get(source).cloned().map_or(Ok(()), Err)
    }

    pub fn of(&self, address: &Address) -> Result<&dyn Provider, Error> {
        self.get(self.catalog.kind_of(&address.object())?.source)
    }

    /// The one object that an address means, or `None` if there is none.
    pub async fn resolve(&self, address: &Address) -> Result<Option<Subject>, Error> {
        let found = self.of(address)?.resolve(address).await;
        let mut found =
            found.map_err(|fault| Error::failed(format!("cannot read {address}: {fault}")))?;
        if found.len() > 1 {
            let candidates = super::text::list(found.iter().map(|subject| &subject.address));
            return Err(Error::usage(format!(
                "`{address}` is ambiguous; name one of {candidates}"
            )));
        }
        Ok(found.pop())
    }

    /// Replaces each hostname in `detail.uses` with the objects, such as DNS records, that answer
    /// for it.
    pub async fn resolve_hosts(&self, detail: &mut Detail) {
        let by_name: Vec<_> = detail.uses.extract_if(.., |it| it.to.as_host().is_some()).collect();
        let hosts: BTreeSet<_> = by_name.iter().filter_map(|it| it.to.as_host()).collect();
        let mut asked = Vec::new();
        for host in hosts {
            asked.extend(
                self.connected.iter().map(|it| async move { (host, it.answering(host).await) }),
            );
        }
        for (host, answer) in join_all(asked).await {
            let objects = answer.map_err(|gap| detail.gaps.push(gap)).unwrap_or_default();
            for used in by_name.iter().filter(|used| used.to.as_host() == Some(host)) {
                let to = |object: &Subject| Reference { to: object.clone(), ..used.clone() };
                detail.uses.extend(objects.iter().map(to));
            }
        }
    }

    /// The traffic of an object, or of an activation. There is always at least one answer.
    pub async fn traffic(&self, address: &Address, window: Window) -> Vec<Traffic> {
        let object = Origin::from(address.object());
        let network = address.as_activation().map(|(_, network)| network);
        let why = match self.of(address) {
            Ok(provider) => match provider.traffic(&object, network, window).await {
                found if found.is_empty() => "no report counts such objects".into(),
                found => return found,
            },
            Err(error) => error.to_string(),
        };
        vec![Traffic::new(object, network, window, Err(Fault::Failed(why)))]
    }

    pub async fn hostname_traffic(&self, name: &str, window: Window) -> Traffic {
        let hostname = Origin::Hostname(name.into());
        for provider in &self.connected {
            if let Some(found) = provider.traffic(&hostname, None, window).await.pop() {
                return found;
            }
        }
        let why = Fault::Failed("no vendor that is set up reports on hostnames".into());
        Traffic::new(hostname, None, window, Err(why))
    }

    /// Says that there is no such object, and where to look.
    pub fn missing(&self, address: &Address) -> Error {
        match self.catalog.kind_of(address) {
            Ok(kind) => Error::failed(format!(
                "{address} does not exist; `unmoor list {}` shows what does",
                kind.name
            )),
            Err(error) => error,
        }
    }

    /// Who uses each object, asked afresh of every provider. The tables, the findings, the planner
    /// and the engine all ask here, so they cannot disagree.
    pub async fn usages(&self, objects: &[Subject]) -> Usages {
        self.usages_reusing(objects, Reuse::Since(Moment::now())).await
    }

    /// The slow sweep goes first, so that the direct look-ups are as fresh as can be.
    pub async fn usages_reusing(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        let swept = self.sweep(objects, reuse).await;
        merge([swept, self.referrers(objects).await])
    }

    pub async fn referrers(&self, objects: &[Subject]) -> Usages {
        self.gather(objects, |provider| provider.referrers(objects)).await
    }

    pub async fn sweep(&self, objects: &[Subject], reuse: Reuse) -> Usages {
        self.gather(objects, |provider| provider.sweep(objects, reuse)).await
    }

    /// Every direct look-up that comes before the removal of one object.
    pub async fn recheck(&self, object: &Subject, holders: &[Subject]) -> Usage {
        let objects = std::slice::from_ref(object);
        let rechecks = self.connected.iter().map(|provider| provider.recheck(object, holders));
        let (mut usages, rechecked) = futures::join!(
            self.gather(objects, |provider| provider.referrers(objects)),
            join_all(rechecks)
        );
        let mut usage = usages.remove(&object.address).unwrap_or_default();
        for part in rechecked {
            usage.merge(part);
        }
        usage
    }

    /// Who uses each row of a table, with as few requests as still prove that one has no user: an
    /// object is looked up unless the sweep has found a user wherever it is live.
    pub async fn cached_referrers(&self, rows: &[Row]) -> Usages {
        let swept = self.sweep(&Vec::from_iter(rows.iter().map(Row::subject)), Reuse::Scan).await;
        let is_in_use = |row: &Row| {
            swept.get(&row.address).is_some_and(|usage| {
                let is_used = |network| usage.live(network).next().is_some();
                let mut live = row.presences().filter(|(_, presence)| presence.release().is_some());
                is_used(None) && live.all(|(network, _)| is_used(Some(network)))
            })
        };
        let rest: Vec<_> = rows.iter().filter(|row| !is_in_use(row)).map(Row::subject).collect();
        let looked_up = self.gather(&rest, |provider| provider.cached_referrers(&rest)).await;
        merge([swept, looked_up])
    }

    /// Asks every provider, and gives a usage for each of the objects.
    async fn gather<'a>(
        &'a self,
        objects: &[Subject],
        ask: impl Fn(&'a dyn Provider) -> BoxFuture<'a, Usages>,
    ) -> Usages {
        if objects.is_empty() {
            return Usages::new();
        }
        let asked: Vec<_> = self.connected.iter().map(|provider| ask(provider.as_ref())).collect();
        let mut usages = merge(join_all(asked).await);
        for object in objects {
            usages.entry(object.address.clone()).or_default();
        }
        usages
    }
}

fn merge(parts: impl IntoIterator<Item = Usages>) -> Usages {
    let mut usages = Usages::new();
    for (address, usage) in parts.into_iter().flatten() {
        usages.entry(address).or_default().merge(usage);
    }
    usages
}
