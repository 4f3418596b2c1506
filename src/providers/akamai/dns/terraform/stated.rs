//! What a state says a record holds, compared as Akamai's provider compares it.

use std::{
    any::Any,
    hash::{DefaultHasher, Hash, Hasher},
};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use super::txt;
use crate::{
    findings::{Evidence, Hit, Reads, Rule},
    inventory::Lookup,
    model::{Address, Content, Expects, Owner, Row, Severity, Step},
    providers::akamai::dns::{
        kinds::select,
        rdata,
        task::Task,
        wire::{Data, RecordSet},
    },
    terraform::Attributes,
};

pub const TRUNCATED_TXT: Rule = Rule {
    name: "truncated-txt",
    severity: Severity::Info,
    reads: Reads::States,
    check: truncated_txt,
};

#[derive(Debug)]
pub struct Stated {
    ttl: Option<u64>,
    /// A digest of each value; `None` where the data is unknown, or lies in other attributes.
    values: Option<Box<[u64]>>,
    /// A digest of `record_sha`, by which the provider watches an MX set.
    checksum: Option<u64>,
    /// Whether the provider drops part of a TXT value.
    is_truncated: bool,
}

impl Stated {
    pub fn of(it: Attributes<'_>, kind: &str) -> Self {
        let is_cut = |entry: Attributes<'_>| {
            entry.0.as_str().and_then(txt::convert).is_some_and(|sent| sent.is_truncated)
        };
        Self {
            ttl: it.0["ttl"].as_u64(),
            values: rdata_of(it, kind).map(|values| digests(kind, &values)),
            checksum: it.text("record_sha").map(|sha| hash(&sha)),
            is_truncated: kind == "TXT" && it.list("target").any(is_cut),
        }
    }

    fn has_ttl_of(&self, live: &Data) -> bool {
        self.ttl.is_none_or(|ttl| ttl == u64::from(live.ttl))
    }

    fn has_values_of(&self, live: &Data, kind: &str) -> bool {
        let Some(stated) = &self.values else { return true };
        let found = digests(kind, &live.rdata);
        // The provider keeps MX hosts that it never listed, and minds only if they change.
        let has_only_known_extras = || {
            stated.iter().all(|value| found.contains(value))
                && self
                    .checksum
                    .is_none_or(|checksum| checksum == hash(&sha1(&live.rdata.join(" "))))
        };
        found == *stated || kind == "MX" && has_only_known_extras()
    }
}

impl Content for Stated {
    fn differences(&self, live: &Row, owner: &Owner) -> Vec<String> {
        let Some(set) = RecordSet::of_row(live) else { return Vec::new() };
        let data = set.data();
        let mut lines = Vec::new();
        if let Some(stated) = self.ttl.filter(|_| !self.has_ttl_of(&data)) {
            lines.push(format!("Its TTL is {}; {owner} has {stated}", set.ttl));
        }
        if !self.has_values_of(&data, &set.r#type) {
            lines.push(format!("Its data differs from that of {owner}"));
        }
        lines
    }

    fn is_left_by(&self, step: &Step, record: &Address) -> bool {
        let (Ok(Task::Edit(edit)), Ok((_, Some((name, kind))))) =
            (step.operation(), select(record))
        else {
            return false;
        };
        let change = edit.sets.iter().find(|set| set.name == name && set.r#type == kind);
        change.and_then(|change| change.after.as_ref()).is_some_and(|after| {
            self.values.is_some() && self.has_ttl_of(after) && self.has_values_of(after, &kind)
        })
    }
}

/// The values that the provider sends for these attributes; `None` unless they say it all.
pub fn rdata_of(it: Attributes<'_>, kind: &str) -> Option<Vec<String>> {
    let number = |name: &str| it.0[name].as_u64().unwrap_or(0);
    let convert = |(entry, position): (Attributes<'_>, u64)| {
        let entry = entry.0.as_str()?;
        match (kind, entry.split_whitespace().count()) {
            ("TXT", _) => Some(txt::convert(entry)?.rdata()),
            ("MX", 1) => {
                let raised = position.saturating_mul(number("priority_increment"));
                Some(format!("{} {entry}", number("priority").saturating_add(raised)))
            }
            ("SRV", 1) => Some(format!(
                "{} {} {} {entry}",
                number("priority"),
                number("weight"),
                number("port")
            )),
            ("MX", 2)
            | ("SRV", 4)
            | ("A" | "AAAA" | "AKAMAICDN" | "CAA" | "CNAME" | "NS" | "PTR" | "SPF", _) => {
                Some(entry.to_owned())
            }
            _ => None,
        }
    };
    let values: Vec<_> = it.list("target").zip(0..).map(convert).collect::<Option<_>>()?;
    (!values.is_empty()).then_some(values)
}

/// Equal for data that means the same, in any order and spelling.
fn digests(kind: &str, values: &[String]) -> Box<[u64]> {
    let mut digests: Vec<_> = values.iter().map(|it| hash(&rdata::meaning(kind, it))).collect();
    digests.sort_unstable();
    digests.dedup();
    digests.into()
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn sha1(text: &str) -> String {
    let sum = digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes());
    sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Terraform sees no drift in these, although they are broken.
fn truncated_txt(evidence: &Evidence<'_>) -> Vec<Hit> {
    let hit = |owner: &Owner| {
        let Expects::Content(content) = &owner.expects else { return None };
        let stated: &Stated = (&**content as &dyn Any).downcast_ref()?;
        if !stated.is_truncated || owner.deposed {
            return None;
        }
        let Lookup::Present(row) = evidence.inventory.look_up(&owner.object) else { return None };
        let lines = vec![
            format!(
                "Terraform's provider has cut its data at a semicolon, which {owner} has outside quotes"
            ),
            r#"Put the value in quotes of its own, as in target = ["\"one; two\""]"#.into(),
        ];
        let is_live = stated.has_values_of(&RecordSet::of_row(row)?.data(), "TXT");
        is_live.then(|| Hit::new(&row.address, &row.name, lines))
    };
    evidence.owners.under("record/").iter().filter_map(hit).collect()
}
