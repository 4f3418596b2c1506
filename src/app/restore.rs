//! Planning the undoing of a run.

use super::{App, change::check_journal};
use crate::{
    model::{
        Access, Address, Archive, Choices, Error, IdMap, Plan, Progress, Restores, RunId, RunState,
    },
    planner,
};

impl App {
    /// An ordinary plan that brings back what a run removed, finished or not.
    pub(super) async fn plan_restore(
        &self,
        run: &str,
        addresses: &[Address],
        choices: &Choices,
    ) -> Result<Plan, Error> {
        let folder = self.store.find(run)?;
        let run = folder.progress()?;
        check_journal(&folder, &run)?;
        let id = &run.id;
        if run.state == RunState::Running {
            return Err(Error::refused(format!(
                "run {id} is still running; pause it, or wait for it to end"
            )));
        }
        if let Some(undone) = &run.plan.restores {
            return Err(Error::usage(format!(
                "run {id} is itself a restore, of {}; undo it with `delete`",
                undone.run
            )));
        }
        self.check_accounts(&run.plan).await?;
        let restores = Restores {
            run: id.clone(),
            folder: folder.path().display().to_string(),
            renewed: self.renewed(id)?,
        };
        let archive = folder.archive(&run)?;
        let source =
            planner::Source { run: &run, archive, restores, earlier: self.restores_of(id)? };
        let providers = self.providers(Access::View)?;
        let mut plan =
            planner::restore(source, addresses, choices, &providers, &self.settings).await?;
        if super::soak::has_open_soak(&run) {
            plan.notices
                .push(format!("This ends the soak of run {id}, which will delete nothing more"));
        }
        plan.identities.clone_from(&run.plan.identities);
        plan.owners.clone_from(&run.plan.owners);
        self.add_durations(&mut plan);
        Ok(plan)
    }

    /// The restores that have been made of a run, oldest first.
    pub fn restores_of(&self, run: &RunId) -> Result<Vec<Progress>, Error> {
        let is_of_it = |other: &Progress| {
            other.plan.restores.as_ref().is_some_and(|restores| restores.run == *run)
        };
        Ok(self.store.list()?.0.into_iter().rev().filter(is_of_it).collect())
    }

    /// What earlier restores brought back, so that this one makes no second copy.
    fn renewed(&self, run: &RunId) -> Result<IdMap, Error> {
        let mut renewed = IdMap::default();
        for earlier in self.restores_of(run)? {
            if !earlier.state.is_over() {
                let id = earlier.id;
                return Err(Error::refused(format!(
                    "run {id} is restoring it already; resume or abandon that"
                )));
            }
            renewed.0.extend(earlier.renewed().0);
        }
        Ok(renewed)
    }

    /// The backup that a plan restores from; empty for any other plan.
    pub(super) fn archive_for(&self, plan: &Plan) -> Result<Archive, Error> {
        let Some(restores) = &plan.restores else { return Ok(Archive::default()) };
        if self.renewed(&restores.run)? != restores.renewed {
            return Err(Error::refused(
                "the plan is stale: that run has been restored since. Plan again",
            ));
        }
        let folder =
            self.store.find(&restores.run.0).or_else(|_| self.store.find(&restores.folder))?;
        folder.archive(&folder.progress()?)
    }
}
