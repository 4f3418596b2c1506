//! What to tell Terraform after a run has changed something that it owns.

use std::collections::{BTreeMap, BTreeSet};

use super::{Mapping, ordering::block_of};
use crate::model::{
    Action, Address, Catalog, Expects, Network, Owner, Owners, Plan, Progress, Relation, RunState,
    Step, Subject, Verb, text,
};

/// A quoted string of Terraform's language, which is also how an address spells a key.
pub fn string(value: &str) -> String {
    let mut quoted = String::from('"');
    for c in value.replace("${", "$${").replace("%{", "%%{").chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if text::is_unprintable(c) => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Always in single quotes, since the address's own double quotes must survive the shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub fn state_rm(resource: &str) -> String {
    format!("terraform state rm {}", quoted(resource))
}

pub fn state_mv(from: &str, to: &str) -> String {
    format!("terraform state mv {} {}", quoted(from), quoted(to))
}

/// What frees the address of a resource that the plan replaces, for a move or an import. Its
/// object goes to an address without a configuration, so the next plan still deletes it.
pub fn vacate(change: &super::PlannedChange) -> Option<String> {
    if change.effect.forgets() {
        return Some(state_rm(&change.resource));
    }
    let name = change.resource.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let spare = format!("{}.old_{}", change.resource_type.name, name.trim_end_matches('_'));
    change.effect.deletes().then(|| state_mv(&change.resource, &spare))
}

pub fn untaint(resource: &str) -> String {
    format!("terraform untaint {}", quoted(resource))
}

pub fn import_command(resource: &str, id: &str) -> String {
    format!("terraform import {} {}", quoted(resource), quoted(id))
}

pub fn moved_block(from: &str, to: &str) -> [String; 4] {
    ["moved {".into(), format!("  from = {from}"), format!("  to   = {to}"), "}".into()]
}

/// `None` for one instance of a resource, since the block takes no keys. Without `destroy = false`
/// Terraform would destroy the object.
pub fn removed_block(from: &str) -> Option<[String; 4]> {
    let keep = "  lifecycle { destroy = false }";
    (block_of(from) == from)
        .then(|| ["removed {".into(), format!("  from = {from}"), keep.into(), "}".into()])
}

/// The lines of an `import` block, to the given resource or to one named after the object.
pub fn import_block(
    mapping: &Mapping,
    object: &Subject,
    resource: Option<&str>,
) -> Option<[String; 4]> {
    let (resource_type, id) = mapping.import(object)?;
    let network = object
        .address
        .as_activation()
        .map(|(_, network)| format!("_{network}"))
        .unwrap_or_default();
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let name: String = object.name.chars().map(plain).collect();
    let lead = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "_" };
    let to =
        resource.map_or_else(|| format!("{resource_type}.{lead}{name}{network}"), str::to_owned);
    Some(["import {".into(), format!("  to = {to}"), format!("  id = {}", string(&id)), "}".into()])
}

/// The addresses whose owners a step bears on.
fn affected(step: &Step) -> Vec<Address> {
    let mut addresses = vec![step.address.clone()];
    if step.address.as_activation().is_none() {
        addresses.extend(step.touches.iter().cloned());
    }
    if step.action == Action::Delete {
        addresses.extend(Network::BOTH.map(|network| step.address.on(network)));
    }
    addresses
}

/// What goes with an object that is deleted whole.
fn parts_deleted(step: &Step) -> impl Iterator<Item = &Address> {
    let is_whole =
        step.action == Action::Delete && step.address == step.object && step.removes.is_some();
    step.touches.iter().filter(move |part| is_whole && part.prefix() != step.object.prefix())
}

/// The version that is live at each activation's address.
pub type LiveVersions = BTreeMap<Address, String>;

/// Records in the plan who owns what it touches, and says where the next apply may undo it.
/// `live` is needed only for what the plan cancels.
pub fn annotate(plan: &mut Plan, owners: &Owners, live: &LiveVersions, catalog: Catalog) {
    let mut steps_at = BTreeMap::<_, Vec<_>>::new();
    for step in plan.steps.iter().filter(|step| step.action.writes()) {
        for address in affected(step) {
            steps_at.entry(address).or_default().push(step);
        }
    }
    for (address, steps) in steps_at {
        for owner in owners.of(&address) {
            let will_agree = steps.iter().all(|step| agrees_after(step, owner, live, catalog));
            if !will_agree {
                plan.notices.push(format!(
                    "Terraform manages {address} as {owner}; its next apply may undo this"
                ));
            }
            plan.owners.push(Owner { will_agree, ..owner.clone() });
        }
    }
}

/// Whether a step leaves the object as this owner's state has it.
fn agrees_after(step: &Step, owner: &Owner, live: &LiveVersions, catalog: Catalog) -> bool {
    let holds = |version: Option<&String>| match (&owner.expects, version) {
        (Expects::Version(stated), Some(version)) => **stated == **version,
        _ => false,
    };
    let parent = catalog.kind_of(&step.address).ok().and_then(|kind| kind.parent.as_ref());
    let is_version = parent.is_some_and(|parent| parent.relation == Relation::Version);
    match (step.action, &owner.expects) {
        // A confirmation has no place in the configuration of something that is about to go.
        (Action::Confirm, _) => true,
        (Action::Activate, _) => holds(step.activates.as_ref()),
        (Action::Cancel, _) => holds(live.get(&step.address)),
        (Action::Delete, _) if is_version => !holds(step.address.segments().last()),
        (_, Expects::Content(content)) => content.is_left_by(step, &owner.object),
        _ => false,
    }
}

/// What to run, and to change, after the steps that are done.
pub fn after(progress: &Progress, mapping: &Mapping) -> Vec<String> {
    if progress.plan.restores.is_some() {
        return after_restore(progress, mapping);
    }
    let (mut touched, mut void) = (BTreeSet::new(), BTreeSet::from_iter(progress.gone()));
    // A confirmation is only the first half of a delete.
    let matters = |step: &Step| step.action.writes() && step.action != Action::Confirm;
    for (step, _) in progress.steps().filter(|(step, now)| matters(step) && now.is_done()) {
        touched.extend(affected(step));
        if matches!(step.action, Action::Deactivate | Action::Delete) {
            void.insert(step.address.clone());
            void.extend(parts_deleted(step).cloned());
        }
    }
    let is_void =
        |owner: &&Owner| void.contains(&owner.object) || void.contains(&owner.object.object());
    let owners = progress
        .plan
        .owners
        .iter()
        .filter(|owner| !owner.will_agree && touched.contains(&owner.object));
    let (removed, edited): (Vec<_>, Vec<_>) = owners.partition(is_void);
    let (deposed, removed): (Vec<&Owner>, Vec<&Owner>) =
        removed.into_iter().partition(|owner| owner.deposed);

    let mut lines = Vec::new();
    for file in removed.iter().map(|owner| &owner.file).collect::<BTreeSet<_>>() {
        lines.push(format!("# For the state of {file}:"));
        let resources: BTreeSet<_> =
            removed.iter().filter(|o| o.file == *file).map(|owner| &owner.resource).collect();
        lines.extend(resources.into_iter().map(|resource| state_rm(resource)));
    }
    // A preparation follows the configuration, which has changed already.
    if !removed.is_empty() && progress.plan.verb != Verb::Prepare {
        lines.push(
            "# The configuration must change too, or the next apply creates these again.".into(),
        );
    }
    // A deposed object shares its address with the current one, which may be another object.
    for owner in deposed {
        if !removed.iter().any(|it| it.resource == owner.resource && it.file == owner.file) {
            lines.push(format!(
                "# Leave {owner} to the next apply; `state rm` would forget its successor too."
            ));
        }
    }
    lines.extend(
        edited
            .iter()
            .map(|owner| format!("# Make the same change in the configuration of {owner}.")),
    );
    if progress.state == RunState::Done {
        let new: Vec<_> =
            progress.plan.afterwards.iter().filter(|line| !lines.contains(line)).cloned().collect();
        lines.extend(new);
    }
    lines
}

fn after_restore(progress: &Progress, mapping: &Mapping) -> Vec<String> {
    let (renewed, plan) = (progress.renewed(), &progress.plan);
    let done = progress.steps().filter(|(step, now)| step.action.writes() && now.is_done());
    let served =
        |step: &Step| step.targets.iter().chain([&step.address]).cloned().collect::<Vec<_>>();
    let mut lines = Vec::new();
    for old in done.flat_map(|(step, _)| served(step)).collect::<BTreeSet<_>>() {
        let Some(target) = plan.targets.iter().find(|target| target.address == old.object()) else {
            continue;
        };
        let object = renewed.current(&target.address);
        let address =
            old.as_activation().map_or_else(|| object.clone(), |(_, network)| object.on(network));
        let owner = plan.owners.iter().find(|owner| owner.object == old);
        if owner.is_some() || renewed.has(&target.address) {
            let resource = owner.map(|owner| &*owner.resource);
            lines.extend(
                import_block(mapping, &Subject::new(address, &target.name), resource)
                    .into_iter()
                    .flatten(),
            );
        }
    }
    if !lines.is_empty() {
        lines.insert(
            0,
            "# To manage these with Terraform again, once the old entries are out of the state:"
                .into(),
        );
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_escaped_as_terraform_does_and_survives_the_shell() {
        let resource = format!("t.n[{}]", string("it's \"é\" \\ ${a} %{b}\n"));
        assert_eq!(resource, r#"t.n["it's \"é\" \\ $${a} %%{b}\n"]"#);
        assert_eq!(
            shlex::split(&state_rm(&resource)).unwrap(),
            ["terraform", "state", "rm", &resource]
        );
    }
}
