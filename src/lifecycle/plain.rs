//! Plans and runs the delete of a [`Resource`] that has no networks and cannot be created again.

use futures::future::join_all;

use super::{
    DeletePhase, Fingerprint, Job, ObjectPlan, Precondition, Resource, Right, StepView, Task,
    absence, backup, deletion, object_plan, plan,
};
use crate::model::{
    Action, Attempt, Change, Choices, Fault, Observation, PlanFragment, Removal, Step, StepContext,
    Undoing, Want, WriteResult,
};

pub async fn expand<R: Resource>(resource: &R, wants: &[Want], choices: &Choices) -> PlanFragment {
    let mut fragment = PlanFragment::default();
    let objects: Vec<_> = wants.iter().map(|want| want.object.address.clone()).collect();
    let rights = &object_plan::read_rights(resource, &objects, &mut fragment).await;
    let parts: Vec<_> =
        wants.iter().map(|want| expand_one(resource, rights, want, choices)).collect();
    for (address, part) in objects.iter().zip(join_all(parts).await) {
        fragment.merge_or_block(address, part, "cannot be read in full");
    }
    fragment
}

async fn expand_one<R: Resource>(
    resource: &R,
    rights: &R::Rights,
    want: &Want,
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let address = &want.object.address;
    let found = object_plan::read(resource, address, &R::Options::default()).await?;
    let (snapshot, versions) = &found.ok_or(Fault::Failed("it has just been deleted".into()))?;
    let out = PlanFragment::default();
    let mut plan = ObjectPlan { address, snapshot, versions, choices, out, resource, rights };
    if want.change != Change::Delete {
        plan.block("can only be deleted");
        return Ok(plan.out);
    }
    plan.require(Right::Delete);
    let mut options = plan.options();
    let undo = resource.vet_delete(&mut plan, &mut options).await?;
    let expects = Precondition { digest: R::digest(plan.object()), ..Precondition::default() };
    let job = Job { task: Task::Delete { expects }, options };
    let step = plan.step(Action::Delete, format!("Delete {}", plan.name()), job);
    let removes = Some(Removal { object: address.clone(), network: None });
    plan.add(Step { undo, removes, ..step });
    plan::back_up(&mut plan, Fingerprint::default());
    Ok(plan.out)
}

pub async fn observe<R: Resource>(
    resource: &R,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Job { task, options } = Job::of::<R>(step)?;
    let view = &StepView { resource, step, context, options: &options };
    match task {
        Task::Backup { keeps } => backup::observe(view, keeps).await,
        Task::Delete { expects } => follow_delete(view, &expects).await,
        _ => Err(step.damaged(&"it has no such task")),
    }
}

/// A delete that the vendor has only accepted may yet fail, so it is no witness until it succeeds.
async fn follow_delete<R: Resource>(
    view: &StepView<'_, R>,
    expects: &Precondition,
) -> Result<Observation, Fault> {
    let (resource, address, options) = (view.resource, view.address(), view.options);
    let ours = match view.context.attempts.iter().rev().find_map(Attempt::operation) {
        Some(id) => resource.delete_request(id).await?,
        None => None,
    };
    // Whatever is pending may be ours, after a lost reply, and is waited out in any case.
    let request = match ours {
        None => resource.pending_request(address).await?,
        known => known,
    };
    let get = || resource.get(address, options);
    let found = match request {
        None => absence::find(address, get, || resource.is_listed(address, options)).await?,
        Some(request) => match request.phase {
            DeletePhase::Succeeded => get().await?,
            DeletePhase::Pending => return Ok(Observation::waiting(request.name, request.status)),
            DeletePhase::Failed => {
                let why =
                    format!("{} ended as {}, so {address} stays", request.name, request.status);
                return Ok(Observation::Failed(why));
            }
        },
    };
    Ok(match found {
        None => deletion::gone(view, R::left_behind(options)),
        Some(snapshot) if R::digest(&snapshot.object) != expects.digest => {
            view.changed("was changed or created again")
        }
        Some(_) => Observation::ready(format!("delete {address}")),
    })
}

pub async fn act<R: Resource>(resource: &R, step: &Step, context: &StepContext) -> WriteResult {
    let send = async {
        let Job { options, .. } = Job::of::<R>(step)?;
        resource.delete(&StepView { resource, step, context, options: &options }, None).await
    };
    send.await.unwrap_or_else(WriteResult::from)
}

/// There are no steps. What is gone is lost, until somebody creates it again by hand.
pub async fn restore<R: Resource>(resource: &R, undoing: &Undoing) -> Result<PlanFragment, Fault> {
    let mut fragment = PlanFragment::default();
    for past in &undoing.steps {
        let address = &past.step.address;
        if resource.pending_request(address).await?.is_some() {
            fragment.lose(address, "may still be deleted; restore again when that is settled");
        } else if object_plan::read(resource, address, &R::Options::default()).await?.is_none() {
            let why = "cannot be restored; create it from the backup by hand, then restore again";
            fragment.lose(address, why);
        }
    }
    Ok(fragment)
}
