//! Rows: one list call for each namespace and kind.

use std::{collections::HashSet, sync::Mutex};

use futures::future::join_all;

use super::{
    client::Client,
    kinds::{LOAD_BALANCERS, POLICIES},
    lists::Lists,
    object::{AttachPoint, Class, Object},
};
use crate::model::{Cell, Fault, Found, Kind, Row, Scope, Sink, State, Tone, text};

pub fn classes(kind: &Kind) -> Vec<Class> {
    match kind {
        kind if *kind == POLICIES => vec![Class::Policy],
        kind if *kind == LOAD_BALANCERS => Class::load_balancers(),
        _ => vec![Class::NamespaceList],
    }
}

pub async fn scan(lists: &Lists, scope: &Scope, sink: Sink<'_, Found>) {
    let classes = classes(scope.kind);
    let (namespaces, gap) = lists.namespaces().await;
    gap.map(Found::Gap).into_iter().for_each(sink);
    let shown = Mutex::new(HashSet::new());
    let is_new =
        |object: &&Object| shown.lock().map_or(true, |mut shown| shown.insert(object.key.clone()));
    let scans = namespaces.iter().map(|namespace| async {
        let contents = lists.contents(namespace, &classes).await;
        sink(Found::Rows(contents.objects().filter(is_new).map(row).collect()));
        contents.gaps.into_iter().map(Found::Gap).for_each(sink);
    });
    join_all(scans).await;
}

pub fn row(object: &Object) -> Row {
    let key = &object.key;
    let namespace = Cell::text(&key.namespace);
    let cells = match key.class {
        Class::Policy => {
            vec![
                namespace,
                Cell::text(object.rules),
                Cell::time(object.changed),
                Cell::maybe(object.creator.as_ref()),
            ]
        }
        Class::LoadBalancer(protocol) => vec![
            namespace,
            Cell::text(protocol.name()),
            Cell::text(object.list_text()),
            Cell::maybe(
                object.held_in(AttachPoint::Ddos).next().map(|policy| policy.short(&key.namespace)),
            ),
            Cell::maybe(Some(text::list(&object.domains)).filter(|domains| !domains.is_empty())),
        ],
        _ => vec![Cell::text(object.list_text())],
    };
    Row {
        address: key.address(),
        name: key.name.as_str().into(),
        state: state(object),
        networks: None,
        cells: cells.into(),
    }
}

fn state(object: &Object) -> State {
    match object {
        _ if object.key.is_built_in() => State::fixed("built-in"),
        Object { owner: Some(_), .. } => State::fixed("generated"),
        Object { is_deleting: true, .. } => State::new("deleting", Tone::Busy),
        Object { is_disabled: true, .. } => State::new("disabled", Tone::Quiet),
        _ if object.key.class != Class::NamespaceList => State::new("enabled", Tone::Good),
        _ if object.holds.is_empty() => State::fixed("empty"),
        _ => State::new("active", Tone::Good),
    }
}

/// What `doctor` says.
pub async fn examine(client: &Client) -> Result<String, Fault> {
    let namespaces = client.probe_namespaces().await?;
    let mut denied = Vec::new();
    for (namespace, probe) in
        namespaces.iter().zip(join_all(namespaces.iter().map(|it| client.probe_policies(it))).await)
    {
        match probe {
            Err(Fault::Denied(_)) => denied.push(namespace),
            other => other?,
        }
    }
    let all = text::count(namespaces.len(), "namespace");
    if denied.is_empty() {
        return Ok(format!("may read the service policies of {all}"));
    }
    Err(Fault::Denied(format!(
        "of {all}, may not read {}; ask an administrator for a role there",
        text::list(denied)
    )))
}
