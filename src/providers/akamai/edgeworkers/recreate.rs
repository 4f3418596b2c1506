//! The steps that bring a deleted EdgeWorker back from its backup.

use serde_json::json;

use super::{backup::Saved, client::Client, kinds::worker_address};
use crate::model::{Fault, IdMap, Intent, Observation, Outcome, StepContext, WriteResult, text};

/// A create has no idempotency key, so a single new namesake after our write is taken to be ours.
pub async fn observe_create(
    client: &Client,
    old: u64,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let saved = Saved::read(&context.archive, old)?;
    let workers = client.workers().await?;
    let receipt = context.last().and_then(|last| last.operation()?.parse().ok());
    let mut new: Vec<_> = saved.new_namesakes(&workers).map(|worker| worker.id).collect();
    new.retain(|id| receipt.is_none_or(|ours: u64| ours == *id));
    let has_written = context.last().is_some_and(|last| last.may_have_acted());
    let (name, found) = (&saved.worker.name, text::list(new.iter().map(|id| worker_address(*id))));
    Ok(match new.as_slice() {
        [] => Observation::ready(format!("create {name}")),
        _ if !has_written => {
            Observation::Changed(format!("{name} has been recreated since, as {found}"))
        }
        [id] => Observation::Done(Outcome {
            renewed: IdMap::one(worker_address(old), worker_address(*id)),
            ..Outcome::noting(format!("it is now {found}"))
        }),
        _ => Observation::NeedsPerson(format!(
            "{found} are all new and named {name}; delete the spare ones"
        )),
    })
}

pub async fn create(
    client: &Client,
    old: u64,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    Ok(client.create(&Saved::read(&context.archive, old)?.worker).await)
}

pub async fn observe_upload(
    client: &Client,
    (old, new): (u64, u64),
    context: &StepContext,
) -> Result<Observation, Fault> {
    let saved = Saved::read(&context.archive, old)?;
    let present = client.versions(new).await?;
    let mut missing = saved
        .versions
        .iter()
        .filter(|wanted| !present.iter().any(|it| it.version == wanted.version));
    Ok(match missing.next().map(|next| &next.version) {
        Some(next) => Observation::Ready(Intent {
            summary: format!("upload version {next}"),
            data: json!(next),
        }),
        None => Observation::done(format!("it has {}", text::count(present.len(), "version"))),
    })
}

pub async fn upload(
    client: &Client,
    (old, new): (u64, u64),
    intent: &Intent,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let saved = Saved::read(&context.archive, old)?;
    let bundle = saved.bundle(&context.archive, intent.data.as_str().unwrap_or_default())?;
    Ok(client.upload(new, bundle.to_vec()).await)
}
