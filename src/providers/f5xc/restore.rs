//! Plans the undoing of a run: each policy again, then back at its old place in each list.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    VENDOR,
    client::Client,
    form::{Attachments, Form},
    kinds,
    object::{Class, Object},
    plan::with_backup,
    run::OBJECT_FILE,
    task::{Attachment, Detachment, Left, PolicyFingerprint, Task},
};
use crate::lifecycle::creation::{self, Creator};
use crate::model::{Action, Address, Fault, Past, PlanFragment, Step, StepId, Undoing, text};

pub async fn plan(client: &Client, undoing: &Undoing) -> Result<PlanFragment, Fault> {
    let mut draft = PlanFragment::default();
    let mut detached = Vec::new();
    for past in &undoing.steps {
        match past.step.operation()? {
            Task::Delete(task) => recreate(client, past, &task.policy, undoing, &mut draft).await?,
            Task::Detach(task) => detached.push((past, task)),
            _ => draft.lose(
                &past.step.object,
                "was restored; a delete that detaches it (--detach) removes a policy again",
            ),
        }
    }
    let creates: Vec<_> = draft.steps.iter().map(|step| step.id.clone()).collect();
    draft.steps.iter_mut().for_each(|step| step.needs.retain(|need| creates.contains(need)));
    for (past, task) in detached {
        reattach(client, past, &task, undoing, &mut draft).await?;
    }
    Ok(draft)
}

fn block(draft: &mut PlanFragment, address: &Address, why: &str) {
    draft.block(address, format!("{address} {why}"));
}

async fn recreate(
    client: &Client,
    past: &Past,
    seen: &PolicyFingerprint,
    undoing: &Undoing,
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let (address, was_restored) = (&seen.address, undoing.renewed.has(&seen.address));
    let key = kinds::key(address)?;
    let is_restored = |reply: &Value| {
        let creates = undoing.earlier(Action::Create, address).flat_map(|past| &past.attempts);
        seen.has_rules_of(reply)
            && matches!(creation::creator(&[seen.candidate(reply)], creates), Creator::Us(_))
    };
    match client.get(&key).await? {
        Some((policy, _)) if policy.is_deleting => {
            block(draft, address, "is still being deleted; restore it once it is gone")
        }
        Some((policy, reply)) if seen.drift(&policy, &reply).is_none() || is_restored(&reply) => {}
        Some(_) => {
            block(draft, address, "has been created again or edited since, and is left as it is")
        }
        None if was_restored => block(draft, address, "was restored, and deleted again since"),
        None if undoing.archive.find(address, OBJECT_FILE).is_none() => {
            draft.lose(address, "went before its backup")
        }
        None => {
            let saved: Value = undoing.archive.json(address, OBJECT_FILE)?;
            let policy = Object::new(key, &saved, saved.get("spec").unwrap_or(&Value::Null));
            let jumps: Vec<_> = policy.holds.iter().map(|(_, other)| other.address()).collect();
            if !policy.rules.can_be_created() {
                draft.lose(
                    address,
                    "has a legacy rule list, which F5 no longer creates; its rules are in the backup",
                );
            } else if let Some(gone) = jumps.iter().find(|other| undoing.stays_gone(other)) {
                block(draft, address, &format!("goes on to {gone}; restore that too"));
            } else {
                draft.steps.push(Step {
                    needs: jumps.iter().map(|other| StepId::new(Action::Create, other)).collect(),
                    undoes: vec![past.step.id.clone()],
                    operation: json!(Task::Create(seen.clone())),
                    ..Step::new(
                        VENDOR,
                        Action::Create,
                        address.clone(),
                        format!("Create {address} again, under a new uid"),
                    )
                });
            }
        }
    }
    Ok(())
}

async fn reattach(
    client: &Client,
    past: &Past,
    task: &Detachment,
    undoing: &Undoing,
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let (address, key) = (&past.step.object, kinds::key(&past.step.object)?);
    if past.effective().next().is_none() {
        draft.notices.push(format!("{address} was not edited by that run, and stays as it is"));
        return Ok(());
    }
    let (Some((holder, _)), Some(form)) =
        futures::try_join!(client.get(&key), Form::read(client, &key))?
    else {
        draft.lose(address, "no longer exists");
        return Ok(());
    };
    let now = Attachments::of(&form.object());
    let absent: Vec<_> =
        task.policies.iter().map(|seen| &seen.address).filter(|it| !now.has(it)).collect();
    let is_stuck =
        |policy: &Address| draft.lost.iter().chain(&draft.blockers).any(|it| it.address == *policy);
    let (returning, staying): (Vec<_>, Vec<_>) =
        absent.iter().copied().partition(|it| undoing.targets.contains(it) && !is_stuck(it));
    if returning.is_empty() {
        return Ok(());
    }
    let left = past.outcome.as_ref().and_then(|outcome| Left::deserialize(&outcome.outputs).ok());
    if holder.uid != task.uid
        || now != task.without(&absent)
        || left.is_some_and(|left| left.settings_sha256 != form.settings_sha256())
    {
        let old = text::list(&task.before.list);
        block(
            draft,
            address,
            &format!("has been edited since, and is left as it is; its list was {old}"),
        );
        return Ok(());
    }
    form.flaw().into_iter().for_each(|why| draft.block(address, why));
    for policy in &returning {
        let is_created = draft.steps.iter().any(|step| step.object == **policy);
        if !is_created && client.get(&kinds::key(policy)?).await?.is_none() {
            block(
                draft,
                policy,
                "has been deleted since, by another run or person; restore that instead",
            );
        }
    }
    if key.class == Class::NamespaceList {
        draft.notices.push(format!(
            "{address} applies to each load balancer there that has no list of its own"
        ));
    }
    let after = task.without(&staying);
    let summary = format!("Put {} back on {address}", text::list(&returning));
    draft.steps.extend(with_backup(Step {
        production: true,
        diff: now.diff(&after),
        targets: returning.into_iter().cloned().collect(),
        undoes: vec![past.step.id.clone()],
        operation: json!(Task::Attach(Attachment { uid: holder.uid, before: now, after })),
        ..Step::new(VENDOR, Action::Attach, address.clone(), summary)
    }));
    Ok(())
}
