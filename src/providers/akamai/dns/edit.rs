//! Takes one change list from opening to a zone that serves it, one write at a time.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use super::{
    Dns,
    client::Client,
    kinds::record_address,
    plan_records::collision,
    slot::{self, ListOwner, Round},
    task::{Edit, Write, served_from_now},
    wire::{ChangeList, RecordSet, Zone},
};
use crate::model::{Address, Attempt, Fault, Intent, Observation, StepContext, WriteResult, text};

/// How many lists may go stale before the zone counts as too busy.
const ROUND_LIMIT: usize = 20;

pub async fn observe(
    dns: &Dns,
    name: &str,
    edit: &Edit,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let (client, round) = (&dns.client, Round::of(context));
    let slot = slot::read(client, name, edit, &round).await?;
    // Staging changes nothing that is served, so the records are read only around it.
    let was_refused =
        context.last().is_some_and(|last| matches!(last.sent, Some(WriteResult::Refused { .. })));
    if let ListOwner::Ours { list, staged } = &slot
        && !list.stale
        && !was_refused
        && let Some(intent) = stage_next(edit, round.entries(), staged, list)
    {
        return Ok(Observation::Ready(intent));
    }

    let due = match due(client, name, edit).await? {
        Ok(due) => due,
        Err(drift) => return Ok(Observation::Changed(format!("since the plan, {drift}"))),
    };
    let Some(zone) = client.find_zone(name).await? else {
        return Ok(match due.is_empty() {
            true if edit.sets.is_empty() => Observation::waiting("the zone", "not created yet"),
            true => served_from_now("the whole zone is gone", gone(name, edit)),
            false => Observation::Changed(format!("the zone {name} is gone")),
        });
    };
    let lacks_apex = edit.sets.is_empty() && zone.activation_state == "NEW";
    if due.is_empty() && !lacks_apex {
        return Ok(match &slot {
            ListOwner::Ours { list, .. } => Observation::Ready(discard(list, "our change list")),
            _ => propagation(&zone, edit),
        });
    }
    let is_recent = |attempt: &Attempt| attempt.age() < dns.timing.settle();
    if let Some(sent) = round.submission()
        && (sent.is_accepted() || is_recent(sent))
    {
        return Ok(Observation::waiting("the submitted change list", "no read shows it yet"));
    }
    Ok(match slot {
        ListOwner::Empty => open(due, context, is_recent),
        ListOwner::Foreign(list)
            if list.stale && edit.stale_draft.as_ref() == Some(&list.change_tag) =>
        {
            Observation::Ready(discard(&list, "the stale draft, which is backed up"))
        }
        ListOwner::Foreign(list) if !round.has_begun() => {
            Observation::Changed(slot::occupied(name, &list))
        }
        // A list and its diff are two reads, of which one may trail our last write.
        ListOwner::Foreign(_) if context.last().is_some_and(is_recent) => {
            Observation::waiting("our change list", "it is not as this run left it")
        }
        ListOwner::Foreign(list) => Observation::NeedsPerson(format!(
            "{}. It may hold entries of this run too; nothing was submitted",
            slot::occupied(name, &list)
        )),
        ListOwner::Ours { list, .. }
            if list.stale || list.zone_version_id != zone.version_id || due != round.entries() =>
        {
            Observation::Ready(discard(&list, "our change list, since the zone has moved on"))
        }
        ListOwner::Ours { list, staged } => {
            Observation::Ready(stage_next(edit, &due, &staged, &list).unwrap_or_else(|| {
                Write::Submit { tag: list.change_tag }.intent("submit the change list")
            }))
        }
    })
}

pub async fn tidy(
    client: &Client,
    zone: &str,
    edit: &Edit,
    context: &StepContext,
) -> Result<Option<Intent>, Fault> {
    Ok(match slot::read(client, zone, edit, &Round::of(context)).await? {
        ListOwner::Ours { list, .. } => Some(discard(&list, "our change list")),
        ListOwner::Empty | ListOwner::Foreign(_) => None,
    })
}

/// The entries that the zone does not show yet, or how it differs from what the plan saw.
pub async fn due(
    client: &Client,
    zone: &str,
    edit: &Edit,
) -> Result<Result<Vec<usize>, String>, Fault> {
    let reads: Vec<_> =
        edit.sets.iter().map(|set| client.find_set(zone, &set.name, &set.r#type)).collect();
    let (mut due, mut done) = (Vec::new(), Vec::new());
    for ((at, set), now) in edit.sets.iter().enumerate().zip(try_join_all(reads).await?) {
        let now = now.as_ref().map(RecordSet::data);
        if set.is_same(now.as_ref(), set.after.as_ref()) {
            done.push(set);
        } else if set.is_same(now.as_ref(), set.before.as_ref()) {
            due.push(at);
        } else {
            let now = now.map_or("gone".into(), |data| data.to_string());
            return Ok(Err(format!("somebody changed {}; it is now {now}", set.label())));
        }
    }
    for new in due.iter().filter_map(|at| edit.sets.get(*at)).filter(|set| set.after.is_some()) {
        // Do not finish half a replacement: whoever deleted the old record may have meant it.
        if let Some(old) = done.iter().find(|old| old.name == new.name && old.after.is_none()) {
            return Ok(Err(format!("somebody deleted {}", old.label())));
        }
        if let Some(other) = collision(new, &client.types_at(zone, &new.name).await?, &edit.sets) {
            return Ok(Err(format!("somebody added {} {other}", new.name)));
        }
    }
    Ok(Ok(due))
}

fn open(
    entries: Vec<usize>,
    context: &StepContext,
    is_recent: impl Fn(&Attempt) -> bool,
) -> Observation {
    let is_opening =
        |attempt: &&Attempt| matches!(Write::of(&attempt.intent), Some(Write::Open { .. }));
    let opened =
        context.attempts.iter().filter(is_opening).filter(|attempt| attempt.is_accepted()).count();
    if context.last().filter(is_opening).is_some_and(|last| last.is_accepted() && is_recent(last)) {
        return Observation::waiting("our change list", "no read shows it yet");
    }
    Observation::Ready(Write::Open { entries }.intent(match opened {
        0 => "open a change list".into(),
        ROUND_LIMIT.. => {
            return Observation::Failed(format!(
                "the zone changed under {ROUND_LIMIT} change lists in a row; pause whatever writes to it, then resume"
            ));
        }
        _ => format!("open change list {}", opened + 1),
    }))
}

fn stage_next(
    edit: &Edit,
    due: &[usize],
    staged: &BTreeSet<usize>,
    list: &ChangeList,
) -> Option<Intent> {
    let entry = *due.iter().find(|at| !staged.contains(at))?;
    let set = edit.sets.get(entry)?;
    let summary = format!("stage {} {}", set.operation(), set.label());
    Some(Write::Stage { entry, tag: list.change_tag.clone() }.intent(summary))
}

fn discard(list: &ChangeList, what: &str) -> Intent {
    Write::Discard { tag: list.change_tag.clone() }.intent(format!("discard {what}"))
}

fn gone(zone: &str, edit: &Edit) -> Vec<Address> {
    let deleted = edit.sets.iter().filter(|set| set.after.is_none());
    deleted.map(|set| record_address(zone, &set.name, &set.r#type)).collect()
}

fn propagation(zone: &Zone, edit: &Edit) -> Observation {
    match zone.activation_state.as_str() {
        "PENDING" => Observation::waiting("the zone to propagate", "PENDING"),
        "ERROR" => Observation::Failed(format!(
            "the change is saved, but {} is in state ERROR and does not serve it; correct the zone in \
             Control Center, then resume",
            zone.zone
        )),
        _ => {
            let note = format!("the zone shows {}", text::count(edit.sets.len(), "change"));
            served_from_now(note, gone(&zone.zone, edit))
        }
    }
}
