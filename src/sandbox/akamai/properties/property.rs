//! A property or an include, and the calls that build one for a test.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Activation, BucketChange, Referent, tree};
use crate::sandbox::{Clock, Network, Propagation};

#[derive(Clone, Debug, Default)]
pub struct Property {
    pub id: u64,
    pub name: String,
    pub group: u64,
    pub is_include: bool,
    /// In a group that the caller cannot see, and that no list names.
    pub hidden: bool,
    /// A hostname bucket: its hostnames belong to no version.
    pub is_bucket: bool,
    /// A network without an entry has the hostnames of its live version.
    pub buckets: BTreeMap<Network, Vec<Hostname>>,
    pub bucket_changes: Vec<BucketChange>,
    pub versions: Vec<PropertyVersion>,
    /// Oldest first.
    pub activations: Vec<Activation>,
    /// What an activation must acknowledge: each id with its text.
    pub warnings: Vec<(String, String)>,
    /// What validation finds in any tree that is saved from now on.
    pub errors: Vec<String>,
    pub(super) clock: Clock,
    pub(super) propagation: Propagation,
}

#[derive(Clone, Debug)]
pub struct PropertyVersion {
    pub number: u64,
    /// The default rule.
    pub rules: Value,
    pub hostnames: Vec<Hostname>,
    pub author: String,
    pub updated: Timestamp,
    pub errors: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hostname {
    pub name: String,
    pub edge: String,
}

impl PropertyVersion {
    pub fn refers_to(&self, referent: Referent) -> bool {
        tree::behaviors(&self.rules, "").iter().any(|(_, behavior)| referent.is_in(behavior))
    }

    pub(super) fn etag(&self) -> String {
        use std::hash::{DefaultHasher, Hash, Hasher};
        let mut hasher = DefaultHasher::new();
        (self.number, self.rules.to_string(), format!("{:?}", self.hostnames)).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}

impl Property {
    pub(super) fn keeping_time(&mut self, clock: Clock, propagation: Propagation) -> &mut Self {
        (self.clock, self.propagation) = (clock, propagation);
        self
    }

    /// Adds the next version, with the last one's hostnames and a tree that refers to these
    /// EdgeWorkers. The calls below change that latest version.
    pub fn version(&mut self, edgeworkers: &[u64]) -> &mut Self {
        let last = self.versions.last();
        self.versions.push(PropertyVersion {
            number: last.map_or(1, |last| last.number + 1),
            rules: tree::plain(&self.name),
            hostnames: last.map(|last| last.hostnames.clone()).unwrap_or_default(),
            author: "release-pipeline".into(),
            updated: self.clock.after(last.map(|last| last.updated)),
            errors: Vec::new(),
        });
        edgeworkers.iter().fold(self, |property, id| property.using(Referent::EdgeWorker(*id)))
    }

    /// Adds a rule that refers to something.
    pub fn using(&mut self, referent: Referent) -> &mut Self {
        self.rule(json!({"name": referent.rule_name(), "behaviors": [referent.behavior()], "children": []}))
    }

    /// Adds any rule under the default one.
    pub fn rule(&mut self, rule: Value) -> &mut Self {
        self.editing(|version| {
            version.rules["children"]
                .as_array_mut()
                .into_iter()
                .for_each(|rules| rules.push(rule.clone()))
        })
    }

    pub fn hostname(&mut self, name: &str, edge: &str) -> &mut Self {
        self.editing(|version| {
            version.hostnames.push(Hostname { name: name.into(), edge: edge.into() })
        })
    }

    pub fn by(&mut self, author: &str) -> &mut Self {
        self.editing(|version| version.author = author.into())
    }

    pub fn editing(&mut self, change: impl FnOnce(&mut PropertyVersion)) -> &mut Self {
        if self.versions.is_empty() {
            self.version(&[]);
        }
        if let Some(latest) = self.versions.last_mut() {
            change(latest);
        }
        self
    }

    pub fn hidden(&mut self) -> &mut Self {
        self.hidden = true;
        self
    }

    pub fn in_group(&mut self, group: u64) -> &mut Self {
        self.group = group;
        self
    }

    pub fn warning(&mut self, id: &str, text: &str) -> &mut Self {
        self.warnings.push((id.into(), text.into()));
        self
    }

    pub fn latest(&self) -> Option<u64> {
        self.versions.last().map(|version| version.number)
    }

    pub fn numbered(&self, number: u64) -> Option<&PropertyVersion> {
        self.versions.iter().find(|version| version.number == number)
    }

    /// The version that is live on a network.
    pub fn serving(&self, network: Network) -> Option<&PropertyVersion> {
        self.numbered(self.live_on(network)?)
    }

    pub fn hostnames_on(&self, network: Network) -> &[Hostname] {
        let Some(version) = self.serving(network) else { return &[] };
        self.buckets.get(&network).unwrap_or(&version.hostnames)
    }

    pub fn refers_on(&self, network: Network, referent: Referent) -> bool {
        self.serving(network).is_some_and(|version| version.refers_to(referent))
    }

    /// The numbers of the versions whose own tree refers to something.
    pub fn versions_using(&self, referent: Referent) -> Vec<u64> {
        let using = self.versions.iter().filter(|version| version.refers_to(referent));
        using.map(|version| version.number).collect()
    }

    /// A version that was ever activated is read-only.
    pub(super) fn is_locked(&self, number: u64) -> bool {
        self.activations.iter().any(|activation| activation.version == number)
    }
}
