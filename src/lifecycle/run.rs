//! What the engine asks of a step: where it stands, and its next write.

use super::{Activatable, Job, StepView, Task, backup, deletion, network, recreation};
use crate::model::{
    Action, Attempt, Direction, Fault, Intent, Observation, Step, StepContext, WriteResult,
};

pub async fn observe<R: Activatable>(
    resource: &R,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Job { task, options } = Job::of::<R>(step)?;
    let view = &StepView { resource, step, context, options: &options };
    if view.awaits_creation() {
        return Ok(Observation::waiting("its new id", "not created yet"));
    }
    match task {
        Task::Backup { keeps } => backup::observe(view, keeps).await,
        Task::Deactivate { network, expects } => network::deactivate(view, network, &expects).await,
        Task::Activate { network, version, expects, .. } => {
            network::activate(view, network, &version, &expects).await
        }
        Task::Cancel { activation } => network::cancel(view, &activation).await,
        Task::Delete { expects } => deletion::observe(view, &expects).await,
        Task::DeleteVersion { version, is_pruned } => {
            deletion::observe_version(view, &version, is_pruned).await
        }
        Task::Create { adopts } => recreation::create(view, adopts.as_ref()).await,
        Task::Upload { born } => recreation::upload(view, born).await,
    }
}

pub async fn act<R: Activatable>(
    resource: &R,
    step: &Step,
    intent: &Intent,
    context: &StepContext,
) -> WriteResult {
    let send = async {
        let Job { task, options } = Job::of::<R>(step)?;
        let view = &StepView { resource, step, context, options: &options };
        match task {
            Task::Backup { .. } => Err(step.damaged(&"a backup writes nothing")),
            Task::Deactivate { network, .. } => {
                resource.submit(view, Direction::Deactivating, network, intent).await
            }
            Task::Activate { network, .. } => {
                resource.submit(view, Direction::Activating, network, intent).await
            }
            Task::Cancel { activation } => resource.cancel(view, &activation).await,
            Task::Delete { .. } => resource.delete(view, None).await,
            Task::DeleteVersion { version, .. } => resource.delete(view, Some(&version)).await,
            Task::Create { .. } => resource.create(view).await,
            Task::Upload { .. } => resource.upload(view, intent).await,
        }
    };
    send.await.unwrap_or_else(WriteResult::from)
}

/// The earlier write of the step that this one would repeat.
pub fn repeats<'a, R: Activatable>(
    step: &Step,
    intent: &Intent,
    context: &'a StepContext,
) -> Option<&'a Attempt> {
    let has_one_write = matches!(step.action, Action::Delete | Action::Cancel | Action::Create);
    context.latest(|earlier| has_one_write || R::is_same_write(earlier, intent))
}
