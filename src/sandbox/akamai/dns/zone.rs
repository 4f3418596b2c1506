//! A zone, its versions and its change lists.

use std::collections::BTreeMap;

use jiff::Timestamp;
use uuid::Uuid;

use crate::sandbox::time::Pace;

/// A record set's name and type.
pub type Key = (String, String);
/// What each set becomes; `None` deletes it.
pub(super) type Changes = BTreeMap<Key, Option<Data>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub ttl: u32,
    pub rdata: Vec<String>,
}

impl Data {
    pub fn new(ttl: u32, rdata: &[&str]) -> Self {
        Self { ttl, rdata: rdata.iter().map(ToString::to_string).collect() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ZoneType {
    Primary,
    Secondary { masters: Vec<String>, tsig_secret: Option<String> },
    Alias { target: String },
}

#[derive(Clone)]
pub(super) struct Version {
    pub id: Uuid,
    pub by: String,
    pub at: Timestamp,
    /// What turns it back into the version before.
    undo: Changes,
}

/// One user's draft.
#[derive(Clone, Debug, PartialEq)]
pub struct ChangeList {
    pub tag: Uuid,
    pub staged: Changes,
    pub(super) parent: usize,
    pub(super) at: Timestamp,
}

#[derive(Clone)]
pub struct Zone {
    pub name: String,
    pub kind: ZoneType,
    pub comment: Option<String>,
    /// An `activationState` that it stays in.
    pub stuck_in: Option<String>,
    /// Whether the registrar still sends queries to Akamai, which fails the delete's safety check.
    pub delegated: bool,
    /// In a group that the API clients may not read.
    pub hidden: bool,
    /// By user.
    pub change_lists: BTreeMap<String, ChangeList>,
    pub(super) records: BTreeMap<Key, Data>,
    pub(super) versions: Vec<Version>,
    pub(super) propagating: Option<Pace>,
    pub(super) vanishing: Option<Pace>,
}

pub(super) fn key(name: &str, kind: &str) -> Key {
    (name.to_lowercase(), kind.to_uppercase())
}

impl Zone {
    pub fn new(name: &str, kind: ZoneType, by: &str, at: Timestamp) -> Self {
        Self {
            name: name.into(),
            kind,
            comment: None,
            stuck_in: None,
            delegated: false,
            hidden: false,
            change_lists: BTreeMap::new(),
            records: BTreeMap::new(),
            versions: vec![Version { id: Uuid::new_v4(), by: by.into(), at, undo: Changes::new() }],
            propagating: None,
            vanishing: None,
        }
    }

    /// Somebody else sets a record, which makes a new version.
    pub fn set(&mut self, name: &str, kind: &str, ttl: u32, rdata: &[&str]) -> &mut Self {
        self.commit(
            [(key(name, kind), Some(Data::new(ttl, rdata)))].into(),
            "oncall",
            Timestamp::now(),
        );
        self
    }

    /// As [`Self::set`], by a person and at a time.
    pub fn set_at(
        &mut self,
        name: &str,
        kind: &str,
        data: Data,
        by: &str,
        at: Timestamp,
    ) -> &mut Self {
        self.commit([(key(name, kind), Some(data))].into(), by, at);
        self
    }

    /// Dates all its versions so far.
    pub fn backdate(&mut self, at: Timestamp) -> &mut Self {
        for version in &mut self.versions {
            version.at = at;
        }
        self
    }

    pub fn remove(&mut self, name: &str, kind: &str) -> &mut Self {
        self.commit([(key(name, kind), None)].into(), "oncall", Timestamp::now());
        self
    }

    /// Adds the A records `host-000000` and onwards, in one version.
    pub fn fill(&mut self, count: usize) -> &mut Self {
        let host = |n: usize| {
            let address = format!("198.51.100.{}", n % 254 + 1);
            (key(&format!("host-{n:06}.{}", self.name), "A"), Some(Data::new(300, &[&address])))
        };
        self.commit((0..count).map(host).collect(), "release-pipeline", Timestamp::now());
        self
    }

    /// A person stages an A record in the user's slot, opening a list if there is none.
    pub fn draft(&mut self, user: &str, name: &str, address: &str) -> &mut Self {
        let new = self.new_list(Timestamp::now());
        let list = self.change_lists.entry(user.into()).or_insert(new);
        list.staged.insert(key(name, "A"), Some(Data::new(300, &[address])));
        list.tag = Uuid::new_v4();
        self
    }

    pub fn records(&self) -> impl Iterator<Item = (&Key, &Data)> {
        self.records.iter()
    }

    pub fn get(&self, name: &str, kind: &str) -> Option<&Data> {
        self.records.get(&key(name, kind))
    }

    pub(super) fn types_at<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let from_here = self.records.range((name.to_owned(), String::new())..);
        from_here
            .take_while(move |((other, _), _)| other == name)
            .map(|((_, kind), _)| kind.as_str())
    }

    pub(super) fn target(&self) -> Option<&str> {
        match &self.kind {
            ZoneType::Alias { target } => Some(target),
            _ => None,
        }
    }

    /// A new zone's first list is born with the SOA and NS.
    pub(super) fn new_list(&self, at: Timestamp) -> ChangeList {
        let staged = if self.state() == "NEW" { self.apex_records() } else { Changes::new() };
        ChangeList { tag: Uuid::new_v4(), staged, parent: self.latest(), at }
    }

    pub(super) fn latest(&self) -> usize {
        self.versions.len() - 1
    }

    pub(super) fn apex_records(&self) -> Changes {
        let soa = format!("a1-1.akam.net. hostmaster.{}. 1 3600 600 604800 300", self.name);
        let servers = Data::new(86_400, &["a1-1.akam.net.", "a2-2.akam.net."]);
        [
            (key(&self.name, "SOA"), Some(Data::new(86_400, &[&soa]))),
            (key(&self.name, "NS"), Some(servers)),
        ]
        .into()
    }

    /// Makes one new version of all the changes, with a higher serial.
    pub(super) fn commit(&mut self, mut changes: Changes, by: &str, at: Timestamp) {
        if let Some(soa) = self.get(&self.name, "SOA") {
            changes.entry(key(&self.name, "SOA")).or_insert_with(|| Some(with_next_serial(soa)));
        }
        let undo = apply(&mut self.records, changes);
        self.versions.push(Version { id: Uuid::new_v4(), by: by.into(), at, undo });
    }

    fn undos_after(&self, version: usize) -> impl DoubleEndedIterator<Item = &Changes> {
        self.versions.iter().skip(version + 1).map(|later| &later.undo)
    }

    pub(super) fn records_in(&self, version: usize) -> BTreeMap<Key, Data> {
        let mut records = self.records.clone();
        self.undos_after(version).rev().for_each(|undo| drop(apply(&mut records, undo.clone())));
        records
    }

    pub(super) fn set_in(&self, version: usize, key: &Key) -> Option<&Data> {
        let undone = self.undos_after(version).find_map(|undo| undo.get(key));
        undone.map_or_else(|| self.records.get(key), Option::as_ref)
    }

    pub(super) fn state(&self) -> &str {
        match &self.stuck_in {
            _ if self.vanishing.is_some() => "DELETED",
            Some(state) => state,
            None if self.records.is_empty() && self.kind == ZoneType::Primary => "NEW",
            None if self.propagating.is_some_and(|pace| !pace.is_over()) => "PENDING",
            None => "ACTIVE",
        }
    }

    pub(super) fn is_gone(&self) -> bool {
        self.vanishing.is_some_and(Pace::is_over)
    }

    pub(super) fn pace_in_flight(&mut self) -> Option<&mut Pace> {
        self.vanishing.as_mut().or(self.propagating.as_mut()).filter(|pace| !pace.is_over())
    }
}

/// Returns what would undo it.
fn apply(records: &mut BTreeMap<Key, Data>, changes: Changes) -> Changes {
    let swap = |(key, data): (Key, Option<Data>)| {
        let old = match data {
            Some(data) => records.insert(key.clone(), data),
            None => records.remove(&key),
        };
        (key, old)
    };
    changes.into_iter().map(swap).collect()
}

fn with_next_serial(soa: &Data) -> Data {
    let raise = |value: &String| {
        let field = |(at, field): (usize, &str)| match field.parse::<u32>() {
            Ok(serial) if at == 2 => serial.wrapping_add(1).to_string(),
            _ => field.to_owned(),
        };
        value.split(' ').enumerate().map(field).collect::<Vec<_>>().join(" ")
    };
    Data { ttl: soa.ttl, rdata: soa.rdata.iter().map(raise).collect() }
}
