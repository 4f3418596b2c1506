//! Expands wants into steps, one property at a time.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::{
    Properties,
    client::Validation,
    detach,
    draft::Draft,
    kinds::Id,
    rules::Contents,
    task::{Seen, Task, Wanted},
    wire::Phase,
};
use crate::model::{
    Action, Address, Blocker, Change, Choices, Fault, Freeing, Lack, Network, PlanFragment,
    Removal, Step, StepId, Undo, Want, text,
};

impl Properties {
    pub(super) async fn plan(&self, wants: &[Want], choices: &Choices) -> PlanFragment {
        let mut by_property = BTreeMap::<_, Vec<_>>::new();
        for want in wants {
            by_property.entry(&want.object.address).or_default().push(&want.change);
        }
        let parts =
            by_property.iter().map(|(address, changes)| self.plan_one(address, changes, choices));
        let mut fragment = PlanFragment::default();
        for (address, part) in by_property.keys().zip(join_all(parts).await) {
            fragment.merge_or_block(address, part, "cannot be read in full");
        }
        detach::order(&mut fragment.steps);
        self.require_notify(&mut fragment, choices);
        fragment
    }

    pub(super) fn notify<'a>(&'a self, choices: &'a Choices) -> &'a [String] {
        if choices.notify.is_empty() { &self.shared.notify } else { &choices.notify }
    }

    pub(super) fn require_notify(&self, fragment: &mut PlanFragment, choices: &Choices) {
        let submits = |step: &&Step| matches!(step.action, Action::Activate | Action::Deactivate);
        if let Some(step) =
            fragment.steps.iter().find(submits).filter(|_| self.notify(choices).is_empty())
        {
            let reason = "Property Manager needs an address to notify; give one (--notify), or set `notify` in the profile";
            fragment
                .blockers
                .push(Blocker { lacks: Some(Lack::Notify), ..Blocker::new(&step.object, reason) });
        }
    }

    async fn plan_one(
        &self,
        address: &Address,
        changes: &[&Change],
        choices: &Choices,
    ) -> Result<PlanFragment, Fault> {
        let standing = self.standing(Id::exact(address)?.into()).await?;
        let standing = standing.ok_or(Fault::Failed("it has just been deleted".into()))?;
        let mut draft = Draft {
            api: self,
            standing: &standing,
            notify: self.notify(choices),
            out: <_>::default(),
        };
        if let Some(gap) = standing.unfamiliar() {
            draft.block(&format!(
                "cannot be judged. {}. Look at it in Control Center, or upgrade unmoor",
                gap.reason
            ));
            return Ok(draft.out);
        }
        let deactivated = |network: &Network| changes.contains(&&Change::Deactivate(*network));
        let seen = Seen::new(&standing, Network::BOTH.into_iter().filter(deactivated).collect());
        let mut references = Vec::new();
        for change in changes {
            match change {
                Change::Delete => draft.delete().await?,
                Change::Deactivate(network) => {
                    if draft.deactivate(*network, &seen).is_none() {
                        draft.notice(&format!(
                            "is not live on {network}, so there is nothing to deactivate"
                        ));
                    }
                }
                Change::Rollback(network) => draft.roll_back(*network, choices).await?,
                Change::Cancel(network) => draft.cancel(*network),
                Change::Replace(_) | Change::Confirm => draft.block("cannot be changed that way"),
                Change::Detach(reference) => references.push(reference),
            }
        }
        draft.detach(&references).await?;
        Ok(draft.with_backup())
    }
}

impl Draft<'_> {
    fn deactivate(&mut self, network: Network, seen: &Seen) -> Option<StepId> {
        let version = self
            .standing
            .flight(network)
            .map(|flight| flight.version)
            .or(self.standing.live(network))?;
        self.mention_flight(network);
        let summary = format!("Deactivate {} version {version} on {network}", self.name());
        let task = Task::Deactivate { network, notify: self.notify.into(), seen: seen.clone() };
        Some(self.add(Step {
            removes: Some(Removal { object: self.address(), network: Some(network) }),
            frees: vec![Freeing { holder: self.address(), held: None, network: Some(network) }],
            ..self.network_step(Action::Deactivate, network, summary, task)
        }))
    }

    async fn delete(&mut self) -> Result<(), Fault> {
        let (standing, entry) = (self.standing, &self.standing.entry);
        let mut hostnames = BTreeSet::new();
        if entry.is_bucket() {
            hostnames.extend(
                self.api.hostnames_of(standing).await?.into_iter().map(|served| served.hostname),
            );
        }
        for version in standing.notable_versions() {
            hostnames.extend(self.api.version_hostnames(entry, version).await?);
        }
        let names: BTreeSet<_> = hostnames.iter().map(|hostname| hostname.name.clone()).collect();
        let edge_hostnames: BTreeSet<_> =
            hostnames.into_iter().filter_map(|hostname| hostname.edge).collect();
        if !names.is_empty() {
            let (names, edges) = (
                text::shorten(&text::list(names), 200),
                text::count(edge_hostnames.len(), "edge hostname"),
            );
            self.notice(&format!("has the hostnames {names}, and leaves {edges} behind"));
        }
        let seen = Seen {
            latest: Some(entry.latest_version),
            ..Seen::new(standing, Network::BOTH.into())
        };
        let needs = Network::BOTH
            .into_iter()
            .filter_map(|network| self.deactivate(network, &seen))
            .collect();
        let summary = format!("Delete {} with all its versions", self.name());
        self.add(Step {
            needs,
            undo: Undo::Recreatable,
            removes: Some(Removal { object: self.address(), network: None }),
            ..self.step(
                Action::Delete,
                self.address(),
                summary,
                Task::Delete { seen, edge_hostnames },
            )
        });
        Ok(())
    }

    fn cancel(&mut self, network: Network) {
        let Some(flight) = self.standing.flight(network).filter(|flight| flight.activates()) else {
            return self.block(&format!(
                "has no activation in flight on {network}, so nothing can be cancelled"
            ));
        };
        let summary = format!("Cancel {} of {} on {network}", flight.name(), self.name());
        self.add(self.network_step(
            Action::Cancel,
            network,
            summary,
            Task::Cancel { activation: flight.id.clone() },
        ));
    }

    async fn roll_back(&mut self, network: Network, choices: &Choices) -> Result<(), Fault> {
        let (standing, entry) = (self.standing, &self.standing.entry);
        let version = match self.rollback_version(network, choices) {
            Ok(version) => version,
            Err(why) => {
                self.block(&why);
                return Ok(());
            }
        };
        if standing.live(network) == Some(version) && standing.flight(network).is_none() {
            self.notice(&format!("has version {version} on {network} already"));
            return Ok(());
        }
        let tree = self.api.tree(entry.at(), version, Validation::Full).await?;
        if let Some(errors) = tree.faults() {
            self.block(&format!("cannot activate version {version}, which has errors: {errors}"));
        }
        self.mention_flight(network);
        self.mention_new_references(network, version, &Contents::of(&tree.rules)).await?;
        let mut task = self.activation(network, Wanted::Existing(version));
        task.warnings = self.warn(tree.warnings.as_deref());
        task.claims =
            self.claim(&self.api.version_hostnames(entry, version).await?, network).await?;
        let is_fast =
            standing.serving(network).and_then(|live| live.falls_back_to()) == Some(version);
        let how = if is_fast { ", by fast fallback" } else { "" };
        let summary = format!("Activate {} version {version} on {network}{how}", self.name());
        self.add(self.network_step(Action::Activate, network, summary, Task::Activate(task)));
        Ok(())
    }

    /// The one named, or the one that was live before the one that is live now.
    fn rollback_version(&self, network: Network, choices: &Choices) -> Result<u64, String> {
        let latest = self.standing.entry.latest_version;
        if let Some(named) = &choices.to_version {
            let version = named.parse().ok().filter(|version| (1..=latest).contains(version));
            return version
                .ok_or(format!("has no version `{named}`; its versions go up to {latest}"));
        }
        let live = self
            .standing
            .live(network)
            .ok_or(format!("is not live on {network}; choose a version (--to) up to {latest}"))?;
        let went_live = self
            .standing
            .on(network)
            .filter(|row| matches!(row.phase(), Phase::Finished | Phase::Superseded));
        let before = went_live
            .filter(|row| row.activates())
            .map(|row| row.version)
            .find(|version| *version != live);
        before.ok_or(format!(
            "had no other version on {network} before {live}; choose one (--to) up to {latest}"
        ))
    }

    async fn mention_new_references(
        &mut self,
        network: Network,
        version: u64,
        new: &Contents,
    ) -> Result<(), Fault> {
        let mut regained: BTreeSet<_> = new.mentions.iter().map(|mention| &mention.to).collect();
        if let Some(live) = self.standing.live(network).filter(|_| !regained.is_empty()) {
            let now = self.api.contents(self.standing, live).await?;
            regained.retain(|to| !now.holds(to));
        }
        if !regained.is_empty() {
            self.notice(&format!(
                "version {version} brings back {}, which must be live on {network}",
                text::list(regained)
            ));
        }
        Ok(())
    }

    /// Puts the backup in front of whatever was planned.
    fn with_backup(mut self) -> PlanFragment {
        if self.out.steps.is_empty() {
            return self.out;
        }
        let targets: BTreeSet<_> =
            self.out.steps.iter().flat_map(|step| step.targets.clone()).collect();
        let versions = text::list(self.standing.notable_versions());
        let summary =
            format!("Back up the rules and hostnames of {} version {versions}", self.name());
        let backup = self.step(Action::Backup, self.address(), summary, Task::Backup);
        self.out.steps.iter_mut().for_each(|step| step.needs.push(backup.id.clone()));
        self.out
            .steps
            .insert(0, Step { touches: Vec::new(), targets: Vec::from_iter(targets), ..backup });
        self.out
    }
}
