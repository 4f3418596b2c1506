//! One step of a plan.

use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Address, Fault, HoldPoint, IdMap, Network, Reference};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StepId(String);

impl StepId {
    pub fn new(action: Action, address: &Address) -> Self {
        Self(format!("{action}:{address}"))
    }
}

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Backup,
    Deactivate,
    Activate,
    Cancel,
    /// Marks an object as meant to go, where the vendor asks for that first.
    Confirm,
    /// Asks the vendor to take up a failed operation again.
    Retry,
    Detach,
    Attach,
    Delete,
    Create,
    Upload,
    Replace,
    /// Lets time pass between two writes. The planner drops it unless another step waits for it.
    Wait,
    Edit,
}

impl Action {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Backup | Self::Wait)
    }

    pub fn is_backup(self) -> bool {
        self == Self::Backup
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Undo {
    Reversible,
    /// It can come back, under a new id.
    Recreatable,
    Permanent,
}

impl fmt::Display for Undo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reversible => "reversible",
            Self::Recreatable => "recreatable",
            Self::Permanent => "permanent",
        })
    }
}

/// A step is data. It holds selectors and digests, never request bodies, which can hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: StepId,
    pub action: Action,
    pub address: Address,
    /// What it does, as an order: `Deactivate geo-redirect 3 on staging`.
    pub summary: String,
    pub needs: Vec<StepId>,
    pub undo: Undo,
    pub production: bool,
    /// The provider that carries it out.
    pub source: String,
    /// The object that it writes to. One step at a time, and one run, may do so.
    pub object: Address,
    /// Every spelling of everything that it changes or removes, for protect rules.
    pub touches: Vec<Address>,
    /// The targets that it serves.
    pub targets: Vec<Address>,
    /// What it takes away. Nothing live may refer to that when it writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removes: Option<Removal>,
    /// The objects whose non-blocking (`breakable`) users stop working after this step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strands: Vec<Address>,
    /// The references that are gone once the step is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frees: Vec<Freeing>,
    /// What its object stops using, which may then be left without a user.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<Address>,
    /// In a restore, the steps of the earlier run whose effect it reverses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undoes: Vec<StepId>,
    /// What is taken back if the run fails or is abandoned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tidy_up: Option<String>,
    /// What it changes in its object, each line beginning with `-` or `+`. It holds no secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<String>,
    /// In a rollback, the version that it puts live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activates: Option<String>,
    /// Whether it deletes the version that a network would roll back to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spoils_rollback: bool,
    /// How long such a step has taken in this account, from its first write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usual_seconds: Option<u64>,
    /// Only the provider reads this.
    pub operation: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    pub object: Address,
    /// `None` is everywhere.
    pub network: Option<Network>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Freeing {
    pub holder: Address,
    /// The object that is no longer referred to. `None` is all that the holder refers to.
    pub held: Option<Address>,
    /// `None` is everywhere.
    pub network: Option<Network>,
}

impl Step {
    /// A reversible step that serves its own object, needs nothing and leaves production alone.
    pub fn new(source: &str, action: Action, address: Address, summary: String) -> Self {
        let object = address.object();
        Self {
            id: StepId::new(action, &address),
            action,
            summary,
            needs: Vec::new(),
            undo: Undo::Reversible,
            production: false,
            source: source.into(),
            touches: Vec::new(),
            targets: vec![object.clone()],
            removes: None,
            strands: Vec::new(),
            frees: Vec::new(),
            releases: Vec::new(),
            undoes: Vec::new(),
            tidy_up: None,
            diff: Vec::new(),
            activates: None,
            spoils_rollback: false,
            usual_seconds: None,
            operation: Value::Null,
            object,
            address,
        }
    }

    /// Makes it a change to what a network serves, so that protect rules for activations see it.
    pub fn on(mut self, network: Network) -> Self {
        let activations: Vec<_> =
            self.touches.iter().map(|spelling| spelling.on(network)).collect();
        self.touches.extend(activations);
        Self { production: network == Network::Production, ..self }
    }

    pub fn operation<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        T::deserialize(&self.operation).map_err(|why| self.damaged(&why))
    }

    pub fn damaged(&self, why: &dyn fmt::Display) -> Fault {
        Fault::Damaged(format!("step {} is damaged ({why}); plan again", self.id))
    }

    /// Adds the id that its object has now to what it touches, so that protect rules see both.
    pub fn under(mut self, renewed: &IdMap) -> Self {
        let now = renewed.current(&self.object);
        if self.action.writes() && !self.touches.contains(now) && *now != self.object {
            self.touches.push(now.clone());
            self.touches.extend(self.address.as_activation().map(|(_, network)| now.on(network)));
        }
        self
    }

    /// Everything whose users must be looked for before it writes.
    pub fn removals(&self) -> Vec<Removal> {
        let stranded = self.strands.iter().map(|it| Removal { object: it.clone(), network: None });
        let others = stranded.filter(|it| Some(it) != self.removes.as_ref());
        self.removes.iter().cloned().chain(others).collect()
    }

    pub fn lets_go_of(&self, reference: &Reference) -> bool {
        self.frees.iter().any(|freeing| {
            freeing.holder == reference.from.address
                && freeing.held.as_ref().is_none_or(|held| *held == reference.to.address)
                && freeing.network.is_none_or(|network| reference.hold.network() == Some(network))
        })
    }

    /// Whether it lets go of the reference, or deletes the holder with all its versions.
    pub fn ends(&self, reference: &Reference) -> bool {
        let is_holder = |it: &Removal| it.object == reference.from.address && it.network.is_none();
        self.lets_go_of(reference) || self.removes.as_ref().is_some_and(is_holder)
    }

    pub fn is_at(&self, point: HoldPoint) -> bool {
        match point {
            HoldPoint::Production => self.production,
            HoldPoint::Delete => self.action == Action::Delete,
            HoldPoint::Irreversible => self.undo != Undo::Reversible,
        }
    }

    pub fn shares_a_target_with(&self, other: &Self) -> bool {
        self.targets.iter().any(|target| other.targets.contains(target))
    }
}
