//! What is still on a network when the plan deletes it for good.

use super::{Context, Cure, Danger};
use crate::{
    model::{Address, Capability, Change, Network, Severity, Subject, Verb, Want},
    terraform::{Deletion, Fate, Share},
};

pub fn still_active(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<Danger> {
    let is_teardown = deletion.claim.share == Share::Whole && !deletion.fate.is_wanted();
    let Some(row) = context.row(&deletion.claim.object).filter(|_| is_teardown) else {
        return Vec::new();
    };
    let mut dangers = Vec::new();
    for (network, presence) in row.presences() {
        let line = match (&presence.flight, presence.release()) {
            (Some(flight), _) => {
                format!("It is {flight} on {network}, so its delete will be refused")
            }
            (None, Some(release)) if !context.fates.contains_key(&row.address.on(network)) => {
                format!(
                    "Version {} is live on {network}, and the plan does not delete that activation",
                    release.version
                )
            }
            _ => continue,
        };
        let mut wants = Vec::new();
        let cure = match deactivate(&row.subject(), network, context, &mut wants) {
            Ok(()) => Cure::by(wants),
            Err(why) => Cure::Withheld(why),
        };
        dangers.push(Danger { rule: "still-active", severity: Severity::Warning, line, cure });
    }
    dangers
}

/// A holder that Terraform deletes as well must leave the network first, and so must be gone for
/// good too.
fn deactivate(
    object: &Subject,
    network: Network,
    context: &Context<'_>,
    wants: &mut Vec<Want>,
) -> Result<(), String> {
    let want = Want { object: object.clone(), change: Change::Deactivate(network) };
    if wants.contains(&want) {
        return Ok(());
    }
    if !context.kind(&object.address).is_some_and(|kind| kind.verbs.contains(&Verb::Deactivate)) {
        return Err(format!(
            "{object} cannot be deactivated from here; take it off {network} first"
        ));
    }
    wants.push(want);
    let usage = context.live.usages.get(&object.address);
    for reference in usage.into_iter().flat_map(|usage| usage.live(Some(network))) {
        let holder = &reference.from;
        match context.fates.get(&holder.address) {
            Some(Fate::Gone) if is_networked(&holder.address, context) => {
                deactivate(holder, network, context, wants)?;
            }
            Some(Fate::Gone) | None => {}
            Some(_) => {
                return Err(format!(
                    "{holder} uses {object}, and the configuration may still want that"
                ));
            }
        }
    }
    Ok(())
}

fn is_networked(object: &Address, context: &Context<'_>) -> bool {
    context.kind(object).is_some_and(|kind| kind.is(Capability::Networked))
}

/// For an activation, or another part of an object that lies on a network.
pub fn deactivates_production(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<Danger> {
    let object = deletion.claim.object.object();
    let subject = context.subject(&object);
    let what = match (deletion.claim.object.as_activation(), deletion.claim.share) {
        (Some((_, Network::Production)), _) => subject.to_string(),
        (None, Share::Part(part, Some(Network::Production))) => format!("the {part} of {subject}"),
        _ => return Vec::new(),
    };
    if context.is_known_off(&object, Network::Production) || context.fates.contains_key(&object) {
        return Vec::new();
    }
    vec![Danger {
        rule: "deactivates-production",
        severity: Severity::Critical,
        line: format!("Destroying it takes {what} off production, even where it is replaced"),
        cure: Cure::Manual,
    }]
}
