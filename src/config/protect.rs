//! Protect rules: patterns for what no plan may touch.

use crate::model::{ACTIVATION, Address, Blocker, Catalog, Glob, Kind, Network, Step, text};

#[derive(Default)]
pub struct Protection(pub(super) Vec<Pattern>);

pub struct Pattern {
    text: String,
    glob: Glob,
}

impl Pattern {
    /// Refuses a rule that could never match, since that would look like protection and be none.
    pub(super) fn new(rule: &str, catalog: Catalog) -> Result<Self, String> {
        let rule = rule.trim();
        if rule.contains(char::REPLACEMENT_CHARACTER) {
            return Err("a protect rule is not UTF-8; save the file as UTF-8".into());
        }
        if rule.contains(text::is_unprintable) {
            return Err("a protect rule has an invisible character; type it again".into());
        }
        let object =
            rule.strip_prefix(ACTIVATION).and_then(|rest| rest.strip_prefix('/')).unwrap_or(rule);
        let head = object.split('/').next().unwrap_or_default();
        if !catalog.kinds().any(|kind| Glob::new(head).matches(kind.prefix)) {
            let known = text::list(catalog.kinds().map(|kind| format!("{}/", kind.prefix)));
            let named = if object.contains('/') { format!(" `{head}`") } else { String::new() };
            return Err(format!(
                "a protect rule has the unknown kind{named}; rules begin with {known}"
            ));
        }
        let text = if rule.contains('*') {
            check_shape(rule, object, catalog)?;
            catalog.parse(rule).map_or_else(|_| rule.to_owned(), |address| address.to_string())
        } else {
            catalog.parse(rule).map_err(|why| format!("in a protect rule, {why}"))?.to_string()
        };
        Ok(Self { glob: Glob::new_case_insensitive(&text), text })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn may_match(&self, kind: &Kind) -> bool {
        Glob::new(self.text.split('/').next().unwrap_or_default()).matches(kind.prefix)
    }

    pub fn matches(&self, address: &Address) -> bool {
        self.glob.matches(address.as_str())
    }
}

/// A `*` may stand for several parts of an address, but no address grows extra ones to fit it.
fn check_shape(rule: &str, object: &str, catalog: Catalog) -> Result<(), String> {
    let mut parts: Vec<_> = object.split('/').collect();
    if rule != object && parts.len() > 1 {
        let last = parts.pop().unwrap_or_default();
        if !last.contains('*') && last.parse::<Network>().is_err() {
            return Err(format!(
                "the protect rule `{rule}` can never match; end it with staging, production or *"
            ));
        }
    }
    let kind = catalog.kinds().find(|kind| parts.first() == Some(&kind.prefix));
    match kind {
        Some(kind) if parts.len() > 1 + kind.segments => Err(format!(
            "the protect rule `{rule}` has too many parts ever to match; write {}, which covers \
             what is under it",
            kind.grammar
        )),
        _ => Ok(()),
    }
}

impl Protection {
    pub fn rules(&self) -> &[Pattern] {
        &self.0
    }

    /// One blocker for each object that the steps may not change.
    pub fn blockers<'a>(&self, steps: impl IntoIterator<Item = &'a Step>) -> Vec<Blocker> {
        let mut blockers: Vec<Blocker> = Vec::new();
        for step in steps.into_iter().filter(|step| step.action.writes()) {
            let mut touched = [&step.object, &step.address].into_iter().chain(&step.touches);
            let Some(mut hit) = touched.find_map(|it| self.blocker_for(it)) else { continue };
            if !step.targets.contains(&hit.address) {
                hit.address = step.object.clone();
            }
            if !blockers.iter().any(|blocker| blocker.address == hit.address) {
                blockers.push(hit);
            }
        }
        blockers
    }

    pub fn blocker_for(&self, address: &Address) -> Option<Blocker> {
        let rule = &self.0.iter().find(|rule| rule.matches(address))?.text;
        let reason = format!(
            "{address} is protected by the rule `{rule}`; only a change to config.toml lifts that"
        );
        Some(Blocker::new(address, reason))
    }
}
