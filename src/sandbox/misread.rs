//! Reads that are well-formed and wrong: a stray 404, an empty list, an earlier state.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Estate, Reply, Request, gardener};

/// The members in which the imitated APIs return their lists.
#[rustfmt::skip]
const LISTS: &[&str] = &[
    "activations", "aliases", "changeRequests", "content", "customers", "deactivations",
    "edgeHostnames", "edgeWorkerIds", "groups", "items", "properties", "recordSetDiffs",
    "recordsets", "referring_objects", "results", "revisions",
    "service_policies", "types", "versions", "zones",
];
const COUNTS: &[&str] = &["currentItemCount", "totalElements", "totalItems", "totalPages"];

/// How far the vendors' reads fall short of the truth. By default they do not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Misreads {
    /// How long reads go on showing the state before a write.
    pub lag: Duration,
    /// One in this many reads of a single object answers 404.
    pub stray_404_every: Option<NonZeroUsize>,
}

/// Serves requests as the estate's [`Misreads`] say.
#[derive(Default)]
pub(super) struct Replica {
    /// The state before each write that reads do not show yet, oldest first.
    behind: VecDeque<(Instant, Estate)>,
    reads: usize,
}

impl Replica {
    /// The reply, and whether it stands in for the true one.
    pub fn serve(&mut self, estate: &mut Estate, request: &Request) -> (Reply, bool) {
        let Misreads { lag, stray_404_every } = estate.misreads;
        self.behind.retain(|(written, _)| written.elapsed() < lag);
        if request.is_write() && !lag.is_zero() {
            self.behind.push_back((Instant::now(), estate.clone()));
        }
        let reply = estate.route(request);
        if request.is_write() || !is_an_answer(&reply) {
            return (reply, false);
        }
        if let Some(every) = stray_404_every.filter(|_| reply.is_one_object()) {
            self.reads += 1;
            if self.reads % every == 0 {
                return (not_found(request), true);
            }
        }
        let earlier = self.behind.front_mut().map(|(_, past)| past.route(request));
        (earlier.filter(is_an_answer).unwrap_or(reply), false)
    }
}

/// Whether it speaks of the estate, and not of credentials or limits.
fn is_an_answer(reply: &Reply) -> bool {
    reply.status < 300 || reply.status == 404
}

/// As the vendor answers for an object that does not exist.
pub(super) fn not_found(request: &Request) -> Reply {
    if request.is("*", "/apis/*") || request.is("*", "/api/v1/*") {
        let name = request.segments().pop().unwrap_or_default();
        return gardener::status(404, "NotFound", &format!("\"{name}\" not found"));
    }
    Reply::of_problem(404, &json!({"type": "about:blank", "title": "Not Found", "status": 404}))
}

impl Reply {
    /// The same reply with nothing in its lists; `None` if it lists nothing as it is.
    pub fn emptied(&self) -> Option<Self> {
        let full = self.json();
        let mut body = if full.is_array() { json!([]) } else { full.clone() };
        empty_lists(&mut body);
        for envelope in body.as_object_mut().into_iter().flat_map(|members| members.values_mut()) {
            empty_lists(envelope);
        }
        (body != full).then(|| Self { body: body.to_string().into(), ..self.clone() })
    }

    fn is_one_object(&self) -> bool {
        let body = self.json();
        let lists = |part: &Value| LISTS.iter().any(|name| part[name].is_array());
        self.status == 200
            && body.as_object().is_some_and(|members| !lists(&body) && !members.values().any(lists))
    }
}

fn empty_lists(part: &mut Value) {
    for (name, member) in part.as_object_mut().into_iter().flatten() {
        if member.is_array() && LISTS.contains(&name.as_str()) {
            *member = json!([]);
        } else if member.is_number() && COUNTS.contains(&name.as_str()) {
            *member = json!(0);
        }
    }
}
