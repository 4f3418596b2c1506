//! The chain from a hostname to everything that serves it.

use std::{collections::BTreeSet, fmt, net::IpAddr};

use super::{Address, Catalog, Error, Gap, Network, Row, Subject};

/// Where a trace begins.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// In lower case, without a final dot.
    Hostname(String),
    Address(Address),
}

impl Origin {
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
        format!("{}{} {}", if self.is_user { "used by " } else { "" }, self.noun, self.name)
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

    /// Each pair of objects of which the first uses the second.
    pub fn references(&self) -> BTreeSet<(&Address, &Address)> {
        let pairs = self.branches().into_iter().filter_map(|Branch { node, parent, .. }| {
            let (parent, own) = (parent?, &node.object.as_ref()?.address);
            Some(if node.is_user { (own, parent) } else { (parent, own) })
        });
        pairs.collect()
    }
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
