//! What each step looks for, and the one write that it makes.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{
    backup,
    client::Client,
    dissociate,
    kinds::Key,
    policy::{Operation, Phase, Policy},
    recreate,
    task::{Dissociation, Mark, Seen, Submission, Task},
};
use crate::model::{
    Direction::{self, Activating, Deactivating},
    Fault, Intent, Network, Observation, Outcome, Step, StepContext, WriteResult, text,
};

pub async fn observe(
    client: &Client,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let (old, key) = keys(step, context)?;
    let mut task = step.operation()?;
    let unmade = || Ok(Observation::waiting("the policy to be created", "not yet"));
    match &mut task {
        Task::Backup => return backup::observe(client, key, context).await,
        Task::Create => return recreate::observe_create(client, old, context).await,
        Task::Upload | Task::Activate { recreated: true, .. } if key == old => return unmade(),
        Task::Upload => return recreate::observe_upload(client, (old, key), context).await,
        Task::Activate { recreated: true, version, .. } => {
            match recreate::renumber(client, (old, key), *version, context).await? {
                Some(number) => *version = number,
                None => return unmade(),
            }
        }
        _ => {}
    }
    // While the operation that the vendor's receipt names is open, one request is a poll.
    let receipted = match context.last().and_then(|attempt| attempt.operation()) {
        Some(id) => client.operation(key, id).await?,
        None => None,
    };
    if let Some(open) = receipted.as_ref().filter(|operation| operation.is_open()) {
        return Ok(waiting(open));
    }
    let Some(policy) = client.policy(key).await? else {
        return Ok(match task {
            Task::Activate { .. } => {
                Observation::Changed(format!("{} was deleted after the plan was made", step.object))
            }
            Task::Delete { .. } => Observation::Done(Outcome {
                gone: vec![step.object.clone()],
                ..Outcome::noting("a read shows that it is gone")
            }),
            _ => Observation::done("the policy is gone"),
        });
    };
    let look = Look { policy: &policy, context, receipted };
    let (observation, seen) = match &task {
        Task::Deactivate { network, seen } => (look.deactivate(*network), seen),
        Task::Dissociate { network, properties, seen } => {
            (dissociate::observe(&policy, *network, properties, context), seen)
        }
        Task::Activate { network, version, properties, seen, .. } => {
            return Ok(look.activate(*network, *version, properties, seen));
        }
        Task::Delete { seen } => (look.delete(), seen),
        Task::Backup | Task::Create | Task::Upload => return unmade(),
    };
    // A step that has had its effect is done; the next one meets whatever changed elsewhere.
    if matches!(observation, Observation::Done(_)) {
        return Ok(observation);
    }
    if let Some(new) = seen.intruder(&policy, None) {
        return Ok(intrusion(&policy, new));
    }
    if matches!(observation, Observation::Ready(_))
        && seen.has_versions()
        && let Some(new) = seen.new_work(&client.versions(key).await?)
    {
        let (by, number, object) = (new.modified.author(), new.number, &step.object);
        return Ok(Observation::Changed(format!(
            "{by} saved version {number} of {object} after the plan was made"
        )));
    }
    Ok(observation)
}

pub async fn act(
    client: &Client,
    step: &Step,
    intent: &Intent,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    fn data<T: DeserializeOwned>(intent: &Intent) -> Result<T, Fault> {
        T::deserialize(&intent.data).map_err(|why| Fault::Failed(why.to_string()))
    }
    let (old, key) = keys(step, context)?;
    Ok(match (step.operation()?, key.is_legacy()) {
        (Task::Create, _) => recreate::create(client, old, context).await?,
        (Task::Upload, _) => recreate::upload(client, (old, key), data(intent)?, context).await?,
        (Task::Deactivate { network, .. }, false) => {
            client.submit(key, Deactivating, network, data::<Submission>(intent)?.version).await
        }
        (Task::Dissociate { network, .. }, true) => {
            client.dissociate(key, data::<Dissociation>(intent)?.property, network).await
        }
        (Task::Activate { network, .. }, false) => {
            client.submit(key, Activating, network, data::<Submission>(intent)?.version).await
        }
        (Task::Activate { network, properties, .. }, true) => {
            client
                .activate_for(key, &properties, network, data::<Submission>(intent)?.version)
                .await
        }
        (Task::Delete { .. }, _) => client.delete(key).await,
        _ => WriteResult::refused(format!("step {} is damaged; plan again", step.id)),
    })
}

/// The policy that the plan names, and the policy now. They differ once a restore has recreated it.
fn keys(step: &Step, context: &StepContext) -> Result<(Key, Key), Fault> {
    Ok((Key::of(&step.object)?, Key::of(context.renewed.current(&step.object))?))
}

pub fn waiting(operation: &Operation) -> Observation {
    let subject =
        format!("{} on {} by {}", operation.name(), operation.network, operation.made.author());
    let hint = if operation.id.is_none() { "; it can take an hour" } else { "" };
    Observation::waiting(subject, format!("{}{hint}", operation.status))
}

fn intrusion(policy: &Policy, new: &Operation) -> Observation {
    Observation::Changed(format!(
        "{} activated version {} of {} on {} after the plan was made ({}, {})",
        new.made.author(),
        new.version,
        policy.key.address(),
        new.network,
        new.name(),
        new.status,
    ))
}

fn failed(operation: &Operation) -> Observation {
    let why = operation.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    Observation::Failed(format!(
        "{} on {} ended as {}{why}",
        operation.name(),
        operation.network,
        operation.status
    ))
}

/// One look at one step.
struct Look<'a> {
    policy: &'a Policy,
    context: &'a StepContext,
    receipted: Option<Operation>,
}

impl Look<'_> {
    /// The operation that our last write began: by its receipt, or else by being new.
    fn ours(&self, direction: Direction, network: Network) -> Option<&Operation> {
        self.receipted.as_ref().or_else(|| {
            let Submission { version, baseline } =
                Submission::deserialize(&self.context.last()?.intent.data).ok()?;
            let is_it = |op: &&Operation| {
                op.direction == direction
                    && op.version == version
                    && !baseline.iter().any(|mark| mark.fits(op))
            };
            self.policy
                .on(network)
                .filter(is_it)
                .max_by_key(|op| (op.is(Phase::Failed), op.order()))
        })
    }

    fn submit(&self, verb: &str, network: Network, version: u64) -> Observation {
        let baseline =
            self.policy.on(network).filter(|op| op.version == version).map(Mark::of).collect();
        let summary = format!("{verb} version {version} on {network}");
        Observation::Ready(Intent { summary, data: json!(Submission { version, baseline }) })
    }

    fn deactivate(&self, network: Network) -> Observation {
        if let Some(open) = self.policy.flight(network).or(self.policy.unfamiliar(network)) {
            return waiting(open);
        }
        match (self.policy.live(network), self.ours(Deactivating, network)) {
            (None, Some(ours)) if ours.is(Phase::Past) => {
                Observation::done(format!("{} is {}", ours.name(), ours.status))
            }
            (None, _) => Observation::done(format!("nothing is live on {network}")),
            (Some(_), Some(ours)) if ours.is(Phase::Failed) => failed(ours),
            (Some(_), Some(ours)) => {
                Observation::waiting(format!("{} to take effect", ours.name()), &ours.status)
            }
            (Some(live), None) => self.submit("deactivate", network, live.version),
        }
    }

    fn activate(
        &self,
        network: Network,
        version: u64,
        properties: &[String],
        seen: &Seen,
    ) -> Observation {
        let policy = self.policy;
        if let Some(new) = seen.intruder(policy, Some(version)) {
            return intrusion(policy, new);
        }
        if let Some(flight) = policy.obstacle(network) {
            return waiting(flight);
        }
        if policy.serves(network, version, properties) {
            return Observation::done(format!("version {version} is live on {network}"));
        }
        match self.ours(Activating, network) {
            Some(ours) if ours.is(Phase::Failed) => failed(ours),
            Some(ours) if ours.is(Phase::MaybeLive) => Observation::done(format!(
                "{} is {}, as it is when no live property uses it",
                ours.name(),
                ours.status
            )),
            Some(ours) => waiting(ours),
            None if self.context.attempts.is_empty()
                && seen.was_settled_on(network)
                && policy.deployed(network).next().is_none() =>
            {
                Observation::Changed(format!(
                    "{} was deactivated on {network} after the plan was made",
                    policy.key.address()
                ))
            }
            None => self.submit("activate", network, version),
        }
    }

    /// Akamai deletes a legacy policy that is live, so this look is the only guard.
    fn delete(&self) -> Observation {
        let policy = self.policy;
        if let Some(operation) =
            Network::BOTH.into_iter().find_map(|network| policy.unfamiliar(network))
        {
            return Observation::Changed(operation.describe_unfamiliar());
        }
        if let Some(flight) = Network::BOTH.into_iter().find_map(|network| policy.flight(network)) {
            return waiting(flight);
        }
        let live =
            text::list(Network::BOTH.into_iter().filter(|network| policy.live(*network).is_some()));
        if !live.is_empty() {
            return Observation::waiting(format!("it to leave {live}"), "still live");
        }
        Observation::ready(format!("delete {}", policy.key.address()))
    }
}
