//! Plans the new versions in which a property lets go of targets, and their activations.

use std::collections::BTreeSet;

use super::{
    Options, Plan, content,
    edit::Edit,
    submit,
    unlist::{self, Split},
};
use crate::{
    lifecycle::{Precondition, Wanted},
    model::{Action, Address, Fault, Freeing, Network, Reference, Step, StepId, Subject, text},
    providers::akamai::properties::{
        Properties, cache,
        client::Validation,
        hostnames,
        rules::{Contents, Mention},
    },
};

/// One new version. Networks share it where they serve the same one and drop the same things.
pub struct Recipe {
    pub base: u64,
    pub remove: BTreeSet<Address>,
    pub networks: Vec<Network>,
}

impl Recipe {
    pub fn file(recipes: &mut Vec<Self>, base: u64, remove: BTreeSet<Address>, network: Network) {
        match recipes.iter_mut().find(|recipe| recipe.base == base && recipe.remove == remove) {
            Some(shared) => shared.networks.push(network),
            None => recipes.push(Self { base, remove, networks: vec![network] }),
        }
    }

    /// A property's edits go one after the other, so that each can recognise its own new version.
    pub fn step(&self, plan: &Plan<'_, '_>, awaited: Vec<Network>, summary: String) -> Step {
        let edit = Edit {
            options: Options { notify: Vec::new(), ..plan.options() },
            base: self.base,
            remove: self.remove.clone(),
            awaited,
            expects: Precondition::new(plan.history(), self.networks.clone()),
        };
        let first = self.networks.first().map(|network| plan.address.on(*network));
        let earlier = plan.out.steps.iter().filter(|step| step.action == Action::Edit);
        Step {
            id: StepId::new(Action::Edit, first.as_ref().unwrap_or(plan.address)),
            needs: earlier.map(|step| step.id.clone()).collect(),
            ..plan.step(Action::Edit, summary, edit)
        }
    }
}

/// A behavior's options may hold secrets, so a diff shows only where it is and what it refers to.
pub fn diff_line(sign: char, mention: &Mention) -> String {
    let disabled = if mention.is_disabled { ", disabled" } else { "" };
    format!("{sign} {} ({}{disabled}) in {}", mention.behavior, mention.to, mention.path)
}

pub async fn plan(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    references: &[&Reference],
) -> Result<(), Fault> {
    let mut recipes = Vec::new();
    for network in Network::BOTH {
        let held = references.iter().filter(|reference| reference.hold.is_live(Some(network)));
        let remove: BTreeSet<_> = held.map(|reference| reference.to.address.clone()).collect();
        if !remove.is_empty()
            && let Some(base) = base_on(api, plan, network, &remove).await?
        {
            Recipe::file(&mut recipes, base, remove, network);
        }
    }
    for recipe in &recipes {
        let named = references.iter().map(|reference| &reference.to);
        let named = named.filter(|to| recipe.remove.contains(&to.address)).collect();
        detach_by(api, plan, recipe, &named).await?;
    }
    if !recipes.is_empty() {
        mind_unknown_hostnames(api, plan).await;
    }
    let latest = plan.object().entry().latest_version;
    if !recipes.is_empty() && recipes.iter().all(|recipe| recipe.base != latest) {
        mind_the_draft(api, plan).await;
    }
    Ok(())
}

/// The backup would stop at them, so the plan asks first.
async fn mind_unknown_hostnames(api: &Properties, plan: &mut Plan<'_, '_>) {
    let object = plan.object();
    for version in object.standing.notable_versions() {
        if let Err(fault) = hostnames::of_version(api, object.entry(), version).await {
            let gap = content::unknown_hostnames(object.entry(), version, &fault);
            plan.out.cautions.push(gap.into());
        }
    }
}

/// The version to edit: the live one, or the one being activated if it has every reference to
/// remove.
async fn base_on(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    network: Network,
    remove: &BTreeSet<Address>,
) -> Result<Option<u64>, Fault> {
    let standing = &plan.object().standing;
    let Some(flight) = plan.history().flight(network) else { return Ok(standing.live(network)) };
    if flight.activates() {
        let version = super::number(&flight.version)?;
        let coming = cache::contents_of(api, standing, version).await?;
        let split = Split::of_version(api, plan, version, remove).await?;
        if remove.iter().all(|object| coming.holds(object) || split.has(object)) {
            return Ok(Some(version));
        }
    }
    plan.block(&format!(
        "has {flight} in flight on {network}, which changes what it holds; wait for it, then plan again"
    ));
    Ok(None)
}

async fn detach_by(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    recipe: &Recipe,
    targets: &BTreeSet<&Subject>,
) -> Result<(), Fault> {
    let Recipe { base, remove, networks } = recipe;
    let tree = api.tree(plan.object().entry().at(), *base, Validation::Full).await?;
    let contents = Contents::of(&tree.rules);
    let split = Split::of_version(api, plan, *base, remove).await?;
    let is_held = |object: &Address| contents.holds(object) || split.has(object);
    if let Some(unseen) = targets.iter().find(|target| !is_held(&target.address)) {
        plan.block(&format!(
            "is reported to use {unseen}, but version {base} has no behavior to remove; plan again"
        ));
        return Ok(());
    }
    split.guard_unlisted(plan, contents.serves_unlisted);
    let going: Vec<_> = contents.mentions.iter().filter(|it| remove.contains(&it.to)).collect();
    for Mention { to, behavior, path, is_locked, is_disabled, .. } in &going {
        if *is_locked {
            plan.block(&format!(
                "holds {to} in a locked behavior, in {path}; ask Akamai to unlock it"
            ));
        } else if behavior == "requestControl" && !is_disabled {
            let what = format!("will let in the requests that {to} turns away");
            plan.caution(format!("traffic:{}:{to}", plan.address), &what);
        }
    }
    if !networks.contains(&Network::Staging) {
        plan.notice(&format!(
            "does not try the edit of version {base} on staging, which keeps its own version"
        ));
    }
    let names = text::list(targets.iter().map(|target| &target.name));
    let mut awaited = networks.clone();
    awaited.retain(|network| plan.history().flight(*network).is_some());
    let summary = format!("Copy {} version {base} without {names}", plan.name());
    let edit = Step {
        diff: going.iter().map(|it| diff_line('-', it)).chain(split.diff('-')).collect(),
        targets: Vec::from_iter(remove.clone()),
        ..recipe.step(plan, awaited, summary)
    };
    let edit = plan.add(edit);
    let warnings = submit::show_warnings(plan, &tree);
    for &network in networks {
        let hostnames = (!split.going.is_empty()).then(|| unlist::digest(&split.staying));
        let options = Options { warnings: warnings.clone(), hostnames, ..plan.options() };
        let summary = format!("Activate that copy of {} version {base} on {network}", plan.name());
        let step = plan.activation(network, Wanted::MadeBy(edit.clone()), summary, options);
        let free = |held: &Address| Freeing {
            holder: plan.address.clone(),
            held: Some(held.clone()),
            network: Some(network),
        };
        let frees = remove.iter().map(free).collect();
        let targets = Vec::from_iter(remove.clone());
        let mut step = Step { needs: vec![edit.clone()], targets, frees, ..step };
        split.mark(&mut step, network);
        plan.add(step);
    }
    Ok(())
}

/// Warns if the latest version is somebody's unreleased draft, since our new version will displace
/// it as the latest.
async fn mind_the_draft(api: &Properties, plan: &mut Plan<'_, '_>) {
    let standing = &plan.object().standing;
    let latest = standing.entry.latest_version;
    if !standing.was_live(latest) {
        let editor = api.editor(standing.entry.at(), latest).await;
        let what = format!(
            "has unreleased work by {} in version {latest}. It is left untouched, but will no longer \
             be the latest, and releasing it would undo this edit",
            editor.as_deref().unwrap_or("somebody")
        );
        plan.caution(format!("draft:{}", plan.address), &what);
    }
}

/// For each target, every edit is saved before any is activated, and staging goes before production.
pub fn order(steps: &mut [Step]) {
    let rank = |step: &Step| match step.action {
        Action::Edit => Some(0),
        Action::Activate if !step.frees.is_empty() => Some(1 + u8::from(step.production)),
        _ => None,
    };
    let ranked: Vec<_> = steps.iter().filter(|step| rank(step).is_some()).cloned().collect();
    for step in steps {
        let is_related =
            |other: &&Step| other.object == step.object || other.shares_a_target_with(step);
        let earlier = ranked.iter().filter(is_related).filter(|other| rank(other) < rank(step));
        let needs: Vec<_> = earlier.map(|other| other.id.clone()).collect();
        step.needs.extend(needs);
    }
}
