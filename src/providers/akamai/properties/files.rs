//! A version's rule tree and hostnames, made fit for a screen. Options hold keys and credentials.

use serde_json::Value;

use super::{
    Id, Properties,
    client::Validation,
    hostnames::{self, Hostname},
};
use crate::model::{Address, Fault, FileText, VersionFile};

/// Parts of the names of options whose text may be a secret. Opaque XML may hold anything.
const SECRET_NAMES: [&str; 11] = [
    "key",
    "secret",
    "token",
    "passw",
    "passphrase",
    "salt",
    "nonce",
    "credential",
    "headervalue",
    "variablevalue",
    "xml",
];
/// A rule that names one of these compares or sets a `value` that is often a shared secret.
const CARRIERS: [&str; 5] =
    ["headerName", "cookieName", "parameterName", "variableName", "sensitive"];

pub(super) async fn names(api: &Properties, address: &Address) -> Result<Vec<String>, Fault> {
    let versions = api.versions(Id::exact(address)?.into()).await?;
    Ok(versions.iter().rev().map(|version| version.property_version.to_string()).collect())
}

pub(super) async fn of_version(
    api: &Properties,
    address: &Address,
    version: &str,
) -> Result<Vec<VersionFile>, Fault> {
    let number = version
        .parse()
        .map_err(|_| Fault::Failed(format!("`{version}` is not a version number")))?;
    let id = Id::exact(address)?;
    let request = super::At::from(id).rules(number, Validation::Skip);
    let mut rules: Value = api.api.raw(request).await?.member("rules")?;
    rules.sort_all_objects();
    let original = rules.to_string();
    mask(&mut rules, false);
    let shown = FileText::Text(format!("{rules:#}\n"));
    let mut files = vec![VersionFile::new("rules.json", original.as_bytes(), shown)];
    if matches!(id, Id::Property(_))
        && let Some(entry) = api.entry(id.into()).await?
    {
        let hostnames = hostnames::of_version(api, &entry, number).await?;
        let lines: Vec<_> = hostnames.iter().map(hostname_line).collect();
        let listed = lines.concat();
        files.push(VersionFile::new(
            "hostnames",
            listed.as_bytes(),
            FileText::Text(listed.clone()),
        ));
    }
    Ok(files)
}

fn hostname_line(hostname: &Hostname) -> String {
    format!("{} → {}\n", hostname.name, hostname.edge.as_deref().unwrap_or("-"))
}

fn mask(value: &mut Value, is_secret: bool) {
    match value {
        Value::String(text) if is_secret && !text.is_empty() => *text = "[masked]".into(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, is_secret)),
        Value::Object(members) => {
            let carries =
                CARRIERS.iter().any(|name| members.get(*name).is_some_and(|it| *it != false));
            for (name, member) in members {
                let name = name.to_lowercase();
                let is_named = SECRET_NAMES.iter().any(|part| name.contains(part))
                    && !name.starts_with("cachekey");
                mask(member, is_secret || is_named || carries && name.contains("value"));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_masked_and_the_rest_is_left() {
        let tree = |secret: &str| {
            json!({
                "variables": [{"value": secret, "sensitive": true}, {"value": "blue", "sensitive": false}],
                "criteria": [{"name": "requestHeader", "options": {"headerName": "X-Auth", "values": [secret]}}],
                "behaviors": [
                    {"name": "verifyTokenAuthorization", "options": {"key": secret, "salt": secret}},
                    {"name": "modifyOutgoingRequestHeader", "options": {"newHeaderValue": secret}},
                    {"name": "origin", "options": {"cacheKeyHostname": "ORIGIN_HOSTNAME"}},
                ],
            })
        };
        let mut masked = tree("planted");
        mask(&mut masked, false);
        assert_eq!(masked, tree("[masked]"));
    }
}
