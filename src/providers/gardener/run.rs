//! Carrying out the steps. Nothing here forces a deletion or touches a finalizer.

use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    approval,
    client::{self, Client},
    conventions::{self, Refusal},
    shoot::{Deletion, Operation, Shoot},
    task::{self, Annotate, Task, Work},
};
use crate::model::{
    Attempt, BackupFile, Fault, Intent, Observation, Outcome, Step, StepContext, WriteResult, text,
};

const MANIFEST: &str = "shoot.json";
/// What a refused delete remembers when it reveals dual approval.
const SECOND_PERSON: &str = "needs-second-person";
/// The one failure that Gardener takes up again by itself.
const RATE_LIMITED: &str = "ERR_INFRA_RATE_LIMITS_EXCEEDED";

pub async fn observe(
    client: &Client,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Task { uid, spec_sha256, work } = step.operation()?;
    let address = &step.object;
    if work == Work::Backup && context.saved.contains(MANIFEST) {
        return Ok(Observation::done("the manifest is saved"));
    }
    let Some(manifest) = client.manifest(address).await? else {
        return Ok(gone(step, &work, "it is gone"));
    };
    let shoot: Shoot = manifest.json()?;
    if shoot.metadata.uid != uid {
        let was_going = match work {
            Work::Retry { .. } | Work::Follow => true,
            Work::Delete { .. } => context.writes().any(Attempt::may_have_acted),
            Work::Backup | Work::Confirm | Work::Withdraw(_) => false,
        };
        return Ok(if was_going {
            gone(step, &work, "it is gone, and the new Shoot of that name is left alone")
        } else {
            Observation::Changed(format!("{address} was replaced by a namesake with another uid"))
        });
    }
    Ok(match (work, shoot.deletion()) {
        (Work::Backup, _) => {
            let content = manifest.body.to_vec();
            Observation::Save(vec![BackupFile {
                object: address.clone(),
                name: MANIFEST.into(),
                content,
            }])
        }
        (Work::Withdraw(_), None) if !shoot.is_confirmed() => {
            Observation::done("it is no longer confirmed")
        }
        (Work::Withdraw(ours), None) if ours.stands_on(&shoot) => {
            Observation::Ready(take_back(&shoot, ours))
        }
        (Work::Withdraw(_), None) => {
            Observation::Changed(format!("somebody else has confirmed {address}"))
        }
        (Work::Withdraw(_), Some(_)) => {
            Observation::Changed(format!("{address} is now being deleted"))
        }
        (Work::Confirm, Some(_)) => Observation::done("it is already being deleted"),
        (Work::Delete { .. } | Work::Follow, Some(deletion)) => follow(step, &shoot, &deletion),
        (Work::Retry { generation }, Some(Deletion::Failed(_)))
            if shoot.metadata.generation == generation
                && !(shoot.is_retry_asked()
                    && context.attempts.iter().any(Attempt::may_have_acted)) =>
        {
            Observation::Ready(annotate("retry the deletion", &shoot, Annotate::retry()))
        }
        (Work::Retry { .. }, Some(_)) => Observation::done("Gardener has the request to try again"),
        (Work::Retry { .. } | Work::Follow, None) => {
            Observation::Changed(format!("{address} is not being deleted"))
        }
        (_, None) if shoot.is_production() && !step.production => {
            Observation::Changed(format!("the purpose of {address} is now {}", shoot.purpose()))
        }
        (_, None) if spec_sha256.is_some_and(|seen| seen != task::spec_sha256(&manifest)) => {
            Observation::Changed(format!(
                "the spec of {address} was edited after the plan was made"
            ))
        }
        (Work::Confirm, None) => confirm(client, step, &shoot, context).await?,
        (Work::Delete { confirmed }, None) => {
            delete(client, step, &shoot, confirmed, context).await?
        }
    })
}

fn gone(step: &Step, work: &Work, note: &str) -> Observation {
    if matches!(work, Work::Withdraw(_)) {
        return Observation::Changed(format!(
            "{} has been deleted, and cannot come back",
            step.object
        ));
    }
    let is_last = matches!(work, Work::Delete { .. } | Work::Follow);
    Observation::Done(Outcome {
        gone: Vec::from_iter(is_last.then(|| step.object.clone())),
        ..Outcome::noting(note)
    })
}

fn withdrawn(step: &Step) -> Observation {
    Observation::Changed(format!("somebody took back the confirmation of {}", step.object))
}

fn annotate(summary: &str, shoot: &Shoot, change: Annotate) -> Intent {
    let resource_version = Some(shoot.metadata.resource_version.clone());
    Intent { summary: summary.into(), data: json!(Annotate { resource_version, ..change }) }
}

fn annotation_of(intent: &Intent) -> Option<(String, Option<String>)> {
    intent.parse::<Annotate>().ok().map(|change| (change.key, change.value))
}

pub fn is_same_write(one: &Intent, other: &Intent) -> bool {
    annotation_of(one) == annotation_of(other)
}

fn confirms(intent: &Intent) -> bool {
    let Annotate { key, value, .. } = Annotate::confirmation();
    annotation_of(intent) == Some((key, value))
}

/// The one of our writes that set the Shoot's current deletion confirmation, if any did.
pub fn own_confirmation<'a>(
    shoot: &Shoot,
    writes: impl DoubleEndedIterator<Item = &'a Attempt>,
) -> Option<Annotate> {
    // A confirmation that appears after ours was taken back is somebody else's.
    let last =
        writes.rev().find(|it| it.is_accepted() || it.is_unanswered() && confirms(&it.intent))?;
    Annotate::deserialize(&last.intent.data)
        .ok()
        .filter(|it| confirms(&last.intent) && it.stands_on(shoot))
}

fn take_back(shoot: &Shoot, ours: Annotate) -> Intent {
    let change = Annotate { key: ours.key, value: ours.previous, ..Annotate::default() };
    annotate("take back the confirmation", shoot, change)
}

async fn confirm(
    client: &Client,
    step: &Step,
    shoot: &Shoot,
    context: &StepContext,
) -> Result<Observation, Fault> {
    if shoot.is_confirmed() {
        let outputs = json!(own_confirmation(shoot, context.writes()).and_then(|ours| ours.by));
        return Ok(Observation::Done(Outcome { outputs, ..Outcome::noting("it is confirmed") }));
    }
    if let Some(last) = context.last().filter(|last| last.is_accepted() && confirms(&last.intent)) {
        let patched = last.intent.parse::<Annotate>()?.resource_version;
        if patched.as_ref() == Some(&shoot.metadata.resource_version) {
            return Ok(Observation::waiting("the confirmation", "no read shows it yet"));
        }
        return Ok(withdrawn(step));
    }
    let (previous, by) = (shoot.metadata.annotations.confirmation.clone(), client.user().await?);
    Ok(Observation::Ready(annotate(
        "confirm the deletion",
        shoot,
        Annotate { previous, by, ..Annotate::confirmation() },
    )))
}

async fn delete(
    client: &Client,
    step: &Step,
    shoot: &Shoot,
    was_confirmed: bool,
    context: &StepContext,
) -> Result<Observation, Fault> {
    if !shoot.is_confirmed() {
        let is_due =
            was_confirmed || step.needs.iter().all(|need| context.inputs.contains_key(need));
        let wait = || Observation::waiting("the confirmation", "not written yet");
        return Ok(if is_due { withdrawn(step) } else { wait() });
    }
    let was_told = |last: &Attempt| matches!(&last.sent, Some(WriteResult::Refused { data, .. }) if data == SECOND_PERSON);
    let confirmer = shoot.metadata.annotations.confirmed_by.as_deref();
    let confirmer = confirmer.or_else(|| context.inputs.values().find_map(Value::as_str));
    if context.last().is_some_and(was_told)
        || confirmer.is_some()
            && confirmer == client.user().await?.as_deref()
            && approval::binds_caller(client, shoot).await?
    {
        return Ok(Observation::NeedsPerson(format!(
            "it is confirmed; {}",
            approval::hand_over(&step.object)
        )));
    }
    Ok(Observation::ready("delete the Shoot"))
}

fn follow(step: &Step, shoot: &Shoot, deletion: &Deletion<'_>) -> Observation {
    let report = |last: &Operation| {
        let trouble =
            Some(shoot.trouble(last)).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
        format!(
            "{} {}%{}{}",
            last.state,
            last.progress,
            silence(last.last_update_time),
            trouble.unwrap_or_default()
        )
    };
    let will_retry = || {
        shoot.is_retry_asked()
            || shoot.status.last_errors.iter().flat_map(|it| &it.codes).any(|it| it == RATE_LIMITED)
    };
    let mut status = match deletion {
        Deletion::NotBegun => {
            format!("accepted, not yet begun{}", silence(shoot.metadata.deletion_timestamp))
        }
        Deletion::QueuedBehind(last) => {
            format!("queued behind {last}{}", silence(last.last_update_time))
        }
        Deletion::UnderWay(last) if last.state != "Failed" => report(last),
        Deletion::Failed(last) if !will_retry() => {
            return Observation::Failed(format!(
                "Gardener gave up on the deletion at {}. Mend that, then ask for a retry with: unmoor delete {}",
                report(last),
                step.object.quoted()
            ));
        }
        Deletion::UnderWay(last) | Deletion::Failed(last) => {
            format!("to be retried after {}", report(last))
        }
    };
    if shoot.is_ignored() {
        status += " (it is annotated to be ignored)";
    }
    Observation::waiting("the deletion", status)
}

/// In whole minutes, since every change of a status is a line of the journal.
fn silence(since: Option<Timestamp>) -> String {
    match since.map_or(0, |since| text::elapsed(since, Timestamp::now()).as_secs() / 60) {
        0 => String::new(),
        minutes @ ..60 => format!(", last change {minutes}m ago"),
        minutes => format!(", last change {} ago", text::span(Duration::from_secs(minutes * 60))),
    }
}

pub async fn act(client: &Client, step: &Step, intent: &Intent) -> Result<WriteResult, Fault> {
    let Task { uid, work, .. } = step.operation()?;
    let request = match (work, Annotate::deserialize(&intent.data)) {
        (Work::Delete { .. }, _) => client::deletion(&step.object, &uid)?,
        (Work::Confirm | Work::Retry { .. } | Work::Withdraw(_), Ok(change)) => {
            client::annotation(&step.object, &change)?
        }
        _ => return Err(step.damaged(&"it has no such write")),
    };
    let sent = client.api.write(request, |reply| {
        let reason = || client.api.explain(reply);
        // After a conflict or a 404, the next read shows whether the Shoot was updated, recreated
        // or deleted.
        let is_overtaken =
            reply.status == StatusCode::CONFLICT || conventions::is_missing_object(reply);
        match Refusal::of(reply) {
            Some(Refusal::NeedsSecondPerson) => {
                Some(WriteResult::Refused { reason: reason(), data: SECOND_PERSON.into() })
            }
            refusal => (is_overtaken || refusal == Some(Refusal::NotReady))
                .then(|| WriteResult::NotYet { reason: reason() }),
        }
    });
    Ok(sent.await)
}

/// Takes back the confirmation, only if this run added it and the deletion has not begun.
pub async fn tidy(
    client: &Client,
    step: &Step,
    context: &StepContext,
) -> Result<Option<Intent>, Fault> {
    let Task { uid, work, .. } = step.operation()?;
    let shoot = client.shoot(&step.object).await?;
    let shoot = shoot
        .filter(|it| work == Work::Confirm && it.metadata.uid == uid && it.deletion().is_none());
    Ok(shoot.and_then(|shoot| Some(take_back(&shoot, own_confirmation(&shoot, context.writes())?))))
}
