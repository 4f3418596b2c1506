//! The properties that use a policy: what the reverse look-ups name, checked against rule trees.

use futures::future::join_all;

use super::{
    SOURCE,
    client::Client,
    kinds::Key,
    policy::{Association, Phase, Policy, PropertyVersion},
    v3,
};
use crate::{
    model::{Address, Fault, Gap, Liveness, Network, Subject, Usage, Usages, text},
    providers::akamai::properties::{self, Candidate, PROPERTIES, Properties, listing},
};

/// What one look-up said, and the users that it named.
type Lead = (Usage, Vec<Candidate>);

pub async fn of(client: &Client, properties: &Properties, objects: &[Subject]) -> Usages {
    let ours = objects.iter().filter_map(|object| Some((Key::of(&object.address).ok()?, object)));
    let asked: Vec<_> = ours.map(|(key, object)| look_up(client, key, object)).collect();
    let (mut usages, candidates): (Usages, Vec<_>) = join_all(asked).await.into_iter().unzip();
    let mut candidates = candidates.concat();
    for candidate in &mut candidates {
        if let Some(property) = listing::named(properties, &candidate.property.name) {
            candidate.property = property;
        }
    }
    properties::users::confirm(properties, candidates, &mut usages).await;
    usages
}

async fn look_up(
    client: &Client,
    key: Key,
    object: &Subject,
) -> ((Address, Usage), Vec<Candidate>) {
    let read = if key.is_legacy() {
        client
            .policy(key)
            .await
            .map(|found| found.map(|policy| legacy(&policy, object)).unwrap_or_default())
    } else {
        client.list(key, "properties").await.parsed().map(|listed| shared(listed, object))
    };
    let (usage, candidates) = match read {
        Ok(lead) => lead,
        // Nothing can be hurt by removing what is gone.
        Err(_) if matches!(client.record(key).await, Ok(None)) => Lead::default(),
        Err(fault) => {
            (Usage { gaps: vec![unknown(object, &fault)], ..Usage::default() }, Vec::new())
        }
    };
    ((object.address.clone(), usage), candidates)
}

fn unknown(object: &Subject, fault: &Fault) -> Gap {
    let lost = format!("Not all properties that use {object} are known");
    Gap::in_object(SOURCE, &object.address, "properties", &lost, fault)
}

/// This API's ids of properties may not be Property Manager's, so the name stands for the id.
fn candidate(name: &str, version: Option<u64>, hold: Liveness, to: &Subject) -> Candidate {
    Candidate {
        property: Subject::new(Address::new(PROPERTIES.prefix, [name]), name),
        to: to.clone(),
        hold,
        version,
        is_exact: true,
    }
}

fn shared(listed: Vec<v3::Property>, object: &Subject) -> Lead {
    let live =
        |it: &v3::Property| candidate(&it.name, it.version, Liveness::on(it.network), object);
    let checked =
        vec![format!("Akamai lists {} for it", text::count(listed.len(), "live property version"))];
    (Usage { checked, ..Usage::default() }, listed.iter().map(live).collect())
}

fn legacy(policy: &Policy, object: &Subject) -> Lead {
    let active = policy.operations.iter().filter(|operation| operation.is(Phase::Live));
    let mut names =
        active.map(|operation| operation.property.as_deref().unwrap_or("an unnamed property"));
    let gap = names.find(|name| policy.association(name).is_none()).map(|name| {
        let why = format!("it is active for {name}, which the API client may not be able to see");
        unknown(object, &Fault::Denied(why))
    });
    let associated = text::count(policy.associations.len(), "associated property");
    let checked =
        vec![format!("Checked the policies named by the live and newest versions of {associated}")];
    let candidates = policy.associations.iter().flat_map(|property| uses(property, policy, object));
    (Usage { gaps: Vec::from_iter(gap), checked, ..Usage::default() }, candidates.collect())
}

/// An association alone is not use: a version of the property must name the policy.
fn uses(property: &Association, policy: &Policy, object: &Subject) -> Vec<Candidate> {
    let live =
        Network::BOTH.map(|network| (Liveness::on(network), property.live[network].as_ref()));
    let is_live = |number| {
        live.iter().any(|(_, version)| version.is_some_and(|version| version.number == number))
    };
    let dormant =
        (Liveness::Dormant, property.newest.as_ref().filter(|newest| !is_live(newest.number)));
    let using = |(hold, version): (Liveness, Option<&PropertyVersion>)| {
        let version = version.filter(|version| version.may_use(&policy.name))?;
        Some(candidate(&property.name, version.number, hold, object))
    };
    live.into_iter().chain([dormant]).filter_map(using).collect()
}
