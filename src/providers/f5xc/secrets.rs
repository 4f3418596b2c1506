//! The secrets inside a load balancer, which belong in its backup and nowhere else.

use serde_json::Value;

/// Every member of a load balancer that the API types as a secret.
const SECRET_KEYS: [&str; 8] = [
    "private_key",
    "secret_value",
    "secret_key",
    "backup_key",
    "password",
    "token",
    "json_payload",
    "value",
];
/// What an inline secret begins with.
const INLINE: &str = "string:///";
const REDACTED: &str = "[redacted]";

pub fn redact(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with(INLINE) => *text = REDACTED.into(),
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(members) => {
            for (key, member) in members {
                if key.contains("secret_info") && !member.is_null() {
                    *member = REDACTED.into();
                }
                redact(member);
            }
        }
        _ => {}
    }
}

/// A refusal may quote the request.
pub fn scrub(message: &str) -> String {
    let word = |word| if str::contains(word, INLINE) { REDACTED } else { word };
    message.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// The path of a secret that arrived without its content. Sending that back would erase it.
pub fn find_stripped(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(at, item)| Some(format!("[{at}]{}", find_stripped(item)?))),
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            if SECRET_KEYS.contains(&key.as_str()) && member.is_object() && !has_content(member) {
                return Some(format!(".{key}"));
            }
            Some(format!(".{key}{}", find_stripped(member)?))
        }),
        _ => None,
    }
}

fn has_content(secret: &Value) -> bool {
    let is_filled =
        |path| secret.pointer(path).and_then(Value::as_str).is_some_and(|text| !text.is_empty());
    is_filled("/blindfold_secret_info/location") || is_filled("/clear_secret_info/url")
}
