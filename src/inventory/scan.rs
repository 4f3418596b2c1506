//! Streams a provider's rows, and then who uses them, as updates.

use std::{collections::BTreeMap, sync::Mutex};

use futures::future::join_all;
use jiff::Timestamp;

use super::Update;
use crate::model::{Address, Found, Providers, Scope, Sink, Subject, Trait};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Rows,
    /// Also asks who uses each row, which takes about as many requests again.
    Users,
}

/// Scans the scopes side by side. A kind whose vendor has no credentials is left out.
pub async fn scan(providers: &Providers, scopes: &[Scope], depth: Depth, sink: Sink<'_, Update>) {
    let mut behind = Vec::new();
    for scope in scopes.iter().flat_map(|scope| providers.catalog.scopes_behind(scope)) {
        if !behind.contains(&scope) {
            behind.push(scope);
        }
    }
    join_all(behind.iter().map(|scope| scan_one(providers, scope, depth, sink))).await;
}

async fn scan_one(providers: &Providers, scope: &Scope, depth: Depth, sink: Sink<'_, Update>) {
    let Ok(provider) = providers.get(scope.kind.source) else { return };
    let wants_users = depth == Depth::Users && scope.kind.is(Trait::Held);
    let held = Mutex::new(BTreeMap::<Address, Subject>::new());
    sink(Update::Began(scope.clone()));
    let forward = |found| match found {
        Found::Rows(rows) => {
            if wants_users && let Ok(mut held) = held.lock() {
                held.extend(rows.iter().map(|row| (row.address.clone(), row.subject())));
            }
            sink(Update::Rows(scope.clone(), rows));
        }
        Found::Gap(gap) => sink(Update::Gap(scope.clone(), gap)),
    };
    provider.scan(scope, &forward).await;
    sink(Update::Ended(scope.clone(), Timestamp::now()));

    let held: Vec<_> = held.into_inner().unwrap_or_default().into_values().collect();
    if !held.is_empty() {
        sink(Update::Usages(providers.survey(&held).await));
    }
}

/// Reads one object again, to follow an operation without scanning its whole kind.
pub async fn refresh(providers: &Providers, address: &Address) -> Option<Update> {
    let row = providers.of(address).ok()?.row(address).await.ok()?;
    Some(Update::Reread(address.clone(), row))
}
