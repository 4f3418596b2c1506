//! The step that makes one new version: it copies the base, patches the copy, and has it validated.

use std::collections::BTreeSet;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Changes, Options, Snapshot, View, format1,
    unlist::{self, Split},
    write::{self, Refusal, Write},
};
use crate::{
    lifecycle::{
        Made, Precondition,
        creation::{self, Candidate, Creator},
        waiting_for,
    },
    model::{
        Address, Fault, Intent, Network, Observation, Outcome, Step, StepContext, VersionId,
        WriteResult, text,
    },
    providers::akamai::properties::{
        client::Validation,
        hostnames,
        patch::{digest, patch},
        standing::ActivationState,
        wire::{HostnameRow, Hostnames, Tree},
    },
};

/// Makes a new version from `base`, without some behaviors or hostnames. In a restore it also
/// follows new ids.
#[derive(Serialize, Deserialize)]
#[serde(tag = "task", rename = "edit")]
pub struct Edit {
    #[serde(flatten)]
    pub options: Options,
    pub base: u64,
    pub remove: BTreeSet<Address>,
    /// The networks to which `base` was still on its way. It must be live there first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaited: Vec<Network>,
    pub expects: Precondition,
}

impl Edit {
    fn of(step: &Step) -> Result<Self, Fault> {
        let edit = format1::upgrade(step.operation.clone()).and_then(serde_json::from_value);
        edit.map_err(|why| step.damaged(&why))
    }
}

pub async fn observe(
    resource: &Changes<'_>,
    step: &Step,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let (api, task) = (resource.0, Edit::of(step)?);
    let view = View { resource, step, context, options: &task.options };
    let Some(snapshot) = view.read().await? else { return Ok(view.changed("was deleted")) };
    if let Some(changed) = view.new_activation(&snapshot, &task.expects, None).await {
        return Ok(changed);
    }
    let standing = &snapshot.object.standing;
    for &network in &task.awaited {
        if let Some(flight) = snapshot.history.flight(network) {
            return Ok(waiting_for(flight));
        }
        // If the base never went live, activating a copy would release a failed or cancelled
        // change.
        if standing.live(network) != Some(task.base) {
            return Ok(
                view.changed(&format!("did not get version {} live on {network}", task.base))
            );
        }
    }
    let base = api.tree(standing.entry.at(), task.base, Validation::Skip).await?;
    let version = match own_copy(&view, standing, &base).await? {
        Ok(Some(version)) => version,
        Ok(None) => {
            let write = Write::Copy { base: task.base, latest: standing.entry.latest_version };
            return Ok(Observation::Ready(write.intent(format!("copy version {}", task.base))));
        }
        Err(several) => {
            return Ok(Observation::NeedsPerson(format!(
                "versions {} are all new copies of version {}, and nothing tells which is this \
                 run's. None was edited; abandon the run and plan again",
                text::list(several),
                task.base
            )));
        }
    };
    let copy = api.tree(standing.entry.at(), version, Validation::Full).await?;
    let wanted = digest(&patch(&base.rules, &task.remove, &context.renewed).rules);
    if copy.digest() == wanted
        && let Some(unfinished) = hostnames_due(&view, &snapshot, &task, version).await?
    {
        return Ok(unfinished);
    }
    Ok(if copy.digest() == wanted {
        invalid(context, version, &copy).unwrap_or_else(|| {
            let outputs = json!(Made { version: VersionId::new(version), digest: wanted });
            Observation::Done(Outcome {
                outputs,
                ..Outcome::noting(format!("saved as version {version}"))
            })
        })
    } else if copy.digest() == base.digest() {
        let write = Write::Patch { version, etag: copy.etag()? };
        Observation::Ready(write.intent(format!("edit version {version}")))
    } else {
        view.saved_by(&snapshot, &VersionId::new(version), None).await
    })
}

/// `None` once the copy lacks the hostnames that go, and has all the others.
async fn hostnames_due(
    view: &View<'_, '_>,
    snapshot: &Snapshot,
    task: &Edit,
    version: u64,
) -> Result<Option<Observation>, Fault> {
    let (api, entry) = (view.resource.0, snapshot.object.entry());
    let names = unlist::names(&task.remove);
    if names.is_empty() {
        return Ok(None);
    }
    let base = hostnames::of_version(api, entry, task.base).await?;
    let request = entry.at().get(&["versions", &version.to_string(), "hostnames"]);
    let copy: Hostnames<HostnameRow> = api.api.get(request).await?;
    let listed = copy.sorted();
    if listed.is_empty() || base.is_empty() {
        return Err(Fault::Disputed(format!("{} is listed without hostnames", entry.subject())));
    }
    Ok(if listed == Split::of(base.clone(), &names).staying {
        None
    } else if listed == base {
        let write = Write::RemoveHostnames { version, etag: copy.etag.unwrap_or_default() };
        let summary = format!("take {} off version {version}", text::list(&names));
        Some(Observation::Ready(write.intent(summary)))
    } else {
        Some(view.saved_by(snapshot, &VersionId::new(version), None).await)
    })
}

/// The version that this step has made, if any. The inner error lists the candidates when ours
/// cannot be told from somebody else's.
async fn own_copy(
    view: &View<'_, '_>,
    standing: &ActivationState,
    base: &Tree,
) -> Result<Result<Option<u64>, Vec<u64>>, Fault> {
    let context = view.context;
    let named = context.writes().rev().find_map(|attempt| match Write::of(&attempt.intent)? {
        Write::Patch { version, .. } | Write::RemoveHostnames { version, .. } => Some(version),
        _ => attempt.operation()?.parse().ok(),
    });
    let first = context.writes().find(|attempt| attempt.may_have_acted());
    let (None, Some(Write::Copy { latest, .. })) =
        (named, first.and_then(|it| Write::of(&it.intent)))
    else {
        return Ok(Ok(named));
    };
    let mut copies = Vec::new();
    for version in latest.saturating_add(1)..=standing.entry.latest_version {
        let tree = view.resource.0.tree(standing.entry.at(), version, Validation::Skip).await?;
        if tree.digest() == base.digest()
            && standing.history.iter().all(|row| row.version != version)
        {
            copies.push(Candidate { found: version, id: version.to_string(), is_alike: true });
        }
    }
    Ok(match creation::creator(&copies, context.writes()) {
        Creator::Nobody => Ok(None),
        Creator::Us(version) => Ok(Some(*version)),
        Creator::SomebodyElse | Creator::Several => Err(copies.iter().map(|it| it.found).collect()),
    })
}

/// Errors in a saved tree, as it reads now or as the reply to saving it gave them.
fn invalid(context: &StepContext, version: u64, tree: &Tree) -> Option<Observation> {
    let replied = context.writes().find_map(|attempt| match Refusal::of(attempt)? {
        Refusal::Invalid(errors) => Some(errors),
        _ => None,
    });
    let errors = tree.faults().or(replied)?;
    Some(Observation::Failed(format!(
        "version {version} was saved with errors, so it was not activated: {errors}. Put that \
         right, then plan again"
    )))
}

pub async fn act(
    resource: &Changes<'_>,
    step: &Step,
    intent: &Intent,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let (api, task) = (resource.0, Edit::of(step)?);
    let view = View { resource, step, context, options: &task.options };
    let request = match intent.parse()? {
        Write::Copy { base, .. } => write::copy(&view, base)?,
        Write::Patch { version, etag } => {
            let path = ["versions", &version.to_string(), "rules"];
            let read =
                super::locate::request(&view, Method::GET, &path)?.query("validateRules", false);
            let copy: Tree = api.api.get(read).await?;
            let operations = json!(patch(&copy.rules, &task.remove, &context.renewed).operations);
            write::to_version(&view, Method::PATCH, version, "rules", &etag)?
                .body("application/json-patch+json", operations.to_string())
        }
        Write::RemoveHostnames { version, etag } => {
            write::to_version(&view, Method::PATCH, version, "hostnames", &etag)?
                .json(&json!({"remove": unlist::names(&task.remove)}))
        }
        _ => return Err(step.damaged(&"it has no such write")),
    };
    Ok(write::send(api, request).await)
}
