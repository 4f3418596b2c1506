//! Which resources of a plan depend on which. `resource_changes` is sorted by address, so it says
//! nothing of order. A dependency that is not followed here, such as one through a variable,
//! counts as none, which errs towards a warning.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Configuration {
    #[serde(default)]
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Block>,
    module_calls: BTreeMap<String, Block>,
}

/// A `resource` or a `module` block.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    address: String,
    depends_on: Vec<String>,
    expressions: Value,
    module: Module,
}

/// From each block to those that it depends on, all without instance keys.
#[derive(Default)]
pub struct Ordering(BTreeMap<String, BTreeSet<String>>);

impl Ordering {
    pub fn new(
        configuration: Option<Configuration>,
        prior: impl Iterator<Item = (String, Vec<String>)>,
    ) -> Self {
        let mut ordering = Self::default();
        for (resource, depends_on) in prior {
            ordering
                .0
                .entry(block_of(&resource))
                .or_default()
                .extend(depends_on.iter().map(|other| block_of(other)));
        }
        if let Some(configuration) = configuration {
            ordering.add_module(&configuration.root_module, "");
        }
        ordering
    }

    fn add_module(&mut self, module: &Module, path: &str) {
        for resource in &module.resources {
            let mut named: Vec<_> = resource.depends_on.iter().map(String::as_str).collect();
            // A module's output depends on only some of its resources.
            named.extend(
                references(&resource.expressions)
                    .into_iter()
                    .filter(|name| !name.starts_with("module.")),
            );
            self.add(format!("{path}{}", resource.address), named, path);
        }
        for (name, call) in &module.module_calls {
            let inner = format!("{path}module.{name}");
            self.add(inner.clone(), call.depends_on.iter().map(String::as_str).collect(), path);
            self.add_module(&call.module, &format!("{inner}."));
        }
    }

    fn add(&mut self, block: String, named: Vec<&str>, path: &str) {
        self.0
            .entry(block)
            .or_default()
            .extend(named.into_iter().map(|name| format!("{path}{}", block_of(name))));
    }

    /// Whichever way a dependency points, Terraform destroys before it creates. Instances of one
    /// block never depend on each other.
    pub fn links(&self, one: &str, other: &str) -> bool {
        let (one, other) = (block_of(one), block_of(other));
        one != other && (self.reaches(&one, &other) || self.reaches(&other, &one))
    }

    pub fn depends(&self, dependent: &str, on: &str) -> bool {
        self.reaches(&block_of(dependent), &block_of(on))
    }

    fn reaches(&self, from: &str, to: &str) -> bool {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![from]);
        while let Some(block) = waiting.pop() {
            let own = self
                .0
                .iter()
                .filter(|(holder, _)| contains(holder, block))
                .flat_map(|(_, named)| named);
            for named in own.filter(|named| seen.insert(*named)) {
                if contains(named, to) {
                    return true;
                }
                waiting.push(named);
            }
        }
        false
    }
}

/// Whether `inner` is that block, or lies in that module.
fn contains(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn references(expressions: &Value) -> Vec<&str> {
    match (expressions.get("references"), expressions) {
        (Some(Value::Array(named)), _) => named.iter().filter_map(Value::as_str).collect(),
        (_, Value::Object(members)) if !members.contains_key("constant_value") => {
            members.values().flat_map(references).collect()
        }
        (_, Value::Array(blocks)) => blocks.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// An address without its keys, which may hold dots, brackets and escaped quotes.
pub fn block_of(address: &str) -> String {
    let (mut block, mut chars) = (String::new(), address.chars());
    let (mut in_key, mut in_quotes) = (false, false);
    while let Some(c) = chars.next() {
        match c {
            '\\' if in_quotes => drop(chars.next()),
            '"' => in_quotes = !in_quotes,
            '[' | ']' if !in_quotes => in_key = c == '[',
            _ if !in_key => block.push(c),
            _ => {}
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_dropped_whatever_they_hold() {
        assert_eq!(
            block_of(r#"module.z["a.b]\"["].module.r[0].t.n["x"]"#),
            "module.z.module.r.t.n"
        );
    }

    #[test]
    fn dependencies_are_followed_through_resources_and_modules() {
        let configuration = serde_json::json!({ "root_module": {
            "resources": [
                { "address": "t.direct", "depends_on": ["t.old"] },
                { "address": "t.far", "expressions": { "name": { "references": ["t.direct[0].id", "t.direct"] } } },
                { "address": "t.older" },
            ],
            "module_calls": { "m": { "depends_on": ["t.far"], "module": { "resources": [{ "address": "t.inner" }] } } },
        } });
        let ordering =
            Ordering::new(serde_json::from_value(configuration).ok(), std::iter::empty());
        let linked = ["t.direct", "t.far", "module.m[0].t.inner", "t.older", "t.old[1]"]
            .map(|new| ordering.links("t.old[0]", new));
        assert_eq!(linked, [true, true, true, false, false]);
    }
}
