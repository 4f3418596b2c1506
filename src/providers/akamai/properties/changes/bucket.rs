//! The steps that take hostnames out of a bucket, and put them back. Such a change has no version:
//! it goes live by itself, on one network.

use std::collections::BTreeSet;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Changes, Options, Plan, View,
    backup::Backup,
    claims, locate,
    unlist::{self, Split},
    write::{self, Write},
};
use crate::{
    lifecycle::waiting_for,
    model::{
        Action, Address, Attempt, Choices, Fault, Freeing, Intent, Network, Observation, Past,
        PlanFragment, Reference, Step, StepContext, StepId, Subject, Undoing, WriteResult, text,
    },
    providers::akamai::{
        properties::{
            Hostname, Id, Properties, SOURCE, Served, bucket, cache, hostnames, wire::Phase,
        },
        wire_name,
    },
};

/// The most that one request may name.
const BATCH: usize = 1_000;

/// `Detach` takes the hostnames out, and `Attach` adds them as the backup has them.
#[derive(Serialize, Deserialize)]
#[serde(tag = "task", rename = "bucket")]
struct Task {
    #[serde(flatten)]
    options: Options,
    network: Network,
    /// With the edge hostnames that the plan saw.
    hostnames: Vec<Hostname>,
}

fn on(served: &[Served], network: Network) -> Vec<Hostname> {
    served.iter().filter(|it| it.network == network).map(|it| it.hostname.clone()).collect()
}

/// Staging goes first.
fn step(action: Action, property: &Subject, task: Task, earlier: &[Step]) -> Step {
    let names = text::shorten(&text::list(task.hostnames.iter().map(|it| &it.name)), 120);
    let (name, network) = (&property.name, task.network);
    let summary = match action {
        Action::Detach => format!("Take {names} out of the bucket of {name} on {network}"),
        _ => format!("Put {names} back in the bucket of {name} on {network}"),
    };
    let is_before = |other: &&Step| other.action == action && other.object == property.address;
    let step = Step {
        needs: earlier.iter().filter(is_before).map(|other| other.id.clone()).collect(),
        touches: property.spellings(),
        operation: json!(task),
        ..Step::new(SOURCE, action, property.address.on(network), summary)
    };
    step.on(network)
}

pub async fn plan(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    references: &[&Reference],
) -> Result<(), Fault> {
    if references.is_empty() {
        return Ok(());
    }
    let standing = &plan.object().standing;
    let served = bucket::read(api, &standing.entry).await?;
    for network in Network::BOTH {
        let held = references.iter().filter(|it| it.hold.is_live(Some(network)));
        let split = Split::of(on(&served, network), &unlist::names(held.map(|it| &it.to.address)));
        if split.going.is_empty() {
            continue;
        }
        if let Some(version) = standing.live(network) {
            split.guard_unlisted(
                plan,
                cache::contents_of(api, standing, version).await?.serves_unlisted,
            );
        }
        plan.mention_flight(network);
        let task = Task { options: plan.options(), network, hostnames: split.going.clone() };
        let mut step = step(Action::Detach, &plan.snapshot.subject, task, &plan.out.steps);
        step.targets = split.going.iter().map(|it| Subject::hostname(&it.name).address).collect();
        let free = |held: &Address| Freeing {
            holder: plan.address.clone(),
            held: Some(held.clone()),
            network: Some(network),
        };
        step.frees = step.targets.iter().map(free).collect();
        step.diff = split.diff('-').collect();
        split.mark(&mut step, network);
        plan.add(step);
    }
    Ok(())
}

/// Adds the steps that refill the buckets which the run emptied, or deleted with their property.
pub async fn restore(
    changes: &Changes<'_>,
    undoing: &Undoing,
    choices: &Choices,
    out: &mut PlanFragment,
) {
    let was_deleted = |object: &Address| undoing.deleted.contains(object);
    let mut pasts: Vec<_> = (undoing.steps.iter())
        .filter(|past| match past.step.action {
            Action::Detach => past.effective().next().is_some(),
            Action::Deactivate => was_deleted(&past.step.object),
            _ => false,
        })
        .collect();
    pasts.sort_by_key(|past| past.step.production);
    for past in pasts {
        let object = &past.step.object;
        if out.blockers.iter().any(|blocker| blocker.address == *object) {
            continue;
        }
        if let Err(fault) = refill(changes, past, undoing, choices, out).await {
            out.block(object, format!("{object} cannot be restored: {fault}"));
        }
    }
}

async fn refill(
    changes: &Changes<'_>,
    past: &Past,
    undoing: &Undoing,
    choices: &Choices,
    out: &mut PlanFragment,
) -> Result<(), Fault> {
    let (api, old) = (changes.0, &past.step);
    let backup = Backup::read(&undoing.archive, &old.object)?;
    let Some((_, network)) = old.address.as_activation().filter(|_| backup.entry.is_bucket())
    else {
        return Ok(());
    };
    let mut hostnames = on(&backup.bucket()?, network);
    if old.action == Action::Detach {
        let chosen = unlist::names(old.targets.iter().filter(|it| undoing.targets.contains(it)));
        hostnames.retain(|it| chosen.contains(&it.name));
    }
    let current = undoing.renewed.current(&old.object);
    let is_created = |step: &Step| step.action == Action::Create && step.object == old.object;
    if !out.steps.iter().any(is_created)
        && let Some(entry) = api.entry(Id::exact(current)?.into()).await?
    {
        let present = on(&bucket::read(api, &entry).await?, network);
        hostnames.retain(|it| !present.iter().any(|there| there.name == it.name));
    }
    if hostnames.is_empty() {
        return Ok(());
    }
    let property = backup.entry.subject();
    let claims = hostnames.iter().map(|it| it.name.clone()).collect();
    backup.bucket_additions(network, &claims)?;
    if let Some(why) = claims::taken(&hostnames::all_active(api).await?, &claims, network, current)
    {
        out.block(&old.object, format!("{property} {why}"));
    }
    let place = Some(backup.entry.place.clone());
    let options = Options { place, notify: changes.notify(choices).into(), ..Options::default() };
    let diff = Split { going: hostnames.clone(), staying: Vec::new() }.diff('+').collect();
    let mut step =
        step(Action::Attach, &property, Task { options, network, hostnames }, &out.steps);
    let activation = StepId::new(Action::Activate, &old.address);
    step.needs.extend(out.steps.iter().any(|it| it.id == activation).then_some(activation));
    // Answering for the staging step too keeps the planner from reversing the two.
    let is_followed = |other: &&Past| {
        other.step.action == old.action
            && other.step.object == old.object
            && old.needs.contains(&other.step.id)
    };
    let undone = undoing.steps.iter().filter(is_followed).chain([past]);
    out.steps.push(Step {
        undoes: undone.map(|it| it.step.id.clone()).collect(),
        targets: old.targets.iter().filter(|it| undoing.targets.contains(it)).cloned().collect(),
        diff,
        ..step
    });
    Ok(())
}

pub async fn observe(
    resource: &Changes<'_>,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Task { options, network, hostnames } = step.operation()?;
    let (api, view) = (resource.0, View { resource, step, context, options: &options });
    if view.awaits_creation() {
        return Ok(Observation::waiting("its new id", "not created yet"));
    }
    let Some(snapshot) = view.read().await? else { return Ok(view.changed("was deleted")) };
    let entry = snapshot.object.entry();
    if let Some(id) = context.last().and_then(Attempt::operation)
        && let Some(ours) = bucket::activation(api, entry.at(), id).await?
    {
        match ours.phase() {
            Phase::InFlight | Phase::Unfamiliar => return Ok(ours.waiting()),
            Phase::CameToNothing => return Ok(ours.failed()),
            Phase::Finished | Phase::Superseded => {}
        }
    }
    // Whatever is in flight may be ours, after a lost reply.
    if let Some(flight) = bucket::flight(api, entry.at()).await? {
        return Ok(flight.waiting());
    }
    let present = on(&bucket::read(api, entry).await?, network);
    let is_adding = step.action == Action::Attach;
    let mut names = BTreeSet::new();
    for hostname in &hostnames {
        let found = present.iter().find(|it| it.name == hostname.name);
        if found.is_some_and(|found| found != hostname) {
            return Ok(view.changed(&format!("gave {} another edge hostname", hostname.name)));
        }
        if found.is_none() == is_adding && names.len() < BATCH {
            names.insert(hostname.name.clone());
        }
    }
    if names.is_empty() {
        return confirm(&view, network, &hostnames, is_adding).await;
    }
    if let Some(flight) = Network::BOTH.into_iter().find_map(|on| snapshot.history.flight(on)) {
        return Ok(waiting_for(flight));
    }
    if is_adding
        && let Some(why) =
            claims::taken(&hostnames::all_active(api).await?, &names, network, view.address())
    {
        return Ok(Observation::Changed(format!("{} {why}", view.address())));
    }
    let verb = if is_adding { "add" } else { "remove" };
    let summary = format!("{verb} {} on {network}", text::count(names.len(), "hostname"));
    Ok(Observation::Ready(Write::Bucket { names }.intent(summary)))
}

/// One list that lacks a hostname does not prove it gone, so the account's list must agree.
async fn confirm(
    view: &View<'_, '_>,
    network: Network,
    hostnames: &[Hostname],
    is_adding: bool,
) -> Result<Observation, Fault> {
    if is_adding {
        return Ok(Observation::done("the bucket lists them"));
    }
    for Hostname { name, .. } in hostnames {
        let is_ours = |it: &Served| {
            it.network == network
                && it.property.address == *view.address()
                && it.hostname.name == *name
        };
        if hostnames::serving(view.resource.0, name).await?.iter().any(is_ours) {
            return Ok(Observation::waiting(format!("{name} to leave {network}"), "still active"));
        }
    }
    Ok(Observation::done("reads show that they are off"))
}

pub async fn act(
    resource: &Changes<'_>,
    step: &Step,
    intent: &Intent,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let Task { options, network, .. } = step.operation()?;
    let view = View { resource, step, context, options: &options };
    let Write::Bucket { names } = intent.parse()? else {
        return Err(step.damaged(&"it has no such write"));
    };
    let mut body = json!({"network": wire_name(network), "notifyEmails": options.notify});
    if step.action == Action::Attach {
        let backup = Backup::read(&context.archive, &step.object)?;
        body["add"] = Value::from(backup.bucket_additions(network, &names)?);
    } else {
        body["remove"] = json!(names);
    }
    if let Some(reason) = &context.reason {
        body["note"] = json!(reason);
    }
    let request = locate::request(&view, Method::PATCH, &["hostnames"])?;
    Ok(write::send(resource.0, request.json(&body)).await)
}
