//! In a restore, the versions that put back what a run detached, under the new ids.

use std::collections::BTreeSet;

use super::{
    Plan,
    backup::Backup,
    detach::{Recipe, diff_line},
    number,
    unlist::{self, Split},
};
use crate::{
    lifecycle::{Likeness, Reversal, Wanted},
    model::{Fault, Step},
    providers::akamai::properties::{
        Properties,
        patch::{digest, patch},
        rules::Contents,
    },
};

/// An earlier restore may have brought back some or all of what was detached.
pub async fn likeness(
    api: &Properties,
    plan: &Plan<'_, '_>,
    reversal: &Reversal<'_>,
    version: u64,
) -> Result<Likeness, Fault> {
    let (undoing, before) = (reversal.undoing, number(&reversal.before)?);
    let backup = Backup::read(&undoing.archive, plan.address)?;
    let now = plan.object().content(api, version).await?;
    let contents = Contents::of(&now.tree.rules);
    let mut lacks = reversal.detached.clone();
    let listed = Split::of(now.hostnames.clone().unwrap_or_default(), &unlist::names(&lacks));
    lacks.retain(|it| !contents.holds(undoing.renewed.current(it)) && !listed.has(it));
    let is_itself =
        reversal.wanted == Wanted::Existing(reversal.before.clone()) && version == before;
    let wanted = patch(&backup.tree(before)?.rules, &lacks, &undoing.renewed).rules;
    let is_copy = now.tree.digest() == digest(&wanted)
        && now.hostnames.clone()?
            == Split::of(backup.hostnames(before)?, &unlist::names(&lacks)).staying;
    Ok(if is_itself || is_copy { Likeness::Lacks(lacks) } else { Likeness::Other })
}

/// Plans a new version where the old one cannot simply be reactivated, because it refers to a
/// deleted id or to something that stays detached.
pub fn remake(plan: &mut Plan<'_, '_>, reversals: &mut [Reversal<'_>]) -> Result<(), Fault> {
    let Some(undoing) = reversals.first().map(|reversal| reversal.undoing) else { return Ok(()) };
    let backup = Backup::read(&undoing.archive, plan.address)?;
    let mut recipes = Vec::new();
    for reversal in reversals.iter().filter(|it| matches!(it.wanted, Wanted::Existing(_))) {
        let before = number(&reversal.before)?;
        let contents = Contents::of(&backup.tree(before)?.rules);
        if !reversal.leave_out.is_empty() || undoing.deleted.iter().any(|it| contents.holds(it)) {
            Recipe::file(&mut recipes, before, reversal.leave_out.clone(), reversal.network);
        }
    }
    for recipe in &recipes {
        let served: Vec<_> =
            reversals.iter_mut().filter(|it| recipe.networks.contains(&it.network)).collect();
        let Some(first) = served.first() else { continue };
        let back: BTreeSet<_> = first.detached.difference(&recipe.remove).collect();
        let mentions = Contents::of(&backup.tree(recipe.base)?.rules).mentions;
        let diff = mentions.iter().filter(|it| back.contains(&it.to)).map(|it| diff_line('+', it));
        let summary =
            format!("Copy {} version {}, following the new ids", plan.name(), recipe.base);
        let step =
            Step { diff: diff.collect(), ..first.claim(recipe.step(plan, Vec::new(), summary)) };
        let edit = plan.add(step);
        for reversal in served {
            reversal.wanted = Wanted::MadeBy(edit.clone());
        }
    }
    Ok(())
}
