//! What the rules say of the estate.

use jiff::Timestamp;

use super::{App, Depth, Inventory, TrafficQuery, Update};
use crate::{
    findings::{self, Evidence, Rule},
    model::{Access, Error, Fault, Findings, Gap, Kind, Owners, Scope, distinct_gaps},
    providers::{self, MAPPING},
};

impl App {
    /// What every rule says of what has been scanned so far.
    pub fn findings_in(&self, inventory: &Inventory) -> Findings {
        self.evaluate(&providers::rules(), inventory, &self.owners().unwrap_or_default())
    }

    /// Scans afresh for the named rules, or with none named for all.
    pub async fn findings(&self, names: &[String]) -> Result<Findings, Error> {
        let (rules, owners) = (findings::select(&providers::rules(), names)?, self.owners()?);
        self.check_connected()?;
        let (sender, updates) = std::sync::mpsc::channel();
        let sink = |update| drop(sender.send(update));
        let scan = async |depth| {
            let kinds = self
                .kinds_in_use()
                .into_iter()
                .filter(|kind| findings::depth(&rules, kind, &owners) == Some(depth));
            self.scan(&kinds.map(Scope::all).collect::<Vec<_>>(), depth, Access::View, &sink).await
        };
        futures::try_join!(scan(Depth::Rows), scan(Depth::Users))?;
        let mut inventory = Inventory::new(Self::CATALOG);
        updates.try_iter().for_each(|update| inventory.apply(update));
        inventory.apply(Update::Soaking(self.soaking()));
        let queries = Self::traffic_for(&self.evaluate(&rules, &inventory, &owners), &inventory);
        inventory.apply(self.gather_traffic(&queries, Access::View).await);
        Ok(self.evaluate(&rules, &inventory, &owners))
    }

    /// What to ask about, so that traffic can speak against the findings that call something unused.
    pub fn traffic_for(found: &Findings, inventory: &Inventory) -> Vec<TrafficQuery> {
        let doubted = found.findings.iter().filter(|it| findings::needs_traffic(it));
        let addresses = doubted.map(|finding| &finding.address).filter(|it| Self::is_metered(it));
        addresses.map(|address| TrafficQuery::new(address, inventory)).collect()
    }

    fn evaluate(&self, rules: &[&Rule], inventory: &Inventory, owners: &Owners) -> Findings {
        let evidence = Evidence { inventory, owners, mapping: &MAPPING, now: Timestamp::now() };
        let found =
            findings::evaluate(rules, &evidence, |finding| self.settings.profile.intends(finding));
        // A vendor that is not connected is a gap only if a Terraform state owns some of its
        // objects.
        let in_use = self.kinds_in_use();
        let unseen = Self::CATALOG.0.iter().filter(|kind| {
            !in_use.contains(kind)
                && owners.name(kind)
                && findings::depth(rules, kind, owners).is_some()
        });
        let off = Fault::Failed("their vendor is not set up; `unmoor doctor` says how".into());
        let gap = |kind: &&Kind| {
            Gap::new(
                kind.source,
                kind.name,
                &format!("The {} in the state are unknown", kind.title),
                &off,
            )
        };
        let read =
            Self::CATALOG.0.iter().filter(|kind| findings::depth(rules, kind, owners).is_some());
        let broken = self.broken_gaps(&read.map(|kind| Scope::all(kind)).collect::<Vec<_>>());
        Findings { gaps: distinct_gaps(unseen.map(gap).chain(broken).chain(found.gaps)), ..found }
    }
}
