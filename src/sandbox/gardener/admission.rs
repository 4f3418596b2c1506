//! What Gardener refuses, and what it writes of its own accord.

use serde_json::{Value, json};

use super::{Garden, Key, merge, status, text};
use crate::sandbox::Reply;

const CONFIRMATION: &str = "confirmation.gardener.cloud/deletion";
const CONFIRMED_BY: &str = "deletion.gardener.cloud/confirmed-by";
const OPERATION: &str = "gardener.cloud/operation";

fn annotation<'a>(shoot: &'a Value, key: &str) -> Option<&'a str> {
    shoot["metadata"]["annotations"][key].as_str()
}

fn is_confirmed(shoot: &Value) -> bool {
    ["1", "t", "T", "true", "TRUE", "True"].map(Some).contains(&annotation(shoot, CONFIRMATION))
}

fn forbidden(name: &str, why: &str) -> Reply {
    status(403, "Forbidden", &format!("shoots.core.gardener.cloud \"{name}\" is forbidden: {why}"))
}

pub(super) fn raise_generation(shoot: &mut Value) {
    let generation = shoot["metadata"]["generation"].as_i64().unwrap_or_default() + 1;
    merge(shoot, &json!({ "metadata": { "generation": generation } }));
}

impl Garden {
    /// In Gardener's order of evaluation.
    pub(super) fn admit_deletion(&self, key: &Key, shoot: &Value, user: &str) -> Result<(), Reply> {
        let (namespace, name) = key;
        let [kind, state] =
            ["type", "state"].map(|it| text(&shoot["status"]["lastOperation"][it], ""));
        let needs_two = self.projects.get(namespace).is_some_and(|project| project.dual_approval);
        let why = if self.managed_seeds.contains(key) {
            format!(
                "cannot delete shoot {namespace}/{name} since it is still referenced by a managed seed"
            )
        } else if kind == "Migrate" || kind == "Restore" && state != "Succeeded" {
            format!(
                "cannot mark shoot for deletion during {kind} operation that is in state {state}"
            )
        } else if !is_confirmed(shoot) {
            format!("must have a \"{CONFIRMATION}\" annotation to delete")
        } else if needs_two && annotation(shoot, CONFIRMED_BY) == Some(user) {
            "you are not allowed to both confirm the deletion and send the actual DELETE request - another \
             subject must perform the deletion"
                .into()
        } else {
            return Ok(());
        };
        Err(forbidden(name, &why))
    }
}

/// Completes an update, and says whether it restarts a failed operation.
pub fn admit_update(before: &Value, after: &mut Value, user: &str) -> Result<bool, Reply> {
    let name = text(before, "/metadata/name");
    let invalid = |why| {
        status(422, "Invalid", &format!("Shoot.core.gardener.cloud \"{name}\" is invalid: {why}"))
    };
    let changes = |pointer: &str| before.pointer(pointer) != after.pointer(pointer);
    let mut annotations = after["metadata"]["annotations"].as_object().into_iter().flatten();
    if changes("/metadata/resourceVersion") {
        let why = "the object has been modified; please apply your changes to the latest version and try again";
        let message = format!(
            "Operation cannot be fulfilled on shoots.core.gardener.cloud \"{name}\": {why}"
        );
        return Err(status(409, "Conflict", &message));
    } else if changes("/metadata/uid") {
        return Err(invalid("metadata.uid: field is immutable"));
    } else if annotations.any(|(_, value)| !value.is_string()) {
        return Err(invalid("metadata.annotations: every value must be a string"));
    } else if changes("/metadata/finalizers") {
        return Err(forbidden(
            name,
            "the finalizer \"gardener\" cannot be removed before the cleanup has ended",
        ));
    }
    let confirmer = match (is_confirmed(before), is_confirmed(after)) {
        (_, false) => None,
        (false, true) => Some(user),
        (true, true) => annotation(before, CONFIRMED_BY),
    };
    merge(after, &json!({ "metadata": { "annotations": { CONFIRMED_BY: confirmer } } }));
    let retries = annotation(after, OPERATION) == Some("retry")
        && text(before, "/status/lastOperation/state") == "Failed";
    if retries {
        merge(after, &json!({ "metadata": { "annotations": { OPERATION: null } } }));
        raise_generation(after);
    }
    Ok(retries)
}
