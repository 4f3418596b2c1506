//! Which Terraform resources own which objects.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{ACTIVATION, Address, Cell, Gap, Kind, PerNetwork, Row, Step, text};

/// What a state says of an object, beyond that it exists.
#[derive(Clone, Debug, Default)]
pub enum Expects {
    #[default]
    Nothing,
    /// Of an activation, the version that is live; of an object, the version that it uploaded.
    Version(Box<str>),
    /// Of an object: the versions that were live when it was last refreshed, 0 for none.
    LastRefreshed(Box<PerNetwork<Option<u64>>>),
    Content(Arc<dyn Content>),
}

/// What a state says an object holds, in its product's own terms. Data is kept only as digests,
/// since a state holds secrets.
pub trait Content: Any + fmt::Debug + Send + Sync {
    /// Each way in which the live object differs, as a line of evidence.
    fn differences(&self, live: &Row, owner: &Owner) -> Vec<String>;

    /// Whether the object holds just this once the step is done.
    fn is_left_by(&self, step: &Step, object: &Address) -> bool;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Owner {
    pub object: Address,
    /// Its address in Terraform, with every key.
    pub resource: Box<str>,
    pub file: Arc<str>,
    /// Left over from a replacement. It shares its address with the current one, and still owns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deposed: bool,
    /// In a plan: the state and the estate will agree once the plan has run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub will_agree: bool,
    /// It was last applied with `create_before_destroy`, which only a raw state records.
    #[serde(skip)]
    pub is_destroyed_last: bool,
    #[serde(skip)]
    pub expects: Expects,
}

impl Owner {
    pub fn new(object: Address, resource: Box<str>, file: Arc<str>, deposed: bool) -> Self {
        Self {
            object,
            resource,
            file,
            deposed,
            will_agree: false,
            is_destroyed_last: false,
            expects: Expects::Nothing,
        }
    }

    fn key(&self) -> (&Address, &str, &str, bool) {
        (&self.object, &self.resource, &self.file, self.deposed)
    }
}

impl PartialEq for Owner {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Owner {}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{} in {}",
            self.resource,
            if self.deposed { " (deposed)" } else { "" },
            self.file
        )
    }
}

/// Everything that the given states own.
#[derive(Debug, Default)]
pub struct Owners {
    /// Sorted by object.
    all: Vec<Owner>,
    /// The resources that could not be identified, by the prefix of what they may own.
    pub unidentified: BTreeMap<&'static str, Vec<Gap>>,
    /// Of each file that has one. Copies of one state share it.
    pub lineages: BTreeMap<Arc<str>, String>,
    /// What the operator should hear of the files, such as that one is empty.
    pub warnings: Vec<String>,
}

impl Owners {
    pub fn add(&mut self, owners: Vec<Owner>) {
        if self.all.is_empty() {
            self.all = owners;
        } else {
            self.all.extend(owners);
        }
        self.all.sort_unstable_by(|a, b| a.key().cmp(&b.key()));
        self.all.dedup();
    }

    pub fn all(&self) -> &[Owner] {
        &self.all
    }

    pub fn of(&self, object: &Address) -> &[Owner] {
        self.between(|owner| owner.object < *object, |owner| owner.object == *object)
    }

    /// What tells an owner's state from others: its lineage, or else its file.
    pub fn lineage<'a>(&'a self, owner: &'a Owner) -> &'a str {
        self.lineages.get(&owner.file).map_or(&*owner.file, String::as_str)
    }

    /// For a table's owner column.
    pub fn cell(&self, object: &Address) -> Cell {
        let owners = self.of(object);
        Cell::maybe(
            (!owners.is_empty()).then(|| text::list(owners.iter().map(|owner| &owner.resource))),
        )
    }

    /// The owners of the kind's objects, and of their activations.
    fn within(&self, kind: &Kind) -> impl Iterator<Item = &Owner> {
        self.under(&format!("{}/", kind.prefix))
            .iter()
            .chain(self.under(&format!("{ACTIVATION}/{}/", kind.prefix)))
    }

    pub fn name(&self, kind: &Kind) -> bool {
        self.within(kind).next().is_some()
    }

    pub fn objects_of(&self, kind: &Kind) -> BTreeSet<Address> {
        self.within(kind).map(|owner| owner.object.object()).collect()
    }

    /// The owners of whatever has an address that begins so.
    pub fn under(&self, beginning: &str) -> &[Owner] {
        self.between(
            |owner| owner.object.as_str() < beginning,
            |owner| owner.object.as_str().starts_with(beginning),
        )
    }

    fn between(
        &self,
        is_before: impl Fn(&Owner) -> bool,
        is_within: impl Fn(&Owner) -> bool,
    ) -> &[Owner] {
        let rest = self.all.get(self.all.partition_point(is_before)..).unwrap_or_default();
        rest.get(..rest.partition_point(is_within)).unwrap_or_default()
    }
}
