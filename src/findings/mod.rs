//! Rules over the inventory. A rule is one function and one line in [`RULES`].

mod orphaned_activation;

use std::cmp::Reverse;

use crate::{
    inventory::Inventory,
    model::{Catalog, Error, Finding, Findings, Kind, Scope, Trait, distinct_gaps, text},
};

pub struct Rule {
    pub name: &'static str,
    /// It reads the kinds that have all of these traits.
    reads: &'static [Trait],
    /// Gives only the findings that no gap could falsify.
    check: fn(&Inventory) -> Vec<Finding>,
}

pub static RULES: &[Rule] = &[orphaned_activation::RULE];

pub fn rule(name: &str) -> Result<&'static Rule, Error> {
    RULES.iter().find(|rule| rule.name == name).ok_or_else(|| {
        let known = text::list(RULES.iter().map(|rule| rule.name));
        Error::usage(format!("`{name}` is not a rule; the rules are {known}"))
    })
}

/// What has to be scanned before the rules can speak.
pub fn scopes(rules: &[&Rule], catalog: Catalog) -> Vec<Scope> {
    let is_read = |kind: &&Kind| rules.iter().any(|rule| rule.reads.iter().all(|t| kind.is(*t)));
    catalog.0.iter().copied().filter(is_read).map(Scope::all).collect()
}

pub fn evaluate(rules: &[&Rule], inventory: &Inventory, is_intended: impl Fn(&Finding) -> bool) -> Findings {
    let all = rules.iter().flat_map(|rule| (rule.check)(inventory));
    let (hidden, mut findings): (Vec<_>, Vec<_>) = all.partition(is_intended);
    findings.sort_by_key(|finding| (Reverse(finding.severity), finding.address.clone()));
    let scopes = scopes(rules, inventory.catalog());
    let gaps = distinct_gaps(scopes.iter().flat_map(|scope| inventory.gaps(scope)));
    Findings { findings, gaps, hidden: hidden.len() }
}
