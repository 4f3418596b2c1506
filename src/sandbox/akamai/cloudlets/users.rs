//! The reverse look-ups, answered from the properties' rule trees.

use serde_json::{Value, json};

use super::{Family, Policy};
use crate::sandbox::akamai::properties::{Property, Referent};
use crate::sandbox::{Estate, Network};

fn visible(estate: &Estate) -> impl Iterator<Item = &Property> {
    estate
        .properties
        .values()
        .filter(|property| !(property.hidden && estate.cloudlets.quirks.hides_properties))
}

pub fn id_here(estate: &Estate, property: u64) -> u64 {
    property + estate.cloudlets.quirks.property_id_offset
}

/// Version 3 lists live versions only.
pub fn live_properties(estate: &Estate, policy: u64) -> Vec<Value> {
    let entry = |(property, network): (&Property, Network)| {
        let using = estate.versions_counted(property, Referent::SharedCloudlet(policy));
        let version = property.live_on(network).filter(|live| using.contains(live))?;
        Some(json!({
            "id": id_here(estate, property.id), "name": property.name, "groupId": property.group, "network": network, "version": version,
        }))
    };
    visible(estate)
        .flat_map(|property| Network::BOTH.map(|network| (property, network)))
        .filter_map(entry)
        .collect()
}

/// Version 2 lists whatever is associated, by an activation or by a rule, whether it uses the policy or not.
pub fn associations(estate: &Estate, policy: &Policy) -> Value {
    let using = |property: &Property, policy: &Policy| {
        estate.versions_counted(property, Referent::LegacyCloudlet(policy.id))
    };
    let is_associated = |property: &&Property| {
        let current = [
            property.latest(),
            property.live_on(Network::Staging),
            property.live_on(Network::Production),
        ];
        Network::BOTH.iter().any(|network| policy.is_associated(property.id, *network))
            || using(property, policy).iter().any(|number| current.contains(&Some(*number)))
    };
    let entry = |property: &Property| {
        let version = |number: Option<u64>| {
            let number = number?;
            let used = estate
                .cloudlets
                .of(Family::Legacy)
                .filter(|other| using(property, other).contains(&number));
            let names: Vec<_> = used.map(|other| &other.name).collect();
            Some(json!({"version": number, "referencedPolicies": names, "cloudletsOrigins": {}}))
        };
        let entry = json!({
            "id": id_here(estate, property.id), "name": property.name, "groupId": property.group,
            "newestVersion": version(property.latest()),
            "staging": version(property.live_on(Network::Staging)),
            "production": version(property.live_on(Network::Production)),
        });
        (property.name.clone(), entry)
    };
    visible(estate).filter(is_associated).map(entry).collect()
}
