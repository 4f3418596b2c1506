//! The chain from a hostname to everything that serves it.

use std::{collections::BTreeSet, fmt, net::IpAddr};

use jiff::Timestamp;

use super::{Address, Catalog, ChangeEntry, Error, Gap, Network, Owner, Row, Subject};

/// Where a trace begins.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Origin {
    Address(Address),
    /// In lower case, without a final dot.
    Hostname(String),
}

impl From<Address> for Origin {
    fn from(address: Address) -> Self {
        Self::Address(address)
    }
}

impl Origin {
    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Address(address) => Some(address),
            Self::Hostname(_) => None,
        }
    }

    /// An alert often has a whole URL, which stands for its host.
    pub fn parse(catalog: Catalog, typed: &str) -> Result<Self, Error> {
        let typed = typed.trim();
        let url = url::Url::parse(typed).ok().filter(|_| typed.contains("://"));
        let name = match url.as_ref().and_then(url::Url::host_str) {
            None if typed.contains('/') => return catalog.parse(typed).map(Self::Address),
            host => host.unwrap_or(typed),
        };
        let name = name.strip_suffix('.').unwrap_or(name).to_lowercase();
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_*".contains(c))
        };
        if name.len() <= 253
            && name.contains('.')
            && name.split('.').all(is_label)
            && name.parse::<IpAddr>().is_err()
        {
            return Ok(Self::Hostname(name));
        }
        Err(Error::usage(format!(
            "`{typed}` is neither a hostname, such as www.example.com, nor an address"
        )))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hostname(name) => f.pad(name),
            Self::Address(address) => address.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub nodes: Vec<Node>,
    pub gaps: Vec<Gap>,
    /// What is unknown beyond Akamai's own chain: GTM, F5 and the changes. It fails no trace.
    pub side_gaps: Vec<Gap>,
    /// The chain's newest changes, newest first.
    pub changes: Vec<ChangeEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Soundness {
    #[default]
    Whole,
    Unknown(String),
    Broken(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub noun: &'static str,
    pub name: String,
    /// `None` for a mere name along the way.
    pub object: Option<Subject>,
    /// `None` until it is read, and where it cannot be.
    pub row: Option<Row>,
    /// The one network on which it is part of the chain.
    pub network: Option<Network>,
    /// What it is there, and who last changed it.
    pub facts: Vec<String>,
    /// Its live version, or a record's data.
    pub value: Option<String>,
    /// When that became so, and whose doing it was.
    pub changed_at: Option<Timestamp>,
    pub who: Option<String>,
    /// When something that it is part of changed, as a record is of its zone.
    pub maybe_changed_at: Option<Timestamp>,
    /// Its activations and deactivations on its network, newest first.
    pub changes: Vec<ChangeEntry>,
    pub owners: Vec<Owner>,
    /// What it is to its parent, where that is not plain: `the backup`.
    pub remark: Option<&'static str>,
    /// The name that it stands for, if that has no record.
    pub unanswered: Option<String>,
    /// The hostname that leads here, if no property serves it.
    pub unserved: Option<String>,
    /// Whether DNS ends here, so that another vendor may take the requests.
    pub is_open_end: bool,
    pub soundness: Soundness,
    /// Whether it uses its parent, instead of being used by it.
    pub is_user: bool,
    pub children: Vec<Node>,
}

impl Node {
    pub fn new(noun: &'static str, name: &str) -> Self {
        Self { noun, name: name.into(), ..Self::default() }
    }

    /// An object that the tracer will read and follow.
    pub fn unread(object: Subject, network: Option<Network>) -> Self {
        Self { name: object.name.clone(), object: Some(object), network, ..Self::default() }
    }

    /// `used by property www`.
    pub fn title(&self) -> String {
        let remark = self.remark.map(|remark| format!(" ({remark})")).unwrap_or_default();
        format!("{}{} {}{remark}", if self.is_user { "used by " } else { "" }, self.noun, self.name)
    }

    fn is_twin_of(&self, other: &Self) -> bool {
        self.noun == other.noun && self.name == other.name && self.object == other.object
    }

    /// Itself with only the branches that differ from its twin's; `None` if nothing does.
    fn apart_from(&self, twin: &Self) -> Option<Self> {
        let differing = |child: &Self| match twin.children.iter().find(|it| it.is_twin_of(child)) {
            Some(twin) => child.apart_from(twin),
            None => Some(child.clone()),
        };
        let children: Vec<_> = self.children.iter().filter_map(differing).collect();
        let is_same = self.value == twin.value && self.soundness == twin.soundness;
        (!is_same || !children.is_empty()).then(|| Self { children, ..self.clone() })
    }

    /// What is amiss, with a symbol, since colour alone says nothing.
    pub fn trouble(&self) -> Option<String> {
        match &self.soundness {
            Soundness::Whole => None,
            Soundness::Unknown(why) => Some(format!("? {why}")),
            Soundness::Broken(why) => Some(format!("✗ broken: {why}")),
        }
    }
}

/// A node as one branch of a drawn tree.
pub struct Branch<'a> {
    pub node: &'a Node,
    /// What stands before its first line, and before the others.
    pub lead: String,
    pub below: String,
    /// The nearest object above it.
    pub parent: Option<&'a Address>,
}

impl Trace {
    /// Every node, from the top down.
    pub fn branches(&self) -> Vec<Branch<'_>> {
        let mut all = Vec::new();
        walk(&self.nodes, "", None, &mut all);
        all
    }

    /// Without what is the same on staging as on production.
    pub fn folded(&self) -> Self {
        Self { nodes: fold(&self.nodes), ..self.clone() }
    }

    pub fn objects(&self) -> BTreeSet<&Address> {
        let objects = self.branches().into_iter().filter_map(|branch| branch.node.object.as_ref());
        objects.map(|object| &object.address).collect()
    }

    /// Each pair of objects of which the first uses the second.
    pub fn references(&self) -> BTreeSet<(&Address, &Address)> {
        let pairs = self.branches().into_iter().filter_map(|Branch { node, parent, .. }| {
            let (parent, own) = (parent?, &node.object.as_ref()?.address);
            Some(if node.is_user { (own, parent) } else { (parent, own) })
        });
        pairs.collect()
    }
}

fn fold(nodes: &[Node]) -> Vec<Node> {
    let one = |node: &Node| {
        let is_twin = |it: &&Node| it.network == Some(Network::Production) && it.is_twin_of(node);
        match nodes.iter().find(is_twin).filter(|_| node.network == Some(Network::Staging)) {
            Some(twin) => node.apart_from(twin),
            None => Some(Node { children: fold(&node.children), ..node.clone() }),
        }
    };
    nodes.iter().filter_map(one).collect()
}

fn walk<'a>(
    nodes: &'a [Node],
    indent: &str,
    parent: Option<&'a Address>,
    all: &mut Vec<Branch<'a>>,
) {
    for (at, node) in nodes.iter().enumerate() {
        let (branch, trunk) =
            if at + 1 == nodes.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let inner = format!("{indent}{trunk}");
        let below = format!("{inner}{}", if node.children.is_empty() { "  " } else { "│ " });
        all.push(Branch { node, lead: format!("{indent}{branch}"), below, parent });
        walk(
            &node.children,
            &inner,
            node.object.as_ref().map(|object| &object.address).or(parent),
            all,
        );
    }
}
