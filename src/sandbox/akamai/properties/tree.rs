//! Rule trees.

use serde_json::{Value, json};

/// Something that a behavior can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    EdgeWorker(u64),
    SharedCloudlet(u64),
    LegacyCloudlet(u64),
    Include(u64),
}

impl Referent {
    pub fn behavior(self) -> Value {
        let (name, options) = match self {
            Self::EdgeWorker(id) => {
                ("edgeWorker", json!({"enabled": true, "edgeWorkerId": id.to_string()}))
            }
            Self::SharedCloudlet(id) => (
                "edgeRedirector",
                json!({"enabled": true, "isSharedPolicy": true, "cloudletSharedPolicy": id}),
            ),
            Self::LegacyCloudlet(id) => {
                let policy = json!({"id": id, "name": format!("policy_{id}")});
                (
                    "edgeRedirector",
                    json!({"enabled": true, "isSharedPolicy": false, "cloudletPolicy": policy}),
                )
            }
            Self::Include(id) => ("include", json!({"id": id.to_string()})),
        };
        json!({"name": name, "options": options})
    }

    pub(super) fn rule_name(self) -> String {
        match self {
            Self::EdgeWorker(id) => format!("EdgeWorker {id}"),
            Self::SharedCloudlet(id) | Self::LegacyCloudlet(id) => format!("Cloudlet {id}"),
            Self::Include(id) => format!("Include {id}"),
        }
    }

    pub fn is_in(self, behavior: &Value) -> bool {
        let options = &behavior["options"];
        let (found, id) = match self {
            Self::EdgeWorker(id) => (&options["edgeWorkerId"], id),
            Self::SharedCloudlet(id) => (&options["cloudletSharedPolicy"], id),
            Self::LegacyCloudlet(id) => (&options["cloudletPolicy"]["id"], id),
            Self::Include(id) if behavior["name"] == "include" => (&options["id"], id),
            Self::Include(_) => return false,
        };
        *found == id
            || found.as_str().is_some_and(|text| text.trim_start_matches("inc_").parse() == Ok(id))
    }
}

/// A default rule that refers to nothing.
pub fn plain(name: &str) -> Value {
    json!({
        "name": "default",
        "options": {"is_secure": true},
        "behaviors": [
            {"name": "origin", "options": {"originType": "CUSTOMER", "hostname": format!("origin-{name}")}},
            {"name": "cpCode", "options": {"value": {"id": 100_200}}},
        ],
        "children": [],
    })
}

/// Every behavior with its JSON Pointer.
pub fn behaviors<'a>(rule: &'a Value, at: &str) -> Vec<(String, &'a Value)> {
    let listed = |member: &str| rule[member].as_array().into_iter().flatten().enumerate();
    let own = listed("behaviors").map(|(n, behavior)| (format!("{at}/behaviors/{n}"), behavior));
    own.chain(
        listed("children").flat_map(|(n, child)| behaviors(child, &format!("{at}/children/{n}"))),
    )
    .collect()
}

/// Where a JSONPath matches, for the few forms that are imitated.
pub fn search(rules: &Value, path: &str) -> Option<Vec<String>> {
    if path == "$.name" {
        return Some(vec!["/rules/name".into()]);
    }
    let filter = path.strip_prefix("$..behaviors[?(@.")?.strip_suffix(")]")?;
    let (member, wanted) =
        filter.split_once(" == ").map_or((filter, None), |(left, right)| (left, Some(right)));
    let pointer = format!("/{}", member.replace('.', "/"));
    let is_wanted =
        |found: &Value| wanted.is_none_or(|text| *found == text.trim_matches(['\'', '"']));
    let all = behaviors(rules, "/rules").into_iter();
    Some(
        all.filter(|(_, behavior)| behavior.pointer(&pointer).is_some_and(is_wanted))
            .map(|(at, _)| at)
            .collect(),
    )
}

/// Applies one JSON Patch operation: `test`, `replace`, or `remove` from a list.
pub fn patch(document: &mut Value, operation: &Value) -> Option<()> {
    let path = operation["path"].as_str()?;
    match operation["op"].as_str()? {
        "test" => (*document.pointer(path)? == operation["value"]).then_some(()),
        "replace" => document.pointer_mut(path).map(|old| *old = operation["value"].clone()),
        "remove" => {
            let (list, index) = path.rsplit_once('/')?;
            let (list, index) = (document.pointer_mut(list)?.as_array_mut()?, index.parse().ok()?);
            (index < list.len()).then(|| drop(list.remove(index)))
        }
        _ => None,
    }
}
