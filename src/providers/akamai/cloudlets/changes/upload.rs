//! The writes that make a policy from its backup. The server numbers versions, so they are matched
//! by position: the oldest saved one becomes the oldest of the new policy.

use http::Method;
use serde_json::{Value, json};

use super::{View, backup, key, number};
use crate::{
    lifecycle::{Upload, Uploading},
    model::{Fault, Intent, VersionId, WriteResult},
    providers::akamai::cloudlets::{Cloudlets, client::Client, kinds::Key, rules},
};

/// What an intent holds: the saved version, and the one to save it over.
type Write = (u64, Option<u64>);

pub fn version_of(intent: &Intent) -> Option<u64> {
    intent.parse::<Write>().ok().map(|(version, _)| version)
}

pub async fn create(client: &Client, view: &View<'_>) -> Result<WriteResult, Fault> {
    let old = Key::of(&view.step.object)?;
    let kind = if old.is_legacy() { "cloudletId" } else { "cloudletType" };
    let record = view.context.archive.json(&view.step.object, backup::RECORD)?;
    Ok(client.create(old.family, &pick(&record, &["name", kind, "groupId", "description"])).await)
}

pub async fn compare(
    client: &Client,
    uploading: &Uploading<'_, Cloudlets>,
    position: usize,
    version: &VersionId,
) -> Result<Upload, Fault> {
    let Uploading { archive, saved, now, present, writes, .. } = *uploading;
    let saved_number = number(version)?;
    let due = |over: Option<u64>| {
        let write: Write = (saved_number, over);
        Upload::Due(Intent { summary: format!("upload version {version}"), data: json!(write) })
    };
    let Some(copy) = present.get(position) else { return Ok(due(None)) };
    // Earlier versions need no check: each was compared while it was the newest.
    if position + 1 < present.len().min(saved.versions.len()) {
        return Ok(Upload::Present);
    }
    let ours: Value =
        archive.json(&saved.snapshot.subject.address, &backup::version_name(version))?;
    let theirs = client.version(now.object.key, &copy.id.0).await?.value();
    let is_same = rules::uploadable(&ours) == rules::uploadable(&theirs);
    // The server may rewrite the rules that it is sent.
    let was_sent = writes.iter().any(|write| version_of(&write.intent) == Some(saved_number));
    // A new legacy policy is born with an empty version 1, which is filled in.
    let is_blank =
        now.object.key.is_legacy() && present.len() == 1 && rules::of(&theirs).is_empty();
    Ok(if is_blank && !(is_same && (was_sent || description(&ours) == description(&theirs))) {
        due(Some(number(&copy.id)?))
    } else if is_same || was_sent {
        Upload::Present
    } else {
        Upload::Occupied { version: copy.id.clone() }
    })
}

pub async fn send(client: &Client, view: &View<'_>, intent: &Intent) -> Result<WriteResult, Fault> {
    let (saved, over): Write = intent.parse()?;
    let key = key(view)?;
    let name = backup::version_name(&VersionId::new(saved));
    let version = view.context.archive.json(&view.step.object, &name)?;
    let mut body =
        pick(&version, &[if key.is_legacy() { "matchRuleFormat" } else { "configuration" }]);
    body["description"] = description(&version).into();
    body["matchRules"] = rules::uploadable(&version).into();
    Ok(match over.map(|number| number.to_string()) {
        Some(number) => client.save(Method::PUT, key, &["versions", &number], &body).await,
        None => client.save(Method::POST, key, &["versions"], &body).await,
    })
}

fn description(version: &Value) -> &str {
    version.get("description").and_then(Value::as_str).unwrap_or_default()
}

/// An object with those of the members that have a value.
fn pick(object: &Value, names: &[&str]) -> Value {
    let member = |name: &&str| {
        Some((name.to_string(), object.get(name).filter(|it| !it.is_null())?.clone()))
    };
    Value::Object(names.iter().filter_map(member).collect())
}
