//! Fills an estate with EdgeWorkers: from a data file, or any number of them.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::SignedDuration;
use serde::Deserialize;

use super::{Editor, Status};
use crate::sandbox::time::DEMO_PROPAGATION;
use crate::sandbox::{Clock, Estate, Network};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: u64,
    name: String,
    description: String,
    group: u64,
    #[serde(default)]
    limited_access: bool,
    /// How many versions a pipeline uploaded before the history begins, and nobody activated.
    #[serde(default)]
    old_builds: u16,
    history: Vec<Event>,
}

/// Described at the top of `assets/edgeworkers.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Event {
    days_ago: u16,
    version: String,
    #[serde(default)]
    imports: Vec<u64>,
    #[serde(default)]
    activate: Vec<Network>,
    #[serde(default)]
    deactivate: Vec<Network>,
    status: Option<Status>,
    seconds_left: Option<u64>,
    #[serde(default)]
    unpinned: bool,
    by: Option<String>,
    note: Option<String>,
}

pub(in crate::sandbox) fn seed(estate: &mut Estate, text: &str) -> anyhow::Result<()> {
    let file: BTreeMap<String, Vec<Entry>> = toml::from_str(text)?;
    let clock = estate.clock;
    for entry in file.into_values().flatten() {
        // Keeps the whole company from releasing at the same time of day.
        let scatter =
            SignedDuration::from_secs(fastrand::Rng::with_seed(entry.id).i64(3 * 3600..12 * 3600));
        let age =
            |event: &Event| SignedDuration::from_hours(24 * i64::from(event.days_ago)) + scatter;
        let created = clock.ago(entry.history.first().map_or(scatter, age));
        let editor =
            estate.add_edgeworker(entry.id, &entry.name).group(entry.group).change(|worker| {
                worker.description = Some(entry.description);
                worker.limited_access = entry.limited_access;
                worker.created = created;
            });
        let build = |number| format!("0.{number}.0");
        let editor = (1..=entry.old_builds).fold(editor, |editor, number| {
            editor
                .at(created + SignedDuration::from_secs(number.into()))
                .versions(&[&build(number)])
        });
        entry.history.iter().fold(editor, |editor, event| event.replay(editor, clock, age(event)));
    }
    Ok(())
}

impl Event {
    fn replay<'a>(&self, editor: Editor<'a>, clock: Clock, mut age: SignedDuration) -> Editor<'a> {
        let status = self.status.clone().unwrap_or(Status::Complete);
        let mut next = || {
            age -= SignedDuration::from_secs(37 * 60 + 11);
            clock.ago(age)
        };
        let mut editor = editor.at(next()).importing(&self.version, &self.imports);
        for &network in &self.activate {
            editor =
                self.annotate(editor.at(next()).activation(network, &self.version, status.clone()));
        }
        for &network in &self.deactivate {
            editor = self.annotate(editor.at(next()).deactivation(network, status.clone()));
        }
        editor
    }

    fn annotate<'a>(&self, mut editor: Editor<'a>) -> Editor<'a> {
        editor = editor.took(DEMO_PROPAGATION);
        if let Some(user) = &self.by {
            editor = editor.by(user);
        }
        if let Some(note) = &self.note {
            editor = editor.note(note);
        }
        if let Some(seconds) = self.seconds_left {
            editor = editor.lasting(Duration::from_secs(seconds));
        }
        if self.unpinned { editor.unpinned() } else { editor }
    }
}

impl Estate {
    /// EdgeWorkers 1 to `count`, live on both networks. A live property uses all but every tenth.
    pub fn with_edgeworkers(count: u64) -> Self {
        let mut estate = Self::default();
        for id in 1..=count {
            estate
                .add_edgeworker(id, &format!("worker-{id:03}"))
                .live(Network::Staging, "1")
                .live(Network::Production, "1")
                .live(Network::Staging, "2");
            if id % 10 != 0 {
                let property = estate.property(id, &format!("site-{id:03}.example.com"));
                property.version(&[id]).live(Network::Staging).live(Network::Production);
            }
        }
        estate
    }
}
