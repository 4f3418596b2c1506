//! Tries a product's reads on a few objects, and keeps only what is safe to publish.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    model::{Probe, Verdict},
    transport::{Api, Reply, Request},
};

/// How many objects of a kind are looked at.
const SAMPLE: usize = 6;
const WIDE_SAMPLE: usize = 40;
const WORD_LIMIT: usize = 32;

/// One kind of read that unmoor depends on.
pub struct Read {
    name: &'static str,
    affects: &'static str,
    /// The member of the reply that holds the answer, unless that is the whole reply.
    envelope: Option<&'static str>,
    members: &'static [&'static str],
    words: &'static [&'static str],
    refusals: &'static [u16],
}

impl Read {
    pub const fn new(name: &'static str, affects: &'static str) -> Self {
        Self { name, affects, envelope: None, members: &[], words: &[], refusals: &[] }
    }

    pub const fn under(self, envelope: &'static str) -> Self {
        Self { envelope: Some(envelope), ..self }
    }

    /// The members whose types are reported. A path has `/` between names, passes through lists,
    /// and has `*` for every member of a map. Only these are named, since a key may be a name.
    pub const fn with(self, members: &'static [&'static str]) -> Self {
        Self { members, ..self }
    }

    /// The members that hold one of the vendor's fixed words, which are reported as they are.
    pub const fn words(self, words: &'static [&'static str]) -> Self {
        Self { words, ..self }
    }

    /// The statuses that mean "there is none".
    pub const fn or(self, refusals: &'static [u16]) -> Self {
        Self { refusals, ..self }
    }
}

/// Something that the vendor's sources leave open, worded as in the manual.
pub struct Assumption {
    text: &'static str,
    affects: Option<&'static str>,
    needs: &'static str,
}

impl Assumption {
    /// `needs` is what the account must have for a read to settle it.
    pub const fn new(text: &'static str, needs: &'static str, affects: &'static str) -> Self {
        Self { text, affects: Some(affects), needs }
    }

    pub const fn for_a_write(text: &'static str) -> Self {
        Self { text, affects: None, needs: "a write" }
    }
}

/// A few items from all over a list, since neighbours tend to be alike.
pub fn sample<T>(all: &[T]) -> impl Iterator<Item = &T> {
    spread(all, SAMPLE)
}

/// More of them, for what only a rare object shows.
pub fn wide_sample<T>(all: &[T]) -> impl Iterator<Item = &T> {
    spread(all, WIDE_SAMPLE)
}

fn spread<T>(all: &[T], most: usize) -> impl Iterator<Item = &T> {
    all.iter().step_by(all.len().div_ceil(most).max(1))
}

/// The values at a path of [`Read::with`]; `None` where an object lacks the member.
pub fn values_at<'a>(value: &'a Value, path: &str) -> Vec<Option<&'a Value>> {
    if let Value::Array(items) = value {
        return items.iter().flat_map(|item| values_at(item, path)).collect();
    }
    let Value::Object(members) = value else { return Vec::new() };
    match path.split_once('/') {
        None => vec![members.get(path)],
        Some(("*", rest)) => members.values().flat_map(|it| values_at(it, rest)).collect(),
        Some((name, rest)) => members.get(name).map(|it| values_at(it, rest)).unwrap_or_default(),
    }
}

fn type_of(value: Option<&Value>) -> &'static str {
    match value {
        None => "absent",
        Some(Value::Null) => "null",
        Some(Value::Bool(_)) => "boolean",
        Some(Value::Number(_)) => "number",
        Some(Value::String(_)) => "string",
        Some(Value::Array(_)) => "array",
        Some(Value::Object(_)) => "object",
    }
}

/// Anything that does not look like `IN_PROGRESS` or `ZONE_1` might be a name or an id.
fn as_word(text: &str) -> &str {
    let stem = text.strip_suffix(|last: char| last.is_ascii_digit()).unwrap_or(text);
    let is_word = stem.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    if is_word && (1..=WORD_LIMIT).contains(&stem.len()) { text } else { "(something else)" }
}

pub struct Survey {
    api: Api,
    source: &'static str,
    probes: Vec<Probe>,
}

impl Survey {
    /// Whatever is then not tried or not answered is reported as "could not tell".
    pub fn new(
        api: &Api,
        source: &'static str,
        reads: &[Read],
        assumptions: &[Assumption],
    ) -> Self {
        let mut survey = Self { api: api.clone(), source, probes: Vec::new() };
        for read in reads {
            let probe = survey.probe(read.name);
            probe.affects = Some(read.affects);
            probe.needs = Some("a readable object of the right sort");
        }
        for assumption in assumptions {
            let probe = survey.probe(assumption.text);
            probe.affects = assumption.affects;
            probe.needs = Some(assumption.needs);
        }
        survey
    }

    fn probe(&mut self, subject: &'static str) -> &mut Probe {
        let known = self.probes.iter().position(|probe| probe.subject == subject);
        let index = known.unwrap_or_else(|| {
            self.probes.push(Probe { source: self.source, subject, ..Probe::default() });
            self.probes.len() - 1
        });
        &mut self.probes[index]
    }

    /// The answer, read as the rest of unmoor reads it.
    pub async fn get<T: DeserializeOwned>(&mut self, read: &Read, request: Request) -> Option<T> {
        let reply = self.send(read, request).await?;
        self.parse(read, &reply)
    }

    /// A reply of any status. A success counts only once it is [parsed](Self::parse) or
    /// [judged](Self::judge).
    pub async fn send(&mut self, read: &Read, request: Request) -> Option<Reply> {
        let reply = match self.api.read(request).await {
            Ok(reply) => reply,
            Err(fault) => {
                self.fail(read, Verdict::CouldNotTell, "no answer", fault.to_string());
                return None;
            }
        };
        let status = reply.status.as_u16();
        let why = self.api.explain(&reply);
        *self.probe(read.name).statuses.entry(status).or_default() += 1;
        match status {
            200..300 => {}
            _ if read.refusals.contains(&status) => self.judge(read, Verdict::AsAssumed, "none"),
            401 | 403 | 429 => self.fail(read, Verdict::CouldNotTell, "denied", why),
            _ => self.fail(read, Verdict::Different, "an unexpected status", why),
        }
        Some(reply)
    }

    pub fn parse<T: DeserializeOwned>(&mut self, read: &Read, reply: &Reply) -> Option<T> {
        if !reply.status.is_success() {
            return None;
        }
        self.describe(read, &reply.value());
        match read.envelope.map_or_else(|| reply.json(), |name| reply.member(name)) {
            Ok(answer) => {
                self.probe(read.name).verdict =
                    self.probe(read.name).verdict.max(Verdict::AsAssumed);
                Some(answer)
            }
            Err(fault) => {
                self.fail(read, Verdict::Different, "an unexpected shape", fault.to_string());
                None
            }
        }
    }

    fn describe(&mut self, read: &Read, body: &Value) {
        let probe = self.probe(read.name);
        let mut count = |path, value| {
            *probe.shape.entry(path).or_default().entry(type_of(value)).or_default() += 1;
        };
        if let Some(name) = read.envelope {
            count(name, body.get(name));
        }
        let answer = read.envelope.map_or(body, |name| &body[name]);
        for path in read.members.iter().chain(read.words) {
            for value in values_at(answer, path) {
                count(path, value);
            }
        }
        for path in read.words {
            for word in values_at(answer, path).into_iter().filter_map(|it| it?.as_str()) {
                probe.words.entry(path).or_default().insert(as_word(word).into());
            }
        }
    }

    fn fail(&mut self, read: &Read, verdict: Verdict, seen: &'static str, why: String) {
        let probe = self.probe(read.name);
        probe.note(verdict, seen);
        probe.needs = None;
        probe.fault.get_or_insert(why);
    }

    pub fn has_tried(&mut self, read: &Read) -> bool {
        !self.probe(read.name).statuses.is_empty()
    }

    /// For what parsing a reply does not show.
    pub fn judge(&mut self, read: &Read, verdict: Verdict, seen: &'static str) {
        self.probe(read.name).note(verdict, seen);
    }

    /// Marks a read whose reply held a status that unmoor does not know.
    pub fn expect_familiar(&mut self, read: &Read, is_familiar: bool) {
        if !is_familiar {
            self.judge(read, Verdict::Different, "an unfamiliar status");
        }
    }

    pub fn as_assumed(&mut self, assumption: &Assumption, seen: &'static str) {
        self.probe(assumption.text).note(Verdict::AsAssumed, seen);
    }

    pub fn different(&mut self, assumption: &Assumption, seen: &'static str) {
        self.probe(assumption.text).note(Verdict::Different, seen);
    }

    pub fn finish(mut self) -> Vec<Probe> {
        for probe in &mut self.probes {
            probe.affects.take_if(|_| probe.verdict != Verdict::Different);
            probe.needs.take_if(|_| probe.verdict != Verdict::CouldNotTell);
        }
        self.probes
    }
}
