//! Runs that wait for a date before they delete.

use jiff::Timestamp;

use super::App;
use crate::model::{Error, Plan, Progress, Soaking, Terms, soaking, text};

impl App {
    /// A run that cannot be read soaks nothing; `runs` reports it.
    pub fn soaking(&self) -> Soaking {
        soaking(&self.store.list().unwrap_or_default().0)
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
