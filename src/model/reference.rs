//! What refers to what.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{Address, Caution, Gap, Moment, Network, Subject};

/// Where a reference matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Liveness {
    /// The holder (the referring object) has no networks, so the reference is always live.
    Always,
    Production,
    Staging,
    /// The reference is only in a version of the holder that is live on no network.
    Dormant,
}

impl Liveness {
    pub fn on(network: Network) -> Self {
        match network {
            Network::Staging => Self::Staging,
            Network::Production => Self::Production,
        }
    }

    pub fn network(self) -> Option<Network> {
        Network::BOTH.into_iter().find(|network| Self::on(*network) == self)
    }

    /// Whether traffic depends on it on that network, or with `None` on any.
    pub fn is_live(self, network: Option<Network>) -> bool {
        match self {
            Self::Always => true,
            Self::Dormant => false,
            Self::Production | Self::Staging => network.is_none() || network == self.network(),
        }
    }
}

impl fmt::Display for Liveness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Always => "live",
            Self::Production => "on production",
            Self::Staging => "on staging",
            Self::Dormant => "not live",
        })
    }
}

/// Sorts with production first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub hold: Liveness,
    pub from: Subject,
    pub to: Subject,
    /// Where in the holder it is, such as `version 12`.
    pub via: String,
}

impl Reference {
    /// `in www's `, to go before a place that would otherwise read as the target's own version.
    pub fn whose(&self) -> String {
        if self.hold == Liveness::Always {
            String::new()
        } else {
            format!("in {}'s ", self.from.name)
        }
    }

    /// `www (property/prp_1), version 12, on production`.
    pub fn holder(&self) -> String {
        format!("{}, {}, {}", self.from, self.via, self.hold)
    }
}

/// The prefix of a host that is known only by its name. It is no kind, and nobody sees it.
const HOST: &str = "host";

impl Subject {
    /// What a [`super::Detail`] uses by hostname. [`super::Providers::detail`] puts the objects
    /// that answer for the name in its place.
    pub fn host(name: &str) -> Self {
        Self::new(Address::new(HOST, [name]), name)
    }

    pub fn as_host(&self) -> Option<&str> {
        (self.address.prefix() == HOST).then_some(&self.name)
    }
}

/// Everything known to refer to one object. Only a usage without gaps proves absence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub references: Vec<Reference>,
    /// The references that their holder had dropped and has since regained, as in a rollback.
    pub returned: Vec<Reference>,
    /// Those of the references that do not block a removal. Breaking one is a caution.
    pub breakable: BTreeSet<Reference>,
    pub gaps: Vec<Gap>,
    /// Cautions about possible users that no credentials could see, each with where it applies.
    pub risks: Vec<(Liveness, Caution)>,
    /// What was looked at, as evidence that a person can check.
    pub checked: Vec<String>,
    /// Limits of the check that nobody can overcome. They are shown with the answer and block
    /// nothing.
    pub caveats: Vec<String>,
}

impl Usage {
    /// The live references that block its removal from that network, or with `None` from any.
    pub fn live(&self, network: Option<Network>) -> impl Iterator<Item = &Reference> {
        self.in_use(network).filter(|reference| !self.breakable.contains(reference))
    }

    /// As [`Self::live`], but with the breakable references too.
    pub fn in_use(&self, network: Option<Network>) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(move |reference| reference.hold.is_live(network))
    }

    /// How many objects use it on that network, or with `None` on any.
    pub fn live_holders(&self, network: Option<Network>) -> usize {
        let holders = self.live(network).map(|reference| &reference.from.address);
        holders.collect::<BTreeSet<_>>().len()
    }

    /// What must be accepted before it is removed from that network, or with `None` from everywhere.
    pub fn cautions(&self, network: Option<Network>) -> impl Iterator<Item = Caution> {
        let gaps =
            self.gaps.iter().filter(move |gap| gap.bears_on(network)).cloned().map(Caution::from);
        let risks = self.risks.iter().filter(move |(hold, _)| hold.is_live(network));
        gaps.chain(risks.map(|(_, caution)| caution.clone()))
    }

    pub fn merge(&mut self, other: Self) {
        self.references.extend(other.references);
        self.references.sort();
        self.references.dedup();
        self.breakable.extend(other.breakable);
        self.gaps = super::distinct_gaps(self.gaps.drain(..).chain(other.gaps));
        self.returned.extend(other.returned);
        self.risks.extend(other.risks);
        self.checked.extend(other.checked);
        self.caveats.extend(other.caveats);
    }
}

pub type Usages = BTreeMap<Address, Usage>;

/// Which earlier per-group and per-object reads a sweep (a search of the whole account) may reuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Nothing,
    /// Those of the scan whose rows are being asked about.
    Scan,
    /// Those that were answered since then.
    Since(Moment),
    /// Those that succeeded no longer ago than this.
    Within(Duration),
}

/// What the live objects of one kind refer to and serve, whether or not that exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutgoingRefs {
    pub references: Vec<Reference>,
    /// `None` unless all are known. One may begin with `*.`.
    pub hostnames: Option<Vec<(String, Network)>>,
    /// The edge hostnames through which production serves names that are not in `hostnames`.
    pub catch_alls: Vec<String>,
    pub gaps: Vec<Gap>,
}
