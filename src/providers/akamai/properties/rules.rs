//! What a rule tree refers to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{kinds::Id, wire::id_in};
use crate::model::{Address, Liveness, Reference, Subject};

pub type Rule = Map<String, Value>;

/// What one version refers to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// In the order of the tree.
    pub mentions: Vec<Mention>,
    /// It has advanced behaviors or overrides, whose XML cannot be searched.
    pub has_opaque_xml: bool,
    /// The hosts that it fetches from, in lower case and without a final dot.
    pub origins: BTreeSet<String>,
    /// It has `instantConfig`, and so serves any name that is aimed at its edge hostnames.
    pub serves_unlisted: bool,
    /// What its requests are reported under.
    pub cp_codes: BTreeSet<u64>,
}

/// One behavior's reference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub to: Address,
    pub behavior: String,
    /// The names of the rules that lead to it.
    pub path: String,
    pub pointer: String,
    pub is_disabled: bool,
    pub is_locked: bool,
}

impl Contents {
    pub fn of(rules: &Rule) -> Self {
        let mut contents = Self::default();
        contents.visit(rules, "/rules", name(rules));
        contents
    }

    fn visit(&mut self, rule: &Rule, pointer: &str, path: &str) {
        let listed = |member| {
            let all = rule.get(member).and_then(Value::as_array).into_iter().flatten();
            all.enumerate().filter_map(|(n, item)| Some((n, item.as_object()?)))
        };
        let is_set = |member| rule.get(member).is_some_and(|value| !value.is_null() && value != "");
        self.has_opaque_xml |= is_set("advancedOverride") || is_set("customOverride");
        for (n, behavior) in listed("behaviors") {
            self.has_opaque_xml |= matches!(name(behavior), "advanced" | "customBehavior");
            let options = behavior.get("options").unwrap_or(&Value::Null);
            self.serves_unlisted |=
                name(behavior) == "instantConfig" && options["enabled"] != false;
            if name(behavior) == "cpCode" {
                self.cp_codes.extend(id_in(&options["value"]["id"], "cpc_"));
            }
            let origin = options["hostname"].as_str().filter(|_| name(behavior) == "origin");
            self.origins.extend(origin.map(|host| host.trim_end_matches('.').to_lowercase()));
            self.mentions.extend(referents(name(behavior), options).map(|to| Mention {
                to,
                behavior: name(behavior).into(),
                path: path.into(),
                pointer: format!("{pointer}/behaviors/{n}"),
                is_disabled: options["enabled"] == false,
                is_locked:
                    behavior.get("locked").is_some_and(|locked| locked == true || locked == "true"),
            }));
        }
        for (n, child) in listed("children") {
            self.visit(
                child,
                &format!("{pointer}/children/{n}"),
                &format!("{path} > {}", name(child)),
            );
        }
    }

    pub fn holds(&self, object: &Address) -> bool {
        self.mentions.iter().any(|mention| mention.to == *object)
    }

    pub fn includes(&self) -> impl Iterator<Item = Id> {
        self.mentions.iter().filter_map(|mention| Id::of(&mention.to))
    }

    /// The one spelling of a reference, however it was found, so that equal ones merge.
    pub fn reference(
        &self,
        from: &Subject,
        version: u64,
        hold: Liveness,
        to: &Subject,
    ) -> Option<Reference> {
        let mut mentions =
            self.mentions.iter().filter(|mention| mention.to == to.address).peekable();
        mentions.peek()?;
        let disabled = if mentions.all(|mention| mention.is_disabled) { " (disabled)" } else { "" };
        Some(Reference {
            hold,
            from: from.clone(),
            to: to.clone(),
            via: format!("version {version}{disabled}"),
        })
    }
}

fn name(item: &Rule) -> &str {
    item.get("name").and_then(Value::as_str).unwrap_or_default()
}

/// By option key on any behavior, since rule formats name their behaviors differently.
fn referents(behavior: &str, options: &Value) -> impl Iterator<Item = Address> {
    let cloudlet = |api: &str, id: u64| Address::new("cloudlet", [api, &id.to_string()]);
    let (shared, legacy) =
        (id_in(&options["cloudletSharedPolicy"], ""), id_in(&options["cloudletPolicy"]["id"], ""));
    // If both ids are set, one is a leftover, and `isSharedPolicy` says which applies.
    let switch =
        options["isSharedPolicy"].as_bool().filter(|_| shared.is_some() && legacy.is_some());
    [
        id_in(&options["edgeWorkerId"], "").map(|id| Address::new("edgeworker", [id.to_string()])),
        shared.filter(|_| switch != Some(false)).map(|id| cloudlet("shared", id)),
        legacy.filter(|_| switch != Some(true)).map(|id| cloudlet("legacy", id)),
        id_in(&options["id"], "inc_")
            .filter(|_| behavior == "include")
            .map(|id| Id::Include(id).address()),
    ]
    .into_iter()
    .flatten()
}

/// The JSONPaths of the behaviors that may refer to anything.
pub const SEARCHES: [&str; 4] = [
    "$..behaviors[?(@.options.edgeWorkerId)]",
    "$..behaviors[?(@.options.cloudletSharedPolicy)]",
    "$..behaviors[?(@.options.cloudletPolicy)]",
    INCLUDE_SEARCH,
];
pub const INCLUDE_SEARCH: &str = "$..behaviors[?(@.name == 'include')]";

/// The entry of [`SEARCHES`] for an object. `None` if no rule tree can refer to it.
pub fn search_for(object: &Address) -> Option<&'static str> {
    let [edgeworkers, shared, legacy, includes] = SEARCHES;
    match (object.prefix(), object.segments().first().map(String::as_str)) {
        ("edgeworker", _) => Some(edgeworkers),
        ("cloudlet", Some("shared")) => Some(shared),
        ("cloudlet", Some("legacy")) => Some(legacy),
        ("include", _) => Some(includes),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_are_found_by_option_key_at_any_depth() {
        let both = |is_shared| json!({"isSharedPolicy": is_shared, "cloudletSharedPolicy": 5, "cloudletPolicy": {"id": 6}});
        let rules = json!({"name": "default", "advancedOverride": "<x/>", "behaviors": null, "children": [7, {
            "name": "deep",
            "behaviors": [
                {"name": "newKind", "options": {"edgeWorkerId": 1, "enabled": false}},
                {"name": "virtualWaitingRoom", "options": {"cloudletSharedPolicy": "2"}},
                {"name": "applicationLoadBalancer", "options": {"cloudletPolicy": {"id": 3}}},
                {"name": "include", "options": {"id": "inc_4"}, "locked": "true"},
                {"name": "edgeRedirector", "options": both(true)},
                {"name": "edgeRedirector", "options": both(false)},
                {"name": "cpCode", "options": {"id": 9}},
                {"name": "edgeWorker", "options": "odd"},
            ],
        }]});
        let contents = Contents::of(rules.as_object().unwrap());
        let found = crate::model::text::list(contents.mentions.iter().map(|mention| &mention.to));
        assert_eq!(
            found,
            "edgeworker/1, cloudlet/shared/2, cloudlet/legacy/3, include/inc_4, cloudlet/shared/5, cloudlet/legacy/6"
        );
        assert!(
            contents.has_opaque_xml
                && contents.mentions[0].is_disabled
                && contents.mentions[3].is_locked
        );
        assert_eq!(contents.mentions[3].pointer, "/rules/children/1/behaviors/3");
    }
}
