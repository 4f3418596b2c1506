//! Plans the undoing of a run: each network gets its own rules and hostnames back.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    At, PROPERTIES, Properties, Standing,
    backup::Saved,
    client::Validation,
    detach::{Recipe, diff_line},
    draft::Draft,
    kinds::Id,
    patch::{digest, patch},
    rules::Contents,
    run::write_of,
    task::{Operation, Task, Wanted, Write},
};
use crate::model::{
    Action, Address, Blocker, Choices, Fault, Network, Past, PlanFragment, Step, StepId, Undoing,
    text,
};

/// What a run did to one network.
struct Change<'a> {
    past: &'a Past,
    network: Network,
    /// The version that was live before.
    before: u64,
    /// What it took out of that version's rules.
    detached: BTreeSet<Address>,
    /// The version that it left there.
    left: Option<u64>,
}

impl<'a> Change<'a> {
    /// `None` if the step changed no network, or somebody else did it first.
    fn of(past: &'a Past, saved: &Saved<'_>) -> Option<Self> {
        let Write::Submit(sent) = write_of(past.effective().next_back()?)? else { return None };
        let replaced = match past.step.operation() {
            Ok(Operation { task: Task::Activate(task), .. }) => task.replaces,
            _ => None,
        };
        let before = if sent.activates {
            replaced.or(saved.context.live[sent.network])?
        } else {
            sent.version
        };
        let detached = past.step.frees.iter().filter_map(|freeing| freeing.held.clone()).collect();
        Some(Self {
            past,
            network: sent.network,
            before,
            detached,
            left: sent.activates.then_some(sent.version),
        })
    }
}

impl Properties {
    pub(super) async fn plan_restore(&self, undoing: &Undoing, choices: &Choices) -> PlanFragment {
        let mut by_property = BTreeMap::<_, Vec<_>>::new();
        for past in &undoing.steps {
            by_property.entry(&past.step.object).or_default().push(past);
        }
        let mut fragment = PlanFragment::default();
        for (address, pasts) in by_property {
            let part = self.restore_one(address, &pasts, undoing, choices).await;
            fragment.merge_or_block(address, part, "cannot be restored");
        }
        self.require_notify(&mut fragment, choices);
        fragment
    }

    async fn restore_one(
        &self,
        old: &Address,
        pasts: &[&Past],
        undoing: &Undoing,
        choices: &Choices,
    ) -> Result<PlanFragment, Fault> {
        let saved = Saved::read(&undoing.archive, old)?;
        let at =
            At { id: Id::exact(undoing.renewed.current(old))?, place: Some(&saved.entry.place) };
        let found = self.standing(at).await?;
        let exists = found.is_some();
        let standing =
            found.unwrap_or_else(|| Standing::as_listed(saved.entry.clone().live_nowhere()));
        let draft = Draft {
            api: self,
            standing: &standing,
            notify: self.notify(choices),
            out: <_>::default(),
        };
        let mut restoring = Restoring { draft, saved: &saved, undoing };
        let mut changes: Vec<_> =
            pasts.iter().filter_map(|past| Change::of(past, &saved)).collect();
        changes.sort_by_key(|change| change.network);
        match pasts.iter().find(|past| past.step.action == Action::Delete) {
            _ if exists && undoing.renewed.has(old) => restoring.finish_earlier(&changes).await?,
            _ if exists => restoring.put_back(&changes).await?,
            Some(deletion) if !undoing.renewed.has(old) => {
                restoring.recreate(deletion, &changes).await?
            }
            _ => restoring
                .draft
                .block("has been deleted since, by another run or person; restore that instead"),
        }
        let mut out = restoring.draft.out;
        for past in pasts.iter().filter(|past| past.step.action == Action::Cancel) {
            out.lose(&past.step.address, "was only cancelled; `rollback --to` activates a version");
        }
        Ok(out)
    }
}

struct Restoring<'a> {
    draft: Draft<'a>,
    saved: &'a Saved<'a>,
    undoing: &'a Undoing,
}

impl Restoring<'_> {
    async fn recreate(&mut self, deletion: &Past, changes: &[Change<'_>]) -> Result<(), Fault> {
        let (draft, saved) = (&mut self.draft, self.saved);
        let listing = draft.api.listing(&[&PROPERTIES]).await;
        if let Some(namesake) = listing.entries.iter().find(|entry| entry.name == saved.entry.name)
        {
            draft.block(&format!(
                "has been recreated since, as {}, which is left as it is",
                namesake.id.address()
            ));
            return Ok(());
        }
        saved.creation()?;
        let numbers = text::list(saved.renumbered().map(|(old, new)| format!("{old} as {new}")));
        draft.notice("comes back under a new id, without its history and its other versions");
        if saved.entry.is_bucket() {
            let why = format!(
                "The hostnames of {} are a bucket, and must be added again from the backup",
                draft.name()
            );
            draft.out.lost.push(Blocker::new(&draft.address(), why));
        }
        let step = |action, summary, task| Step {
            undoes: vec![deletion.step.id.clone()],
            ..draft.step(action, draft.address(), summary, task)
        };
        let create = step(
            Action::Create,
            format!("Create {} again, under a new id", draft.name()),
            Task::Create,
        );
        let upload = step(
            Action::Upload,
            format!("Save the rules and hostnames of version {numbers}"),
            Task::Upload,
        );
        draft.add(create);
        let upload = draft.add(upload);
        for change in changes {
            let version = self.new_number(change)?;
            self.activate(change, Wanted::Uploaded(version), Some(upload.clone())).await?;
        }
        Ok(())
    }

    fn new_number(&self, change: &Change<'_>) -> Result<u64, Fault> {
        let found =
            self.saved.renumbered().find(|(old, _)| *old == change.before).map(|(_, new)| new);
        found.ok_or_else(|| Fault::Denied(format!("the backup lacks version {}", change.before)))
    }

    /// An earlier restore has created it, and may have stopped short of a network.
    async fn finish_earlier(&mut self, changes: &[Change<'_>]) -> Result<(), Fault> {
        self.draft.notice(&format!("is back already, as {}", self.draft.address()));
        for change in changes {
            let (network, version, standing) =
                (change.network, self.new_number(change)?, self.draft.standing);
            match standing.heading(network) {
                Some(now) if now == version => {}
                None if standing.on(network).all(|row| row.activates())
                    && version <= standing.entry.latest_version
                    && self.is_as_before(version, change, &BTreeSet::new()).await? =>
                {
                    self.activate(change, Wanted::Existing(version), None).await?
                }
                _ => self
                    .draft
                    .block(&format!("differs from the backup on {network}, and is left as it is")),
            }
        }
        Ok(())
    }

    /// Whether a version is the one from before the run, but for some behaviors and the new ids.
    async fn is_as_before(
        &self,
        version: u64,
        change: &Change<'_>,
        without: &BTreeSet<Address>,
    ) -> Result<bool, Fault> {
        let (api, entry) = (self.draft.api, &self.draft.standing.entry);
        let wanted =
            patch(&self.saved.tree(change.before)?.rules, without, &self.undoing.renewed).rules;
        Ok(api.tree(entry.at(), version, Validation::Skip).await?.digest() == digest(&wanted)
            && api.version_hostnames(entry, version).await?
                == self.saved.hostnames(change.before)?)
    }

    async fn put_back(&mut self, changes: &[Change<'_>]) -> Result<(), Fault> {
        let mut recipes = Vec::new();
        for change in changes {
            let Some(remove) = self.still_to_leave_out(change).await? else { continue };
            let contents = Contents::of(&self.saved.tree(change.before)?.rules);
            if remove.is_empty()
                && !self.undoing.deleted.iter().any(|object| contents.holds(object))
            {
                self.activate(change, Wanted::Existing(change.before), None).await?;
            } else {
                Recipe::file(&mut recipes, change.before, remove, change.network);
            }
        }
        for recipe in &recipes {
            let served: Vec<_> =
                changes.iter().filter(|change| recipe.networks.contains(&change.network)).collect();
            let Some(first) = served.first() else { continue };
            let mentions = Contents::of(&self.saved.tree(recipe.base)?.rules).mentions;
            let back = mentions
                .iter()
                .filter(|m| first.detached.contains(&m.to) && !recipe.remove.contains(&m.to));
            let summary = format!(
                "Copy {} version {}, following the new ids",
                self.draft.name(),
                recipe.base
            );
            let step = self.undoing_of(first, self.draft.edit_step(recipe, Vec::new(), summary));
            let edit = self
                .draft
                .add(Step { diff: back.map(|mention| diff_line('+', mention)).collect(), ..step });
            for change in served {
                self.activate(change, Wanted::MadeBy(edit.clone()), Some(edit.clone())).await?;
            }
        }
        Ok(())
    }

    /// What stays detached from a network that is to change; `None` if it is not to.
    async fn still_to_leave_out(
        &mut self,
        change: &Change<'_>,
    ) -> Result<Option<BTreeSet<Address>>, Fault> {
        let (standing, network) = (self.draft.standing, change.network);
        let (now, mut missing) = (standing.heading(network), change.detached.clone());
        let Some(version) = now.filter(|_| now != change.left) else {
            if now != change.left {
                self.draft.block(&format!("has been taken off {network} since"));
                return Ok(None);
            }
            missing.retain(|object| !self.undoing.targets.contains(object));
            return Ok(Some(missing));
        };
        // An earlier restore may have brought back some or all of it.
        let contents = self.draft.api.contents(standing, version).await?;
        missing.retain(|object| !contents.holds(self.undoing.renewed.current(object)));
        if version != change.before && !self.is_as_before(version, change, &missing).await? {
            self.draft.block(&format!(
                "has had version {version} activated on {network} since, which is left as it is"
            ));
            return Ok(None);
        }
        let (back, staying): (BTreeSet<_>, _) =
            missing.into_iter().partition(|object| self.undoing.targets.contains(object));
        if back.is_empty() {
            self.draft.notice(&format!("has its rules back on {network} already"));
        }
        Ok((!back.is_empty()).then_some(staying))
    }

    async fn activate(
        &mut self,
        change: &Change<'_>,
        wanted: Wanted,
        after: Option<StepId>,
    ) -> Result<(), Fault> {
        let Change { network, before, .. } = *change;
        for mention in Contents::of(&self.saved.tree(before)?.rules).mentions {
            if self.undoing.stays_gone(&mention.to) && !change.detached.contains(&mention.to) {
                self.draft.block(&format!(
                    "refers to {}, which that run deleted; restore it too",
                    mention.to
                ));
            }
        }
        self.draft.mention_flight(network);
        let what = if matches!(wanted, Wanted::Existing(_))
            && self.draft.standing.entry.id == self.saved.entry.id
        {
            ""
        } else {
            "that copy of "
        };
        let summary = format!("Activate {what}{} version {before} on {network}", self.draft.name());
        let mut task = self.draft.activation(network, wanted);
        task.claims = self.draft.claim(&self.saved.hostnames(before)?, network).await?;
        let mut step = self.undoing_of(
            change,
            self.draft.network_step(Action::Activate, network, summary, Task::Activate(task)),
        );
        let staging = self.draft.out.steps.iter().filter(|other| other.action == Action::Activate);
        step.needs.extend(staging.map(|other| other.id.clone()).chain(after));
        self.draft.add(step);
        Ok(())
    }

    /// Production also answers for the staging steps that it followed, or the planner would reverse
    /// the two, and staging must go first here as well.
    fn undoing_of(&self, change: &Change<'_>, step: Step) -> Step {
        let old = &change.past.step;
        let is_staging = |past: &&Past| {
            matches!(past.step.operation(), Ok(Operation { task: Task::Activate(_), .. }))
        };
        let followed = self
            .undoing
            .steps
            .iter()
            .filter(is_staging)
            .map(|past| &past.step.id)
            .filter(|id| old.needs.contains(id));
        let targets = old.targets.iter().filter(|target| self.undoing.targets.contains(target));
        Step {
            undoes: followed.chain([&old.id]).cloned().collect(),
            targets: targets.cloned().collect(),
            ..step
        }
    }
}
