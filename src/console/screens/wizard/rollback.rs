//! What the wizard says of a rollback: the change that it takes back, its diff, and other versions.

use super::{Choice, proposal::Proposal};
use crate::{
    console::{
        Effect, Ticket,
        screen::Context,
        screens::compare,
        store::Store,
        theme,
        widgets::{Page, words},
    },
    model::{Comparison, Error, Plan, Rollback, Stint, text},
};

const VERSIONS_OFFERED: usize = 20;

/// What differs between the live version and the one that a plan would activate.
pub struct Diff {
    pub ticket: Ticket,
    versions: [String; 2],
    /// `None` while it is read.
    pub read: Option<Result<Box<Comparison>, Error>>,
}

impl Diff {
    /// Keeps the last one where the plan is still about the same two versions.
    pub fn of(plan: &Plan, last: Option<Self>, cx: &mut Context) -> Option<Self> {
        let [Rollback { object, live: Some(live), to: Some(to), .. }] = &plan.rollbacks[..] else {
            return None;
        };
        let versions = [live.version.clone(), to.clone()];
        if let Some(last) = last.filter(|last| last.versions == versions) {
            return Some(last);
        }
        let ticket = cx.store.ticket();
        cx.emit(Effect::Compare(ticket, object.address.clone(), Some(versions.clone())));
        Some(Self { ticket, versions, read: None })
    }

    pub fn write(&self, page: &mut Page<Choice>) {
        match &self.read {
            Some(Ok(comparison)) => compare::write_files(page, comparison),
            Some(Err(error)) => page.text(format!("There is no diff: {error}"), theme::WARN),
            None => page.text("Reading the diff…", theme::ACCENT),
        }
    }
}

/// `2.2.0: live from 2025-01-02 03:04 UTC until 20m ago, by ann`.
fn describe(store: &Store, stint: &Stint) -> String {
    let mut said = stint.version.clone();
    if !stint.was_live {
        return said + ": not known to have been live there";
    }
    said += ": live";
    said.extend(stint.since.map(|at| format!(" from {}", text::moment(at))));
    said.extend(stint.until.map(|at| format!(" until {}", words::ago(at, store.now))));
    said.extend(stint.by.iter().map(|by| format!(", by {by}")));
    said
}

pub fn summary(page: &mut Page<Choice>, store: &Store, rollback: &Rollback) {
    page.blank();
    page.text(format!("{} on {}", rollback.object, rollback.network), theme::STRONG);
    match &rollback.live {
        None => page.field("Live now", "nothing", theme::PLAIN),
        Some(Stint { version, since, by, edited_by, note, .. }) => {
            let mut said = format!("version {version}");
            said.extend(since.map(|at| format!(", for {}", words::age(at, store.now))));
            said.extend(by.iter().map(|by| format!(", by {by}")));
            said.extend(edited_by.iter().map(|editor| format!(", edited by {editor}")));
            said.extend(note.iter().map(|note| format!(": {note}")));
            page.field("Live now", said, theme::PLAIN);
        }
    }
    if let Some(to) = rollback.others.iter().find(|it| Some(&it.version) == rollback.to.as_ref()) {
        page.field("Back to", format!("version {}", describe(store, to)), theme::STRONG);
        page.field("Hostnames", rollback.affected(), theme::PLAIN);
    }
}

pub fn versions(page: &mut Page<Choice>, store: &Store, proposal: &Proposal) {
    if proposal.versions.is_empty() {
        return;
    }
    page.heading("Go back to");
    let planned = proposal.plan().and_then(|plan| plan.rollbacks.first()?.to.as_ref());
    let chosen = proposal.choices.to_version.as_ref().or(planned);
    for stint in proposal.versions.iter().take(VERSIONS_OFFERED) {
        page.pick(Choice::Version(stint.version.clone()), |page| {
            page.checkbox(chosen == Some(&stint.version), describe(store, stint))
        });
    }
    if proposal.versions.len() > VERSIONS_OFFERED {
        let rest = text::count(proposal.versions.len() - VERSIONS_OFFERED, "older version");
        page.text(format!("and {rest}"), theme::QUIET);
    }
}
