//! What each step looks for, and the one write that it makes.

use serde::Deserialize;
use serde_json::json;

use super::{
    EdgeWorkers, backup,
    client::{Client, Order},
    kinds::select,
    recreate,
    standing::{self, Entry, Standing},
    task::{self, Seen, Submission, Task},
    wire::{Operation, Phase},
};
use crate::model::{
    Action,
    Direction::{self, Activating, Deactivating},
    Fault, Intent, Network, Observation, Outcome, Step, StepContext, StepId, Wait, WriteResult,
    text,
};

pub async fn observe(
    provider: &EdgeWorkers,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let (old, id) = ids(step, context)?;
    let look = Look { provider, client: &provider.client, id, step, context };
    let awaits_creation =
        step.needs.contains(&StepId::new(Action::Create, &step.object)) && id == old;
    match step.operation()? {
        Task::Create => recreate::observe_create(look.client, old, context).await,
        _ if awaits_creation => Ok(Observation::waiting("its new id", "not created yet")),
        Task::Upload => recreate::observe_upload(look.client, (old, id), context).await,
        Task::Backup { bundles } => backup::observe(look.client, look.id, &bundles, context).await,
        Task::Deactivate { network, seen } => look.deactivate(network, &seen).await,
        Task::Activate { network, version, seen, .. } => {
            look.activate(network, &version, &seen).await
        }
        Task::Cancel { activation } => look.cancel(activation).await,
        Task::Delete { seen } => look.delete(&seen).await,
        Task::DeleteVersion { version } => look.delete_version(&version).await,
    }
}

pub async fn act(
    client: &Client,
    step: &Step,
    intent: &Intent,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let (old, id) = ids(step, context)?;
    let (direction, network, auto_pin) = match step.operation()? {
        Task::Create => return recreate::create(client, old, context).await,
        Task::Upload => return recreate::upload(client, (old, id), intent, context).await,
        Task::Deactivate { network, .. } => (Deactivating, network, None),
        Task::Activate { network, auto_pin, .. } => (Activating, network, auto_pin),
        Task::Cancel { activation } => {
            return Ok(client.delete(id, &["activations", &activation.to_string()]).await);
        }
        Task::Delete { .. } => return Ok(client.delete(id, &[]).await),
        Task::DeleteVersion { version } => {
            return Ok(client.delete(id, &["versions", &version]).await);
        }
        Task::Backup { .. } => return Err(Fault::Failed("a backup has nothing to write".into())),
    };
    let Submission { version, .. } =
        Submission::deserialize(&intent.data).map_err(|why| Fault::Failed(why.to_string()))?;
    let note = context.reason.as_deref();
    Ok(client.submit(id, Order { direction, network, version: &version, note, auto_pin }).await)
}

/// The id that the plan names, and the id now. They differ once a restore has recreated it.
fn ids(step: &Step, context: &StepContext) -> Result<(u64, u64), Fault> {
    Ok((select(&step.object)?.0, select(context.renewed.current(&step.object))?.0))
}

fn waiting(entry: Entry<'_>) -> Observation {
    let subject = format!("{} by {}", standing::name(entry), entry.1.author());
    Observation::waiting(subject, entry.1.status.to_string())
}

fn submit(
    summary: String,
    direction: Direction,
    version: &str,
    standing: &Standing,
) -> Observation {
    let submission =
        Submission { version: version.into(), baseline: task::ids(standing, direction) };
    Observation::Ready(Intent { summary, data: json!(submission) })
}

/// One look at one step.
struct Look<'a> {
    provider: &'a EdgeWorkers,
    client: &'a Client,
    id: u64,
    step: &'a Step,
    context: &'a StepContext,
}

impl Look<'_> {
    /// The operation that the vendor's receipt names. While it is open, one request is a poll.
    async fn receipted(&self, direction: Direction) -> Result<Option<Operation>, Fault> {
        match self.context.last().and_then(|attempt| attempt.operation()) {
            Some(operation) => self.client.operation(self.id, direction, operation).await,
            None => Ok(None),
        }
    }

    /// The operation that our last write seems to have begun, where no receipt names it.
    fn adopted(
        &self,
        standing: &Standing,
        direction: Direction,
        network: Network,
    ) -> Option<Operation> {
        let Submission { version, baseline } =
            Submission::deserialize(&self.context.last()?.intent.data).ok()?;
        let is_it = |(of, op): &Entry| {
            *of == direction
                && op.network == network
                && op.version == version
                && !baseline.contains(&op.id)
        };
        standing
            .entries()
            .filter(is_it)
            .map(|(_, operation)| operation)
            .max_by_key(|op| op.order())
            .cloned()
    }

    /// An activation that the plan did not see and that is, or may become, live.
    fn intruder(
        &self,
        standing: &Standing,
        seen: &Seen,
        wanted: Option<&str>,
    ) -> Option<Observation> {
        let is_new = |op: &&Operation| {
            seen.networks.contains(&op.network)
                && !seen.activations.contains(&op.id)
                && Some(&*op.version) != wanted
        };
        let new = standing.serving().into_iter().find(is_new)?;
        Some(Observation::Changed(format!(
            "{} activated version {} of {} on {} after the plan was made (activation {}, {})",
            new.author(),
            new.version,
            self.step.object,
            new.network,
            new.id,
            new.status,
        )))
    }

    /// A version that the plan did not see, which a delete would take along unconfirmed.
    async fn new_version(&self, seen: &Seen) -> Result<Option<Observation>, Fault> {
        let Some(known) = &seen.versions else { return Ok(None) };
        let new = self
            .client
            .versions(self.id)
            .await?
            .into_iter()
            .find(|version| !known.contains(&version.version));
        Ok(new.map(|new| {
            let by = new.created_by.as_deref().unwrap_or("somebody");
            let object = &self.step.object;
            Observation::Changed(format!(
                "{by} uploaded version {} of {object} after the plan was made",
                new.version
            ))
        }))
    }

    async fn deactivate(&self, network: Network, seen: &Seen) -> Result<Observation, Fault> {
        let receipted = self.receipted(Deactivating).await?;
        if let Some(open) = receipted.as_ref().filter(|operation| operation.status.is_open()) {
            return Ok(waiting((Deactivating, open)));
        }
        let Some(standing) = self.client.standing(self.id).await? else {
            return Ok(Observation::done("the EdgeWorker is gone"));
        };
        let ours = receipted.or_else(|| self.adopted(&standing, Deactivating, network));
        let is_off = standing.live(network).is_none() && standing.flight(network).is_none();
        // A step that has had its effect is done; the next one meets whatever changed elsewhere.
        if let Some(changed) = self.intruder(&standing, seen, None).filter(|_| !is_off) {
            return Ok(changed);
        }
        let open =
            ours.as_ref().filter(|ours| ours.status.is_open()).map(|ours| (Deactivating, ours));
        if let Some(flight) = standing.flight(network).or(open) {
            return Ok(waiting(flight));
        }
        let lingering = |ours| {
            Wait::new(
                format!("{} to take effect", standing::name((Deactivating, ours))),
                "COMPLETE",
            )
        };
        Ok(match (standing.live(network), &ours) {
            (None, None) if self.may_be_unlisted() => {
                Observation::waiting("the deactivation to be listed", "not in the history yet")
            }
            (None, Some(ours)) => Observation::done(format!(
                "{} is {}",
                standing::name((Deactivating, ours)),
                ours.status
            )),
            (None, None) => Observation::done(format!("nothing is live on {network}")),
            (Some(_), Some(ours)) if ours.status.came_to_nothing() => {
                let name = standing::name((Deactivating, ours));
                Observation::Failed(format!(
                    "{name} ended as {}, so it is still live on {network}",
                    ours.status
                ))
            }
            (Some(_), Some(ours)) => Observation::Waiting(lingering(ours)),
            (Some(live), None) => self.new_version(seen).await?.unwrap_or_else(|| {
                submit(
                    format!("deactivate version {} on {network}", live.version),
                    Deactivating,
                    &live.version,
                    &standing,
                )
            }),
        })
    }

    /// Whether a write of ours is so recent that a lagging history might not show it.
    fn may_be_unlisted(&self) -> bool {
        let settle = self.provider.shared.timing.settle();
        self.context.last().is_some_and(|last| last.is_unanswered() && last.age() < settle)
    }

    async fn activate(
        &self,
        network: Network,
        version: &str,
        seen: &Seen,
    ) -> Result<Observation, Fault> {
        let receipted = self.receipted(Activating).await?;
        if let Some(open) = receipted.as_ref().filter(|operation| operation.status.is_open()) {
            return Ok(waiting((Activating, open)));
        }
        let Some(standing) = self.client.standing(self.id).await? else {
            return Ok(Observation::Changed(format!(
                "{} was deleted after the plan was made",
                self.step.object
            )));
        };
        if let Some(changed) = self.intruder(&standing, seen, Some(version)) {
            return Ok(changed);
        }
        let is_new =
            |op: &&Operation| op.network == network && !seen.deactivations.contains(&op.id);
        if let Some(new) =
            standing.deactivations.iter().filter(is_new).find(|op| !op.status.came_to_nothing())
        {
            let (by, object) = (new.author(), &self.step.object);
            return Ok(Observation::Changed(format!(
                "{by} deactivated {object} on {network} after the plan was made"
            )));
        }
        if let Some(flight) = standing.flight(network) {
            return Ok(waiting(flight));
        }
        if let Some(live) = standing.live(network).filter(|live| live.version == version) {
            return Ok(Observation::done(format!(
                "{} is live",
                standing::name((Activating, live))
            )));
        }
        Ok(match receipted.or_else(|| self.adopted(&standing, Activating, network)) {
            Some(ours) if ours.status.came_to_nothing() => Observation::Failed(format!(
                "{} ended as {}",
                standing::name((Activating, &ours)),
                ours.status
            )),
            Some(ours) => waiting((Activating, &ours)),
            None => submit(
                format!("activate version {version} on {network}"),
                Activating,
                version,
                &standing,
            ),
        })
    }

    async fn cancel(&self, activation: u64) -> Result<Observation, Fault> {
        let Some(found) =
            self.client.operation(self.id, Activating, &activation.to_string()).await?
        else {
            return Ok(Observation::Changed(format!("activation {activation} no longer exists")));
        };
        let (name, network, status) =
            (standing::name((Activating, &found)), found.network, &found.status);
        Ok(match status.phase() {
            Phase::Cancelled | Phase::Failed => Observation::done(format!("{name} is {status}")),
            Phase::Complete => Observation::NeedsPerson(format!(
                "the cancel lost the race: {name} is COMPLETE and live on {network}. Nothing was deactivated; \
                 `unmoor rollback {0}` goes back to an earlier version, and `unmoor deactivate {0}` takes it off",
                self.step.address
            )),
            Phase::InFlight
                if status.0 != "CANCELLING"
                    && !self.context.last().is_some_and(|last| last.is_accepted()) =>
            {
                Observation::ready(format!("cancel activation {activation}"))
            }
            Phase::InFlight | Phase::Unfamiliar => waiting((Activating, &found)),
        })
    }

    fn gone(&self) -> Observation {
        let gone = vec![self.step.address.clone()];
        Observation::Done(Outcome { gone, ..Outcome::noting("a read answers 404") })
    }

    async fn delete(&self, seen: &Seen) -> Result<Observation, Fault> {
        if self.client.worker(self.id).await?.is_none() {
            return Ok(self.gone());
        }
        let Some(standing) = self.client.standing(self.id).await? else { return Ok(self.gone()) };
        if let Some(changed) = self.intruder(&standing, seen, None) {
            return Ok(changed);
        }
        if let Some(entry) = standing.unfamiliar(|_| true) {
            return Ok(Observation::Changed(standing::describe_unfamiliar(entry)));
        }
        if let Some(changed) = self.new_version(seen).await? {
            return Ok(changed);
        }
        if let Some(flight) = Network::BOTH.into_iter().find_map(|network| standing.flight(network))
        {
            return Ok(waiting(flight));
        }
        let live = text::list(
            Network::BOTH.into_iter().filter(|network| standing.live(*network).is_some()),
        );
        if !live.is_empty() {
            return Ok(Observation::waiting(format!("it to leave {live}"), "still live"));
        }
        Ok(Observation::ready(format!("delete {}", self.step.address)))
    }

    async fn delete_version(&self, version: &str) -> Result<Observation, Fault> {
        if self.client.version(self.id, version).await?.is_none() {
            return Ok(self.gone());
        }
        let Some(standing) = self.client.standing(self.id).await? else { return Ok(self.gone()) };
        let in_use =
            Network::BOTH.into_iter().find_map(|network| standing.version_in_use(version, network));
        let unfamiliar =
            standing.unfamiliar(|op| op.version == version).map(standing::describe_unfamiliar);
        if let Some(why) = in_use.or(unfamiliar) {
            return Ok(Observation::Changed(format!("{} must stay: {why}", self.step.address)));
        }
        let flight =
            standing.entries().find(|(_, op)| op.version == version && op.status.is_open());
        Ok(flight
            .map_or_else(|| Observation::ready(format!("delete {}", self.step.address)), waiting))
    }
}
