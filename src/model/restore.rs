//! What a provider is told when a run is to be undone.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Action, Address, Attempt, BackupFile, Fault, Outcome, RunId, Step};

/// The new address of each object that came back under a new id, by its old one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdMap(pub BTreeMap<Address, Address>);

impl IdMap {
    pub fn one(old: Address, new: Address) -> Self {
        Self([(old, new)].into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `OLD is now NEW`, for each.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(old, new)| format!("{old} is now {new}"))
    }

    pub fn has(&self, old: &Address) -> bool {
        self.0.contains_key(old)
    }

    /// Where the object is now.
    pub fn current<'a>(&'a self, old: &'a Address) -> &'a Address {
        self.0.get(old).unwrap_or(old)
    }
}

/// The run that a plan undoes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restores {
    pub run: RunId,
    /// Its folder when the plan was made, in case it is not in the state directory.
    pub folder: String,
    /// What earlier restores of it have brought back already.
    pub renewed: IdMap,
}

/// A run's backup, with its checksums verified.
#[derive(Clone, Default, PartialEq)]
pub struct Archive(pub Arc<Vec<BackupFile>>);

impl Archive {
    /// The names of an object's files, in the order in which they were saved.
    pub fn names<'a>(&'a self, object: &'a Address) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |file| file.object == *object).map(|file| file.name.as_str())
    }

    pub fn find(&self, object: &Address, name: &str) -> Option<&[u8]> {
        let file = self.0.iter().find(|file| file.object == *object && file.name == name)?;
        Some(&file.content)
    }

    pub fn read(&self, object: &Address, name: &str) -> Result<&[u8], Fault> {
        self.find(object, name)
            .ok_or_else(|| Fault::Damaged(format!("the backup has no {name} for {object}")))
    }

    /// The error does not quote the file, which may hold secrets.
    pub fn json<T: DeserializeOwned>(&self, object: &Address, name: &str) -> Result<T, Fault> {
        serde_json::from_slice(self.read(object, name)?).map_err(|_| {
            Fault::Damaged(format!("the backup's {name} for {object} is not as expected"))
        })
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A step of the earlier run that finished, or that wrote something.
#[derive(Clone, Debug)]
pub struct Past {
    pub step: Step,
    /// All of its writes, oldest first.
    pub attempts: Vec<Attempt>,
    /// `None` if it did not finish.
    pub outcome: Option<Outcome>,
}

impl Past {
    /// Its writes that the vendor did not turn away.
    pub fn effective(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.iter().filter(|attempt| attempt.may_have_acted())
    }
}

#[derive(Clone, Debug)]
pub struct Undoing {
    /// This provider's steps that served the chosen targets, in the run's order.
    pub steps: Vec<Past>,
    /// The targets to bring back. A step may have served others too, and those stay as they are.
    pub targets: Vec<Address>,
    /// Every object that the run deleted or tried to, whether chosen or not.
    pub deleted: Vec<Address>,
    pub archive: Archive,
    pub renewed: IdMap,
    /// The steps of earlier restores of the same run, oldest first.
    pub earlier_restores: Vec<Past>,
}

impl Undoing {
    /// What earlier restores did of one sort to one object.
    pub fn earlier<'a>(
        &'a self,
        action: Action,
        object: &'a Address,
    ) -> impl Iterator<Item = &'a Past> {
        let steps = self.earlier_restores.iter();
        steps.filter(move |past| past.step.action == action && past.step.object == *object)
    }

    /// Whether the object was deleted and this restore does not bring it back. If so, the restore
    /// must not add references to it.
    pub fn stays_gone(&self, object: &Address) -> bool {
        self.deleted.contains(object) && !self.targets.contains(object) && !self.renewed.has(object)
    }
}
