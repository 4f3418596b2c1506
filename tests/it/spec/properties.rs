//! Where Akamai's description of Property Manager is wrong or behind.

use serde_json::json;

use super::{Exception, visit};

pub const SPEC: &str = "akamai/papi-v1.json";

pub const EXCEPTIONS: &[Exception] = &[
    ("a validated tree has errors and warnings, as its description says and its schema does not", |spec| {
        for member in ["errors", "warnings"] {
            spec.allow_member("rules", member, json!({"type": "array"}));
        }
    }),
    ("real refusals lack most of what is required, and have warnings or the gateway's members", |spec| {
        visit(&mut spec.document, &mut |content| {
            if let Some(problem) = content.get_mut("application/problem+json") {
                problem["schema"] = json!({"required": ["type"]});
            }
        });
    }),
    ("this copy leaves out the account switch key, which the gateway takes on every call", |spec| {
        let key = json!({"in": "query", "name": "accountSwitchKey", "schema": {"type": "string"}});
        for path in spec.document["paths"].as_object_mut().unwrap().values_mut() {
            let shared = path.as_object_mut().unwrap().entry("parameters").or_insert(json!([]));
            shared.as_array_mut().unwrap().push(key.clone());
        }
    }),
    ("the last page's nextLink is null in Akamai's SDK", |spec| {
        spec.allow_member("totalItems", "nextLink", json!({"type": "string", "nullable": true}));
    }),
];
