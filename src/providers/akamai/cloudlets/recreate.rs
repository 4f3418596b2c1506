//! The steps that bring a deleted policy back from its backup.
//!
//! The server numbers versions, so they are matched by position: the oldest saved one becomes the
//! oldest of the new policy.

use http::Method;
use serde_json::{Value, json};

use super::{backup::Saved, client::Client, kinds::Key, rules};
use crate::model::{Fault, IdMap, Intent, Observation, Outcome, StepContext, WriteResult, text};

/// Names are unique in each API, so a namesake after our write is ours, and before it is not.
pub async fn observe_create(
    client: &Client,
    old: Key,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let name = Saved::new(&context.archive, old).policy()?.name;
    let Some(new) = client.named(old.family, &name).await?.pop().map(|policy| policy.key) else {
        return Ok(Observation::ready(format!("create {name}")));
    };
    let is_ours = context.last().is_some_and(|last| match last.operation() {
        Some(id) => id == new.id.to_string(),
        None => last.may_have_acted(),
    });
    Ok(if is_ours {
        let renewed = IdMap::one(old.address(), new.address());
        Observation::Done(Outcome {
            renewed,
            ..Outcome::noting(format!("it is now {}", new.address()))
        })
    } else {
        Observation::Changed(format!("{name} has been recreated since, as {}", new.address()))
    })
}

pub async fn create(
    client: &Client,
    old: Key,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let kind = if old.is_legacy() { "cloudletId" } else { "cloudletType" };
    let record = Saved::new(&context.archive, old).record()?;
    Ok(client.create(old.family, &pick(&record, &["name", kind, "groupId", "description"])).await)
}

pub async fn observe_upload(
    client: &Client,
    (old, new): (Key, Key),
    context: &StepContext,
) -> Result<Observation, Fault> {
    let saved = Saved::new(&context.archive, old);
    let (wanted, present) = (saved.numbers(), client.versions(new).await?);
    let upload = |number: u64, over: Option<u64>| {
        Observation::Ready(Intent {
            summary: format!("upload version {number}"),
            data: json!((number, over)),
        })
    };
    if let Some((&number, last)) = wanted.iter().zip(&present).next_back() {
        let (ours, theirs) =
            (saved.version(number)?, client.version(new, &last.number.to_string()).await?.value());
        let is_same = rules::of(&ours) == rules::of(&theirs);
        let was_sent = context.attempts.iter().any(|attempt| {
            attempt.intent.data.get(0) == Some(&json!(number)) && attempt.may_have_acted()
        });
        // A new legacy policy is born with an empty version 1, which is filled in.
        let is_blank = new.is_legacy() && present.len() == 1 && rules::of(&theirs).is_empty();
        if is_blank && !(is_same && (was_sent || description(&ours) == description(&theirs))) {
            return Ok(upload(number, Some(last.number)));
        }
        if !is_same && !was_sent {
            let (by, number) = (last.modified.author(), last.number);
            return Ok(Observation::Changed(format!(
                "{by} has saved other rules as version {number} of {}",
                new.address()
            )));
        }
    }
    let renumbered = wanted.iter().zip(&present).filter(|(old, new)| **old != new.number);
    let renumbered: String =
        renumbered.map(|(old, new)| format!("; version {old} is now {}", new.number)).collect();
    Ok(match wanted.get(present.len()) {
        Some(next) => upload(*next, None),
        None => Observation::done(format!(
            "it has {}{renumbered}",
            text::count(present.len(), "version")
        )),
    })
}

pub async fn upload(
    client: &Client,
    (old, new): (Key, Key),
    (number, over): (u64, Option<u64>),
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let version = Saved::new(&context.archive, old).version(number)?;
    let mut body =
        pick(&version, if new.is_legacy() { &["matchRuleFormat"] } else { &["configuration"] });
    if let Some(members) = body.as_object_mut() {
        members.insert("description".into(), description(&version).into());
        members.insert("matchRules".into(), rules::of(&version).into());
    }
    Ok(match over.map(|number| number.to_string()) {
        Some(number) => client.save(Method::PUT, new, &["versions", &number], &body).await,
        None => client.save(Method::POST, new, &["versions"], &body).await,
    })
}

/// The number that a saved version has in the new policy, once it is there.
pub async fn renumber(
    client: &Client,
    (old, new): (Key, Key),
    number: u64,
    context: &StepContext,
) -> Result<Option<u64>, Fault> {
    let mut pairs =
        Saved::new(&context.archive, old).numbers().into_iter().zip(client.versions(new).await?);
    Ok(pairs.find(|(saved, _)| *saved == number).map(|(_, version)| version.number))
}

fn description(version: &Value) -> &str {
    version.get("description").and_then(Value::as_str).unwrap_or_default()
}

/// Those of the members that have a value.
fn pick(object: &Value, names: &[&str]) -> Value {
    names
        .iter()
        .filter_map(|name| {
            Some((*name, object.get(name).filter(|value| !value.is_null())?.clone()))
        })
        .collect()
}
