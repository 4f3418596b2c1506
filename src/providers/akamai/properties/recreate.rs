//! Brings a deleted property back: first an empty one, then its saved versions.

use super::{
    PROPERTIES,
    backup::Saved,
    client::Validation,
    patch::{digest, patch},
    rules::Contents,
    run::{Look, ready, write_of},
    task::Write,
    wire::{HostnameRow, Hostnames, Tree},
};
use crate::model::{Fault, IdMap, Observation, Outcome, text};

impl Look<'_> {
    /// Names are unique in an account, so a namesake after our own request is ours.
    pub async fn create(&self) -> Result<Observation, Fault> {
        let saved = Saved::read(&self.context.archive, &self.step.object)?.entry;
        let listed = self.api.entries(&PROPERTIES, &saved.place).await?;
        Ok(
            match listed
                .iter()
                .find(|entry| entry.name == saved.name)
                .map(|entry| entry.id.address())
            {
                None => ready(format!("create {}", saved.name), &Write::Create),
                Some(new) if self.effective().next().is_none() => {
                    self.changed(&format!("was recreated as {new}"))
                }
                Some(new) => Observation::Done(Outcome {
                    note: format!("it is {new}"),
                    renewed: IdMap::one(self.step.object.clone(), new),
                    ..Outcome::default()
                }),
            },
        )
    }

    pub async fn upload(&self) -> Result<Observation, Fault> {
        if !self.context.renewed.has(&self.step.object) {
            return Ok(Observation::waiting("the new property", "not created yet"));
        }
        let backup = Saved::read(&self.context.archive, &self.step.object)?;
        let Some(entry) = self.api.entry(self.at).await? else {
            return Ok(self.changed("was deleted"));
        };
        for (saved, version) in backup.renumbered() {
            if version > entry.latest_version {
                let write = Write::Copy { base: version - 1, latest: entry.latest_version };
                return Ok(ready(format!("add version {version}"), &write));
            }
            if version > 1
                && !self.has_sent(
                    |write| matches!(write, Write::Copy { base, .. } if base + 1 == version),
                )
            {
                return Ok(self.changed(&format!(
                    "got version {version} from {}",
                    self.api.author(self.at, version).await
                )));
            }
            if !entry.is_bucket() {
                let request = self.at.get(&["versions", &version.to_string(), "hostnames"]);
                let now: Hostnames<HostnameRow> = self.api.api.get(request).await?;
                if now.sorted() != backup.hostnames(saved)? {
                    let write =
                        Write::PutHostnames { version, saved, etag: now.etag.unwrap_or_default() };
                    return Ok(ready(
                        format!("save the hostnames of version {saved} as version {version}"),
                        &write,
                    ));
                }
            }
            let now = self.api.tree(self.at, version, Validation::Full).await?;
            if !self.has_rules(version, &now, &backup.tree(saved)?) {
                let write = Write::PutRules { version, saved, etag: now.etag()? };
                return Ok(ready(
                    format!("save the rules of version {saved} as version {version}"),
                    &write,
                ));
            }
            // A draft may well have had errors before.
            let was_live = backup.context.live.iter().any(|(_, live)| *live == Some(saved));
            if let Some(errors) = now.faults().filter(|_| was_live) {
                return Ok(Observation::Failed(format!(
                    "version {version} was saved with errors: {errors}"
                )));
            }
        }
        Ok(Observation::done(format!(
            "{} saved",
            text::count(backup.context.versions.len(), "version")
        )))
    }

    fn has_sent(&self, is_it: impl Fn(Write) -> bool) -> bool {
        self.effective().filter_map(write_of).any(is_it)
    }

    /// The vendor may add members of its own to a tree that it has taken, such as a `uuid`.
    fn has_rules(&self, version: u64, now: &Tree, saved: &Tree) -> bool {
        let wanted = patch(&saved.rules, &<_>::default(), &self.context.renewed).rules;
        let was_taken = self.context.writes().filter(|attempt| attempt.is_accepted()).filter_map(write_of).any(|write| {
            matches!(write, Write::PutRules { version: put, etag, .. } if put == version && Some(&etag) != now.etag.as_ref())
        });
        now.digest() == digest(&wanted)
            || was_taken && wanted.as_object().map(Contents::of) == Some(Contents::of(&now.rules))
    }
}
