//! What is live and what is in flight. The `activeOnNetwork` query decides what is live, and the
//! activation and deactivation histories show what is in flight.

use std::cmp::Ordering;

use super::{
    SOURCE,
    client::Client,
    kinds::worker_address,
    wire::{Operation, Phase},
};
use crate::model::{
    Direction, Fault, Flight, Gap, Live, Network, PerNetwork, Presence, Release, Sign,
};

#[derive(Clone, Debug, Default)]
pub struct ActivationState {
    active: Vec<Operation>,
    pub activations: Vec<Operation>,
    pub deactivations: Vec<Operation>,
}

/// As much of a [`ActivationState`] as could be read. Good for display, but not for decisions.
pub struct PartialState {
    pub standing: ActivationState,
    live_fault: Option<Fault>,
    history_fault: Option<Fault>,
}

impl Client {
    pub async fn partial_state(&self, id: u64) -> PartialState {
        // Read the histories first, so that an activation which completes in between is seen twice
        // instead of missed.
        let (activations, deactivations) = futures::join!(
            self.history(id, Direction::Activating),
            self.history(id, Direction::Deactivating)
        );
        let active = self.active(id).await;
        PartialState {
            live_fault: active.as_ref().err().cloned(),
            history_fault: activations.as_ref().err().or(deactivations.as_ref().err()).cloned(),
            standing: ActivationState {
                active: active.unwrap_or_default(),
                activations: activations.unwrap_or_default(),
                deactivations: deactivations.unwrap_or_default(),
            },
        }
    }

    /// The two histories alone, without the authority on what is live.
    pub async fn histories(&self, id: u64) -> Result<ActivationState, Fault> {
        let (activations, deactivations) = futures::try_join!(
            self.history(id, Direction::Activating),
            self.history(id, Direction::Deactivating)
        )?;
        Ok(ActivationState { active: Vec::new(), activations, deactivations })
    }

    /// What is live and in flight, or an error if any of it is unreadable. `None` if the EdgeWorker
    /// is gone.
    pub async fn standing(&self, id: u64) -> Result<Option<ActivationState>, Fault> {
        let PartialState { standing, live_fault, history_fault } = self.partial_state(id).await;
        match live_fault.or(history_fault) {
            None => Ok(Some(standing)),
            Some(_) if matches!(self.worker(id).await, Ok(None)) => Ok(None),
            Some(fault) => Err(fault),
        }
    }
}

impl PartialState {
    pub fn networks(&self) -> PerNetwork<Presence> {
        PerNetwork::from_fn(|network| {
            let presence = self.standing.presence(network);
            if self.live_fault.is_some() {
                Presence { live: Live::Unknown, ..presence }
            } else {
                presence
            }
        })
    }

    pub fn history(&self) -> Result<crate::model::History, Fault> {
        self.history_fault.clone().map_or_else(|| Ok(self.standing.history()), Err)
    }

    pub fn knows_flights(&self) -> bool {
        self.history_fault.is_none()
    }

    pub fn gaps(&self, id: u64) -> Vec<Gap> {
        let address = worker_address(id);
        let unread = match (&self.live_fault, &self.history_fault) {
            (Some(fault), _) => {
                Some(("live", format!("What is live for {address} is unknown"), fault))
            }
            (None, Some(fault)) => {
                Some(("history", format!("What is in flight for {address} is unknown"), fault))
            }
            (None, None) => None,
        };
        let unread =
            unread.map(|(part, lost, fault)| Gap::in_object(SOURCE, &address, part, &lost, fault));
        unread
            .into_iter()
            .chain(self.standing.unfamiliar(|_| true).map(|found| unfamiliar_gap(id, found)))
            .collect()
    }
}

/// An operation, and which history it is in.
pub type Entry<'a> = (Direction, &'a Operation);

/// `deactivation 7 of version 3`.
pub fn name((direction, operation): Entry<'_>) -> String {
    let noun = match direction {
        Direction::Activating => "activation",
        Direction::Deactivating => "deactivation",
    };
    format!("{noun} {} of version {}", operation.id, operation.version)
}

pub fn describe_unfamiliar(entry: Entry<'_>) -> String {
    format!("{} on {} has the unfamiliar status {}", name(entry), entry.1.network, entry.1.status)
}

pub fn unfamiliar_gap(id: u64, entry: Entry<'_>) -> Gap {
    let (address, fault) = (worker_address(id), Fault::Failed(describe_unfamiliar(entry)));
    Gap::in_object(
        SOURCE,
        &address,
        "status",
        &format!("The state of {address} is not certain"),
        &fault,
    )
}

fn newest<'a>(operations: impl Iterator<Item = &'a Operation>) -> Option<&'a Operation> {
    operations.max_by_key(|operation| operation.order())
}

impl ActivationState {
    /// Every known activation, from the history or from `activeOnNetwork`.
    pub fn all_activations(&self) -> impl Iterator<Item = &Operation> {
        let is_unlisted =
            |active: &&Operation| !self.activations.iter().any(|listed| listed.id == active.id);
        self.activations.iter().chain(self.active.iter().filter(is_unlisted))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let activations =
            self.all_activations().map(|operation| (Direction::Activating, operation));
        activations
            .chain(self.deactivations.iter().map(|operation| (Direction::Deactivating, operation)))
    }

    /// The activation that the network serves.
    pub fn live(&self, network: Network) -> Option<&Operation> {
        let settled =
            self.active.iter().filter(|op| op.network == network && !op.status.is(Phase::InFlight));
        // What `activeOnNetwork` returns during an operation is not documented. If it returns
        // nothing then, the last completed activation is taken to be still serving.
        newest(settled)
            .or_else(|| self.flights(network).next().and_then(|_| self.live_by_history(network)))
    }

    /// The cross-check. Deleting a version deletes its history, so this can be wrong.
    pub fn live_by_history(&self, network: Network) -> Option<&Operation> {
        let is_complete = |op: &&Operation| op.network == network && op.status.is(Phase::Complete);
        let last = newest(self.activations.iter().filter(is_complete))?;
        let is_of_it = |op: &&Operation| is_complete(op) && op.version == last.version;
        let deactivations = || self.deactivations.iter().filter(is_of_it);
        let is_off = match newest(deactivations()).map(|op| op.created_time.cmp(&last.created_time))
        {
            // Times are in whole seconds, so break a tie by counting: each deactivation follows an
            // activation.
            Some(Ordering::Equal) => {
                deactivations().count() >= self.activations.iter().filter(is_of_it).count()
            }
            order => order == Some(Ordering::Greater),
        };
        (!is_off).then_some(last)
    }

    pub fn flights(&self, network: Network) -> impl Iterator<Item = Entry<'_>> {
        self.entries().filter(move |(_, op)| op.network == network && op.status.is(Phase::InFlight))
    }

    pub fn flight(&self, network: Network) -> Option<Entry<'_>> {
        self.flights(network).max_by_key(|(_, operation)| operation.order())
    }

    pub fn unfamiliar(&self, matters: impl Fn(&Operation) -> bool) -> Option<Entry<'_>> {
        let listed = self.active.iter().map(|operation| (Direction::Activating, operation));
        self.entries().chain(listed).find(|(_, op)| op.status.is(Phase::Unfamiliar) && matters(op))
    }

    /// On each network, the latest operation if it failed.
    pub fn failures(&self) -> impl Iterator<Item = Sign> {
        Network::BOTH.into_iter().filter_map(|network| {
            let latest = self
                .entries()
                .filter(|(_, op)| op.network == network)
                .max_by_key(|(_, op)| op.order())?;
            let status = &latest.1.status;
            status.is(Phase::Failed).then(|| {
                Sign::Failed(format!("On {network}, {} ended as {status}", name(latest)).into())
            })
        })
    }

    /// The activations that serve traffic, or may be about to.
    pub fn serving(&self) -> Vec<&Operation> {
        let mut serving: Vec<_> =
            Network::BOTH.into_iter().filter_map(|network| self.live(network)).collect();
        for open in self.all_activations().filter(|operation| operation.status.is_open()) {
            if !serving.iter().any(|live| live.id == open.id) {
                serving.push(open);
            }
        }
        serving
    }

    pub fn presence(&self, network: Network) -> Presence {
        let release = |op: &Operation| Release {
            version: op.version.clone(),
            by: op.created_by.clone(),
            since: op.created_time,
        };
        Presence {
            live: self
                .live(network)
                .map_or(Live::Inactive, |operation| Live::Active(release(operation))),
            flight: self.flight(network).map(|(direction, operation)| Flight {
                direction: Some(direction),
                version: operation.version.clone(),
                status: operation.status.to_string(),
                by: operation.created_by.clone(),
                since: operation.created_time,
            }),
        }
    }
}
