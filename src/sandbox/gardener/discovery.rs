//! What `kubectl` asks before it can name a resource.

use serde_json::{Value, json};

use super::API_VERSION;

const GROUP: &str = "core.gardener.cloud";

pub fn document(path: &[&str]) -> Option<Value> {
    let version = json!({ "groupVersion": API_VERSION, "version": "v1beta1" });
    let group = json!({ "name": GROUP, "versions": [version], "preferredVersion": version });
    Some(match path {
        ["api"] => json!({ "kind": "APIVersions", "versions": ["v1"] }),
        ["apis"] => json!({ "apiVersion": "v1", "kind": "APIGroupList", "groups": [group] }),
        ["api", "v1"] => resources("v1", &[resource("Namespace", false, &["get"])]),
        ["apis", GROUP, "v1beta1"] => resources(
            API_VERSION,
            &[
                resource("Project", false, &["get"]),
                resource("Shoot", true, &["delete", "get", "list", "patch", "watch"]),
            ],
        ),
        _ => return None,
    })
}

fn resources(version: &str, all: &[Value]) -> Value {
    json!({ "apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": all })
}

fn resource(kind: &str, is_namespaced: bool, verbs: &[&str]) -> Value {
    let singular = kind.to_lowercase();
    json!({
        "name": format!("{singular}s"),
        "singularName": singular,
        "kind": kind,
        "namespaced": is_namespaced,
        "verbs": verbs,
    })
}
