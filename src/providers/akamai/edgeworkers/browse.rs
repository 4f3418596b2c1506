//! Rows: scanning, and finding one by id or name.

use futures::{StreamExt, stream};

use super::{
    EdgeWorkers, SOURCE,
    kinds::{EDGEWORKERS, VERSIONS, select, version_address, worker_address},
    standing::PartialState,
    wire::{self, Group, Version, Worker},
};
use crate::model::{
    Address, Cell, Fault, Found, Gap, Live, PerNetwork, Presence, Row, Scope, Sink, State, Subject,
    Tone, as_id,
};

/// A row takes three reads. With every row's queued at once, none would be whole until late.
const ROWS_AT_ONCE: usize = 16;
const READS_A_ROW: usize = 3;

pub async fn scan(provider: &EdgeWorkers, scope: &Scope, sink: Sink<'_, Found>) {
    let client = &provider.client;
    let (workers, gaps) = match &scope.parent {
        None => census(provider).await,
        Some(parent) => match async { client.worker(select(parent)?.0).await }.await {
            Ok(found) => (Vec::from_iter(found), Vec::new()),
            Err(fault) => (
                Vec::new(),
                vec![Gap::new(SOURCE, parent, &format!("{parent} is unknown"), &fault)],
            ),
        },
    };
    for gap in gaps {
        sink(Found::Gap(gap));
    }
    let wants_versions = *scope.kind == VERSIONS;
    if !wants_versions {
        sink(Found::Rows(workers.iter().map(|worker| worker_row(worker, None)).collect()));
    }
    let read = |worker: Worker| async move {
        let partial_state = provider.partial_state(worker.id).await;
        let rows = if wants_versions {
            let versions = client.versions(worker.id).await.unwrap_or_else(|fault| {
                sink(Found::Gap(Gap { about: None, ..versions_gap(worker.id, &fault) }));
                Vec::new()
            });
            versions.iter().map(|version| version_row(&worker, version, &partial_state)).collect()
        } else {
            vec![worker_row(&worker, Some(&partial_state))]
        };
        for gap in partial_state.gaps(worker.id) {
            sink(Found::Gap(gap));
        }
        sink(Found::Rows(rows));
    };
    let in_turn = |worker| {
        let announced = client.0.announce(READS_A_ROW);
        async move {
            drop(announced);
            read(worker).await;
        }
    };
    let reads: Vec<_> = workers.into_iter().map(in_turn).collect();
    stream::iter(reads).buffer_unordered(ROWS_AT_ONCE).collect::<()>().await;
}

/// Every EdgeWorker that can be listed, and a gap for whatever may hide more.
pub async fn census(provider: &EdgeWorkers) -> (Vec<Worker>, Vec<Gap>) {
    match futures::join!(provider.workers(), provider.groups()) {
        (Err(fault), _) => (Vec::new(), vec![unlisted(&fault)]),
        (Ok(workers), Err(fault)) => {
            let lost = "Whether some groups hide their EdgeWorkers is unknown";
            (workers, vec![Gap::new(SOURCE, format_args!("{SOURCE}:groups"), lost, &fault)])
        }
        (Ok(workers), Ok(groups)) => (
            workers,
            groups.iter().filter(|group| !group.allows(wire::VIEW)).map(hidden_group).collect(),
        ),
    }
}

pub fn unlisted(fault: &Fault) -> Gap {
    Gap::new(SOURCE, SOURCE, "The EdgeWorkers are unknown", fault)
}

fn hidden_group(group: &Group) -> Gap {
    let lost = format!("The EdgeWorkers of the group {} are unknown", group.group_name);
    let fault = Fault::Denied("the API client may not view them".into());
    Gap::new(SOURCE, format_args!("{SOURCE}:grp_{}", group.group_id), &lost, &fault)
}

pub fn versions_gap(id: u64, fault: &Fault) -> Gap {
    let address = worker_address(id);
    Gap::in_object(
        SOURCE,
        &address,
        "versions",
        &format!("The versions of {address} are unknown"),
        fault,
    )
}

pub async fn resolve(provider: &EdgeWorkers, address: &Address) -> Result<Vec<Subject>, Fault> {
    let client = &provider.client;
    let segments = address.segments();
    let Some(worker) = segments.first() else { return Ok(Vec::new()) };
    let workers = match as_id(worker) {
        Some(id) => Vec::from_iter(client.worker(id).await?),
        None => {
            provider.workers().await?.into_iter().filter(|listed| listed.name == *worker).collect()
        }
    };
    let Some(version) = segments.get(1).filter(|_| address.prefix() != EDGEWORKERS.prefix) else {
        return Ok(workers.iter().map(Worker::subject).collect());
    };
    // An ambiguous name stays ambiguous, even if only one of the namesakes has such a version.
    if let [only] = workers.as_slice()
        && !client.versions(only.id).await?.iter().any(|listed| listed.version == *version)
    {
        return Ok(Vec::new());
    }
    Ok(workers
        .iter()
        .map(|worker| Subject::new(version_address(worker.id, version), version))
        .collect())
}

pub async fn row(provider: &EdgeWorkers, address: &Address) -> Result<Option<Row>, Fault> {
    let client = &provider.client;
    let (id, version) = select(address)?;
    let Some(worker) = client.worker(id).await? else { return Ok(None) };
    let partial_state = provider.partial_state(id).await;
    Ok(match version {
        None => Some(worker_row(&worker, Some(&partial_state))),
        Some(version) => client
            .version(id, &version)
            .await?
            .map(|found| version_row(&worker, &found, &partial_state)),
    })
}

/// Without the activation state in `glimpse`, the row has only what the list of EdgeWorkers says.
pub fn worker_row(worker: &Worker, partial_state: Option<&PartialState>) -> Row {
    let networks = partial_state.map(PartialState::networks).unwrap_or_default();
    let operated = partial_state
        .into_iter()
        .flat_map(|g| g.standing.entries())
        .filter_map(|(_, op)| op.created_time);
    Row {
        address: worker_address(worker.id),
        name: worker.name.as_str().into(),
        state: state(&networks, partial_state, None)
            .with(partial_state.into_iter().flat_map(|it| it.standing.failures())),
        networks: Some(Box::new(networks)),
        cells: Box::new([
            worker.id.try_into().map_or(Cell::Empty, Cell::Number),
            Cell::time(operated.chain(worker.last_modified_time).max()),
            worker.group_id.map_or(Cell::Empty, Cell::Number),
        ]),
    }
}

pub fn version_row(worker: &Worker, version: &Version, partial_state: &PartialState) -> Row {
    let whole = partial_state.networks();
    let networks = PerNetwork::from_fn(|network| {
        let Presence { live, flight } = whole[network].clone();
        Presence {
            live: match live {
                Live::Active(other) if other.version != version.version => Live::Inactive,
                live => live,
            },
            flight: flight.filter(|flight| flight.version == version.version),
        }
    });
    Row {
        address: version_address(worker.id, &version.version),
        name: version.version.as_str().into(),
        state: state(&networks, Some(partial_state), Some(&version.version)),
        networks: Some(Box::new(networks)),
        cells: Box::new([
            Cell::text(&worker.name),
            Cell::time(version.created_time),
            Cell::maybe(version.created_by.as_ref()),
        ]),
    }
}

fn state(
    networks: &PerNetwork<Presence>,
    partial_state: Option<&PartialState>,
    version: Option<&str>,
) -> State {
    let state = State::of(networks.iter().map(|(_, presence)| presence));
    let Some(partial_state) = partial_state else { return state };
    match partial_state
        .standing
        .unfamiliar(|operation| version.is_none_or(|version| operation.version == version))
    {
        Some((_, operation)) => State::new(operation.status.to_string(), Tone::Doubtful),
        None if state.tone == Tone::Quiet && !partial_state.knows_flights() => {
            State::new("unknown", Tone::Doubtful)
        }
        None => state,
    }
}
