//! Where Akamai's description of Property Manager is wrong or behind.

use serde_json::json;

use super::Exception;

pub const SPEC: &str = "akamai/papi-v1.json";

pub const EXCEPTIONS: &[Exception] = &[
    ("a validated tree has errors and warnings, as its description says and its schema does not", |spec| {
        for member in ["errors", "warnings"] {
            spec.allow_member("rules", member, json!({"type": "array"}));
        }
    }),
    ("refusals carry warnings and a messageId, and real ones lack most of what is required", |spec| {
        for status in ["400", "422"] {
            let refusal = &mut spec.at("post", "/properties/{propertyId}/activations")["responses"][status];
            refusal["content"]["application/problem+json"]["schema"] = json!({"required": ["type"]});
        }
    }),
    ("the last page's nextLink is null in Akamai's SDK", |spec| {
        spec.allow_member("totalItems", "nextLink", json!({"type": "string", "nullable": true}));
    }),
];
