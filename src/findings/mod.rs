//! Rules over the inventory and the Terraform states, and hazards in a Terraform plan. Those here
//! hold for every product, and each product may register its own.

pub mod hazards;
mod operations;
mod references;
mod state;
mod unused;

use std::cmp::Reverse;

use crate::{
    inventory::{Depth, Inventory},
    model::{
        Address, Capability, Error, Finding, Findings, Gap, Kind, Network, Owners, Remedy, Scope,
        Severity, Verb, distinct_gaps, text,
    },
    terraform::Mapping,
};

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    pub reads: Reads,
    /// Must report only findings that hold whatever the gaps may hide.
    pub check: fn(&Evidence<'_>) -> Vec<Hit>,
}

pub enum Reads {
    /// The kinds that pass, and how deeply.
    Estate(fn(&Kind) -> bool, Depth),
    /// The rows of the kinds that the states own. With no state the rule is off.
    States,
}

pub static RULES: &[Rule] = &[
    unused::ORPHANED_ACTIVATION,
    unused::UNUSED,
    references::BROKEN_REFERENCE,
    operations::STUCK_OPERATION,
    state::UNMANAGED_ACTIVATION,
    state::UNMANAGED,
    state::STATE_GHOST,
    state::STATE_LAG,
    state::STATE_DRIFT,
];

/// All that a rule may look at.
pub struct Evidence<'a> {
    pub inventory: &'a Inventory,
    pub owners: &'a Owners,
    pub mapping: &'a Mapping,
    pub now: jiff::Timestamp,
}

/// A finding, less what its rule supplies.
pub struct Hit {
    pub address: Address,
    pub name: String,
    pub evidence: Vec<String>,
    pub remedy: Option<Verb>,
    /// Where this one is milder or graver than its rule.
    pub severity: Option<Severity>,
}

impl Hit {
    pub fn new(address: &Address, name: &str, evidence: Vec<String>) -> Self {
        Self { address: address.clone(), name: name.into(), evidence, remedy: None, severity: None }
    }

    /// Adds what the inventory knows of the object.
    fn into_finding(
        self,
        rule: &'static str,
        severity: Severity,
        inventory: &Inventory,
    ) -> Finding {
        let object = self.address.object();
        let row = inventory.row(&object);
        let network = self.address.as_activation().map(|(_, network)| network);
        let release = row.zip(network).and_then(|(row, network)| row.presence(network)?.release());
        let column = inventory.catalog().kind_of(&object).ok().and_then(Kind::group_column);
        Finding {
            rule,
            severity: self.severity.unwrap_or(severity),
            remedy: self.remedy.map(|action| Remedy { action, address: self.address.clone() }),
            since: release.and_then(|release| release.since),
            by: release.and_then(|release| release.by.clone()),
            group: row.zip(column).map(|(row, column)| column.value(row, None).to_string()),
            traffic: inventory.own_traffic(&self.address).cloned(),
            address: self.address,
            name: self.name,
            evidence: self.evidence,
        }
    }
}

/// The named rules, or with none named all of them.
pub fn select(known: &[&'static Rule], names: &[String]) -> Result<Vec<&'static Rule>, Error> {
    if let Some(unknown) = names.iter().find(|name| !known.iter().any(|rule| rule.name == *name)) {
        let known = text::list(known.iter().map(|rule| rule.name));
        return Err(Error::usage(format!("`{unknown}` is not a rule; the rules are {known}")));
    }
    Ok(known
        .iter()
        .copied()
        .filter(|rule| names.is_empty() || names.iter().any(|name| name == rule.name))
        .collect())
}

/// Whether traffic could speak against a finding, and so is worth a request. Staging's never does.
pub fn needs_traffic(finding: &Finding) -> bool {
    let is_staged = matches!(finding.address.as_activation(), Some((_, Network::Staging)));
    !is_staged && [unused::ORPHANED_ACTIVATION.name, unused::UNUSED.name].contains(&finding.rule)
}

/// How deeply a kind must be scanned before the rules can speak, if at all.
pub fn depth(rules: &[&Rule], kind: &Kind, owners: &Owners) -> Option<Depth> {
    let depth = |rule: &&Rule| match rule.reads {
        Reads::Estate(reads, depth) => reads(kind).then_some(depth),
        Reads::States => owners.name(kind).then_some(Depth::Rows),
    };
    rules.iter().filter_map(depth).max()
}

pub fn evaluate(
    rules: &[&Rule],
    evidence: &Evidence<'_>,
    is_intended: impl Fn(&Finding) -> bool,
) -> Findings {
    let all = rules.iter().flat_map(|rule| {
        (rule.check)(evidence)
            .into_iter()
            .map(|hit| hit.into_finding(rule.name, rule.severity, evidence.inventory))
    });
    let (hidden, mut findings): (Vec<_>, Vec<_>) = all.partition(is_intended);
    sort(&mut findings);
    let is_optional = |kind: &Kind| kind.is(Capability::Optional);
    let mut optional_gaps = gaps_in(rules, evidence, is_optional);
    let mut gaps = gaps_in(rules, evidence, |kind| !is_optional(kind));
    if rules.iter().any(|rule| matches!(rule.reads, Reads::States)) {
        gaps.extend(evidence.owners.unidentified.values().flatten().cloned());
    }
    optional_gaps.retain(|gap| !gaps.iter().any(|other| other.id == gap.id));
    Findings { findings, gaps: distinct_gaps(gaps), optional_gaps, hidden: hidden.len() }
}

fn sort(findings: &mut [Finding]) {
    findings.sort_by(|a, b| {
        (Reverse(a.severity), &a.address, a.rule).cmp(&(Reverse(b.severity), &b.address, b.rule))
    });
}

fn gaps_in(
    rules: &[&Rule],
    Evidence { inventory, owners, .. }: &Evidence<'_>,
    passes: impl Fn(&Kind) -> bool,
) -> Vec<Gap> {
    let read = inventory.catalog().0.iter().filter(|kind| depth(rules, kind, owners).is_some());
    distinct_gaps(
        read.filter(|kind| passes(kind)).flat_map(|kind| inventory.gaps(&Scope::all(kind))),
    )
}
