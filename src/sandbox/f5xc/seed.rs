//! Fills a tenant: from a data file, or with any number of objects.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Id, POLICY, Tenant, references};

/// Described at the top of `assets/f5xc.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    active: BTreeMap<String, Vec<String>>,
    object: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    kind: String,
    path: String,
    #[serde(default)]
    description: String,
    policies: Option<Vec<String>>,
    owner: Option<(String, String)>,
    spec: serde_json::Map<String, Value>,
}

pub(in crate::sandbox) fn seed(tenant: &mut Tenant, text: &str) -> anyhow::Result<()> {
    let file: File = toml::from_str(text)?;
    tenant.add_built_ins();
    for mut entry in file.object {
        let own_list = entry.policies.map(|policies| json!({"policies": references(&policies)}));
        entry.spec.extend(own_list.map(|list| ("active_service_policies".into(), list)));
        let object = tenant.add(&entry.kind, &entry.path, entry.spec.into());
        object.metadata["description"] = entry.description.into();
        object.owner = entry.owner.map(|(kind, path)| Id::new(&kind, &path));
    }
    tenant
        .namespaces
        .extend(file.active.into_iter().map(|(name, list)| (name, Some(references(&list)))));
    Ok(())
}

impl Tenant {
    /// In each namespace, `each` load balancers with a policy of their own before `shared/allow-all`.
    pub fn fill(&mut self, namespaces: usize, each: usize) {
        self.add(POLICY, "shared/allow-all", json!({"allow_all_requests": {}}));
        for (team, app) in (0..namespaces).flat_map(|team| (0..each).map(move |app| (team, app))) {
            let (path, name) = (format!("team-{team}/app-{app}"), format!("app-{app}"));
            self.add(POLICY, &path, json!({"deny_list": {"default_action_next_policy": {}}}));
            self.add_load_balancer("http", &path, &[&name, "shared/allow-all"]);
        }
    }
}
