//! What will fail or hurt when a Terraform plan is applied, and what would clear the way.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    model::{
        Address, Blocker, Capability, Catalog, Change, Finding, Findings, Gap, Live, Mapping,
        Network, Owner, Reference, Row, Severity, Sign, Subject, Usages, Verb, Want, distinct_gaps,
    },
    terraform::{Planned, PlannedChange, hand_over},
};

/// What the live estate showed of the objects that a plan deletes.
#[derive(Default)]
pub struct Looks {
    /// `None` for one that does not exist. One that could not be read is left out, with a gap.
    pub rows: BTreeMap<Address, Option<Row>>,
    pub usages: Usages,
    pub gaps: Vec<Gap>,
}

#[derive(Default)]
pub struct Assessment {
    hazards: BTreeMap<(Address, &'static str), Finding>,
    pub gaps: Vec<Gap>,
    /// What `prepare` does about them.
    pub wants: Vec<Want>,
    /// What it cannot do.
    pub blockers: Vec<Blocker>,
    /// The hazards that it leaves to a person.
    pub notices: Vec<String>,
    /// The commands that its changes make necessary.
    pub afterwards: Vec<String>,
}

impl Assessment {
    pub fn findings(&self) -> Findings {
        let mut findings: Vec<_> = self.hazards.values().cloned().collect();
        super::sort(&mut findings);
        Findings { findings, gaps: self.gaps.clone(), hidden: 0 }
    }
}

pub fn assess(planned: &Planned, looks: &Looks, mapping: &Mapping, catalog: Catalog) -> Assessment {
    let deleted = planned.deletions().map(|owner| &owner.object).collect();
    let mut assessor =
        Assessor { planned, looks, mapping, catalog, deleted, out: Assessment::default() };
    for change in &planned.changes {
        let Some(owner) = &change.deletes else { continue };
        match owner.object.as_activation() {
            Some((object, network)) => assessor.activation(owner, &object, network),
            None => {
                assessor.races(change, owner);
                assessor.object(owner);
            }
        }
    }
    let mut out = assessor.out;
    out.gaps = distinct_gaps(out.gaps.iter().chain(&planned.gaps).chain(&looks.gaps).cloned());
    out
}

struct Assessor<'a> {
    planned: &'a Planned,
    looks: &'a Looks,
    mapping: &'a Mapping,
    catalog: Catalog,
    deleted: BTreeSet<&'a Address>,
    out: Assessment,
}

impl<'a> Assessor<'a> {
    fn row(&self, object: &Address) -> Option<&'a Row> {
        self.looks.rows.get(object)?.as_ref()
    }

    fn subject(&self, object: &Address) -> Subject {
        self.row(object)
            .map_or_else(|| Subject::new(object.clone(), object.segments().join("/")), Row::subject)
    }

    fn is(&self, address: &Address, wanted: Capability) -> bool {
        self.catalog.kind_of(address).is_ok_and(|kind| kind.is(wanted))
    }

    fn report(
        &mut self,
        rule: &'static str,
        severity: Severity,
        owner: &Owner,
        lines: Vec<String>,
    ) {
        let (address, name) = (owner.object.clone(), self.subject(&owner.object.object()).name);
        let new = Finding {
            rule,
            address: address.clone(),
            name,
            severity,
            evidence: Vec::new(),
            remedy: None,
        };
        let evidence = &mut self.out.hazards.entry((address, rule)).or_insert(new).evidence;
        let deposed = if owner.deposed { "a deposed " } else { "" };
        for line in
            lines.into_iter().chain([format!("The plan deletes {deposed}{}", owner.resource)])
        {
            if !evidence.contains(&line) {
                evidence.push(line);
            }
        }
    }

    fn want(&mut self, object: Subject, change: Change) {
        let want = Want { object, change };
        if !self.out.wants.contains(&want) {
            self.out.wants.push(want);
        }
    }

    fn races(&mut self, deletion: &PlannedChange, old: &Owner) {
        let mut is_swapped = false;
        for other in &self.planned.changes {
            let is_same = std::ptr::eq(other, deletion);
            if is_same && !deletion.creates_first {
                continue;
            }
            if let Some((_, gap)) =
                other.creates_unknown.as_ref().filter(|(prefix, _)| *prefix == old.object.prefix())
                && old.object.prefix() == "record"
            {
                self.out.gaps.push(gap.clone());
            }
            let Some(new) = other
                .creates
                .as_ref()
                .filter(|new| (self.mapping.collide)(&old.object, &new.object))
            else {
                continue;
            };
            // Whatever is replaced by creating first is destroyed last, dependencies or not.
            if !deletion.creates_first && self.planned.are_ordered(old, new) {
                continue;
            }
            let order = if is_same { "and creates first" } else { "with nothing to order the two" };
            let line = format!(
                "{} creates {} at the same name, {order}, so it can collide",
                new.resource, new.object
            );
            self.report("cname-race", Severity::Critical, old, vec![line]);
            // Once the first of them is in place, Terraform can create the others unhindered.
            if !std::mem::replace(&mut is_swapped, true) {
                self.swap(old, new, other);
            }
        }
    }

    fn swap(&mut self, old: &Owner, new: &Owner, creation: &PlannedChange) {
        let Some(replacement) = (self.mapping.replacement)(&creation.after) else {
            let why = format!(
                "the plan does not give the data of {}; swap it with `unmoor replace`",
                new.resource
            );
            return self.out.blockers.push(Blocker::new(&old.object, why));
        };
        self.want(self.subject(&old.object), Change::Replace(replacement));
        for command in
            [Some(hand_over::state_rm(&old.resource)), hand_over::import_command(self.mapping, new)]
        {
            self.out
                .afterwards
                .extend(command.filter(|command| !self.out.afterwards.contains(command)));
        }
    }

    fn object(&mut self, owner: &Owner) {
        let Some(row) = self.row(&owner.object) else { return };
        for (network, presence) in row.presences() {
            let line = match (&presence.flight, presence.release()) {
                (Some(flight), _) => {
                    format!("It is {flight} on {network}, so its delete will be refused")
                }
                (None, Some(release)) if !self.deleted.contains(&row.address.on(network)) => {
                    format!(
                        "Version {} is live on {network}, and the plan does not delete that activation",
                        release.version
                    )
                }
                _ => continue,
            };
            self.report("still-active", Severity::Warning, owner, vec![line]);
            self.deactivate(row.subject(), network);
        }
        if let Some(usage) = self.looks.usages.get(&owner.object) {
            self.out.gaps.extend(usage.gaps.iter().cloned());
            for reference in usage.live(None) {
                if !self.deleted.contains(&reference.from.address) {
                    let line = format!(
                        "It is used by {}; the plan keeps that, and destroys before it updates",
                        reference.holder()
                    );
                    self.report("still-referenced", Severity::Critical, owner, vec![line]);
                    self.detach(reference);
                }
            }
        }
        let is_confirmed =
            row.signs().iter().any(|sign| matches!(sign, Sign::Armed(_) | Sign::Leaving));
        if row.address.prefix() == "shoot" && !is_confirmed {
            let line = "It lacks the deletion confirmation, so its delete will be refused".into();
            self.report("unconfirmed-shoot", Severity::Warning, owner, vec![line]);
            self.want(row.subject(), Change::Confirm);
        }
    }

    /// A holder that Terraform will delete as well must still leave the network first.
    fn deactivate(&mut self, object: Subject, network: Network) {
        let want = Want { object, change: Change::Deactivate(network) };
        if self.out.wants.contains(&want) {
            return;
        }
        let holders = self
            .looks
            .usages
            .get(&want.object.address)
            .into_iter()
            .flat_map(|usage| usage.live(Some(network)));
        let going = holders
            .map(|reference| &reference.from)
            .filter(|holder| self.deleted.contains(&holder.address));
        let going: Vec<_> = going
            .filter(|holder| self.is(&holder.address, Capability::Networked))
            .cloned()
            .collect();
        self.out.wants.push(want);
        going.into_iter().for_each(|holder| self.deactivate(holder, network));
    }

    fn detach(&mut self, reference: &Reference) {
        if self.is(&reference.from.address, Capability::Detachable) {
            return self.want(reference.from.clone(), Change::Detach(reference.clone()));
        }
        let can_go = self
            .catalog
            .kind_of(&reference.from.address)
            .is_ok_and(|kind| kind.verbs.contains(&Verb::Delete));
        let advice =
            if can_go { "change or delete that first" } else { "take it out of that first" };
        let why = format!(
            "{} is used by {}, which cannot be edited here; {advice}",
            reference.to,
            reference.holder()
        );
        self.out.blockers.push(Blocker::new(&reference.to.address, why));
    }

    fn activation(&mut self, owner: &Owner, object: &Address, network: Network) {
        let is_off = |row: &Row| {
            row.presence(network).is_some_and(|it| it.live == Live::Inactive && it.flight.is_none())
        };
        let is_known_off =
            self.looks.rows.get(object).is_some_and(|row| row.as_ref().is_none_or(is_off));
        let (rule, severity, line) = if is_known_off && (self.mapping.hangs_when_off)(&owner.object)
        {
            let cure = match owner.deposed {
                true => {
                    "`state rm` would forget its successor too; import that again afterwards".into()
                }
                false => format!("Run: {}", hand_over::state_rm(&owner.resource)),
            };
            let line = format!(
                "It is no longer live, so Terraform would retry for an hour, holding the state lock. {cure}"
            );
            ("already-inactive", Severity::Warning, line)
        } else if network == Network::Production && !is_known_off && !self.deleted.contains(object)
        {
            let line = format!(
                "Destroying it takes {} off production, even where it is replaced",
                self.subject(object)
            );
            ("deactivates-production", Severity::Critical, line)
        } else {
            return;
        };
        self.out.notices.push(format!("Left to you, {rule} at {}: {line}", owner.resource));
        self.report(rule, severity, owner, vec![line]);
    }
}
