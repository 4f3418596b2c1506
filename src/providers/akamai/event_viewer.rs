//! Event Viewer, which is late and may not cover the API. It only adds rows and names, so whatever
//! cannot be read is left out without a word.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::{
    model::{ChangeEntry, ChangeKind, ChangeState},
    transport::{Api, Request},
};

const PAGE_LIMIT: usize = 4;
/// An event this near to an activation is that activation's, if no other is as near.
const AT_ONCE: SignedDuration = SignedDuration::from_secs(60);
/// An event may also be logged as the activation ends.
const LONGEST_ACTIVATION: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page {
    events: Vec<Event>,
    links: Vec<Link>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    rel: String,
    href: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    event_time: String,
    username: Option<String>,
    event_type: EventType,
    event_data: Vec<Datum>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EventType {
    event_type_name: String,
    event_definition: Definition,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Definition {
    event_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Datum {
    key: String,
    value: Option<String>,
}

/// Newest first.
pub async fn events(api: &Api, since: Timestamp) -> Vec<Event> {
    let plain = |at: Timestamp| at.strftime("%Y-%m-%dT%H:%M:%S").to_string();
    let first = Request::get("/event-viewer-api/v1", &["events"])
        .query("start", plain(since))
        .query("end", plain(Timestamp::now()));
    let mut request = first.clone();
    let mut events = Vec::new();
    for _ in 0..PAGE_LIMIT {
        let Ok(page) = api.probe(request).await.and_then(|reply| reply.json::<Page>()) else {
            break;
        };
        let cursor = page.cursor().filter(|_| !page.events.is_empty());
        events.extend(page.events);
        let Some(cursor) = cursor else { break };
        // The vendor's link drops the filters.
        request = first.clone().query("beforeEventId", cursor);
    }
    events
}

impl Page {
    fn cursor(&self) -> Option<String> {
        let query = self.links.iter().find(|link| link.rel == "next")?.href.split_once('?')?.1;
        let mut pairs = url::form_urlencoded::parse(query.as_bytes());
        Some(pairs.find(|(name, _)| name == "beforeEventId")?.1.into())
    }
}

impl Event {
    fn at(&self) -> Option<Timestamp> {
        self.event_time.parse().or_else(|_| format!("{}Z", self.event_time).parse()).ok()
    }

    fn datum(&self, key: &str) -> Option<&str> {
        self.event_data.iter().find(|datum| datum.key == key)?.value.as_deref()
    }

    /// The position of the one activation that it can be about.
    fn activation(&self, changes: &[ChangeEntry]) -> Option<usize> {
        let (name, version) = (self.datum("PROPERTY_NAME")?, self.datum("PROPERTY_VERSION")?);
        let at = self.at()?;
        let begun_within = |span: SignedDuration| {
            let is_it = |change: &ChangeEntry| {
                let lead = change.at.map(|begun| at.duration_since(begun));
                change.action == Some(ChangeKind::Activate)
                    && change.name == name
                    && change.to.as_deref() == Some(version)
                    && lead.is_some_and(|lead| (-AT_ONCE..=span).contains(&lead))
            };
            Vec::from_iter(changes.iter().enumerate().filter(|(_, it)| is_it(it)).map(|(at, _)| at))
        };
        match (&begun_within(AT_ONCE)[..], &begun_within(LONGEST_ACTIVATION)[..]) {
            ([only], _) | ([], [only]) => Some(*only),
            _ => None,
        }
    }

    /// Its data stays out, since that can hold e-mail addresses. Logins and alerts change nothing.
    fn row(&self) -> Option<ChangeEntry> {
        let EventType { event_type_name, event_definition } = &self.event_type;
        let kind = event_type_name.to_lowercase();
        let name = [&event_definition.event_name, event_type_name];
        let row = ChangeEntry {
            at: self.at(),
            name: name.into_iter().find(|name| !name.is_empty())?.clone(),
            by: self.username.clone().filter(|user| !user.is_empty()),
            note: Some("from Event Viewer".into()),
            state: ChangeState::Done,
            ..ChangeEntry::default()
        };
        (!kind.contains("login") && !kind.contains("alert")).then_some(row)
    }
}

/// Names whoever activated a property, where the events leave no doubt. The other events come
/// back as rows.
pub fn name_activators(changes: &mut [ChangeEntry], events: &[Event]) -> Vec<ChangeEntry> {
    let mut named = BTreeMap::<usize, BTreeSet<&str>>::new();
    let mut rows = Vec::new();
    for event in events {
        let user = event.datum("USERNAME").or(event.username.as_deref());
        match event.activation(changes).zip(user.filter(|user| !user.is_empty())) {
            Some((position, user)) => drop(named.entry(position).or_default().insert(user)),
            None => rows.extend(event.row()),
        }
    }
    for (position, users) in named.into_iter().filter(|(_, users)| users.len() == 1) {
        if let Some(change) = changes.get_mut(position) {
            change.by = users.first().map(ToString::to_string);
        }
    }
    rows
}
