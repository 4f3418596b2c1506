//! Which Terraform resources own which objects.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ACTIVATION, Address, Cell, Gap, Kind, PerNetwork, Replacement, Row, Subject, text};

/// What the providers know of Terraform's resource types.
pub struct Mapping {
    /// The only attributes that are kept of a file, which may hold secrets.
    pub attributes: &'static [&'static str],
    /// What a resource of some type, with those attributes, stands for.
    pub claim: fn(&str, &Value) -> Claimed,
    /// What a row holds, in the terms of [`Expects::Content`].
    pub fingerprint: fn(&Row) -> Option<Fingerprint>,
    /// Whether two objects cannot exist at the same time.
    pub collide: fn(&Address, &Address) -> bool,
    /// What a resource with these attributes would put at its name, if they say it all.
    pub replacement: fn(&Value) -> Option<Replacement>,
    /// Whether Terraform retries for an hour when it destroys this activation and it is already off.
    pub hangs_when_off: fn(&Address) -> bool,
    /// The resource type and the id by which an object is imported, if it can be.
    pub import: fn(&Subject) -> Option<(&'static str, String)>,
}

/// Names a mapping in a type, where a parser cannot be handed a value.
pub trait Mapped {
    const MAPPING: &'static Mapping;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claimed {
    Object(Address, Expects),
    /// It manages what is in the object, and destroying it deletes nothing.
    Contents(Address, Expects),
    /// A type that matters, whose attributes do not say which object it is. The text is the
    /// prefix of the address that it would have.
    Unidentified(&'static str),
    /// None of our business.
    Foreign,
}

/// What a state says of an object, beyond that it exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Expects {
    #[default]
    Nothing,
    /// Of an activation: the version that is live.
    Version(Box<str>),
    /// Of an object: the versions that were live when it was last refreshed, 0 for none.
    LastRefreshed(Box<PerNetwork<Option<u64>>>),
    Content(Fingerprint),
}

/// Data is compared by digest, so that no value of a state is ever kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    pub ttl: Option<u64>,
    pub digest: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub object: Address,
    /// Its address in Terraform, with every key.
    pub resource: Box<str>,
    pub file: Arc<str>,
    /// Left over from a replacement. It shares its address with the current one, and still owns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deposed: bool,
    #[serde(skip)]
    pub expects: Expects,
}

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
        self.all.sort_unstable_by(|a, b| {
            (&a.object, &a.resource, &a.file).cmp(&(&b.object, &b.resource, &b.file))
        });
        self.all.dedup();
    }

    pub fn all(&self) -> &[Owner] {
        &self.all
    }

    pub fn of(&self, object: &Address) -> &[Owner] {
        self.between(|owner| owner.object < *object, |owner| owner.object == *object)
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
