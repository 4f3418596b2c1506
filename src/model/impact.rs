//! Who a plan affects, beyond the users that its references name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Catalog, Caution, Dependents, Liveness, Network, Plan, Subject, Verb, text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "affects", rename_all = "kebab-case")]
pub enum Impact {
    /// Only the users named in the plan's references.
    #[default]
    Users,
    /// Whoever on the internet looks a target up.
    Public,
    /// The plan removes nothing, so every user gets the version that is live afterwards.
    AllUsers,
    /// A gap may hide users.
    Uncertain,
    /// No API says what depends on this target.
    Unknowable { name: String },
    /// It deletes only versions that nothing runs or would roll back to.
    OldVersions,
    /// It deletes the version that a network would roll back to.
    Rollback,
    /// No live user was found on these networks, or with none named on any.
    Nobody { networks: BTreeSet<Network> },
}

impl Impact {
    pub fn of(plan: &Plan, catalog: Catalog) -> Self {
        let first = |dependents| {
            let has = |it: &&Subject| {
                catalog.kind_of(&it.address).is_ok_and(|it| it.dependents == dependents)
            };
            plan.targets.iter().find(has)
        };
        let removals: Vec<_> = plan.steps.iter().filter_map(|step| step.removes.as_ref()).collect();
        let only_changes = removals.is_empty()
            && !matches!(plan.verb, Verb::Delete | Verb::Prune)
            && (!plan.steps.is_empty() || matches!(plan.verb, Verb::Rollback | Verb::Cancel));
        // A removal from everywhere leaves this empty.
        let networks: Option<BTreeSet<_>> =
            removals.iter().map(|removal| removal.network).collect();
        let networks = networks.unwrap_or_default();
        let holds = || plan.references.iter().map(|reference| reference.hold);
        let is_used_on = |network: &Network| holds().any(|hold| hold.is_live(Some(*network)));

        if first(Dependents::Public).is_some() {
            Self::Public
        } else if only_changes {
            Self::AllUsers
        } else if plan.cautions.iter().any(|caution| caution.is_gap()) {
            Self::Uncertain
        } else if let Some(target) = first(Dependents::Unknowable) {
            Self::Unknowable { name: target.name.clone() }
        } else if plan.verb == Verb::Prune {
            Self::OldVersions
        } else if plan.steps.iter().any(|step| step.spoils_rollback) {
            Self::Rollback
        } else if holds().all(|hold| hold == Liveness::Dormant) {
            Self::Nobody { networks: BTreeSet::new() }
        } else if !networks.is_empty() && !networks.iter().any(is_used_on) {
            Self::Nobody { networks }
        } else {
            Self::Users
        }
    }
}

impl Plan {
    /// Its impact in a sentence, where its references do not say it all.
    pub fn who_is_affected(&self) -> Option<String> {
        if self.cautions.iter().any(Caution::is_traffic_seen) {
            return Some("Something still has traffic; the caution names it.".into());
        }
        Some(match &self.impact {
            Impact::Users => return None,
            Impact::Public => {
                "Everybody who looks it up, as soon as their cached answer expires.".into()
            }
            Impact::AllUsers => "Whatever uses it gets the version that is live afterwards.".into(),
            Impact::Uncertain => "Not everything could be seen; there may be users.".into(),
            Impact::Unknowable { name } => {
                format!("What depends on {name} cannot be seen from here.")
            }
            Impact::Nobody { networks } if !networks.is_empty() => {
                format!("Nothing uses it on {}.", text::list(networks))
            }
            Impact::OldVersions => "Nobody: whatever runs, or a rollback needs, stays.".into(),
            Impact::Rollback => "Nothing runs it now, but a rollback would need it.".into(),
            Impact::Nobody { .. } if self.blockers.is_empty() => "Nothing live uses it.".into(),
            Impact::Nobody { .. } => "No live user was found.".into(),
        })
    }
}
