//! Where Akamai's description of Property Manager is wrong or behind.

use serde_json::json;

use super::{Exception, SWITCH_KEY, visit};

pub const SPEC: &str = "akamai/papi-v1.json";

pub const EXCEPTIONS: &[Exception] = &[
    (
        "a validated tree has errors and warnings, as its description says and its schema does not",
        |spec| {
            for member in ["errors", "warnings"] {
                spec.allow_member("rules", member, json!({"type": "array"}));
            }
        },
    ),
    (
        "real refusals lack most of what is required, and have warnings or the gateway's members",
        |spec| {
            visit(&mut spec.document, &mut |content| {
                if let Some(problem) = content.get_mut("application/problem+json") {
                    problem["schema"] = json!({"required": ["type"]});
                }
            });
        },
    ),
    ("an include's activations are described in a second file", |spec| {
        const PATH: &str = "/includes/{includeId}/activations";
        let more = super::read("akamai/papi-v1-more.json");
        spec.document["paths"][PATH] = more["paths"][PATH].clone();
    }),
    ("its text lets modifiedSince do without a contract and a group", |spec| {
        for path in ["/properties", "/includes"] {
            for parameter in spec.at("get", path)["parameters"].as_array_mut().unwrap() {
                parameter["required"] = false.into();
            }
        }
    }),
    ("the changes to a bucket are described in the second file too", |spec| {
        const LIST: &str = "/properties/{propertyId}/hostname-activations";
        let more = super::read("akamai/papi-v1-more.json");
        for path in [LIST.to_owned(), format!("{LIST}/{{hostnameActivationId}}")] {
            spec.document["paths"][&path] = more["paths"][&path].clone();
        }
    }),
    SWITCH_KEY,
    ("Akamai's SDK and provider send a complianceRecord", |spec| {
        spec.allow_member("notifyEmails", "complianceRecord", json!({"type": "object"}));
    }),
    ("the last page's nextLink is null in Akamai's SDK", |spec| {
        spec.allow_member("totalItems", "nextLink", json!({"type": "string", "nullable": true}));
    }),
];
