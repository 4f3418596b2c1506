//! An object as each kind of reply shows it.

use serde_json::{Value, json};

use super::{BUILT_IN, Id, Object, Tenant, references::named_by};
use crate::sandbox::time::stamp;

impl Tenant {
    /// The tenant and the namespace that replies give an object.
    pub(super) fn place<'a>(&'a self, id: &'a Id) -> (&'a str, &'a str) {
        match id.namespace.as_str() {
            BUILT_IN if self.quirks.built_ins_have_own_namespace => ("ves-io", BUILT_IN),
            BUILT_IN => ("ves-io", "shared"),
            namespace => (&self.id, namespace),
        }
    }

    pub(super) fn item(&self, id: &Id, object: &Object, reports_fields: bool) -> Value {
        let ((tenant, namespace), metadata) = (self.place(id), &object.metadata);
        let mut item = json!({
            "tenant": tenant, "namespace": namespace, "name": id.name, "uid": object.uid,
            "labels": metadata["labels"], "annotations": metadata["annotations"],
            "description": metadata["description"], "disabled": metadata["disable"],
            "owner_view": self.owner_view(object),
            "metadata": null, "system_metadata": null, "get_spec": null,
        });
        if reports_fields {
            item["metadata"] = self.metadata(id, object);
            item["system_metadata"] = self.system_metadata(id, object);
            item["get_spec"] = read_spec(id, object);
        }
        item
    }

    /// Each format fills only its own members. `None` for a format that does not exist.
    pub(super) fn read(&self, id: &Id, object: &Object, format: &str) -> Option<Value> {
        let mut reply = json!({
            "create_form": null, "replace_form": null, "metadata": null, "system_metadata": null, "spec": null,
            "status": [], "referring_objects": [], "deleted_referred_objects": [], "disabled_referred_objects": [],
            "resource_version": object.version.to_string(),
        });
        let mut form = json!({"metadata": self.metadata(id, object), "spec": object.spec});
        match format.trim_start_matches("GET_RSP_FORMAT_") {
            "DEFAULT" | "0" | "READ" | "4" => {
                reply["metadata"] = self.metadata(id, object);
                reply["system_metadata"] = self.system_metadata(id, object);
                reply["spec"] = read_spec(id, object);
            }
            "FOR_CREATE" | "1" => {
                form["metadata"]["name"] = json!("");
                reply["create_form"] = form;
            }
            "FOR_REPLACE" | "2" => {
                if self.quirks.strips_secrets_from_forms {
                    strip_secrets(&mut form);
                }
                form["resource_version"] = json!("");
                reply["replace_form"] = form;
            }
            "STATUS" | "3" => {}
            "REFERRING_OBJECTS" | "5" => {
                reply["referring_objects"] = self.reported_referrers(id).into()
            }
            "BROKEN_REFERENCES" | "6" => {
                let gone = named_by(id, &object.spec)
                    .into_iter()
                    .filter(|it| !self.objects.contains_key(it));
                reply["deleted_referred_objects"] =
                    gone.map(|policy| self.reference(&policy)).collect();
            }
            _ => return None,
        }
        Some(reply)
    }

    fn metadata(&self, id: &Id, object: &Object) -> Value {
        let mut metadata = object.metadata.clone();
        metadata["namespace"] = self.place(id).1.into();
        metadata
    }

    fn system_metadata(&self, id: &Id, object: &Object) -> Value {
        let is_deleting = object.deletion.is_some();
        json!({
            "uid": object.uid,
            "tenant": self.place(id).0,
            "creation_timestamp": stamp(object.created),
            "modification_timestamp": null,
            "deletion_timestamp": is_deleting.then(|| stamp(jiff::Timestamp::now())),
            "finalizers": Vec::from_iter(is_deleting.then_some("ves.io/cleanup")),
            "creator_class": "prism",
            "creator_id": if id.namespace == BUILT_IN { "" } else { "release-pipeline@example.com" },
            "owner_view": self.owner_view(object),
        })
    }

    fn owner_view(&self, object: &Object) -> Value {
        object.owner.as_ref().map_or(Value::Null, |owner| {
            let uid = self.objects.get(owner).map_or("", |owner| &owner.uid);
            json!({"kind": owner.kind, "namespace": owner.namespace, "name": owner.name, "uid": uid})
        })
    }
}

/// Without its secrets, and with what only the server may set.
fn read_spec(id: &Id, object: &Object) -> Value {
    let mut spec = object.spec.clone();
    strip_secrets(&mut spec);
    if id.is_load_balancer() {
        spec["host_name"] = json!(format!("ves-io-{}.ac.vh.ves.io", object.uid));
        spec["dns_info"] = json!([{"ip_address": "192.0.2.10"}]);
    }
    spec
}

fn strip_secrets(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|key, _| !key.ends_with("_secret_info"));
            members.values_mut().for_each(strip_secrets);
        }
        Value::Array(items) => items.iter_mut().for_each(strip_secrets),
        _ => {}
    }
}
