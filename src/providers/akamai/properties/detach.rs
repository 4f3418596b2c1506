//! Plans the new versions in which a property lets go of targets, and their activations.

use std::collections::BTreeSet;

use super::{
    client::Validation,
    draft::Draft,
    rules::{Contents, Mention},
    task::{Edit, Seen, Task, Wanted},
};
use crate::model::{
    Action, Address, Fault, Freeing, Network, Reference, Step, StepId, Subject, text,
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
}

/// A behavior's options may hold secrets, so a diff shows only where it is and what it refers to.
pub fn diff_line(sign: char, mention: &Mention) -> String {
    let disabled = if mention.is_disabled { ", disabled" } else { "" };
    format!("{sign} {} ({}{disabled}) in {}", mention.behavior, mention.to, mention.path)
}

impl Draft<'_> {
    pub async fn detach(&mut self, references: &[&Reference]) -> Result<(), Fault> {
        let mut recipes = Vec::new();
        for network in Network::BOTH {
            let held = references.iter().filter(|reference| reference.hold.is_live(Some(network)));
            let remove: BTreeSet<_> = held.map(|reference| reference.to.address.clone()).collect();
            if remove.is_empty() {
                continue;
            }
            if let Some(base) = self.base_on(network, &remove).await? {
                Recipe::file(&mut recipes, base, remove, network);
            }
        }
        for recipe in &recipes {
            let named = references
                .iter()
                .map(|reference| &reference.to)
                .filter(|to| recipe.remove.contains(&to.address));
            self.detach_by(recipe, &named.collect()).await?;
        }
        let latest = self.standing.entry.latest_version;
        if !recipes.is_empty() && recipes.iter().all(|recipe| recipe.base != latest) {
            self.mind_the_draft().await;
        }
        Ok(())
    }

    /// The version to edit: the live one, or the one on its way if that has all there is to remove.
    async fn base_on(
        &mut self,
        network: Network,
        remove: &BTreeSet<Address>,
    ) -> Result<Option<u64>, Fault> {
        let standing = self.standing;
        let Some(flight) = standing.flight(network) else { return Ok(standing.live(network)) };
        if flight.activates() {
            let coming = self.api.contents(standing, flight.version).await?;
            if remove.iter().all(|object| coming.holds(object)) {
                self.mention_flight(network);
                return Ok(Some(flight.version));
            }
        }
        self.block(&format!(
            "has {} in flight on {network}, which changes what it holds; wait for it, then plan again",
            flight.name()
        ));
        Ok(None)
    }

    async fn detach_by(
        &mut self,
        recipe: &Recipe,
        targets: &BTreeSet<&Subject>,
    ) -> Result<(), Fault> {
        let Recipe { base, remove, networks } = recipe;
        let tree = self.api.tree(self.standing.entry.at(), *base, Validation::Full).await?;
        let contents = Contents::of(&tree.rules);
        if let Some(unseen) = targets.iter().find(|target| !contents.holds(&target.address)) {
            self.block(&format!(
                "is reported to use {unseen}, but version {base} has no behavior to remove; plan again"
            ));
            return Ok(());
        }
        let going: Vec<_> =
            contents.mentions.iter().filter(|mention| remove.contains(&mention.to)).collect();
        for Mention { to, behavior, path, is_locked, is_disabled, .. } in &going {
            if *is_locked {
                self.block(&format!(
                    "holds {to} in a locked behavior, in {path}; ask Akamai to unlock it"
                ));
            } else if behavior == "requestControl" && !is_disabled {
                let what = format!("will let in the requests that {to} turns away");
                self.caution(format!("traffic:{}:{to}", self.address()), &what);
            }
        }
        if !networks.contains(&Network::Staging) {
            self.notice(&format!(
                "does not try the edit of version {base} on staging, which keeps its own version"
            ));
        }
        let names = text::list(targets.iter().map(|target| &target.name));
        let mut awaited = networks.clone();
        awaited.retain(|network| self.standing.flight(*network).is_some());
        let summary = format!("Copy {} version {base} without {names}", self.name());
        let edit = self.add(Step {
            diff: going.iter().map(|mention| diff_line('-', mention)).collect(),
            targets: Vec::from_iter(remove.clone()),
            ..self.edit_step(recipe, awaited.clone(), summary)
        });
        let warnings = self.warn(tree.warnings.as_deref());
        for &network in networks {
            let mut task = self.activation(network, Wanted::MadeBy(edit.clone()));
            task.warnings = warnings.clone();
            task.replaces = awaited.contains(&network).then_some(*base);
            let free = |held: &Address| Freeing {
                holder: self.address(),
                held: Some(held.clone()),
                network: Some(network),
            };
            let summary =
                format!("Activate that copy of {} version {base} on {network}", self.name());
            self.add(Step {
                needs: vec![edit.clone()],
                targets: Vec::from_iter(remove.clone()),
                frees: remove.iter().map(free).collect(),
                ..self.network_step(Action::Activate, network, summary, Task::Activate(task))
            });
        }
        Ok(())
    }

    /// A property's edits go one after the other, so that each can recognise its own new version.
    pub fn edit_step(&self, recipe: &Recipe, awaited: Vec<Network>, summary: String) -> Step {
        let seen = Seen::new(self.standing, recipe.networks.clone());
        let task =
            Task::Edit(Edit { base: recipe.base, remove: recipe.remove.clone(), awaited, seen });
        let first = recipe
            .networks
            .first()
            .map_or_else(|| self.address(), |network| self.address().on(*network));
        let earlier = self.out.steps.iter().filter(|step| step.action == Action::Edit);
        Step {
            id: StepId::new(Action::Edit, &first),
            needs: earlier.map(|step| step.id.clone()).collect(),
            ..self.step(Action::Edit, self.address(), summary, task)
        }
    }

    /// Somebody's unreleased work is left as it is, and stops being the latest version.
    async fn mind_the_draft(&mut self) {
        let (entry, latest) = (&self.standing.entry, self.standing.entry.latest_version);
        if !self.standing.was_live(latest) {
            let author = self.api.author(entry.at(), latest).await;
            let what = format!(
                "has unreleased work by {author} in version {latest}. It is left untouched, but will no longer be the \
                 latest, and releasing it would undo this edit"
            );
            self.caution(format!("draft:{}", self.address()), &what);
        }
    }
}

/// For each target, every edit is saved before any is activated, and staging goes before production.
pub fn order(steps: &mut [Step]) {
    let others = steps.to_vec();
    let rank = |step: &Step| match step.action {
        Action::Edit => Some(0),
        Action::Activate if !step.frees.is_empty() => Some(1 + u8::from(step.production)),
        _ => None,
    };
    for step in steps {
        let is_related =
            |other: &&Step| other.object == step.object || other.shares_a_target_with(step);
        let earlier = others
            .iter()
            .filter(is_related)
            .filter(|other| rank(other).is_some() && rank(other) < rank(step));
        let needs: Vec<_> = earlier.map(|other| other.id.clone()).collect();
        step.needs.extend(needs);
    }
}
