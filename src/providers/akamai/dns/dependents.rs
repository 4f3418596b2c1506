//! What resolves through a record or a zone: other records, origins, and a property's visitors.
//! Edge DNS checks none of this, and neither does it block a plan here: it is a caution.

use std::collections::BTreeSet;

use super::{
    Dns, SOURCE,
    browse::records_gap,
    directory::{Directory, Pointer},
    kinds::{is_within, select, zone_address},
    route::STEERING,
    served,
};
use crate::providers::akamai::properties::hostnames;
use crate::providers::akamai::properties::origins;
use crate::{
    model::{Fault, Gap, Liveness, Network, Reference, Subject, Usage, Usages},
    providers::akamai::properties::Origin,
};

/// The names that an object answers for.
enum Names {
    Zone,
    /// As it is called in its own zone, which may be a wildcard.
    Record {
        name: String,
        has_address: bool,
    },
}

struct DependentsQuery<'a> {
    object: &'a Subject,
    zone: String,
    names: Names,
    /// The CNAMEs and their like that lead to it, however indirectly.
    aliases: Vec<&'a Pointer>,
    usage: Usage,
}

pub async fn of(dns: &Dns, objects: &[Subject]) -> Usages {
    let ours: Vec<_> =
        objects.iter().filter_map(|it| Some((it, select(&it.address).ok()?))).collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let directory = Directory::read(dns).await;
    let questions = ours.into_iter().map(async |(object, (zone, record))| {
        let names = match record {
            None => Names::Zone,
            Some((name, kind)) => {
                Names::Record { name, has_address: STEERING.contains(&kind.as_str()) }
            }
        };
        let mut question =
            DependentsQuery { object, zone, names, aliases: Vec::new(), usage: Usage::default() };
        if let Err(fault) = question.add_records(dns, &directory).await {
            question.usage.gaps.push(records_gap(&zone_address(&question.zone), &fault));
        }
        question
    });
    let mut questions = futures::future::join_all(questions).await;

    let names: BTreeSet<_> = questions.iter().flat_map(|it| it.origin_names(&directory)).collect();
    if !names.is_empty() {
        let (origins, gaps) = origins::among(&dns.properties, &names).await;
        for question in &mut questions {
            if !question.has_addresses() {
                continue;
            }
            question.usage.gaps.extend(gaps.iter().cloned());
            if let Err(fault) = question.add_origins(dns, &directory, &origins).await {
                question.usage.gaps.push(records_gap(&zone_address(&question.zone), &fault));
            }
        }
    }
    add_visitors(dns, &directory, &mut questions).await;
    questions.into_iter().map(|it| (it.object.address.clone(), it.usage)).collect()
}

impl<'a> DependentsQuery<'a> {
    fn has_addresses(&self) -> bool {
        !matches!(self.names, Names::Record { has_address: false, .. })
    }

    fn add(&mut self, reference: Reference) {
        self.usage.references.push(reference.clone());
        self.usage.breakable.insert(reference);
    }

    async fn answers(&self, dns: &Dns, directory: &Directory, host: &str) -> Result<bool, Fault> {
        match &self.names {
            Names::Zone => Ok(directory.zone_of(host).is_some_and(|it| it.zone == self.zone)),
            Names::Record { name, .. } => {
                is_answered_by(dns, directory, host, &self.zone, name).await
            }
        }
    }

    /// `None` if looking the host up does not involve the object, and else how it does.
    async fn way(
        &self,
        dns: &Dns,
        directory: &Directory,
        host: &str,
    ) -> Result<Option<Way>, Fault> {
        if self.answers(dns, directory, host).await? {
            return Ok(Some(Way::Direct));
        }
        for alias in &self.aliases {
            if is_answered_by(dns, directory, host, &alias.zone, &alias.set.name).await? {
                return Ok(Some(Way::Indirect));
            }
        }
        Ok(None)
    }

    async fn add_records(&mut self, dns: &Dns, directory: &'a Directory) -> Result<(), Fault> {
        let gaps = directory.gaps_around(&self.zone);
        if !gaps.is_empty() && matches!(dns.client.zone(&self.zone).await, Ok(None)) {
            return Ok(());
        }
        self.usage.gaps.extend(gaps);
        self.usage.checked.push(directory.checked());
        let goes_with_it = |pointer: &Pointer| match self.names {
            Names::Zone => pointer.zone == self.zone,
            Names::Record { .. } => pointer.subject().address == self.object.address,
        };
        // Only a CNAME passes on queries for types other than addresses.
        let may_ask = |pointer: &Pointer| self.has_addresses() || pointer.set.r#type == "CNAME";
        let mut open: Vec<_> =
            directory.pointers.iter().filter(|it| !goes_with_it(it) && may_ask(it)).collect();
        // Each round finds what leads to the aliases of the round before.
        loop {
            let known = self.aliases.len();
            for pointer in std::mem::take(&mut open) {
                if !self.add_record(dns, directory, pointer).await? {
                    open.push(pointer);
                }
            }
            if self.aliases.len() == known {
                break;
            }
        }
        self.forget_aliases_of_addresses(dns).await
    }

    /// Whether it resolves through the object.
    async fn add_record(
        &mut self,
        dns: &Dns,
        directory: &Directory,
        pointer: &'a Pointer,
    ) -> Result<bool, Fault> {
        for host in pointer.set.hosts() {
            let Some(way) = self.way(dns, directory, &host).await? else { continue };
            self.add(way.mark(Reference {
                hold: Liveness::Always,
                from: pointer.subject(),
                to: self.object.clone(),
                via: pointer.set.via(&host),
            }));
            self.aliases.extend(pointer.set.target().map(|_| pointer));
            return Ok(true);
        }
        Ok(false)
    }

    /// Drops the users of a record such as a TXT if its name also has an address: a CNAME to that
    /// name is there for the address.
    async fn forget_aliases_of_addresses(&mut self, dns: &Dns) -> Result<(), Fault> {
        if let Names::Record { name, has_address: false } = &self.names
            && !self.aliases.is_empty()
        {
            let types = dns.client.types_at(&self.zone, name).await?;
            if types.iter().any(|kind| STEERING.contains(&kind.as_str())) {
                self.usage.references.clear();
                self.usage.breakable.clear();
            }
        }
        Ok(())
    }

    /// The names under which an origin would reach it.
    fn origin_names(&self, directory: &Directory) -> Vec<String> {
        let own = match &self.names {
            Names::Zone => vec![self.zone.clone(), format!("*.{}", self.zone)],
            Names::Record { name, has_address: true } => directory.spellings(&self.zone, name),
            Names::Record { has_address: false, .. } => return Vec::new(),
        };
        let aliases =
            self.aliases.iter().flat_map(|it| directory.spellings(&it.zone, &it.set.name));
        own.into_iter().chain(aliases).collect()
    }

    async fn add_origins(
        &mut self,
        dns: &Dns,
        directory: &Directory,
        origins: &[Origin],
    ) -> Result<(), Fault> {
        for hostname in origins.iter().map(|it| &it.hostname).collect::<BTreeSet<_>>() {
            let Some(way) = self.way(dns, directory, hostname).await? else { continue };
            for origin in origins.iter().filter(|it| it.hostname == *hostname) {
                self.add(way.mark(origin.reference(self.object)));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Way {
    Direct,
    Indirect,
}

impl Way {
    fn mark(self, reference: Reference) -> Reference {
        match self {
            Self::Direct => reference,
            Self::Indirect => {
                Reference { via: format!("{}, which leads here", reference.via), ..reference }
            }
        }
    }
}

/// Whether a host gets its answer from the records that `owner` has in `zone`.
async fn is_answered_by(
    dns: &Dns,
    directory: &Directory,
    host: &str,
    zone: &str,
    owner: &str,
) -> Result<bool, Fault> {
    let Some((_, name)) = directory.home(host).filter(|(home, _)| home == zone) else {
        return Ok(false);
    };
    match owner.strip_prefix("*.") {
        // A wildcard answers only for names that have no record of their own.
        Some(parent) if name != parent && is_within(&name, parent) => {
            Ok(dns.client.types_at(zone, &name).await?.is_empty())
        }
        _ => Ok(name == owner),
    }
}

/// Adds to each zone the properties whose visitors on production come by its records.
async fn add_visitors(dns: &Dns, directory: &Directory, questions: &mut [DependentsQuery<'_>]) {
    let zones: Vec<_> = questions.iter_mut().filter(|it| matches!(it.names, Names::Zone)).collect();
    if zones.is_empty() || !directory.pointers.iter().any(|it| it.set.target().is_some()) {
        return;
    }
    let active = hostnames::all_active(&dns.properties).await;
    for question in zones {
        let read =
            async { served::by_zone(dns, directory, &question.zone, &active.clone()?).await };
        match read.await {
            Ok(served) => {
                for (property, hostname) in served {
                    let to = question.object.clone();
                    let via = format!("its hostname {hostname}");
                    question.add(Reference { hold: Liveness::Production, from: property, to, via });
                }
            }
            Err(fault) => {
                let lost = format!("the properties that {} serves are unknown", question.zone);
                let gap =
                    Gap::in_object(SOURCE, &question.object.address, "properties", &lost, &fault);
                question.usage.gaps.push(Gap { network: Some(Network::Production), ..gap });
            }
        }
    }
}
