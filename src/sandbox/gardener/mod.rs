//! A garden cluster: enough of a Kubernetes API server, with Gardener's admission rules.

mod access;
mod admission;
mod api;
mod discovery;
mod gardenlet;
mod seed;
mod watch;

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use serde_json::{Value, json};

pub use access::USERS;
pub(super) use api::{only_reads, route};
pub(super) use seed::seed;
pub use seed::shoot;
pub(super) use watch::Watch;

use super::{
    Reply,
    time::{Pace, stamp},
};

const API_VERSION: &str = "core.gardener.cloud/v1beta1";
/// How many changes a watch may be behind.
const HISTORY: usize = 1_000;

/// A namespace and a name.
type Key = (String, String);

#[derive(Clone, Default)]
pub struct Garden {
    /// By namespace.
    pub projects: BTreeMap<String, Project>,
    /// The namespaces and names of the Shoots that a ManagedSeed uses.
    pub managed_seeds: Vec<Key>,
    /// Whether Projects answer 404, as on a plain API server.
    pub hides_projects: bool,
    /// Bearer tokens and their users, beside each user's own from the kubeconfig.
    pub tokens: BTreeMap<String, String>,
    secret: access::Secret,
    shoots: BTreeMap<Key, Value>,
    revision: u64,
    history: VecDeque<Change>,
    /// When it finished each deletion, which an event says for an hour.
    deleted: BTreeMap<Key, Timestamp>,
    /// The deletions that the gardenlet is working on.
    deleting: BTreeMap<Key, Pace>,
}

#[derive(Clone, Default)]
pub struct Project {
    pub name: String,
    /// Whether the user `member` belongs to it.
    pub has_member: bool,
    /// Whether every Shoot in it needs dual approval.
    pub dual_approval: bool,
}

#[derive(Clone)]
struct Change {
    revision: u64,
    namespace: String,
    /// A line of a watch.
    event: String,
}

fn key(namespace: &str, name: &str) -> Key {
    (namespace.into(), name.into())
}

fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

impl Garden {
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Value> {
        self.shoots.get(&key(namespace, name))
    }

    pub fn shoots(&self) -> impl Iterator<Item = &Value> {
        self.shoots.values()
    }

    /// Creates a Shoot under a new uid, and its project if that is new.
    pub fn add(&mut self, mut shoot: Value) {
        let key = key(text(&shoot, "/metadata/namespace"), text(&shoot, "/metadata/name"));
        let name = key.0.trim_start_matches("garden-").into();
        self.projects.entry(key.0.clone()).or_insert(Project { name, ..Project::default() });
        merge(
            &mut shoot,
            &json!({ "metadata": { "uid": uuid::Uuid::new_v4().to_string(), "generation": 1 } }),
        );
        self.remove(&key.0, &key.1);
        self.store(key, shoot);
    }

    /// A merge patch by a controller, which no admission rule stops.
    pub fn patch(&mut self, namespace: &str, name: &str, patch: &Value) {
        let Some(before) = self.get(namespace, name) else { return };
        let mut after = before.clone();
        merge(&mut after, patch);
        if after != *before {
            self.store(key(namespace, name), after);
        }
    }

    /// As when its finalizer goes.
    pub fn remove(&mut self, namespace: &str, name: &str) {
        self.deleting.remove(&key(namespace, name));
        if let Some(mut shoot) = self.shoots.remove(&key(namespace, name)) {
            self.announce("DELETED", &mut shoot);
        }
    }

    /// Makes every watch and continue token too old, as compaction does.
    pub fn compact(&mut self) {
        self.revision += 1;
        self.history.clear();
    }

    fn store(&mut self, key: Key, mut shoot: Value) {
        self.announce(
            if self.shoots.contains_key(&key) { "MODIFIED" } else { "ADDED" },
            &mut shoot,
        );
        self.shoots.insert(key, shoot);
    }

    fn announce(&mut self, kind: &str, shoot: &mut Value) {
        self.revision += 1;
        merge(shoot, &json!({ "metadata": { "resourceVersion": self.revision.to_string() } }));
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        let (namespace, event) = (
            text(shoot, "/metadata/namespace").into(),
            format!("{{\"type\":\"{kind}\",\"object\":{shoot}}}\n"),
        );
        self.history.push_back(Change { revision: self.revision, namespace, event });
    }

    fn remembers(&self, revision: u64) -> bool {
        revision >= self.history.front().map_or(self.revision, |oldest| oldest.revision - 1)
    }
}

/// RFC 7386.
pub fn merge(target: &mut Value, patch: &Value) {
    let Some(members) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    let Some(object) = target.as_object_mut() else { return };
    for (name, value) in members {
        match value {
            Value::Null => drop(object.shift_remove(name)),
            value => merge(object.entry(name).or_insert(Value::Null), value),
        }
    }
}

fn operation(kind: &str, state: &str, progress: u64, description: &str, at: Timestamp) -> Value {
    json!({
        "type": kind, "state": state, "progress": progress, "description": description,
        "lastUpdateTime": stamp(at),
    })
}

/// An error as Kubernetes words it.
pub fn status(code: u16, reason: &str, message: &str) -> Reply {
    let status = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
        "message": message, "reason": reason, "code": code,
    });
    Reply::of_json(code, &status)
}
