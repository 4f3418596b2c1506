//! Plans the undoing of a run: the object, its versions oldest first, then each network's version.
//! Newer work is never overwritten.

use std::collections::BTreeMap;

use futures::future::join_all;

use super::{
    Activatable, Fingerprint, Job, ObjectPlan, Right, Saved, Task, Upload, Uploading,
    creation::{self, Creator},
    object_plan, recreation, reversal,
};
use crate::model::{Action, Address, Choices, Fault, Past, PlanFragment, Step, Undoing, text};

pub async fn restore<R: Activatable>(
    resource: &R,
    undoing: &Undoing,
    choices: &Choices,
) -> PlanFragment {
    let mut by_object = BTreeMap::<_, Vec<_>>::new();
    for past in &undoing.steps {
        by_object.entry(past.step.object.clone()).or_default().push(past);
    }
    let mut fragment = PlanFragment::default();
    let objects = Vec::from_iter(by_object.keys().cloned());
    let rights = &object_plan::read_rights(resource, &objects, &mut fragment).await;
    let parts: Vec<_> = (by_object.iter())
        .map(|(old, pasts)| restore_one(resource, rights, old, pasts, undoing, choices))
        .collect();
    for (old, part) in objects.iter().zip(join_all(parts).await) {
        fragment.merge_or_block(old, part, "cannot be restored");
    }
    fragment
}

/// What has become of the object that a run changed.
enum Fate {
    /// It was never deleted.
    Kept,
    /// The run deleted it, and it is to be created.
    Deleted,
    /// An earlier restore has created it. `unrecorded` is its address, if that restore ended before
    /// journalling it.
    Recreated { unrecorded: Option<Address> },
    /// It cannot be restored. The reason is worded to follow the object's name.
    Overtaken(String),
}

async fn restore_one<R: Activatable>(
    resource: &R,
    rights: &R::Rights,
    address: &Address,
    pasts: &[&Past],
    undoing: &Undoing,
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let saved = R::saved(&undoing.archive, address)?;
    let options = resource.options(&saved.snapshot.object, choices);
    let is_deletion =
        |past: &&Past| past.step.action == Action::Delete && past.step.address == *address;
    let deletion = pasts.iter().copied().find(is_deletion);
    let current = undoing.renewed.current(address);
    // The run has proved that it went, so one more read that does not find it is enough.
    let was_proved_gone = current == address && deletion.is_some_and(|past| past.outcome.is_some());
    let mut found = None;
    if !was_proved_gone || resource.get(current, &options).await?.is_some() {
        found = object_plan::read(resource, current, &options).await?;
    }
    let fate = match (&found, current == address) {
        (Some(_), true) => Fate::Kept,
        (Some(_), false) => Fate::Recreated { unrecorded: None },
        (None, false) => {
            Fate::Overtaken(format!("was restored as {current}, and deleted again since"))
        }
        (None, true) if deletion.is_some() => fate_of_deleted(resource, &saved, undoing).await?,
        (None, true) => Fate::Overtaken(
            "has been deleted since, by another run or person; restore that instead".into(),
        ),
    };
    if let Fate::Recreated { unrecorded: Some(new) } = &fate {
        found = object_plan::read(resource, new, &options).await?;
    }
    let (snapshot, versions) = match &found {
        Some((snapshot, versions)) => (snapshot, versions.as_slice()),
        None => (&saved.snapshot, [].as_slice()),
    };
    let out = PlanFragment::default();
    let mut plan = ObjectPlan { address, snapshot, versions, choices, out, resource, rights };
    if let Fate::Overtaken(why) = &fate {
        plan.block(why);
        return Ok(plan.out);
    }

    let is_recreated = !matches!(fate, Fate::Kept);
    let reversals = reversal::due(&mut plan, &saved, pasts, undoing, is_recreated).await?;
    match (deletion, fate) {
        (Some(deletion), Fate::Deleted) => recreate(&mut plan, &saved, deletion, undoing).await?,
        (Some(deletion), Fate::Recreated { unrecorded }) => {
            plan.notice(&format!("is back already, as {}", snapshot.subject.address));
            if let Some(new) = unrecorded {
                let summary = format!("Take up {new}, which an earlier restore created");
                add(
                    &mut plan,
                    deletion,
                    Action::Create,
                    summary,
                    Task::Create { adopts: Some(new) },
                );
            }
            let was_uploaded =
                undoing.earlier(Action::Upload, address).any(|past| past.outcome.is_some());
            if !was_uploaded || !reversals.is_empty() {
                finish_uploads(&mut plan, &saved, deletion, undoing).await?;
            }
        }
        _ => {}
    }
    reversal::plan(&mut plan, reversals).await?;
    mention_the_lost(&mut plan, pasts)?;
    Ok(plan.out)
}

async fn fate_of_deleted<R: Activatable>(
    resource: &R,
    saved: &Saved<R::Object>,
    undoing: &Undoing,
) -> Result<Fate, Fault> {
    let namesakes = recreation::new_namesakes(resource, saved).await?;
    let creates = undoing.earlier(Action::Create, &saved.snapshot.subject.address);
    Ok(match creation::creator(&namesakes, creates.flat_map(|past| &past.attempts)) {
        Creator::Nobody => Fate::Deleted,
        Creator::Us(new) => Fate::Recreated { unrecorded: Some(new.clone()) },
        Creator::SomebodyElse | Creator::Several => Fate::Overtaken(format!(
            "has been recreated since, as {}, which is left as it is",
            text::list(namesakes.iter().map(|namesake| &namesake.found))
        )),
    })
}

async fn recreate<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    saved: &Saved<R::Object>,
    deletion: &Past,
    undoing: &Undoing,
) -> Result<(), Fault> {
    plan.require(Right::Create);
    plan.notice("comes back under a new id, without its history");
    plan.resource.vet_creation(plan, &undoing.archive).await?;
    let summary = format!("Create {} again, under a new id", plan.name());
    add(plan, deletion, Action::Create, summary, Task::Create { adopts: None });
    if !saved.versions.is_empty() {
        upload(plan, saved, deletion, None);
    }
    Ok(())
}

/// An earlier restore may have left the object half made.
async fn finish_uploads<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    saved: &Saved<R::Object>,
    deletion: &Past,
    undoing: &Undoing,
) -> Result<(), Fault> {
    let creations = undoing.earlier(Action::Create, plan.address);
    let born: Option<Fingerprint> = creations
        .filter_map(|past| serde_json::from_value(past.outcome.as_ref()?.outputs.clone()).ok())
        .last();
    let writes = undoing.earlier(Action::Upload, plan.address).flat_map(Past::effective);
    let uploading = Uploading {
        archive: &undoing.archive,
        saved,
        renewed: &undoing.renewed,
        now: plan.snapshot,
        present: plan.versions,
        born: born.as_ref(),
        writes: &Vec::from_iter(writes.cloned()),
    };
    match recreation::next_upload(plan.resource, &uploading).await? {
        Upload::Present => {}
        Upload::Due(_) => upload(plan, saved, deletion, born),
        Upload::Invalid(why) => plan.block(&format!("was restored in part, and {why}")),
        Upload::Occupied { version } => plan.block(&format!(
            "differs from the backup in version {version}, which is left as it is"
        )),
    }
    Ok(())
}

fn upload<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    saved: &Saved<R::Object>,
    deletion: &Past,
    born: Option<Fingerprint>,
) {
    plan.require(Right::Upload);
    let versions = text::count(saved.versions.len(), "version");
    let what = if plan.versions.is_empty() { "" } else { "what is missing of " };
    let summary = format!("Upload {what}{versions} of {}, oldest first", plan.name());
    add(plan, deletion, Action::Upload, summary, Task::Upload { born });
}

fn add<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    deletion: &Past,
    action: Action,
    summary: String,
    task: Task,
) {
    let step = plan.step(action, summary, Job { task, options: plan.options() });
    plan.add(Step { undoes: vec![deletion.step.id.clone()], ..step });
}

fn mention_the_lost<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    pasts: &[&Past],
) -> Result<(), Fault> {
    for past in
        pasts.iter().filter(|past| matches!(past.step.action, Action::Delete | Action::Cancel))
    {
        let why = match Job::of::<R>(&past.step)?.task {
            Task::DeleteVersion { version, .. } if !plan.has_version(&version) => {
                "cannot come back, since a version's name is never reused; repack the copy in the backup"
            }
            Task::Cancel { .. } => {
                "was only cancelled; a rollback activates a chosen version (--to)"
            }
            _ => continue,
        };
        plan.out.lose(&past.step.address, why);
    }
    Ok(())
}
