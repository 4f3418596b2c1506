//! Rows: scanning both APIs, and finding one policy by id or name.

use futures::{StreamExt, future::join_all, stream};

use super::{
    SIDE_BY_SIDE, SOURCE,
    client::Client,
    kinds::{Family, Key, split},
    policy::{Phase, Policy},
};
use crate::model::{
    Address, Cell, Fault, Found, Gap, Live, Network, PerNetwork, Presence, Row, Sink, State,
    Subject, Tone,
};

pub async fn scan(client: &Client, sink: Sink<'_, Found>) {
    join_all(Family::BOTH.map(|family| scan_family(client, family, sink))).await;
}

async fn scan_family(client: &Client, family: Family, sink: Sink<'_, Found>) {
    let (policies, fault) = client.policies(family).await;
    if let Some(fault) = fault {
        sink(Found::Gap(unlisted(family, &fault)));
    }
    if family == Family::Shared {
        policies.iter().flat_map(Policy::gaps).for_each(|gap| sink(Found::Gap(gap)));
        return sink(Found::Rows(policies.iter().map(row).collect()));
    }
    sink(Found::Rows(policies.iter().map(|policy| unread_row(policy, &Live::NotAsked)).collect()));
    let read = |mut policy: Policy| async move {
        let (row, gaps) = complete(client, &mut policy).await;
        gaps.into_iter().for_each(|gap| sink(Found::Gap(gap)));
        sink(Found::Rows(vec![row]));
    };
    stream::iter(policies).for_each_concurrent(SIDE_BY_SIDE, read).await;
}

/// Reads what a legacy policy's record leaves open, and gives its row however that goes.
pub async fn complete(client: &Client, policy: &mut Policy) -> (Row, Vec<Gap>) {
    let read = async {
        if policy.key.is_legacy() {
            client.add_history(policy).await?;
            if policy.operations.iter().any(|op| op.is(Phase::MaybeLive) || op.is(Phase::Pending)) {
                client.add_associations(policy).await?;
            }
        }
        Ok(())
    };
    match read.await {
        Ok(()) => (row(policy), policy.gaps()),
        Err(fault) => {
            (unread_row(policy, &Live::Unknown), vec![gap(policy, "activations", &fault)])
        }
    }
}

pub fn unlisted(family: Family, fault: &Fault) -> Gap {
    let lost = format!("Not all {family} cloudlet policies are known");
    Gap::new(SOURCE, format_args!("{SOURCE}:{family}"), &lost, fault)
}

pub fn gap(policy: &Policy, part: &str, fault: &Fault) -> Gap {
    let lost = format!("The {part} of {} are unknown", policy.subject());
    Gap::in_object(SOURCE, &policy.key.address(), part, &lost, fault)
}

pub async fn resolve(client: &Client, address: &Address) -> Result<Vec<Subject>, Fault> {
    if let Ok(key) = Key::of(address) {
        return Ok(client.record(key).await?.iter().map(Policy::subject).collect());
    }
    let Some((family, name)) = split(address) else { return Ok(Vec::new()) };
    Ok(client.named(family, &name).await?.iter().map(Policy::subject).collect())
}

fn row(policy: &Policy) -> Row {
    let row = row_with(policy, PerNetwork::from_fn(|network| policy.presence(network)));
    let state = match Network::BOTH.into_iter().find_map(|network| policy.unfamiliar(network)) {
        Some(operation) => State::new(operation.status.clone(), Tone::Doubtful),
        None if row.state.tone == Tone::Doubtful => State::new("maybe live", Tone::Doubtful),
        // A legacy record does not say whether an activation or a removal is pending.
        None if row.state.tone == Tone::Busy && policy.key.is_legacy() => {
            State::new("pending", Tone::Busy)
        }
        None => row.state.clone(),
    };
    Row { state: state.with(policy.failures()), ..row }
}

fn unread_row(policy: &Policy, live: &Live) -> Row {
    row_with(policy, PerNetwork::from_fn(|_| Presence { live: live.clone(), flight: None }))
}

fn row_with(policy: &Policy, networks: PerNetwork<Presence>) -> Row {
    let operated = policy.operations.iter().filter_map(|operation| operation.made.at);
    Row {
        address: policy.key.address(),
        name: policy.name.as_str().into(),
        state: State::of(networks.iter().map(|(_, presence)| presence)),
        networks: Some(Box::new(networks)),
        cells: Box::new([
            Cell::text(policy.key.family),
            policy.key.id.try_into().map_or(Cell::Empty, Cell::Number),
            Cell::maybe(policy.code.as_ref()),
            Cell::time(operated.chain(policy.modified.at).max()),
            policy.group.map_or(Cell::Empty, Cell::Number),
        ]),
    }
}
