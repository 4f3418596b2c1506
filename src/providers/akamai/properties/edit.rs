//! Makes one new version: copies the base, patches the copy, and has it validated.

use serde_json::json;

use super::{
    Standing,
    client::Validation,
    patch::{digest, patch},
    run::{Look, ready, refusal_of, waiting, write_of},
    task::{Edit, Made, Refusal, Write},
    wire::Tree,
};
use crate::model::{Fault, Observation, Outcome, text};

impl Look<'_> {
    pub async fn edit(&self, task: &Edit) -> Result<Observation, Fault> {
        let Some(standing) = self.api.standing(self.at).await? else {
            return Ok(self.changed("was deleted"));
        };
        if let Some(changed) = self.drift(&standing, &task.seen, None).await {
            return Ok(changed);
        }
        for &network in &task.awaited {
            if let Some(flight) = standing.flight(network) {
                return Ok(waiting(flight));
            }
            // A copy would release what has failed or been cancelled.
            if standing.live(network) != Some(task.base) {
                return Ok(
                    self.changed(&format!("did not get version {} live on {network}", task.base))
                );
            }
        }
        let base = self.api.tree(self.at, task.base, Validation::Skip).await?;
        let version = match self.copies(&standing, &base).await?.as_slice() {
            [] => {
                let write = Write::Copy { base: task.base, latest: standing.entry.latest_version };
                return Ok(ready(format!("copy version {}", task.base), &write));
            }
            [only] => *only,
            several => {
                return Ok(Observation::NeedsPerson(format!(
                    "versions {} are all new copies of version {}, and nothing tells which is this run's. \
                     None was edited; abandon the run and plan again",
                    text::list(several),
                    task.base
                )));
            }
        };
        let copy = self.api.tree(self.at, version, Validation::Full).await?;
        let wanted = digest(&patch(&base.rules, &task.remove, &self.context.renewed).rules);
        Ok(if copy.digest() == wanted {
            self.invalid(version, &copy).unwrap_or_else(|| {
                let outputs = json!(Made { version, digest: wanted });
                Observation::Done(Outcome {
                    outputs,
                    ..Outcome::noting(format!("saved as version {version}"))
                })
            })
        } else if copy.digest() == base.digest() {
            ready(format!("edit version {version}"), &Write::Patch { version, etag: copy.etag()? })
        } else {
            self.changed(&format!(
                "had version {version} edited by {}",
                self.api.author(self.at, version).await
            ))
        })
    }

    /// The version that this step made; without a receipt, every new one that could be it.
    async fn copies(&self, standing: &Standing, base: &Tree) -> Result<Vec<u64>, Fault> {
        let named = self.context.writes().rev().find_map(|attempt| match write_of(attempt)? {
            Write::Patch { version, .. } => Some(version),
            _ => attempt.operation()?.parse().ok(),
        });
        let (None, Some(Write::Copy { latest, .. })) = (named, self.effective().find_map(write_of))
        else {
            return Ok(Vec::from_iter(named));
        };
        let mut copies = Vec::new();
        for version in latest.saturating_add(1)..=standing.entry.latest_version {
            if !standing.history.iter().any(|row| row.version == version)
                && self.api.tree(self.at, version, Validation::Skip).await?.digest()
                    == base.digest()
            {
                copies.push(version);
            }
        }
        Ok(copies)
    }

    /// Errors in a saved tree, as it reads now or as the reply to saving it gave them.
    pub fn invalid(&self, version: u64, tree: &Tree) -> Option<Observation> {
        let replied = self.context.writes().find_map(|attempt| match refusal_of(attempt)? {
            Refusal::Invalid(errors) => Some(errors),
            _ => None,
        });
        let errors = tree.faults().or(replied)?;
        Some(Observation::Failed(format!(
            "version {version} was saved with errors, so it was not activated: {errors}. Put that right, then plan again"
        )))
    }
}
