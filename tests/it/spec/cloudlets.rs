//! Where Akamai's descriptions of the Cloudlets APIs are wrong or behind.

use serde_json::{Map, Value, json};

use super::{Exception, Spec, visit};

pub const LEGACY: &str = "akamai/cloudlets-v2.json";
pub const SHARED: &str = "akamai/cloudlets-v3.json";

const PROPERTIES: &str = "/policies/{policyId}/properties";

pub const LEGACY_EXCEPTIONS: &[Exception] = &[
    ("Akamai's SDK pages policies and versions", |spec| {
        for template in ["/policies", "/policies/{policyId}/versions"] {
            let parameters = spec.at("get", template)["parameters"].as_array_mut().unwrap();
            parameters.extend(
                ["offset", "pageSize"]
                    .map(|name| parameter("query", name, json!({"type": "integer"}))),
            );
        }
    }),
    ("only Akamai's SDK removes an association", |spec| {
        *spec.at("delete", "/policies/{policyId}/properties/{propertyId}") = json!({
            "parameters": [
                parameter("path", "policyId", json!({"type": "integer"})),
                parameter("path", "propertyId", json!({"type": "integer"})),
                parameter("query", "async", json!({"type": "boolean"})),
                parameter("query", "network", json!({"enum": ["staging", "prod"]})),
                parameter("query", "accountSwitchKey", json!({"type": "string"})),
            ],
            "responses": {"204": {}},
        });
    }),
    ("the spec's own example, and the SDK, have a map of properties by name", |spec| {
        let entry = json!({"required": ["name", "groupId", "newestVersion"]});
        spec.at("get", PROPERTIES)["responses"]["200"]["content"]["application/json"]["schema"] =
            json!({"type": "object", "additionalProperties": entry});
    }),
    ("statuses are lower case in the spec's prose and in the SDK", |spec| {
        visit(&mut spec.document, &mut |schema| {
            if let Some(words) = schema.get_mut("enum").and_then(Value::as_array_mut)
                && words.contains(&json!("DEACTIVATED"))
            {
                words.extend(
                    ["inactive", "pending", "active", "failed", "deactivated"].map(Value::from),
                );
            }
        });
    }),
    ("the SDK sends matchRuleFormat, as replies spell it", |spec| {
        for (method, template) in [
            ("post", "/policies/{policyId}/versions"),
            ("put", "/policies/{policyId}/versions/{version}"),
        ] {
            let schema = &mut spec.at(method, template)["requestBody"]["content"]["application/json"]
                ["schema"];
            schema["properties"]["matchRuleFormat"] = json!({"type": "string"});
            schema["required"] = json!(["description"]);
        }
    }),
    ("a policy requires createdDate, and has only createDate", |spec| {
        visit(&mut spec.document, &mut |schema| {
            if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
                required.retain(|name| name != "createdDate");
            }
        });
    }),
    ("the spec's own example has a null activatedBy", |spec| nullable(spec, "activatedBy")),
    ("rules are opaque here, and their schemas overlap", opaque_rules),
];

pub const SHARED_EXCEPTIONS: &[Exception] = &[
    ("an entry of errors both requires and forbids a list of errors", |spec| {
        spec.allow_member(
            "errors",
            "errors",
            json!({"type": "array", "items": {"required": ["title"]}}),
        );
    }),
    ("rules are opaque here, and their schemas overlap", opaque_rules),
];

fn parameter(place: &str, name: &str, schema: Value) -> Value {
    json!({"in": place, "name": name, "schema": schema})
}

fn nullable(spec: &mut Spec, name: &str) {
    visit(&mut spec.document, &mut |object: &mut Map<String, Value>| {
        if let Some(member) = object.get_mut("properties").and_then(|members| members.get_mut(name))
        {
            member["nullable"] = true.into();
        }
    });
}

fn opaque_rules(spec: &mut Spec) {
    spec.allow_member("matchRules", "matchRules", json!({"type": "array"}));
}
