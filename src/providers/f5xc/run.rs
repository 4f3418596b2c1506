//! Reads where each step stands, and makes its write.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join_all};
use serde_json::{Value, json};

use super::{
    client::{Client, Format},
    form::{Attachments, Form},
    kinds,
    object::{Class, Key, Object, items},
    recreate,
    task::{Deletion, Detachment, Left, Task, recreated},
};
use crate::model::{BackupFile, Fault, Observation, Outcome, Step, StepContext, WriteResult, text};

const CONFLICT: &str = "somebody else edited it meanwhile; reading it again";
/// After this many, a 409 is taken to mean something other than a stale version.
const CONFLICT_LIMIT: usize = 4;

pub const OBJECT_FILE: &str = "object.json";
pub const FORM_FILE: &str = "replace-form.json";
const LIST_FILE: &str = "list.json";

pub async fn observe(
    client: &Client,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let key = kinds::key(&step.object)?;
    let edit = match step.operation()? {
        Task::Backup => return back_up(client, &key, context).await,
        Task::Delete(task) => return observe_delete(client, &key, &task, context).await,
        Task::Create(seen) => return recreate::observe_create(client, &key, &seen, context).await,
        Task::Detach(task) => detach(client, &key, &task).await?,
        Task::Attach(task) => recreate::attach(client, &key, &task, context).await?,
    };
    Ok(match edit {
        Edit::Due(_) => Observation::ready(format!("replace {}", step.object)),
        Edit::NotDue(observation) => observation,
    })
}

pub async fn act(
    client: &Client,
    step: &Step,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let key = kinds::key(&step.object)?;
    // No journal may hold a form, so it is read again; that also makes it as fresh as can be.
    let edit = match step.operation()? {
        Task::Backup => return Ok(WriteResult::refused("a backup writes nothing")),
        Task::Delete(_) => return Ok(client.delete(&key).await),
        Task::Create(_) => return recreate::create(client, &key, context).await,
        Task::Detach(task) => detach(client, &key, &task).await?,
        Task::Attach(task) => recreate::attach(client, &key, &task, context).await?,
    };
    let conflict = WriteResult::NotYet { reason: CONFLICT.into() };
    let Edit::Due(form) = edit else { return Ok(conflict) };
    let conflicts =
        context.attempts.iter().filter(|it| it.sent.as_ref() == Some(&conflict)).count();
    Ok(client.replace(&key, form.body(), (conflicts < CONFLICT_LIMIT).then_some(conflict)).await)
}

/// The file of the backup from which a holder's form is made.
pub fn form_file(holder: &Key) -> &'static str {
    if holder.class == Class::NamespaceList { LIST_FILE } else { FORM_FILE }
}

async fn back_up(client: &Client, key: &Key, context: &StepContext) -> Result<Observation, Fault> {
    if !context.saved.is_empty() {
        return Ok(Observation::backed_up(context));
    }
    let wanted: &[_] = match key.class {
        Class::NamespaceList => &[(LIST_FILE, Format::Default)],
        _ => &[(OBJECT_FILE, Format::Default), (FORM_FILE, Format::ForReplace)],
    };
    let mut files = Vec::new();
    for (name, format) in wanted {
        let Some(reply) = client.raw(key, *format).await? else {
            return Ok(Observation::done("it is already gone"));
        };
        files.push(BackupFile {
            object: key.address(),
            name: (*name).into(),
            content: format!("{reply:#}").into(),
        });
    }
    Ok(Observation::Save(files))
}

pub enum Edit {
    Due(Form),
    NotDue(Observation),
}

/// Edits the latest form, so that a colleague's change to other settings is kept. A change to the
/// policies stops the step, since the plan's description of the traffic would be wrong.
async fn detach(client: &Client, key: &Key, task: &Detachment) -> Result<Edit, Fault> {
    let done = |outcome| Ok(Edit::NotDue(Observation::Done(outcome)));
    let changed = |why| Ok(Edit::NotDue(Observation::Changed(why)));
    let address = key.address();
    let policies = task
        .policies
        .iter()
        .map(|seen| kinds::key(&seen.address))
        .collect::<Result<Vec<_>, _>>()?;
    let reads = try_join_all(policies.iter().map(|policy| client.get(policy)));
    let (reads, holder) = futures::try_join!(reads, client.get(key))?;
    let (Some((holder, _)), Some(form)) = (holder, Form::read(client, key).await?) else {
        return done(Outcome::noting("it no longer exists"));
    };
    let now = form.object();
    if !policies.iter().any(|policy| now.refers_to(policy)) {
        let outputs = json!(Left { settings_sha256: form.settings_sha256() });
        return done(Outcome {
            outputs,
            ..Outcome::noting(format!("its policies are now {}", now.list_text()))
        });
    }
    if holder.uid != task.uid {
        return changed(recreated(&address));
    }
    let drift = task.policies.iter().zip(&reads).find_map(|(seen, read)| {
        read.as_ref().and_then(|(policy, reply)| seen.drift(policy, reply))
    });
    if let Some(why) = drift.or(form.flaw()) {
        return changed(why);
    }
    match form
        .without(&policies, task.after.fallback)
        .filter(|_| Attachments::of(&now) == task.before)
    {
        Some(edited) => Ok(Edit::Due(edited)),
        None => changed(format!(
            "somebody changed the policies of {address}; its list is now {}",
            now.list_text()
        )),
    }
}

async fn observe_delete(
    client: &Client,
    key: &Key,
    task: &Deletion,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let address = key.address();
    // Read the referrers first, so that the policy's uid is the last thing checked before the
    // write.
    let hindrance = if context.last().is_some_and(|last| last.is_accepted()) {
        None
    } else {
        hindrance(client, key, task, context).await?
    };
    let Some((policy, reply)) = client.get(key).await? else {
        return Ok(Observation::Done(Outcome {
            gone: vec![address],
            ..Outcome::noting("F5 answers 404")
        }));
    };
    if let Some(why) = task.policy.drift(&policy, &reply) {
        return Ok(Observation::Changed(why));
    }
    if policy.is_deleting {
        let finalizers = items(&reply, "/system_metadata/finalizers").filter_map(Value::as_str);
        let status = format!("under way, with the finalizers [{}]", text::list(finalizers));
        return Ok(Observation::waiting(format!("the deletion of {}", key.name), status));
    }
    Ok(hindrance.unwrap_or_else(|| Observation::ready(format!("delete {address}"))))
}

/// Checks what still refers to the policy. Referrers that only lag behind the plan's edits are
/// waited for, and a new user stops the step. Read errors are left to the engine's own check, which
/// follows.
async fn hindrance(
    client: &Client,
    policy: &Key,
    task: &Deletion,
    context: &StepContext,
) -> Result<Option<Observation>, Fault> {
    let planned = task.holders.iter().map(kinds::key).collect::<Result<Vec<_>, _>>()?;
    if planned.is_empty() {
        return Ok(None);
    }
    let edited: BTreeSet<_> = planned.iter().map(|holder| &holder.namespace).collect();
    let mut referrers = BTreeSet::from_iter(client.referring(policy).await.unwrap_or_default());
    let sets = join_all(edited.iter().map(|namespace| client.list(namespace, &Class::Set))).await;
    let sets: Vec<&Object> = sets.iter().flat_map(|sets| &sets.items).collect();
    referrers.extend(sets.iter().filter(|set| set.refers_to(policy)).map(|set| set.key.clone()));

    // Before a run, the edits are still to come.
    let edits_are_done = !context.is_preflight();
    for referrer in &referrers {
        let list = Key::namespace_list(&referrer.namespace);
        let source = match sets.iter().find(|set| set.key == *referrer) {
            Some(set) => set.owner.as_ref().unwrap_or(&list),
            // It went between the two reads.
            None if referrer.class == Class::Set && edited.contains(&referrer.namespace) => {
                continue;
            }
            None => referrer,
        };
        let may_lag = planned.contains(source)
            || planned.contains(&list) && matches!(source.class, Class::LoadBalancer(_));
        let is_still_to_edit = planned.contains(source) && !edits_are_done;
        let holds = async || {
            Ok::<_, Fault>(client.get(source).await?.is_some_and(|(it, _)| it.refers_to(policy)))
        };
        if !may_lag || !is_still_to_edit && holds().await? {
            let why = format!("{} is now used by {}", policy.address(), source.address());
            return Ok(Some(Observation::Changed(why)));
        }
    }
    let lagging = text::list(referrers.iter().map(|referrer| &referrer.name));
    Ok((!referrers.is_empty()).then(|| {
        Observation::waiting("F5 to catch up with the edits", format!("still used by {lagging}"))
    }))
}
