//! What a plan means for each real object that it deletes, across all the addresses that own it.

use std::collections::{BTreeMap, HashMap};

use super::{Claim, Effect, Loss, OtherStates, Planned, PlannedChange, Share, Unknown};
use crate::model::{ACTIVATION, Address, Catalog, Network, Owner};

/// An object, or a part of one, that a plan deletes.
pub struct Deletion<'a> {
    pub claim: &'a Claim,
    /// The resource that deletes it; where several do, one that replaces it.
    pub change: &'a PlannedChange,
    /// Every resource that deletes it.
    pub changes: Vec<&'a PlannedChange>,
    pub fate: Fate<'a>,
}

#[derive(Clone, Copy)]
pub enum Fate<'a> {
    /// Nothing wants it any more.
    Gone,
    /// A second resource goes on owning it.
    Kept(&'a PlannedChange),
    /// Another state owns it too.
    KeptElsewhere(&'a Owner),
    /// Another address creates it again.
    Moved(&'a PlannedChange),
    /// The same resource address has, or will get, a replacement.
    Replaced(&'a PlannedChange),
    /// Another object takes this hostname over.
    Succeeded(&'a PlannedChange, &'a str),
    /// This resource stays or is forgotten, and is its activation or lies within it.
    Needed(&'a PlannedChange),
    /// Another state owns its activation, or something within it.
    NeededElsewhere(&'a Owner),
    /// This resource may turn out to be the same object, or to take its hostnames over.
    Unknown(&'a PlannedChange, Unknown),
}

impl Fate<'_> {
    pub fn is_wanted(self) -> bool {
        !matches!(self, Self::Gone | Self::Unknown(..))
    }
}

impl Planned {
    /// Each thing that it deletes, once.
    pub fn deletions<'a>(&'a self, others: OtherStates<'a>, catalog: Catalog) -> Vec<Deletion<'a>> {
        let mut grouped = BTreeMap::<_, Vec<_>>::new();
        for change in &self.changes {
            if let Some(claim) = change.deletes() {
                grouped.entry((&claim.object, claim.share)).or_default().push(change);
            }
        }
        let index = ConfigIndex::of(self, others, catalog);
        let deletion = |changes: Vec<&'a PlannedChange>| {
            let change = *changes.iter().max_by_key(|change| change.effect.creates())?;
            let mut deletion =
                Deletion { claim: change.deletes()?, change, changes, fate: Fate::Gone };
            deletion.fate = index.fate(&deletion);
            Some(deletion)
        };
        grouped.into_values().filter_map(deletion).collect()
    }
}

/// What the configuration still asks for, indexed, since a plan can have thousands of changes.
/// The keys begin with a kind's prefix.
struct ConfigIndex<'a> {
    planned: &'a Planned,
    others: OtherStates<'a>,
    by_resource: HashMap<&'a str, &'a PlannedChange>,
    created_by_name: HashMap<(&'a str, &'a str), &'a PlannedChange>,
    gaining_hostname: HashMap<(&'a str, &'a str), &'a PlannedChange>,
    created_unknown: HashMap<&'a str, Vec<&'a PlannedChange>>,
    gaining_unknown: HashMap<&'a str, &'a PlannedChange>,
    by_parent: HashMap<Address, &'a PlannedChange>,
    by_parent_elsewhere: HashMap<Address, &'a Owner>,
}

impl<'a> ConfigIndex<'a> {
    fn of(planned: &'a Planned, others: OtherStates<'a>, catalog: Catalog) -> Self {
        let mut index = Self {
            planned,
            others,
            by_resource: HashMap::new(),
            created_by_name: HashMap::new(),
            gaining_hostname: HashMap::new(),
            created_unknown: HashMap::new(),
            gaining_unknown: HashMap::new(),
            by_parent: HashMap::new(),
            by_parent_elsewhere: HashMap::new(),
        };
        let parent_of =
            |object: &Address| (catalog.kind_of(object).ok()?.parent.as_ref()?.of)(object);
        for change in &planned.changes {
            let is_configured = change.effect.is_configured();
            if is_configured {
                index.add(change);
            }
            let lasting = change.after.object().filter(|_| is_configured).into_iter();
            for parent in lasting.chain(change.forgets()).filter_map(parent_of) {
                index.by_parent.entry(parent).or_insert(change);
            }
        }
        for owner in others.owners() {
            if let Some(parent) = parent_of(&owner.object) {
                index.by_parent_elsewhere.entry(parent).or_insert(owner);
            }
        }
        index
    }

    fn add(&mut self, change: &'a PlannedChange) {
        let prefix = change.resource_type.prefix;
        let after = &change.after.description;
        if !change.deposed {
            self.by_resource.insert(&change.resource, change);
        }
        if change.effect.creates() {
            match &after.name {
                Some(name) => _ = self.created_by_name.insert((prefix, name), change),
                // The activation of a new object cannot be that of an old one.
                None if change.after.claim.is_none() && prefix != ACTIVATION => {
                    self.created_unknown.entry(prefix).or_default().push(change);
                }
                None => {}
            }
        }
        for hostname in &after.hostnames {
            if change.effect.creates() || !change.before.description.hostnames.contains(hostname) {
                self.gaining_hostname.insert((prefix, hostname), change);
            }
        }
        if change.has_unknown_hostnames() {
            self.gaining_unknown.entry(prefix).or_insert(change);
        }
    }

    fn fate(&self, deletion: &Deletion<'a>) -> Fate<'a> {
        (self.keeper(deletion).map(Fate::Kept))
            .or_else(|| self.other_state(deletion).map(Fate::KeptElsewhere))
            .or_else(|| self.new_address(deletion).map(Fate::Moved))
            .or_else(|| self.replacement(deletion).map(Fate::Replaced))
            .or_else(|| self.successor(deletion))
            .or_else(|| self.dependent(deletion).map(Fate::Needed))
            .or_else(|| self.dependent_elsewhere(deletion).map(Fate::NeededElsewhere))
            .or_else(|| Some(Fate::Unknown(self.unknown_creation(deletion)?, Unknown::Object)))
            .or_else(|| Some(Fate::Unknown(self.unknown_successor(deletion)?, Unknown::Hostnames)))
            .unwrap_or(Fate::Gone)
    }

    /// A resource that keeps the object. A `forget` counts, since it means that the object must
    /// survive.
    fn keeper(&self, Deletion { claim, .. }: &Deletion<'a>) -> Option<&'a PlannedChange> {
        self.planned.of(&claim.object).find(|other| match other.effect {
            Effect::Keep | Effect::Update if other.after.claim.is_some() => other.after.has(claim),
            effect => !effect.deletes() && other.before.has(claim),
        })
    }

    fn other_state(&self, Deletion { claim, .. }: &Deletion<'a>) -> Option<&'a Owner> {
        self.others.owner(&claim.object).filter(|_| claim.share == Share::Whole)
    }

    fn new_address(&self, deletion: &Deletion<'a>) -> Option<&'a PlannedChange> {
        let Deletion { claim, change, .. } = deletion;
        let name = change.before.description.name.as_deref();
        let namesake =
            name.and_then(|name| self.created_by_name.get(&(claim.object.prefix(), name)).copied());
        let namesake = namesake.filter(|other| other.before.object() != Some(&claim.object));
        let same = self.planned.of(&claim.object).filter(|other| other.after.has(claim));
        same.chain(namesake)
            .find(|other| other.effect.creates() && other.resource != change.resource)
    }

    /// The resource that replaces the object. For a type whose create overwrites by name, one with
    /// another name is a different object and not a replacement.
    fn replacement(&self, deletion: &Deletion<'a>) -> Option<&'a PlannedChange> {
        let mut successors =
            deletion.changes.iter().filter_map(|it| self.by_resource.get(&*it.resource).copied());
        successors.find(|successor| {
            successor.resource_type.loss != Loss::IfCreatedFirst
                || successor.after.has(deletion.claim)
        })
    }

    fn successor(&self, Deletion { claim, change, .. }: &Deletion<'a>) -> Option<Fate<'a>> {
        change.before.description.hostnames.iter().find_map(|hostname| {
            let other = self.gaining_hostname.get(&(claim.object.prefix(), hostname))?;
            Some(Fate::Succeeded(other, hostname))
        })
    }

    /// A remaining resource that depends on the object. An activation counts even if it switches to
    /// another object, since this one carries its traffic until the apply.
    fn dependent(&self, Deletion { claim, .. }: &Deletion<'a>) -> Option<&'a PlannedChange> {
        if claim.share != Share::Whole {
            return None;
        }
        let activations = Network::BOTH.map(|network| claim.object.on(network));
        let addresses = activations.iter().chain([&claim.object]);
        let mut within = addresses.flat_map(|address| self.planned.of(address));
        // A resource that owns all of it has been weighed already.
        let dependent =
            within.find(|other| other.effect != Effect::Delete && !other.before.has(claim));
        dependent.or_else(|| self.by_parent.get(&claim.object).copied())
    }

    fn dependent_elsewhere(&self, Deletion { claim, .. }: &Deletion<'a>) -> Option<&'a Owner> {
        if claim.share != Share::Whole {
            return None;
        }
        let activation = |network| self.others.owner(&claim.object.on(network));
        (Network::BOTH.into_iter().find_map(activation))
            .or_else(|| self.by_parent_elsewhere.get(&claim.object).copied())
    }

    fn unknown_successor(&self, deletion: &Deletion<'a>) -> Option<&'a PlannedChange> {
        let has_hostnames = !deletion.change.before.description.hostnames.is_empty();
        self.gaining_unknown.get(deletion.claim.object.prefix()).copied().filter(|_| has_hostnames)
    }

    fn unknown_creation(&self, deletion: &Deletion<'a>) -> Option<&'a PlannedChange> {
        let Deletion { claim, change, .. } = deletion;
        let mut unknown = self.created_unknown.get(claim.object.prefix())?.iter().copied();
        unknown.find(|other| {
            other.resource_type.loss == change.resource_type.loss
                && (other.resource != change.resource || change.is_destroyed_last())
        })
    }
}
