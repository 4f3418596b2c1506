//! Works out what goes with some hostnames: what serves them, and all that only that used.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;

use super::{expand, fulfil, unreadable};
use crate::{
    config::Settings,
    model::{
        Action, Address, Blocker, Capability, Catalog, Change, Error, HoldPoint, Impact, Kept,
        Plan, PlanFragment, Providers, Reference, Request, Retirement, Reuse, Step, Subject, Usage,
        Verb, Want, text,
    },
};

pub async fn plan(
    request: &Request,
    providers: &Providers,
    settings: &Settings,
    reuse: Reuse,
) -> Result<Plan, Error> {
    let named = hostnames(request, providers)?;
    let mut known = PlanFragment::default();
    let mut site = ask(&named, providers).await?;
    for name in &named {
        refuse(name, &site, request, &mut known);
    }
    if !known.blockers.is_empty() {
        site = Retirement::default();
    }
    known.notices.append(&mut site.notices);

    let mut sorter = Sorter {
        request,
        providers,
        settings,
        reuse,
        wants: Vec::new(),
        steps: Vec::new(),
        kept: site.kept.drain(..).map(|kept| (kept.address, kept.reason)).collect(),
        seen: BTreeSet::new(),
    };
    sorter.sort(&site).await?;
    let is_unknown = |it: &&Address| !sorter.seen.contains(it) && !sorter.kept.contains_key(it);
    // A slip in an exception would delete what was meant to stay.
    for stray in request.choices.except.iter().filter(is_unknown) {
        if providers.resolve(stray).await?.is_none() || stray.as_hostname().is_some() {
            return Err(Error::usage(format!(
                "{stray} is not among what this would remove; see the plan without --except"
            )));
        }
        known.notices.push(format!("{stray} would have stayed in any case"));
    }
    for entrance in &site.entrances {
        if let Some(why) = sorter.kept.get(&entrance.address) {
            let reason = format!(
                "{entrance} stays, since {why}, and would send visitors to an edge that no longer \
                 serves them; settle that first, or point it elsewhere (`unmoor replace`)"
            );
            known.block(&entrance.address, reason);
        }
    }
    for hostname in named.iter().map(|name| Subject::hostname(name).address) {
        known.blockers.extend(settings.protection.blocker_for(&hostname));
    }

    let Sorter { wants, kept, .. } = sorter;
    let choices = &request.choices;
    let mut plan = fulfil(Verb::Retire, wants, known, choices, providers, settings, reuse).await?;
    plan.targets.retain(|target| target.address.as_hostname().is_none());
    plan.targets.splice(..0, named.iter().map(|name| Subject::hostname(name)));
    plan.impact = Impact::Public;
    plan.kept = kept.into_iter().map(|(address, reason)| Kept { address, reason }).collect();
    if choices.soak.is_some() && matches!(plan.hold_before, None | Some(HoldPoint::Delete)) {
        // The records are deleted at once, since a restore brings them back as they were.
        plan.hold_before = Some(HoldPoint::Irreversible);
    }
    mention_earlier_versions(&mut plan, providers.catalog);
    Ok(plan)
}

fn hostnames(request: &Request, providers: &Providers) -> Result<BTreeSet<String>, Error> {
    let name = |target: &Address| {
        let name = target.as_hostname().ok_or_else(|| {
            Error::usage(format!("`retire` takes hostnames; for {target}, run `unmoor delete`"))
        })?;
        providers.of(target).map(|_| name)
    };
    request.targets.iter().map(name).collect()
}

async fn ask(names: &BTreeSet<String>, providers: &Providers) -> Result<Retirement, Error> {
    let parts: Vec<_> = (providers.connected.iter())
        .map(|provider| async move {
            let part = provider.retirement(names).await;
            part.map_err(|fault| unreadable(provider.source(), &fault))
        })
        .collect();
    let mut site = Retirement::default();
    for part in try_join_all(parts).await? {
        site.merge(part);
    }
    Ok(site)
}

/// Says why a hostname cannot be retired, if it cannot.
fn refuse(name: &str, site: &Retirement, request: &Request, known: &mut PlanFragment) {
    let address = Subject::hostname(name).address;
    // Another server is only the origin where DNS leads to the one that can be edited.
    let is_rivalled = site.rivals.iter().any(|it| it.address == address)
        && !site.entrances.iter().any(|record| record.name == name);
    if site.served.contains(name) && !is_rivalled {
        return;
    }
    let mut reasons = site.rivals.iter().chain(&site.refusals).chain(&site.fallbacks);
    match reasons.find(|it| it.address == address) {
        Some(refusal) => known.blockers.push(refusal.clone()),
        None if request.choices.if_exists => known.notices.push(format!("{name} is already gone")),
        None => known.blockers.push(Blocker::new(
            &address,
            format!(
                "nothing that can be seen serves {name}; `unmoor list hostnames` shows what is served"
            ),
        )),
    }
}

/// Sorts what the hostnames use into what goes and what stays.
struct Sorter<'a> {
    request: &'a Request,
    providers: &'a Providers,
    settings: &'a Settings,
    reuse: Reuse,
    wants: Vec<Want>,
    /// Those of the wants so far. They say what is let go of, and are then thrown away.
    steps: Vec<Step>,
    kept: BTreeMap<Address, String>,
    /// Every spelling of everything that was looked at.
    seen: BTreeSet<Address>,
}

impl Sorter<'_> {
    async fn sort(&mut self, site: &Retirement) -> Result<(), Error> {
        for wants in site.wants.chunk_by(|a, b| a.object == b.object) {
            self.take(wants, Need::Essential).await?;
        }
        let mut new = site.used.clone();
        let mut open = Vec::<(Subject, Usage)>::new();
        // What goes in one round may have been the last user of something else.
        loop {
            new.extend(self.newly_released().await);
            new.retain(|it| !self.kept.contains_key(&it.address));
            new.sort();
            new.dedup();
            self.seen.extend(new.iter().flat_map(Subject::spellings));
            let mut usages = self.providers.usages_reusing(&new, self.reuse).await;
            open.extend(
                new.drain(..).filter_map(|it| Some((it.clone(), usages.remove(&it.address)?))),
            );

            let is_free = |(_, usage): &mut (Subject, Usage)| self.users(usage).is_empty();
            let free: Vec<_> = open.extract_if(.., is_free).collect();
            if free.is_empty() {
                break;
            }
            for (object, usage) in free {
                // An entrance has to go, so a gap in its users is a caution instead.
                match usage.gaps.first().filter(|_| !site.entrances.contains(&object)) {
                    Some(gap) => {
                        self.keep(&object, format!("not all its users are known. {}", gap.reason))
                    }
                    None => {
                        self.take(&[Want { object, change: Change::Delete }], Need::Spare).await?
                    }
                }
            }
        }
        for (object, usage) in open {
            let users = self.users(&usage).into_iter().map(|it| it.from.to_string());
            let users = text::shorten(&text::list(users.collect::<BTreeSet<_>>()), 300);
            self.keep(&object, format!("it is also used by {users}"));
        }
        Ok(())
    }

    fn keep(&mut self, object: &Subject, reason: String) {
        self.kept.insert(object.address.clone(), reason);
    }

    /// The references that will outlast the plan, those of drafts too.
    fn users<'u>(&self, usage: &'u Usage) -> Vec<&'u Reference> {
        usage.references.iter().filter(|it| !self.steps.iter().any(|step| step.ends(it))).collect()
    }

    async fn newly_released(&mut self) -> Vec<Subject> {
        let released = self.steps.iter().flat_map(|step| &step.releases);
        let new: BTreeSet<_> = released.filter(|it| !self.seen.contains(it)).cloned().collect();
        let mut found = Vec::new();
        for address in new {
            self.seen.insert(address.clone());
            let Ok(kind) = self.providers.catalog.kind_of(&address) else { continue };
            if !kind.verbs.contains(&Verb::Delete) {
                self.kept.insert(address, format!("{} are never changed here", kind.name));
                continue;
            }
            match self.providers.resolve(&address).await {
                Ok(object) => found.extend(object),
                Err(why) => _ = self.kept.insert(address, format!("it is not known: {why}")),
            }
        }
        found
    }

    /// Adds the wants for one object, unless something speaks for leaving it alone.
    async fn take(&mut self, wants: &[Want], need: Need) -> Result<(), Error> {
        let Some(object) = wants.first().map(|want| &want.object) else { return Ok(()) };
        let choices = &self.request.choices;
        self.seen.extend(object.spellings());
        if choices.except.iter().any(|it| object.spellings().contains(&it.object())) {
            self.keep(object, "you left it out".into());
            return Ok(());
        }
        let fragment = expand(wants, choices, self.providers).await?;
        let mut obstacles = self.settings.protection.blockers(&fragment.steps);
        if need == Need::Spare {
            obstacles.extend(fragment.blockers);
        }
        match obstacles.into_iter().next() {
            Some(obstacle) => self.keep(object, obstacle.reason),
            None => {
                self.wants.extend_from_slice(wants);
                self.steps.extend(fragment.steps);
            }
        }
        Ok(())
    }
}

/// Whether an object's own blockers refuse the plan, or only keep that object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Essential,
    Spare,
}

fn mention_earlier_versions(plan: &mut Plan, catalog: Catalog) {
    let notices: BTreeSet<_> = (plan.references.iter())
        .filter(|it| {
            catalog.has(&it.to.address, Capability::Endpoint) && plan.deletes(&it.to.address)
        })
        .filter(|it| {
            catalog.has(&it.from.address, Capability::Networked) && !plan.deletes(&it.from.address)
        })
        .map(|Reference { from, to, .. }| {
            format!(
                "The earlier versions of {from} still name {}, so a rollback to one needs that \
                 edge hostname created again",
                to.name
            )
        })
        .collect();
    plan.notices.extend(notices);
}

/// DNS, its TTL, each holder's staging, its production, and then what it used.
pub fn order(steps: &mut [Step], catalog: Catalog) {
    let waits: Vec<_> = steps.iter().filter(|step| step.action == Action::Wait).cloned().collect();
    let takes_off = |step: &Step| {
        catalog.has(&step.object, Capability::Detachable)
            && step.action.writes()
            && step.action != Action::Delete
    };
    let of_holders: Vec<_> = steps.iter().filter(|step| takes_off(step)).cloned().collect();
    for step in steps.iter_mut().filter(|step| step.action.writes()) {
        if waits.iter().any(|wait| wait.source == step.source) {
            continue;
        }
        let is_earlier = |other: &&Step| {
            !takes_off(step) || other.object == step.object && step.production && !other.production
        };
        let earlier = waits.iter().chain(of_holders.iter().filter(is_earlier));
        let needs: Vec<_> = earlier.map(|other| other.id.clone()).collect();
        step.needs.extend(needs);
    }
}
