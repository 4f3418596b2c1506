//! Create, replace and delete. A replace takes the body as it is, so what it omits is lost.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::api::{Outcome, Refusal};
use super::references::target;
use super::{Id, Object, POLICY, Tenant};
use crate::sandbox::time::Pace;

const POLICY_CHOICE: [&str; 3] =
    ["active_service_policies", "service_policies_from_namespace", "no_service_policies"];
const DDOS_CHOICE: [&str; 2] = ["ddos_policy_custom", "ddos_policy_none"];
const RULE_CHOICE: [&str; 5] =
    ["allow_all_requests", "deny_all_requests", "allow_list", "deny_list", "rule_list"];

fn require(condition: bool, message: &str) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(Refusal(400, message.into())) }
}

fn chosen(value: &Value, choice: &[&str]) -> usize {
    choice.iter().filter(|member| !value[**member].is_null()).count()
}

fn check_list(
    list: &[Value],
    namespace: &str,
    sizes: std::ops::RangeInclusive<usize>,
) -> Result<(), Refusal> {
    require(sizes.contains(&list.len()), &format!("the list must have {sizes:?} policies"))?;
    let distinct: BTreeSet<_> = list.iter().map(|reference| target(reference, namespace)).collect();
    require(distinct.len() == list.len(), "the policies must be unique")
}

pub fn set_active(tenant: &mut Tenant, namespace: &str, body: &Value, pace: Pace) -> Outcome {
    require(body.is_object(), "the body is not an object")?;
    let list = body["service_policies"].as_array().cloned().unwrap_or_default();
    check_list(&list, namespace, 0..=32)?;
    tenant.with_lag(namespace, pace, |tenant| {
        drop(tenant.namespaces.insert(namespace.into(), Some(list)))
    });
    Ok(json!({}))
}

pub fn create_policy(tenant: &mut Tenant, namespace: &str, body: &Value) -> Outcome {
    let name = body["metadata"]["name"].as_str().unwrap_or_default();
    require(!name.is_empty(), "metadata.name is required")?;
    require(chosen(&body["spec"], &RULE_CHOICE) == 1, "exactly one rule choice is required")?;
    let id = Id::at(POLICY, namespace, name);
    if tenant.objects.contains_key(&id) {
        return Err(Refusal(409, format!("{name} already exists")));
    }
    let object = tenant.add(POLICY, &format!("{namespace}/{name}"), body["spec"].clone());
    (object.metadata, object.created) = (body["metadata"].clone(), jiff::Timestamp::now());
    let object = object.clone();
    let read = tenant.read(&id, &object, "READ").unwrap_or_default();
    Ok(
        json!({"metadata": read["metadata"], "system_metadata": read["system_metadata"], "spec": read["spec"]}),
    )
}

pub fn replace(tenant: &mut Tenant, id: &Id, old: Object, body: &Value, pace: Pace) -> Outcome {
    let (metadata, mut spec) = (body["metadata"].clone(), body["spec"].clone());
    require(metadata.is_object() && spec.is_object(), "metadata and spec are required")?;
    let version = body["resource_version"].as_str().filter(|version| !version.is_empty());
    if tenant.quirks.enforces_versions
        && version.is_some_and(|version| version != old.version.to_string())
    {
        return Err(Refusal(409, "the object has been modified".into()));
    }
    if id.is_load_balancer() {
        require(chosen(&spec, &["host_name", "dns_info"]) == 0, "the spec has read-only fields")?;
        require(
            chosen(&spec["l7_ddos_protection"], &DDOS_CHOICE) <= 1,
            "two DDoS policy choices are set",
        )?;
        require(chosen(&spec, &POLICY_CHOICE) <= 1, "two service policy choices are set")?;
        if chosen(&spec, &POLICY_CHOICE) == 0 {
            spec["service_policies_from_namespace"] = json!({});
        }
        if let own @ Value::Object(_) = &spec["active_service_policies"] {
            check_list(
                own["policies"].as_array().map_or(&[], Vec::as_slice),
                &id.namespace,
                1..=16,
            )?;
        }
    }
    let new = Object { metadata, spec, version: old.version + 1, ..old };
    tenant.with_lag(&id.namespace, pace, |tenant| drop(tenant.objects.insert(id.clone(), new)));
    Ok(json!({}))
}

/// The flag counts only in the body.
pub fn delete(tenant: &mut Tenant, id: &Id, body: &Value, pace: Pace) -> Outcome {
    let checks = body["fail_if_referred"] == true || !tenant.quirks.deletes_what_is_used;
    if let Some(referrer) = tenant.referrers(id).first().filter(|_| checks) {
        let message = format!("{} is referred to by {} {}", id.name, referrer.kind, referrer.name);
        return Err(Refusal(tenant.quirks.refusal_status, message));
    }
    match tenant.objects.get_mut(id) {
        Some(object) if tenant.quirks.finalizes => object.deletion = object.deletion.or(Some(pace)),
        _ => drop(tenant.objects.remove(id)),
    }
    Ok(json!({}))
}
