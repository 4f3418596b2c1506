//! The requests that the imitated edge has served, and the vendors' reports on them.

pub(super) mod akamai;
pub(super) mod f5xc;
mod seed;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

pub(super) use seed::seed;

use super::Network;

/// The CP code in every rule tree that names no other.
const CP_CODE: u64 = 100_200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    EdgeWorker {
        id: u64,
        network: Network,
        version: String,
    },
    Hostname {
        name: String,
        cp_code: u64,
    },
    Zone(String),
    /// The namespace is where the hit happened, which for a shared policy is not its own.
    Policy {
        namespace: String,
        name: String,
    },
    LoadBalancer {
        namespace: String,
        name: String,
    },
}

/// Some hits at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Burst {
    pub at: Timestamp,
    pub count: u64,
    /// How many of them failed.
    pub errors: u64,
}

#[derive(Clone, Default)]
pub struct Traffic {
    pub quirks: Quirks,
    pub bursts: BTreeMap<Source, Vec<Burst>>,
    /// The CP codes and zones that the caller may not report on.
    pub forbidden: BTreeSet<String>,
}

/// A switch for each behaviour that the vendors' sources leave open.
#[derive(Clone, Debug, Default)]
pub struct Quirks {
    /// An EdgeWorker's report with nothing in it has `{}` for its data, and not `[]`.
    pub empty_data_is_object: bool,
    pub edgeworker_reports_unavailable: bool,
    /// An EdgeWorker's report reaches back no further.
    pub edgeworker_retention: Option<Duration>,
    /// The report by hostname has no more rows, whatever is asked for.
    pub most_rows: Option<usize>,
    /// An hour without a query is `N/A`, and not zero.
    pub idle_hours_have_no_figure: bool,
}

impl Traffic {
    pub fn add(&mut self, source: Source, ago: Duration, count: u64, errors: u64) {
        let at = Timestamp::now().checked_sub(ago).unwrap_or_default();
        self.bursts.entry(source).or_default().push(Burst { at, count, errors });
    }

    pub fn edgeworker(
        &mut self,
        id: u64,
        network: Network,
        version: &str,
        ago: Duration,
        count: u64,
    ) {
        self.add(Source::EdgeWorker { id, network, version: version.into() }, ago, count, 0);
    }

    pub fn hostname(&mut self, name: &str, ago: Duration, count: u64) {
        self.add(Source::Hostname { name: name.into(), cp_code: CP_CODE }, ago, count, 0);
    }

    /// The count and the errors in each bucket that has any, by the second at which it begins.
    fn buckets(&self, source: &Source, span: Span, length: i64) -> BTreeMap<i64, (u64, u64)> {
        let mut buckets = BTreeMap::<_, (u64, u64)>::new();
        for burst in self.bursts.get(source).into_iter().flatten() {
            if (span.start..span.end).contains(&burst.at) {
                let second = burst.at.as_second();
                let bucket = buckets.entry(second - second % length).or_default();
                bucket.0 += burst.count;
                bucket.1 += burst.errors;
            }
        }
        buckets
    }
}

#[derive(Clone, Copy)]
struct Span {
    start: Timestamp,
    end: Timestamp,
}

impl Span {
    /// `None` unless both are times, in order.
    fn parse(start: Option<&str>, end: Option<&str>) -> Option<Self> {
        let span = Self { start: start?.parse().ok()?, end: end?.parse().ok()? };
        (span.start < span.end).then_some(span)
    }

    /// The part that is still kept.
    fn within(self, retention: Duration, now: Timestamp) -> Self {
        Self { start: self.start.max(now.checked_sub(retention).unwrap_or(self.start)), ..self }
    }
}
