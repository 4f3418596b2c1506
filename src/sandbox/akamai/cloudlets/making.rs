//! Creating policies and saving versions, which the two APIs do alike but for their spelling.

use serde_json::{Value, json};

use super::Family;
use crate::sandbox::akamai::Call;
use crate::sandbox::{Estate, Permission};

/// The status and the words of a refusal.
pub type Refusal = (u16, &'static str);

/// Gives the new policy's id. A legacy one is born with an empty version.
pub fn create(
    estate: &mut Estate,
    family: Family,
    code: Option<&str>,
    call: &Call,
) -> Result<u64, Refusal> {
    let body = call.request.json();
    let is_valid = |name: &&str| {
        (1..=64).contains(&name.len())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    };
    let (Some(name), Some(code), Some(group)) =
        (body["name"].as_str().filter(is_valid), code, body["groupId"].as_u64())
    else {
        return Err((400, "The name, the cloudlet or the group is not valid"));
    };
    if !estate.account.allows(group, Permission::Edit) {
        return Err((403, "Access denied"));
    }
    let keeps_names = estate.cloudlets.quirks.deleted_name_stays_taken;
    if estate
        .cloudlets
        .of(family)
        .any(|other| other.name == name && (keeps_names || !other.deleted))
    {
        return Err((409, "A policy with this name already exists"));
    }
    let id = estate.cloudlets.policies.keys().map(|(_, id)| id + 1).max().unwrap_or(1);
    let mut editor = estate.policy(family, id, name);
    (editor.policy.code, editor.policy.group) = (code.into(), group);
    editor.policy.description = body["description"].as_str().unwrap_or_default().into();
    if family == Family::Legacy {
        editor.by(&call.user).version("", json!([]));
    }
    Ok(id)
}

/// Adds a version, or replaces one that was never activated, and gives its number.
pub fn save(
    estate: &mut Estate,
    family: Family,
    id: u64,
    over: Option<u64>,
    call: &Call,
) -> Result<u64, Refusal> {
    let body = call.request.json();
    let (Some(description), rules @ Value::Array(_)) =
        (body["description"].as_str(), &body["matchRules"])
    else {
        return Err((400, "The description and the rules are required"));
    };
    let has_stray_url =
        |rule: &Value| rule["type"] == "igMatchRule" && rule.get("matchURL").is_some();
    if rules.as_array().is_some_and(|rules| rules.iter().any(has_stray_url)) {
        return Err((400, "A Request Control rule may not have matchURL"));
    }
    if !estate
        .cloudlet(family, id)
        .is_some_and(|policy| estate.account.allows(policy.group, Permission::Edit))
    {
        return Err((403, "Access denied"));
    }
    let mut editor = estate.policy(family, id, "");
    let Some(number) = over else {
        editor.by(&call.user).version(description, rules.clone());
        return Ok(editor.policy.versions.last().map_or(0, |version| version.number));
    };
    if editor.policy.operations.iter().any(|operation| operation.version == number) {
        return Err((409, "The version is locked"));
    }
    let version = editor
        .policy
        .versions
        .iter_mut()
        .find(|it| it.number == number)
        .ok_or((404, "No such version"))?;
    (version.description, version.rules, version.at) =
        (description.into(), rules.clone(), call.now);
    Ok(number)
}
