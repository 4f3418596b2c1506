//! Runs that wait for a date before they delete.

use jiff::Timestamp;

use super::App;
use crate::model::{Action, Caution, Error, Plan, Progress, Soak, Soaking, Terms, soaking, text};

impl App {
    /// A run that cannot be read soaks nothing; `runs` reports it.
    pub fn soaking(&self) -> Soaking {
        soaking(&self.store.list().unwrap_or_default().0)
    }

    /// Another plan must not cut a soak short unnoticed.
    pub(super) fn mind_soaks(&self, plan: &mut Plan) {
        if plan.steps.iter().all(|step| step.action != Action::Delete) {
            return;
        }
        let soaking = self.soaking();
        for step in plan.steps.iter().filter(|step| step.action == Action::Delete) {
            if let Some(Soak { run, due, .. }) = soaking.get(&step.address) {
                let why = format!(
                    "{} is soaking until {} in run {run}, which looks for traffic before it deletes",
                    step.address,
                    text::moment(*due)
                );
                plan.cautions.push(Caution::new(format!("traffic:soaking:{}", step.address), why));
            }
        }
    }

    /// Gives up the run that a restore undoes, if that would otherwise delete when it is due.
    pub(super) async fn end_soak(&self, restore: &Plan, terms: &Terms) -> Result<(), Error> {
        let Some(restores) = &restore.restores else { return Ok(()) };
        let name = match self.store.find(&restores.run.0) {
            Ok(_) => &restores.run.0,
            Err(_) => &restores.folder,
        };
        if has_open_soak(&self.run(name)?) {
            // A restore that is refused must leave the soak as it was.
            self.recheck(restore, terms).await?;
            self.abandon(name, &|_| ()).await?;
        }
        Ok(())
    }
}

pub(super) fn has_open_soak(run: &Progress) -> bool {
    run.plan.soak().is_some() && !run.state.is_over()
}

pub(super) fn check_due(run: &Progress, terms: &Terms) -> Result<(), Error> {
    match run.soak() {
        Some(soak) if run.only_soaks() && !soak.is_due(Timestamp::now()) && !terms.ends_soak => {
            Err(Error::refused(format!(
                "run {} is soaking until {}; resume it then, or add --now to end the soak early",
                run.id,
                text::moment(soak.due)
            )))
        }
        _ => Ok(()),
    }
}
