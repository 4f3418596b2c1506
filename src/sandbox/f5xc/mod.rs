//! An F5 Distributed Cloud tenant. Objects are kept as the JSON that was sent.

mod api;
mod audit;
mod references;
mod render;
mod seed;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

pub(super) use api::route;
pub use audit::AuditEntry;
pub(super) use seed::seed;

use super::time::Pace;

pub const POLICY: &str = "service_policy";
pub const SET: &str = "service_policy_set";
/// Where the built-ins are kept here. Replies spell it as [`Quirks`] says.
const BUILT_IN: &str = "ves-io-shared";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Id {
    /// From a kind and `NAMESPACE/NAME`.
    pub fn new(kind: &str, path: &str) -> Self {
        let (namespace, name) = path.split_once('/').unwrap_or(("default", path));
        Self::at(kind, namespace, name)
    }

    fn at(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    fn is_load_balancer(&self) -> bool {
        self.kind.ends_with("_loadbalancer")
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub uid: String,
    /// What `resource_version` is made from.
    pub version: u64,
    pub metadata: Value,
    pub spec: Value,
    pub owner: Option<Id>,
    pub created: Timestamp,
    /// Lists leave it out, and say so in `errors`.
    pub is_unlistable: bool,
    /// Set once it is deleted and a finalizer keeps it.
    deletion: Option<Pace>,
}

/// The ways in which a real tenant may differ, since nothing documents them.
#[derive(Clone, Debug)]
pub struct Quirks {
    /// For the delete of a policy in use: 400 or 409.
    pub refusal_status: u16,
    /// Without `fail_if_referred` in its body, a delete leaves dangling references.
    pub deletes_what_is_used: bool,
    pub referrers: Referrers,
    pub enforces_versions: bool,
    pub strips_secrets_from_forms: bool,
    /// Built-ins are in `ves-io-shared`, and not in `shared` of tenant `ves-io`.
    pub built_ins_have_own_namespace: bool,
    /// UDP load balancers and policy groups exist.
    pub has_newer_kinds: bool,
    /// A finalizer keeps a deleted policy for the propagation time.
    pub finalizes: bool,
    pub errors_are_text: bool,
}

/// What `referring_objects` names for a holder that has a generated set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referrers {
    Sets,
    Holders,
    Both,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            refusal_status: 409,
            deletes_what_is_used: true,
            referrers: Referrers::Sets,
            enforces_versions: true,
            strips_secrets_from_forms: false,
            built_ins_have_own_namespace: false,
            has_newer_kinds: true,
            finalizes: true,
            errors_are_text: false,
        }
    }
}

/// The default has the namespaces `shared` and `system`, and nothing in them.
#[derive(Clone)]
pub struct Tenant {
    pub id: String,
    pub token: String,
    pub quirks: Quirks,
    /// Each with its active list, if that was ever set.
    pub namespaces: BTreeMap<String, Option<Vec<Value>>>,
    /// The namespaces in which the caller has no role.
    pub denied: BTreeSet<String>,
    pub objects: BTreeMap<Id, Object>,
    /// Oldest first.
    pub audit_log: Vec<AuditEntry>,
    /// Generated sets as they were before an edit, until they catch up.
    lagging: BTreeMap<Id, (Object, Pace)>,
    serial: u64,
}

impl Default for Tenant {
    fn default() -> Self {
        Self {
            id: "example-outfitters-qwrtzplk".into(),
            token: format!("sandbox-{}", uuid::Uuid::new_v4().simple()),
            quirks: Quirks::default(),
            namespaces: ["shared", "system"].map(|name| (name.into(), None)).into(),
            denied: BTreeSet::new(),
            objects: BTreeMap::new(),
            audit_log: Vec::new(),
            lagging: BTreeMap::new(),
            serial: 0,
        }
    }
}

impl Tenant {
    /// Creates `NAMESPACE/NAME` under a new uid, and its namespace if need be.
    pub fn add(&mut self, kind: &str, path: &str, spec: Value) -> &mut Object {
        let id = Id::new(kind, path);
        if id.namespace != BUILT_IN {
            self.namespaces.entry(id.namespace.clone()).or_default();
        }
        self.serial += 1;
        let object = Object::new(&id, self.serial, spec);
        self.objects.entry(id).insert_entry(object).into_mut()
    }

    pub fn add_built_ins(&mut self) {
        self.add(POLICY, "ves-io-shared/ves-io-allow-all", json!({"allow_all_requests": {}}));
        self.add(POLICY, "ves-io-shared/ves-io-next-policy-set", json!({"rule_list": {}}));
    }

    /// With no policies, it inherits its namespace's. Each is `NAME` or `NAMESPACE/NAME`.
    pub fn add_load_balancer(
        &mut self,
        protocol: &str,
        path: &str,
        policies: &[&str],
    ) -> &mut Object {
        let name = path.rsplit('/').next().unwrap_or(path);
        let mut spec = json!({"domains": [format!("{name}.example.com")]});
        match policies {
            [] => spec["service_policies_from_namespace"] = json!({}),
            _ => spec["active_service_policies"] = json!({"policies": references(policies)}),
        }
        self.add(&format!("{protocol}_loadbalancer"), path, spec)
    }

    pub fn set_active(&mut self, namespace: &str, policies: &[&str]) {
        self.namespaces.insert(namespace.into(), Some(references(policies)));
    }

    /// Somebody's edit, which gives the object a new version.
    pub fn edit(&mut self, kind: &str, path: &str, change: impl FnOnce(&mut Object)) {
        if let Some(object) = self.objects.get_mut(&Id::new(kind, path)) {
            object.version += 1;
            change(object);
        }
    }

    pub fn get(&self, kind: &str, path: &str) -> Option<&Object> {
        self.objects.get(&Id::new(kind, path))
    }

    pub(super) fn settle(&mut self, propagation: super::Propagation) {
        let is_over = |pace: &mut Pace| {
            pace.follow(propagation);
            pace.is_over()
        };
        self.lagging.retain(|_, (_, pace)| !is_over(pace));
        self.objects.retain(|_, object| !object.deletion.as_mut().is_some_and(is_over));
    }
}

impl Object {
    fn new(id: &Id, serial: u64, spec: Value) -> Self {
        let age =
            Duration::from_secs(fastrand::Rng::with_seed(serial).u64(2 * 86_400..500 * 86_400));
        Self {
            uid: format!("5f1c0de0-0000-4000-8000-{serial:012x}"),
            version: 1,
            metadata: json!({
                "name": id.name, "namespace": id.namespace,
                "labels": {}, "annotations": {}, "description": "", "disable": false,
            }),
            spec,
            owner: None,
            created: Timestamp::now().checked_sub(age).unwrap_or_default(),
            is_unlistable: false,
            deletion: None,
        }
    }
}

/// References as a holder writes them, from `NAME` or `NAMESPACE/NAME`.
pub fn references(policies: &[impl AsRef<str>]) -> Vec<Value> {
    let reference = |policy: &str| match policy.split_once('/') {
        Some((BUILT_IN, name)) => json!({"name": name, "namespace": "shared", "tenant": "ves-io"}),
        Some((namespace, name)) => json!({"name": name, "namespace": namespace}),
        None => json!({"name": policy}),
    };
    policies.iter().map(|policy| reference(policy.as_ref())).collect()
}
