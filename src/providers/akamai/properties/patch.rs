//! Changes to a rule tree that leave everything else as it was.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::rules::{Contents, Rule};
use crate::model::{Address, IdMap, text};

/// A tree with some behaviors removed and others pointed at new ids.
pub struct Patched {
    pub rules: Value,
    /// The JSON Patch that makes it, each change guarded by a test.
    pub operations: Vec<Value>,
}

pub fn patch(rules: &Rule, remove: &BTreeSet<Address>, renewed: &IdMap) -> Patched {
    let (mut document, mut operations) = (json!({"rules": rules}), Vec::new());
    let mentions = Contents::of(rules).mentions;
    // Last first, so that a removal moves nothing that is still to come.
    for same in mentions.chunk_by(|a, b| a.pointer == b.pointer).rev() {
        let Some((path, (list, index))) =
            same.first().and_then(|m| Some((&m.pointer, m.pointer.rsplit_once('/')?)))
        else {
            continue;
        };
        let Some(behavior) = document.pointer_mut(path) else { continue };
        let test = json!({"op": "test", "path": path, "value": behavior});
        if same.iter().any(|mention| remove.contains(&mention.to)) {
            if let (Some(Value::Array(list)), Ok(index)) =
                (document.pointer_mut(list), index.parse::<usize>())
            {
                list.remove(index);
            }
            operations.extend([test, json!({"op": "remove", "path": path})]);
        } else if same.iter().any(|mention| renewed.has(&mention.to)) {
            same.iter().for_each(|mention| point_at(behavior, renewed.current(&mention.to)));
            operations.extend([test, json!({"op": "replace", "path": path, "value": behavior})]);
        }
    }
    Patched { rules: document["rules"].take(), operations }
}

/// Keeps the id a string or a number, as it was.
fn point_at(behavior: &mut Value, object: &Address) {
    let segments = object.segments();
    let (option, id) = match (object.prefix(), segments.as_slice()) {
        ("edgeworker", [id]) => ("/options/edgeWorkerId", id),
        ("cloudlet", [api, id]) if api == "shared" => ("/options/cloudletSharedPolicy", id),
        ("cloudlet", [_, id]) => ("/options/cloudletPolicy/id", id),
        _ => return,
    };
    if let Some(old) = behavior.pointer_mut(option) {
        *old = id
            .parse::<u64>()
            .ok()
            .filter(|_| old.is_number())
            .map_or_else(|| json!(id), Value::from);
    }
}

/// The same for trees that differ only in the order of members, or in empty lists.
pub fn digest(rules: &Value) -> String {
    text::sha256(normal(rules).to_string().as_bytes())
}

fn normal(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(normal).collect(),
        Value::Object(members) => {
            let mut kept: Vec<_> =
                members.iter().filter(|(_, v)| !v.as_array().is_some_and(Vec::is_empty)).collect();
            kept.sort_by_key(|(name, _)| *name);
            kept.into_iter().map(|(name, member)| (name.clone(), normal(member))).collect()
        }
        other => other.clone(),
    }
}
