//! What the resources of Akamai's Terraform provider have in common.

use crate::{
    model::{ACTIVATION, Address, Expects, Network},
    terraform::{Attributes, Claim, Loss, ResourceType, Unclaimed},
};

pub const TYPE_PREFIXES: &[&str] = &["akamai_"];

/// From the named attribute or else from `id`, which is `42`, `prp_42` or `42:STAGING`.
pub fn number(it: Attributes<'_>, name: &str, prefix: &str) -> Result<u64, Unclaimed> {
    let read = |name| {
        let text = it.text(name)?;
        let id: u64 = text.split(':').next()?.trim_start_matches(prefix).parse().ok()?;
        (id != 0).then_some(id)
    };
    read(name).or_else(|| read("id")).ok_or(Unclaimed::Unidentified)
}

/// In any of the spellings that the provider accepts.
pub fn network(it: Attributes<'_>) -> Result<Network, Unclaimed> {
    let in_id = || Some(it.text("id")?.rsplit_once(':')?.1.to_owned());
    match it.text("network").or_else(in_id).unwrap_or_default().to_lowercase().as_str() {
        "staging" | "stage" | "stag" | "s" => Ok(Network::Staging),
        "production" | "prod" | "p" => Ok(Network::Production),
        _ => Err(Unclaimed::Unidentified),
    }
}

pub fn version(it: Attributes<'_>) -> Expects {
    it.text("version").map_or(Expects::Nothing, |version| Expects::Version(version.into()))
}

pub fn activation(it: Attributes<'_>, object: &Address) -> Result<Claim, Unclaimed> {
    Ok(Claim { expects: version(it), ..Claim::whole(object.on(network(it)?)) })
}

/// Creating an activation that is already live changes nothing, but destroying one deactivates it.
pub const fn activation_type(
    name: &'static str,
    claim: fn(Attributes<'_>) -> Result<Claim, Unclaimed>,
) -> ResourceType {
    ResourceType::new(name, ACTIVATION, Loss::IfCreatedFirst, claim)
}
