//! Streams a provider's rows, and then who uses them, as updates.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use futures::future::join_all;
use jiff::Timestamp;

use super::Update;
use crate::model::{
    Address, Capability, Found, Gap, Owners, Provider, Providers, Row, Scope, Sink,
};

/// With more objects than this missing, the list is taken at its word.
const LOOK_UP_LIMIT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Rows,
    /// Also asks who uses each row and what it uses, which takes about as many requests again.
    Users,
}

/// Scans the scopes side by side. A kind whose vendor has no credentials is left out.
pub async fn scan(
    providers: &Providers,
    scopes: &[Scope],
    depth: Depth,
    owners: &Owners,
    sink: Sink<'_, Update>,
) {
    let mut behind = Vec::new();
    for scope in scopes.iter().flat_map(|scope| providers.catalog.scopes_behind(scope)) {
        if !behind.contains(&scope) {
            behind.push(scope);
        }
    }
    join_all(behind.iter().map(|scope| scan_one(providers, scope, depth, owners, sink))).await;
}

async fn scan_one(
    providers: &Providers,
    scope: &Scope,
    depth: Depth,
    owners: &Owners,
    sink: Sink<'_, Update>,
) {
    let Ok(provider) = providers.get(scope.kind.source) else { return };
    let wants_users = depth == Depth::Users && scope.kind.is(Capability::Held);
    let is_whole_kind = scope.parent.is_none();
    let held = Mutex::new(BTreeMap::<Address, Row>::new());
    let unlisted =
        Mutex::new(if is_whole_kind { owners.objects_of(scope.kind) } else { BTreeSet::new() });
    sink(Update::Began(scope.clone()));
    let forward = |found| match found {
        Found::Rows(rows) => {
            if wants_users && let Ok(mut held) = held.lock() {
                held.extend(rows.iter().map(|row| (row.address.clone(), row.clone())));
            }
            if let Ok(mut unlisted) = unlisted.lock() {
                rows.iter().for_each(|row| _ = unlisted.remove(&row.address));
            }
            sink(Update::Rows(scope.clone(), rows));
        }
        Found::Gap(gap) => {
            if gap.about.is_none()
                && let Ok(mut unlisted) = unlisted.lock()
            {
                unlisted.clear();
            }
            sink(Update::Gap(scope.clone(), gap));
        }
    };
    provider.scan(scope, &forward).await;
    let unlisted = unlisted.lock().map(|unlisted| unlisted.clone()).unwrap_or_default();
    if unlisted.len() <= LOOK_UP_LIMIT {
        join_all(unlisted.iter().map(|address| look_for(provider, address, &forward))).await;
    }
    sink(Update::Ended(scope.clone(), Timestamp::now()));

    let held: Vec<_> = held.into_inner().unwrap_or_default().into_values().collect();
    if !held.is_empty() {
        sink(Update::Usages(providers.cached_referrers(&held).await));
    }
    if depth == Depth::Users && is_whole_kind && scope.kind.is(Capability::Holder) {
        sink(Update::OutgoingRefs(scope.clone(), provider.outgoing_refs(scope.kind).await));
    }
}

/// A list silently leaves out what the credentials cannot see, so whatever a state owns and the
/// list lacks is asked for by name before it counts as gone.
async fn look_for(provider: &dyn Provider, address: &Address, sink: Sink<'_, Found>) {
    match provider.row(address).await {
        Ok(row) => sink(Found::Rows(Vec::from_iter(row))),
        Err(fault) => {
            let lost = format!("Whether {address} exists is unknown");
            sink(Found::Gap(Gap::in_object(provider.source(), address, "live", &lost, &fault)));
        }
    }
}

/// Reads one object again, to follow an operation without scanning its whole kind.
pub async fn refresh(providers: &Providers, address: &Address) -> Option<Update> {
    let row = providers.of(address).ok()?.row(address).await.ok()?;
    Some(Update::Reread(address.clone(), row))
}
