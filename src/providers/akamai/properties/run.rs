//! One look at one step: what every task shares, and the two that are simplest.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::{
    At, Properties, Standing,
    kinds::Id,
    task::{Operation, Refusal, Seen, Task, Write},
    wire::{Activation, Phase},
};
use crate::model::{
    Attempt, Fault, Intent, Network, Observation, Outcome, Step, StepContext, WriteResult, text,
};

pub struct Look<'a> {
    pub api: &'a Properties,
    /// Where the property is now, which after a restore is a new id.
    pub at: At<'a>,
    pub step: &'a Step,
    pub context: &'a StepContext,
}

pub fn waiting(row: &Activation) -> Observation {
    Observation::waiting(row.name(), &row.status)
}

pub fn ready(summary: String, write: &Write) -> Observation {
    Observation::Ready(Intent { summary, data: json!(write) })
}

pub fn write_of(attempt: &Attempt) -> Option<Write> {
    Write::deserialize(&attempt.intent.data).ok()
}

pub fn refusal_of(attempt: &Attempt) -> Option<Refusal> {
    let Some(WriteResult::Refused { data, .. }) = &attempt.sent else { return None };
    Refusal::deserialize(data).ok()
}

impl<'a> Look<'a> {
    pub fn new(
        api: &'a Properties,
        step: &'a Step,
        operation: &'a Operation,
        context: &'a StepContext,
    ) -> Result<Self, Fault> {
        let id = Id::exact(context.renewed.current(&step.object))?;
        Ok(Self { api, at: At { id, place: Some(&operation.place) }, step, context })
    }

    pub async fn observe(&self, task: &Task) -> Result<Observation, Fault> {
        match task {
            Task::Backup => self.back_up().await,
            Task::Edit(edit) => self.edit(edit).await,
            Task::Activate(activate) => self.activate(activate).await,
            Task::Deactivate { network, notify, seen } => {
                self.deactivate(*network, notify, seen).await
            }
            Task::Cancel { activation } => self.cancel(activation).await,
            Task::Delete { seen, edge_hostnames } => self.delete(seen, edge_hostnames).await,
            Task::Create => self.create().await,
            Task::Upload => self.upload().await,
        }
    }

    /// The writes of this step that the vendor did not turn away, oldest first.
    pub fn effective(&self) -> impl Iterator<Item = &'a Attempt> + use<'a> {
        self.context.writes().filter(|attempt| attempt.may_have_acted())
    }

    pub fn changed(&self, what: &str) -> Observation {
        Observation::Changed(format!("{} {what} after the plan was made", self.at.id.address()))
    }

    /// Somebody else's activation that is or may become live, or a new version that would be deleted.
    pub async fn drift(
        &self,
        standing: &Standing,
        seen: &Seen,
        wanted: Option<u64>,
    ) -> Option<Observation> {
        for &network in &seen.networks {
            let is_new = |row: &&Activation| row.activates() && !seen.activations.contains(&row.id);
            let mut new =
                standing.current(network).filter(is_new).filter(|row| row.status != "DEACTIVATED");
            let row = new.find(|row| Some(row.version) != wanted);
            let listed = standing
                .live(network)
                .filter(|v| Some(*v) != wanted && !seen.versions[network].contains(v));
            if let Some(version) = row.map(|row| row.version).or(listed) {
                let author = self.api.author(self.at, version).await;
                let notified =
                    row.and_then(Activation::notifies).map(|whom| format!(", notifying {whom}"));
                let how = row.map(|row| {
                    format!(" ({}, {}{})", row.id, row.status, notified.unwrap_or_default())
                });
                let how = how.unwrap_or_default();
                return Some(self.changed(&format!(
                    "had version {version} by {author} activated on {network}{how}"
                )));
            }
        }
        let latest = standing.entry.latest_version;
        seen.latest.filter(|known| latest > *known)?;
        Some(self.changed(&format!(
            "got version {latest} from {}",
            self.api.author(self.at, latest).await
        )))
    }

    async fn cancel(&self, activation: &str) -> Result<Observation, Fault> {
        let Some(found) = self.api.activation(self.at, activation).await? else {
            return Ok(Observation::Changed(format!("activation {activation} no longer exists")));
        };
        let is_asked = found.status == "PENDING_CANCELLATION"
            || self.context.last().is_some_and(Attempt::is_accepted);
        Ok(match found.phase() {
            Phase::CameToNothing => {
                Observation::done(format!("{} is {}", found.name(), found.status))
            }
            Phase::Finished | Phase::Superseded => Observation::NeedsPerson(format!(
                "the cancel lost the race: {} went live on {}. Nothing was deactivated; `unmoor rollback {}` goes back",
                found.name(),
                found.network,
                self.step.address
            )),
            Phase::InFlight if !is_asked => ready(
                format!("cancel activation {activation}"),
                &Write::Cancel { activation: activation.into() },
            ),
            Phase::InFlight | Phase::Unfamiliar => waiting(&found),
        })
    }

    async fn delete(
        &self,
        seen: &Seen,
        edge_hostnames: &BTreeSet<String>,
    ) -> Result<Observation, Fault> {
        let Some(standing) = self.api.standing(self.at).await? else {
            let leave = |name| {
                format!("the edge hostname {name}, which only the Edge Hostnames API can delete")
            };
            return Ok(Observation::Done(Outcome {
                gone: vec![self.step.address.clone()],
                left_behind: edge_hostnames.iter().map(leave).collect(),
                ..Outcome::noting("its group no longer lists it")
            }));
        };
        if let Some(changed) = self.drift(&standing, seen, None).await {
            return Ok(changed);
        }
        if let Some(flight) = Network::BOTH.into_iter().find_map(|network| standing.flight(network))
        {
            return Ok(waiting(flight));
        }
        let live = text::list(
            Network::BOTH.into_iter().filter(|network| standing.is_surely_live(*network)),
        );
        if !live.is_empty() {
            return Ok(Observation::waiting(format!("it to leave {live}"), "still live"));
        }
        Ok(ready(format!("delete {}", self.step.address), &Write::Delete))
    }
}
