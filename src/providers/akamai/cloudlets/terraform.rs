//! Cloudlet policies in Terraform.

use super::kinds::{Family, Key};
use crate::{
    model::{Address, Network, Subject},
    providers::akamai::terraform::{TYPE_PREFIXES, activation, activation_type, number},
    terraform::{Attributes, Claim, Loss, ResourceType, Resources, Unclaimed},
};

const POLICY: &str = "akamai_cloudlets_policy";
const ACTIVATION: &str = "akamai_cloudlets_policy_activation";

pub const RESOURCES: Resources = Resources {
    type_prefixes: TYPE_PREFIXES,
    attributes: &["id", "policy_id", "is_shared", "network", "version"],
    types: &[
        ResourceType::new(POLICY, "cloudlet", Loss::WhileInUse, |it| {
            policy(it, "id").map(Claim::whole)
        })
        .described(|it| it.named()),
        activation_type(ACTIVATION, |it| activation(it, &policy(it, "policy_id")?)),
    ],
    import,
};

fn policy(it: Attributes<'_>, id: &str) -> Result<Address, Unclaimed> {
    let family = if it.0["is_shared"] == true { Family::Shared } else { Family::Legacy };
    Ok(Key { family, id: number(it, id, "")? }.address())
}

/// A policy is imported by its name.
fn import(Subject { address, name }: &Subject) -> Option<(&'static str, String)> {
    let id = Key::of(&address.object()).ok()?.id;
    match address.as_activation() {
        None => (!name.is_empty()).then(|| (POLICY, name.clone())),
        Some((_, Network::Staging)) => Some((ACTIVATION, format!("{id}:staging"))),
        Some((_, Network::Production)) => Some((ACTIVATION, format!("{id}:prod"))),
    }
}
