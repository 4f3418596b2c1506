//! The Event Viewer API, version 1. Whether changes through the APIs appear in it is not known, so
//! it holds only the events that are put there.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Call;
use crate::sandbox::{Estate, Reply, message::Answer, time::stamp};

const PAGE_SIZE: usize = 50;

#[derive(Clone)]
pub struct Event {
    pub at: Timestamp,
    pub user: String,
    pub kind: String,
    pub name: String,
    pub data: Vec<(String, String)>,
}

impl Event {
    pub fn property_activation(at: Timestamp, user: &str, property: &str, version: u64) -> Self {
        let data = [
            ("PROPERTY_NAME", property.to_owned()),
            ("PROPERTY_VERSION", version.to_string()),
            ("USERNAME", user.to_owned()),
        ];
        Self {
            at,
            user: user.into(),
            kind: "Property Manager".into(),
            name: "Property activated".into(),
            data: data.map(|(key, value)| (key.into(), value)).into(),
        }
    }

    fn render(&self, id: usize) -> Value {
        let data = self.data.iter().map(|(key, value)| json!({"key": key, "value": value}));
        let definition = json!({"eventDefinitionId": "1", "eventName": self.name});
        json!({
            "eventId": id.to_string(), "eventTime": stamp(self.at), "username": self.user,
            "impersonator": false, "eventData": Value::from_iter(data),
            "eventType": {"eventTypeId": "1", "eventTypeName": self.kind, "eventDefinition": definition},
        })
    }
}

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    let error = |status, code| Reply::of_json(status, &json!({"code": code, "details": []}));
    if call.request.method != "GET" || call.path != ["events"] {
        return Err(error(404, "not.found"));
    }
    let time = |name, default| match call.request.parameter(name) {
        Some(text) => format!("{text}Z").parse().map_err(|_| error(400, "bad.request")),
        None => Ok(default),
    };
    let span = time("start", Timestamp::MIN)?.as_second()..=time("end", call.now)?.as_second();
    let before = call.request.parameter("beforeEventId").and_then(|id| id.parse().ok());
    let older = estate.events.iter().enumerate().take(before.unwrap_or(usize::MAX)).rev();
    let mut found = older.filter(|(_, event)| span.contains(&event.at.as_second()));
    let page: Vec<_> = found.by_ref().take(PAGE_SIZE).collect();
    let next = found.next().and(page.last()).map(|(id, _)| {
        json!({"rel": "next", "href": format!("/event-viewer-api/v1/events?beforeEventId={id}")})
    });
    let events = Value::from_iter(page.iter().map(|(id, event)| event.render(*id)));
    Ok(Reply::of_json(200, &json!({"events": events, "links": Value::from_iter(next)})))
}
