//! Follows a name through the account's zones, with look-ups for that name alone.

use std::{collections::HashMap, sync::Arc};

use futures::{
    FutureExt,
    future::{BoxFuture, join_all, try_join_all},
};
use tokio::sync::{Mutex, OnceCell};

use super::{
    SOURCE,
    browse::records_gap,
    client::{Client, sets_request},
    kinds::{is_within, zone_address},
    wire::{RecordSet, Zone, is_edge_hostname},
};
use crate::{
    lifecycle::absence,
    model::{Fault, Gap, Subject},
};

/// The types that decide where a visitor goes.
pub const STEERING: [&str; 5] = ["AKAMAICDN", "AKAMAITLC", "CNAME", "A", "AAAA"];
/// Resolvers give up at about this many CNAMEs.
pub const LONGEST_CHAIN: usize = 16;

/// Where a name leads.
pub struct Route {
    pub name: String,
    pub end: End,
}

pub enum End {
    Records(Vec<Hop>),
    Edge,
    /// Its zone is not in this account.
    Elsewhere,
    /// Its zone is, and has no address for it.
    Missing,
    Loop,
    Unknown(Gap),
}

pub struct Hop {
    pub zone: Arc<Zone>,
    pub set: RecordSet,
    pub next: Option<Route>,
}

impl Route {
    /// Itself and every route that follows from it.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.hops().iter().flat_map(Hop::onward)).collect()
    }

    pub fn hops(&self) -> &[Hop] {
        match &self.end {
            End::Records(hops) => hops,
            _ => &[],
        }
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let gap = |route: &Self| match &route.end {
            End::Unknown(gap) => Some(gap.clone()),
            _ => None,
        };
        self.all().into_iter().filter_map(gap).collect()
    }
}

impl Hop {
    pub fn subject(&self) -> Subject {
        self.set.subject(&self.zone.zone)
    }

    fn onward(&self) -> Vec<&Route> {
        self.next.iter().flat_map(Route::all).collect()
    }

    /// Any edge hostname will do: the edge picks the property by the name that was asked for.
    pub fn edge(&self) -> Option<&str> {
        self.onward()
            .into_iter()
            .find(|route| matches!(route.end, End::Edge))
            .map(|route| route.name.as_str())
    }
}

type Reading<T> = Arc<OnceCell<Result<T, Fault>>>;

/// It remembers what it has read, so it is made for one question and then dropped.
pub struct Resolver<'a> {
    client: &'a Client,
    doubts_absence: bool,
    zones: Mutex<HashMap<String, Reading<Option<Arc<Zone>>>>>,
    /// By zone and name.
    types: Mutex<HashMap<[String; 2], Reading<Vec<String>>>>,
}

/// The name, its parent, and so on, short of the top-level domain.
pub fn lineage(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1))
        .filter(|name| name.contains('.'))
}

impl<'a> Resolver<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self { client, doubts_absence: false, zones: Mutex::default(), types: Mutex::default() }
    }

    /// For an answer that lets something be removed. It asks again for whatever seems absent.
    pub fn for_users(client: &'a Client) -> Self {
        Self { doubts_absence: true, ..Self::new(client) }
    }

    /// `edges` are edge hostnames beyond those with the usual endings.
    pub async fn route(&self, name: &str, edges: &[String]) -> Route {
        self.follow(name.into(), edges, Vec::new()).await
    }

    fn follow<'s>(
        &'s self,
        name: String,
        edges: &'s [String],
        mut passed: Vec<String>,
    ) -> BoxFuture<'s, Route> {
        async move {
            let end = if !passed.is_empty() && (is_edge_hostname(&name) || edges.contains(&name)) {
                End::Edge
            } else if passed.contains(&name) || passed.len() > LONGEST_CHAIN {
                End::Loop
            } else {
                passed.push(name.clone());
                self.look_up(&name).await.unwrap_or_else(End::Unknown)
            };
            self.follow_hops(Route { name, end }, edges, passed).await
        }
        .boxed()
    }

    async fn follow_hops(&self, mut route: Route, edges: &[String], passed: Vec<String>) -> Route {
        if let End::Records(hops) = &mut route.end {
            for hop in hops {
                if let Some(target) = hop.set.target() {
                    hop.next = Some(self.follow(target, edges, passed.clone()).await);
                }
            }
        }
        route
    }

    /// Where a name would lead once its records to the edge were deleted, if a wildcard would then
    /// answer for it.
    pub async fn uncovered(&self, route: &Route, edges: &[String]) -> Option<Route> {
        let going: Vec<_> = route.hops().iter().filter(|hop| hop.edge().is_some()).collect();
        let Hop { zone, set, .. } = going.first()?;
        let end = async {
            if self.types_at(&zone.zone, &set.name).await?.len() > going.len() {
                return Ok(End::Missing);
            }
            self.under_wildcard(zone, &set.name, Some(&set.name)).await
        };
        let unknown = |fault| End::Unknown(records_gap(&zone_address(&zone.zone), &fault));
        let route = Route { name: route.name.clone(), end: end.await.unwrap_or_else(unknown) };
        let passed = vec![route.name.clone()];
        Some(self.follow_hops(route, edges, passed).await)
    }

    /// The records that give a name its address, or send it on.
    pub async fn answering(&self, name: &str) -> Result<Vec<Subject>, Gap> {
        let route = Route { name: name.into(), end: self.look_up(name).await? };
        Ok(route.hops().iter().map(Hop::subject).collect())
    }

    async fn types_at(&self, zone: &str, name: &str) -> Result<Vec<String>, Fault> {
        let reading =
            self.types.lock().await.entry([zone.into(), name.into()]).or_default().clone();
        let read = || self.client.types_at(zone, name);
        let is_nothing = |types: &Vec<String>| self.doubts_absence && types.is_empty();
        reading.get_or_init(|| absence::ask_twice(read, is_nothing)).await.clone()
    }

    async fn zone(&self, name: &str) -> Result<Option<Arc<Zone>>, Fault> {
        let reading = self.zones.lock().await.entry(name.into()).or_default().clone();
        let read = || async { Ok(self.client.zone(name).await?.map(Arc::new)) };
        let is_nothing = |zone: &Option<Arc<Zone>>| self.doubts_absence && zone.is_none();
        reading.get_or_init(|| absence::ask_twice(read, is_nothing)).await.clone()
    }

    /// The zone that holds a name's records, and what the name is called there. Zones are asked
    /// for by name, because the list leaves out those that may not be read.
    pub async fn home(&self, name: &str) -> Result<Option<(Arc<Zone>, String)>, Gap> {
        let gap = |zone: &str, fault| {
            Gap::new(
                SOURCE,
                zone_address(zone),
                &format!("the DNS of {name} could not be checked"),
                &fault,
            )
        };
        let candidates: Vec<_> = lineage(name).filter(|zone| !zone.starts_with('*')).collect();
        let reads: Vec<_> = candidates.iter().map(|zone| self.zone(zone)).collect();
        let mut unreadable = None;
        for (candidate, read) in candidates.iter().zip(join_all(reads).await) {
            match read {
                Ok(None) => {}
                Err(fault) => unreadable = Some(gap(candidate, fault)),
                Ok(Some(_)) if unreadable.is_some() => break,
                Ok(Some(zone)) => {
                    let Some(target) = zone.mirrored() else {
                        return Ok(Some((zone, name.into())));
                    };
                    let mirrored =
                        format!("{}{target}", name.strip_suffix(candidate).unwrap_or_default());
                    let zone = self.zone(&target).await.map_err(|fault| gap(&target, fault))?;
                    return Ok(zone.map(|zone| (zone, mirrored)));
                }
            }
        }
        unreadable.map_or(Ok(None), Err)
    }

    async fn look_up(&self, name: &str) -> Result<End, Gap> {
        let Some((zone, name)) = self.home(name).await? else { return Ok(End::Elsewhere) };
        self.in_zone(&zone, &name)
            .await
            .map_err(|fault| records_gap(&zone_address(&zone.zone), &fault))
    }

    /// The name's own records, or else those of a wildcard.
    async fn in_zone(&self, zone: &Arc<Zone>, name: &str) -> Result<End, Fault> {
        let apex = zone.zone.as_str();
        if !zone.has_records() {
            return Ok(End::Missing);
        }
        let cuts = lineage(name).filter(|name| is_within(name, apex) && *name != apex);
        let reads: Vec<_> = cuts.map(|name| self.types_at(apex, name)).collect();
        if try_join_all(reads).await?.iter().flatten().any(|kind| kind == "NS") {
            return Ok(End::Elsewhere);
        }
        match self.records_at(zone, name).await? {
            Some(end) => Ok(end),
            None => self.under_wildcard(zone, name, None).await,
        }
    }

    /// What answers for a name that has no records: the wildcard under its nearest ancestor.
    async fn under_wildcard(
        &self,
        zone: &Arc<Zone>,
        name: &str,
        deleted: Option<&str>,
    ) -> Result<End, Fault> {
        let apex = zone.zone.as_str();
        for ancestor in lineage(name).skip(1).filter(|name| is_within(name, apex)) {
            let wildcard = format!("*.{ancestor}");
            if deleted != Some(&wildcard)
                && let Some(end) = self.records_at(zone, &wildcard).await?
            {
                return Ok(end);
            }
            if ancestor == apex || !self.types_at(apex, ancestor).await?.is_empty() {
                break;
            }
        }
        Ok(End::Missing)
    }

    /// `None` if the name has no record of any type.
    async fn records_at(&self, zone: &Arc<Zone>, name: &str) -> Result<Option<End>, Fault> {
        let types = self.types_at(&zone.zone, name).await?;
        let mut hops = Vec::new();
        for kind in STEERING.into_iter().filter(|kind| types.iter().any(|own| own == kind)) {
            let listed =
                || Fault::Failed(format!("{name} {kind} is listed and not found; try again"));
            let set = self.client.set(&zone.zone, name, kind).await?;
            let set = set.filter(|set| !set.rdata.is_empty()).ok_or_else(listed)?;
            hops.push(Hop { zone: zone.clone(), set, next: None });
        }
        Ok(match hops.is_empty() {
            true => (!types.is_empty()).then_some(End::Missing),
            false => Some(End::Records(hops)),
        })
    }

    /// The names one label under a wildcard that have a CNAME or an AKAMAICDN record of their own.
    pub async fn under(&self, wildcard: &str) -> Result<Vec<String>, Gap> {
        let Some(parent) = wildcard.strip_prefix("*.") else { return Ok(Vec::new()) };
        let Some((zone, there)) = self.home(parent).await?.filter(|(zone, _)| zone.has_records())
        else {
            return Ok(Vec::new());
        };
        let pointers = sets_request(&zone.zone).query("types", "CNAME,AKAMAICDN");
        let sets = self.client.whole::<RecordSet>(&pointers, "recordsets").await;
        let sets = sets.map_err(|fault| records_gap(&zone_address(&zone.zone), &fault))?;
        let labels = sets
            .iter()
            .filter(|set| set.target().is_some())
            .filter_map(|set| set.name.split_once('.'));
        Ok(labels
            .filter(|(_, rest)| *rest == there)
            .map(|(label, _)| format!("{label}.{parent}"))
            .collect())
    }
}
