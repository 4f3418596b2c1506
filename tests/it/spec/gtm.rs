//! Where Akamai's description of GTM is wrong or behind.

use serde_json::json;

use super::Exception;

pub const SPEC: &str = "akamai/gtm-v1.json";

pub const EXCEPTIONS: &[Exception] = &[
    ("the schema of the list of domains is another object's, as its example shows", |spec| {
        let items = json!({"type": "array", "items": {"required": ["name"]}});
        spec.at("get", "/domains")["responses"]["200"]["content"]["application/json"]["schema"] =
            json!({"required": ["items"], "properties": {"items": items}});
    }),
    ("Akamai's SDK reads static records from the list of properties", |spec| {
        spec.allow_member("trafficTargets", "staticRRSets", json!({"type": "array"}));
    }),
];
