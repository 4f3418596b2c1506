//! The plan deletes what the configuration keeps or creates again, and that does harm.

use super::{Context, holders};
use crate::{
    model::{Network, Sign, text},
    terraform::{Cause, Deletion, Effect, Fate, Loss, PlannedChange, Share, hand_over},
};

pub const RULE: &str = "still-wanted";

pub struct Harm {
    pub summary: String,
    losses: Vec<String>,
    cure: Vec<String>,
}

impl Harm {
    pub fn lines(self) -> Vec<String> {
        [vec![self.summary], self.losses, self.cure].concat()
    }
}

pub fn still_wanted(deletion: &Deletion<'_>, context: &Context<'_>) -> Option<Harm> {
    let Deletion { change, fate, .. } = deletion;
    let why = match fate {
        Fate::Gone | Fate::Unknown(..) => return None,
        Fate::Kept(other) if other.resource == change.resource => {
            "the current resource at that address is the same object".into()
        }
        Fate::Kept(other) if !other.effect.is_configured() => {
            format!("{} is forgotten so that it survives", other.resource)
        }
        Fate::Kept(other) => format!("{} still owns it", other.resource),
        Fate::KeptElsewhere(owner) if *owner.resource == *change.resource => {
            let owners = text::list(context.states.of(&owner.object));
            format!("not every state that has it is this plan's own: {owners}")
        }
        Fate::KeptElsewhere(owner) => format!("{owner} still owns it"),
        Fate::Moved(other) => format!("{} creates it again", other.resource),
        Fate::Replaced(_) => "that is a replacement, not a teardown".into(),
        Fate::Succeeded(other, hostname) => format!("{} takes {hostname} over", other.resource),
        Fate::NeededElsewhere(owner) => format!("{owner} needs it"),
        Fate::Needed(other) if other.effect.forgets() => {
            format!("{} is forgotten so that it survives, and needs it", other.resource)
        }
        Fate::Needed(other) => format!("{} stays, and needs it until the apply", other.resource),
    };
    if is_absent(deletion, context) || is_in_place_on_production(deletion) {
        return None;
    }
    let losses = losses(deletion, context);
    let summary = format!("The plan deletes it, but {why}");
    (!losses.is_empty()).then(|| Harm { summary, losses, cure: cure(deletion) })
}

/// Whether the deletion would do harm, supposing that the configuration still wants the object.
pub fn would_matter(deletion: &Deletion<'_>, context: &Context<'_>) -> bool {
    !is_absent(deletion, context) && !losses(deletion, context).is_empty()
}

fn network(deletion: &Deletion<'_>) -> Option<Network> {
    match deletion.claim.share {
        Share::Part(_, network) => network,
        _ => deletion.claim.object.as_activation().map(|(_, network)| network),
    }
}

/// Whether there is nothing to lose, or the loss is that of a whole object and reported there.
fn is_absent(deletion: &Deletion<'_>, context: &Context<'_>) -> bool {
    let object = deletion.claim.object.object();
    let is_gone = context
        .live
        .rows
        .get(&object)
        .is_some_and(|row| row.as_ref().is_none_or(|row| row.signs().contains(&Sign::Leaving)));
    is_gone
        || network(deletion).is_some_and(|network| {
            context.is_known_off(&object, network) || context.fates.contains_key(&object)
        })
}

/// Whether a production activation is replaced under the same resource address. The
/// `deactivates-production` hazard already reports that.
fn is_in_place_on_production(deletion: &Deletion<'_>) -> bool {
    let is_in_place = matches!(deletion.fate, Fate::Replaced(other) | Fate::Kept(other)
        if other.resource == deletion.change.resource);
    is_in_place && network(deletion) == Some(Network::Production)
}

/// What would be lost. With nothing, the deletion is harmless.
fn losses(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<String> {
    let Deletion { claim, change, fate, .. } = deletion;
    let successor = match fate {
        Fate::Moved(next) | Fate::Replaced(next) | Fate::Succeeded(next, _) => Some(*next),
        _ => None,
    };
    let what = match (claim.share, network(deletion)) {
        (Share::Part(part, _), Some(network)) => format!("its {part} on {network}"),
        (Share::Part(part, _), None) => format!("its {part}"),
        (_, Some(network)) => format!("its place on {network}"),
        (_, None) => "the object itself".into(),
    };
    let outright = format!("Lost: {what}, which nothing in this plan brings back");
    match change.resource_type.loss {
        Loss::Always(contents) => vec![format!("Lost: {contents}")],
        Loss::IfCreatedFirst => match successor {
            Some(next)
                if deletion.changes.iter().all(|it| context.planned.deletes_first(it, next)) =>
            {
                Vec::new()
            }
            Some(_) => vec![format!(
                "Lost: {what}, if the create comes first: that takes it over, and the delete then removes it"
            )],
            None => vec![outright],
        },
        Loss::WhileAway => match successor {
            Some(next) if change.is_destroyed_last() && !next.after.has(claim) => Vec::new(),
            Some(_) => vec!["Lost: its traffic, from the delete until its successor serves".into()],
            None => vec![outright],
        },
        Loss::WhileInUse => {
            let mut losses = uses(deletion, context);
            if matches!(
                fate,
                Fate::Kept(_) | Fate::KeptElsewhere(_) | Fate::Needed(_) | Fate::NeededElsewhere(_)
            ) && losses.is_empty()
                && !is_turning_away(deletion)
            {
                losses.push(outright);
            }
            losses
        }
    }
}

/// Whether the resource that depends on the deleted object switches to another one in this plan.
fn is_turning_away(deletion: &Deletion<'_>) -> bool {
    matches!(deletion.fate, Fate::Needed(other)
        if !other.effect.forgets()
            && other.after.object().is_none_or(|it| it.object() != deletion.claim.object))
}

/// Its networks and its users, less those that a `create_before_destroy` hands over first.
fn uses(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<String> {
    let Some(row) = context.row(&deletion.claim.object) else { return Vec::new() };
    let mut losses = Vec::new();
    for (network, presence) in row.presences() {
        let mut activations = context.planned.of(&row.address.on(network));
        let is_handed_over = deletion.change.is_destroyed_last()
            && activations.any(|it| it.deletes().is_some() && it.is_destroyed_last());
        if let Some(flight) = &presence.flight {
            losses.push(format!("Lost: its place on {network}, where it is {flight}"));
        } else if let Some(release) = presence.release().filter(|_| !is_handed_over) {
            losses.push(format!(
                "Lost: its place on {network}, where version {} is live",
                release.version
            ));
        }
    }
    let users = holders::in_the_way(deletion, context);
    losses.extend(users.iter().map(|it| format!("Lost: its use by {}", it.holder())));
    if !users.is_empty() {
        losses.extend(deletion.change.resource_type.if_in_use.map(str::to_owned));
    }
    losses
}

fn cure(deletion: &Deletion<'_>) -> Vec<String> {
    let change = deletion.change;
    let mut lines = Vec::from_iter(change.cause.as_ref().map(|cause| explain(cause, change)));
    let forget = hand_over::state_rm(&change.resource);
    match deletion.fate {
        Fate::Replaced(_) if change.deposed => lines.push(format!(
            "It is left over from a replacement. Once its successor serves, run: unmoor delete {}",
            deletion.claim.object.quoted()
        )),
        _ if change.deposed => lines.push(format!(
            "To keep it, run this, which forgets the current resource too, and import that again: {forget}"
        )),
        Fate::Moved(next) => lines.extend(move_to(next, change)),
        Fate::Replaced(next) if next.after.has(deletion.claim) => {
            lines.push(if change.resource_type.loss == Loss::IfCreatedFirst {
                "To keep it, take `create_before_destroy` off it, and off what depends on it".into()
            } else {
                format!("To keep it, undo that, or run this and import it again: {forget}")
            });
        }
        Fate::Replaced(_) => lines.push(format!(
            "To keep it, undo that. To have both until the new one serves, run: {forget}"
        )),
        _ => {
            lines.push(format!("To forget this address and keep the object, run: {forget}"));
            let block = hand_over::removed_block(&change.resource);
            if let Some(block) = block.filter(|_| change.effect == Effect::Delete) {
                lines.push("Or add:".into());
                lines.extend(block);
            }
        }
    }
    lines
}

fn explain(cause: &Cause, change: &PlannedChange) -> String {
    match cause {
        Cause::Attributes(paths) => {
            let paths = text::list(paths.iter().map(|path| format!("`{path}`")));
            format!("A change to {paths} forces the replacement")
        }
        Cause::Tainted => {
            format!("It is tainted; if it is sound, run: {}", hand_over::untaint(&change.resource))
        }
        Cause::Requested => "The plan was made with `-replace`".into(),
        Cause::Triggered => "Its `replace_triggered_by` forces the replacement".into(),
    }
}

/// A `moved` block needs one type at both ends, and a free address to move to.
fn move_to(next: &PlannedChange, change: &PlannedChange) -> Vec<String> {
    let is_one_type = next.resource_type.name == change.resource_type.name;
    if is_one_type && next.effect == Effect::Create {
        let block = hand_over::moved_block(&change.resource, &next.resource);
        return ["To keep it, add:".to_owned()].into_iter().chain(block).collect();
    }
    let occupied = hand_over::vacate(next).map(|command| {
        format!("{} holds another object, so free it first: {command}", next.resource)
    });
    let keep = if is_one_type {
        format!("To keep it, run: {}", hand_over::state_mv(&change.resource, &next.resource))
    } else {
        let forget = hand_over::state_rm(&change.resource);
        format!("To keep it, run this, and import it as {}: {forget}", next.resource)
    };
    occupied.into_iter().chain([keep]).collect()
}
