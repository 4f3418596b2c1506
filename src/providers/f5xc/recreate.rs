//! Carries out a restore's steps, from the backup.

use serde_json::{Value, json};

use super::{
    client::Client,
    form::{Attachments, Form},
    kinds,
    object::Key,
    run::{Edit, FORM_FILE, form_file},
    task::{Attachment, PolicyFingerprint, recreated},
};
use crate::lifecycle::creation;
use crate::model::{Fault, Intent, Observation, StepContext, WriteResult};

pub async fn observe_create(
    client: &Client,
    key: &Key,
    seen: &PolicyFingerprint,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let found = client.get(key).await?;
    let namesakes = Vec::from_iter(found.map(|(_, reply)| seen.candidate(&reply)));
    let create = Intent::plain(format!("create {}", key.address()));
    Ok(creation::observe(&key.subject(), &namesakes, context.writes(), create))
}

pub async fn create(
    client: &Client,
    key: &Key,
    context: &StepContext,
) -> Result<WriteResult, Fault> {
    let saved: Value = context.archive.json(&key.address(), FORM_FILE)?;
    let member = |name: &str| saved.get("replace_form").and_then(|form| form.get(name));
    Ok(client.create(key, &json!({ "metadata": member("metadata"), "spec": member("spec") })).await)
}

pub async fn attach(
    client: &Client,
    key: &Key,
    task: &Attachment,
    context: &StepContext,
) -> Result<Edit, Fault> {
    let changed = |why| Ok(Edit::NotDue(Observation::Changed(why)));
    let address = key.address();
    let (Some((holder, _)), Some(form)) = (client.get(key).await?, Form::read(client, key).await?)
    else {
        return changed(format!("{address} has been deleted"));
    };
    let now = form.object();
    if holder.uid != task.uid {
        return changed(recreated(&address));
    } else if Attachments::of(&now) == task.after {
        let note = format!("its policies are now {}", now.list_text());
        return Ok(Edit::NotDue(Observation::done(note)));
    } else if Attachments::of(&now) != task.before {
        return changed(format!(
            "somebody changed the policies of {address}; its list is now {}",
            now.list_text()
        ));
    } else if let Some(why) = form.flaw() {
        return changed(why);
    } else if context.is_preflight() {
        // Before a run there is no backup at hand, and the policies are still to come.
        return Ok(Edit::NotDue(Observation::ready(format!("replace {address}"))));
    }
    for policy in
        task.after.list.iter().chain(&task.after.ddos).filter(|policy| !task.before.has(policy))
    {
        if client.get(&kinds::key(policy)?).await?.is_none() {
            return changed(format!("{policy} has been deleted again"));
        }
    }
    let saved = Form::new(key, &context.archive.json(&address, form_file(key))?);
    let edited =
        form.with(&saved, &task.after).filter(|form| Attachments::of(&form.object()) == task.after);
    edited
        .map(Edit::Due)
        .ok_or_else(|| Fault::Damaged(format!("the backup of {address} lacks its old policies")))
}
