//! Projects in which one person confirms a deletion and another sends it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    client::{Client, dry_run_deletion},
    conventions::Refusal,
    shoot::{Shoot, or_default},
};
use crate::model::{Address, Fault};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Project {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    #[serde(deserialize_with = "or_default")]
    dual_approval_for_deletion: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    resource: String,
    #[serde(deserialize_with = "or_default")]
    selector: Selector,
    include_service_accounts: Option<bool>,
}

/// An empty one matches everything.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    #[serde(deserialize_with = "or_default")]
    match_labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_default")]
    match_expressions: Vec<Expression>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expression {
    key: String,
    operator: String,
    #[serde(deserialize_with = "or_default")]
    values: Vec<String>,
}

impl Spec {
    /// Whether dual approval applies to this user and these labels. The first entry for Shoots
    /// decides.
    fn binds(&self, labels: &BTreeMap<String, String>, user: &str) -> bool {
        let Some(rule) =
            self.dual_approval_for_deletion.iter().find(|rule| rule.resource == "shoots")
        else {
            return false;
        };
        let holds = |Expression { key, operator, values }: &Expression| match operator.as_str() {
            "In" => labels.get(key).is_some_and(|value| values.contains(value)),
            "NotIn" => labels.get(key).is_none_or(|value| !values.contains(value)),
            "Exists" => labels.contains_key(key),
            "DoesNotExist" => !labels.contains_key(key),
            _ => true,
        };
        let is_exempt = rule.include_service_accounts == Some(false)
            && user.starts_with("system:serviceaccount:");
        !is_exempt
            && rule.selector.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && rule.selector.match_expressions.iter().all(holds)
    }
}

/// Whether the caller is known to be unable to both confirm and delete. Where the Project cannot
/// be read, Gardener's refusal of the delete reveals the rule.
pub async fn binds_caller(client: &Client, shoot: &Shoot) -> Result<bool, Fault> {
    let Some(name) = client.project_of(&shoot.metadata.namespace).await? else { return Ok(false) };
    let Some(project) = client.project::<Project>(&name).await? else { return Ok(false) };
    Ok(project.spec.binds(&shoot.metadata.labels, &client.user().await?.unwrap_or_default()))
}

pub const SECOND_PERSON: &str = "needs a second person: under its project's dual approval, whoever \
                                 confirmed may not delete, so another identity must run the apply";

/// Whether the caller confirmed it and is therefore refused. A dry run tells even where the Project
/// cannot be read.
pub async fn refuses_caller(client: &Client, address: &Address) -> Result<bool, Fault> {
    let Some(shoot) = client.shoot(address).await? else { return Ok(false) };
    let reply = client.read(dry_run_deletion(address, &shoot.metadata.uid)?).await?;
    if reply.status.is_server_error() {
        return Err(Fault::Failed(client.api.explain(&reply)));
    }
    Ok(Refusal::of(&reply) == Some(Refusal::NeedsSecondPerson))
}

pub fn hand_over(address: &Address) -> String {
    format!(
        "its project needs a second person's approval, and whoever confirmed may not delete. \
         A colleague must run: unmoor delete {}",
        address.quoted()
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn binds(rules: Value, user: &str) -> bool {
        let spec: Spec =
            serde_json::from_value(json!({ "dualApprovalForDeletion": rules })).unwrap();
        spec.binds(&BTreeMap::from([("tier".into(), "gold".into())]), user)
    }

    #[test]
    fn selectors_match_as_kubernetes_does() {
        let on = |operator: &str, key: &str| json!({ "matchExpressions": [{ "key": key, "operator": operator, "values": ["gold"] }] });
        for (selector, expected) in [
            (json!({}), true),
            (json!({ "matchLabels": null }), true),
            (json!({ "matchLabels": { "tier": "gold" } }), true),
            (json!({ "matchLabels": { "tier": "tin" } }), false),
            (on("In", "tier"), true),
            (on("In", "zone"), false),
            (on("NotIn", "tier"), false),
            (on("NotIn", "zone"), true),
            (on("Exists", "zone"), false),
            (on("DoesNotExist", "zone"), true),
        ] {
            assert_eq!(
                binds(json!([{ "resource": "shoots", "selector": selector }]), "oncall"),
                expected,
                "{selector}"
            );
        }
    }

    #[test]
    fn the_first_entry_decides_and_may_exempt_service_accounts() {
        let rules = json!([{ "resource": "shoots", "includeServiceAccounts": false }, { "resource": "shoots" }]);
        assert!(binds(rules.clone(), "oncall"));
        assert!(!binds(rules, "system:serviceaccount:garden-shop:pipeline"));
        assert!(binds(
            json!([{ "resource": "shoots" }]),
            "system:serviceaccount:garden-shop:pipeline"
        ));
        assert!(!binds(json!([{ "resource": "projects" }]), "oncall"));
    }
}
