//! Properties and includes in Terraform.

use serde_json::Value;

use super::{kinds::Id, rules::Contents};
use crate::{
    findings::hazards::{Context, Cure, Danger},
    model::{Address, Expects, PerNetwork, Severity, Subject},
    providers::akamai::{
        edge_hostnames,
        terraform::{TYPE_PREFIXES, activation, activation_type, network, number},
        wire_name,
    },
    terraform::{
        Attributes, Claim, Deletion, Description, Loss, ResourceType, Resources, Share, Unclaimed,
        hand_over,
    },
};

const PROPERTY: &str = "akamai_property";
const ACTIVATION: &str = "akamai_property_activation";

pub const RESOURCES: Resources = Resources {
    type_prefixes: TYPE_PREFIXES,
    attributes: &[
        "id",
        "property_id",
        "include_id",
        "network",
        "version",
        "staging_version",
        "production_version",
    ],
    types: &[
        ResourceType::new(PROPERTY, "property", Loss::WhileInUse, claim_property)
            .described(describe),
        ResourceType::new("akamai_property_bootstrap", "property", Loss::WhileInUse, |it| {
            property(it, "id").map(Claim::whole)
        })
        .described(describe),
        activation_type(ACTIVATION, |it| activation(it, &property(it, "property_id")?)),
        ResourceType::new(
            "akamai_property_hostname_bucket",
            "property",
            Loss::IfCreatedFirst,
            |it| {
                let share = Share::Part("hostnames", Some(network(it)?));
                Ok(Claim { share, ..Claim::whole(property(it, "property_id")?) })
            },
        )
        .described(describe),
        ResourceType::new("akamai_property_include", "include", Loss::WhileInUse, |it| {
            include(it, "id").map(Claim::whole)
        })
        .described(describe),
        activation_type("akamai_property_include_activation", |it| {
            activation(it, &include(it, "include_id")?)
        }),
    ],
    import,
};

fn property(it: Attributes<'_>, name: &str) -> Result<Address, Unclaimed> {
    Ok(Id::Property(number(it, name, "prp_")?).address())
}

fn include(it: Attributes<'_>, name: &str) -> Result<Address, Unclaimed> {
    Ok(Id::Include(number(it, name, "inc_")?).address())
}

/// With `property_id` set, a bootstrap resource owns it, and destroying this one deletes nothing.
fn claim_property(it: Attributes<'_>) -> Result<Claim, Unclaimed> {
    let is_bootstrapped = it.text("property_id").is_some();
    let version = |network| it.text(&format!("{network}_version"))?.parse().ok();
    Ok(Claim {
        object: property(it, "property_id")?,
        share: if is_bootstrapped { Share::Nothing } else { Share::Whole },
        expects: Expects::LastRefreshed(Box::new(PerNetwork::from_fn(version))),
    })
}

fn describe(it: Attributes<'_>) -> Description {
    let listed = it.list("hostnames").filter_map(|hostname| hostname.text("cname_from"));
    let in_bucket = it.0["hostnames"].as_object().into_iter().flat_map(|map| map.keys().cloned());
    let tree: Value =
        it.text("rules").and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
    let mentions = tree["rules"].as_object().map(Contents::of).unwrap_or_default().mentions;
    let edges = it.list("hostnames").filter_map(|hostname| hostname.text("cname_to"));
    let edges = edges.map(|name| edge_hostnames::subject(&name.to_lowercase()).address);
    Description {
        is_opaque: tree.is_null() && it.text("rules").is_some(),
        hostnames: listed.chain(in_bucket).map(|hostname| hostname.to_lowercase()).collect(),
        refers_to: mentions.into_iter().map(|mention| mention.to).chain(edges).collect(),
        ..it.named()
    }
}

/// An include's import needs its contract and group, which its address lacks.
fn import(Subject { address, .. }: &Subject) -> Option<(&'static str, String)> {
    let id @ Id::Property(_) = Id::of(&address.object())? else { return None };
    Some(match address.as_activation() {
        None => (PROPERTY, id.to_string()),
        Some((_, network)) => (ACTIVATION, format!("{id}:{}", wire_name(network))),
    })
}

pub fn already_inactive(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<Danger> {
    let change = deletion.change;
    let is_off = |(object, network)| context.is_known_off(&object, network);
    if change.resource_type.name != ACTIVATION
        || !deletion.claim.object.as_activation().is_some_and(is_off)
    {
        return Vec::new();
    }
    let advice = if change.deposed {
        "`state rm` would forget its successor too; import that again afterwards".into()
    } else {
        format!("Run: {}", hand_over::state_rm(&change.resource))
    };
    let line = format!(
        "It is no longer live, so Terraform would retry for an hour, holding the state lock. {advice}"
    );
    vec![Danger { rule: "already-inactive", severity: Severity::Warning, line, cure: Cure::Manual }]
}
