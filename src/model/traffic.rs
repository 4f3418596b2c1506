//! What the vendors' reports say of an object's traffic. Silence in a report proves nothing.

use std::{fmt, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Address, Caution, Fault, Gap, Network, Origin, text};

pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How far back findings, plans and the console look.
pub const WEEK: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// How long requests may go on arriving after a user has left.
const DRAIN: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Window {
    /// Up to now, in whole seconds.
    pub fn last(span: Duration) -> Self {
        let until = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let since = until.checked_sub(Duration::from_secs(span.as_secs())).unwrap_or_default();
        Self { since: since.max(Timestamp::UNIX_EPOCH), until }
    }

    /// The part of it that a report with this retention still has.
    pub fn at_most(self, span: Duration) -> Self {
        let earliest = self.until.checked_sub(span).unwrap_or(self.since);
        Self { since: self.since.max(earliest), ..self }
    }

    pub fn span(self) -> Duration {
        text::elapsed(self.since, self.until)
    }
}

/// One of a report's time buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// When the bucket begins.
    pub at: Timestamp,
    pub count: u64,
    /// `None` where the report does not count them.
    pub errors: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hits {
    /// At least this many, since reports are sampled or drop data.
    pub count: u64,
    pub errors: Option<u64>,
    /// When the last bucket with a hit begins.
    pub last_seen: Timestamp,
    /// The length of a bucket, in seconds.
    pub resolution: u64,
    #[serde(skip)]
    pub samples: Vec<Sample>,
}

/// The three answers, which are never mixed up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Reading {
    Seen(Hits),
    NoneReported,
    Unknown(Gap),
}

impl Reading {
    /// `None` if no sample has a hit.
    pub fn seen(mut samples: Vec<Sample>, resolution: Duration) -> Option<Self> {
        samples.retain(|sample| sample.count > 0);
        Some(Self::Seen(Hits {
            count: samples.iter().map(|sample| sample.count).fold(0, u64::saturating_add),
            errors: samples.iter().filter_map(|sample| sample.errors).reduce(u64::saturating_add),
            last_seen: samples.iter().map(|sample| sample.at).max()?,
            resolution: resolution.as_secs(),
            samples,
        }))
    }
}

/// What a provider read in its vendor's report.
pub struct Measurement {
    /// The time that the report covers, which may be less than was asked for.
    pub window: Window,
    pub reading: Reading,
    /// What the report counts, such as `request`.
    pub unit: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    #[serde(rename = "address")]
    pub of: Origin,
    /// `None` where the report does not tell networks apart.
    pub network: Option<Network>,
    #[serde(flatten)]
    pub window: Window,
    #[serde(flatten)]
    pub reading: Reading,
    pub unit: String,
    /// The object that was asked about, where no report counts that and this is a user's traffic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_of: Option<Address>,
    /// When a former user left, if that was looked for and explains the hits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Timestamp>,
}

impl Traffic {
    pub fn new(
        of: Origin,
        network: Option<Network>,
        asked: Window,
        measured: Result<Measurement, Fault>,
    ) -> Self {
        let Measurement { window, reading, unit } = measured.unwrap_or_else(|fault| {
            let part = network.map(|network| format!(":{network}")).unwrap_or_default();
            let gap = Gap::new("traffic", format_args!("{of}:traffic{part}"), "unknown", &fault);
            let gap = Gap { about: of.address().cloned(), network, ..gap };
            Measurement { window: asked, reading: Reading::Unknown(gap), unit: "hit" }
        });
        Self { of, network, window, reading, unit: unit.into(), user_of: None, departure: None }
    }

    pub fn hits(&self) -> Option<&Hits> {
        match &self.reading {
            Reading::Seen(hits) => Some(hits),
            _ => None,
        }
    }

    pub fn gap(&self) -> Option<&Gap> {
        match &self.reading {
            Reading::Unknown(gap) => Some(gap),
            _ => None,
        }
    }

    pub fn status(&self) -> &'static str {
        match self.reading {
            Reading::Seen(_) => "seen",
            Reading::NoneReported => "none-reported",
            Reading::Unknown(_) => "unknown",
        }
    }

    /// Whether it may have run on production in the window's last day. Where a bucket straddles
    /// the start of that day, it may not have.
    pub fn is_recent(&self) -> bool {
        let is_late = |hits: &Hits| {
            let age = text::elapsed(hits.last_seen, self.window.until);
            age < DAY + Duration::from_secs(hits.resolution)
        };
        self.network != Some(Network::Staging) && self.hits().is_some_and(is_late)
    }

    /// Whether a user that left at that time accounts for the last hit.
    pub fn ends_with(&self, departure: Timestamp) -> bool {
        self.hits().is_some_and(|hits| text::elapsed(departure, hits.last_seen) <= DRAIN)
    }

    /// For an object with no known user: whether it has one that cannot be seen.
    pub fn betrays_a_user(&self) -> bool {
        self.is_recent() && self.departure.is_none() && self.user_of.is_none()
    }

    /// For one line of a trace: `1.2M hits, 30 errors, within 5m`.
    pub fn brief(&self) -> String {
        let (Some(hits), Some(last)) = (self.hits(), self.last_hit()) else {
            return match self.reading {
                Reading::NoneReported => {
                    format!("none reported in {}", text::age(self.window.span()))
                }
                _ => "traffic unknown".into(),
            };
        };
        let errors = match self.error_jump() {
            Some(share) => Some(format!(", ▲ {share}% failing")),
            None => hits.errors.filter(|n| *n > 0).map(|n| format!(", {}", quantity(n, "error"))),
        };
        format!("{}{}, {last}", quantity(hits.count, "hit"), errors.unwrap_or_default())
    }

    /// No more exact than the report's buckets: `within 5m`, or `3d ago`.
    pub fn last_hit(&self) -> Option<String> {
        let hits = self.hits()?;
        let age = text::elapsed(hits.last_seen, self.window.until);
        let resolution = Duration::from_secs(hits.resolution);
        Some(match age <= resolution {
            true => format!("within {}", text::age(resolution)),
            false => format!("{} ago", text::age(age)),
        })
    }

    /// What it says, after whose it is: `edgeworker/42 on production: none reported in 7d`.
    pub fn line(&self) -> String {
        let on = self.network.map(|network| format!(" on {network}"));
        let user = self.user_of.as_ref().map(|object| format!(", a user of {object}"));
        format!("{}{}: {self}", self.of, on.or(user).unwrap_or_default())
    }

    /// The share of the last bucket's hits that failed, in percent, if that is far above what
    /// the buckets before the last hour show.
    pub fn error_jump(&self) -> Option<u64> {
        let hits = self.hits()?;
        let rate = |is_in: &dyn Fn(Timestamp) -> bool| {
            let samples = || hits.samples.iter().filter(|sample| is_in(sample.at));
            let count: f64 = samples().map(|sample| sample.count as f64).sum();
            let errors: f64 = samples().filter_map(|it| it.errors).map(|n| n as f64).sum();
            errors / count.max(1.0)
        };
        let is_old = |at| text::elapsed(at, self.window.until) > HOUR;
        let latest = rate(&|at| at == hits.last_seen && !is_old(at));
        (latest >= 0.02 && latest > 3.0 * rate(&is_old)).then(|| (latest * 100.0).round() as u64)
    }

    /// The hits over the window, oldest first. A bucket without any is a dot.
    pub fn sparkline(&self, width: usize) -> Option<String> {
        const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let hits = self.hits()?;
        let span = self.window.span().as_secs().max(1);
        let width = (span / hits.resolution.max(1)).clamp(1, width.max(1) as u64);
        let mut sums = vec![0_u64; width as usize];
        for sample in &hits.samples {
            let offset = text::elapsed(self.window.since, sample.at).as_secs();
            let sum = &mut sums[(offset * width / span).min(width - 1) as usize];
            *sum = sum.saturating_add(sample.count);
        }
        let highest = sums.iter().copied().max().filter(|highest| *highest > 0)? as f64;
        let bar = |sum: &u64| match sum {
            0 => '·',
            _ => BARS[(*sum as f64 / highest * 7.0).round() as usize],
        };
        Some(sums.iter().map(bar).collect())
    }
}

/// `1.2M handler runs in 7d, 30 errors, the last 5m ago`.
impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = text::age(self.window.span());
        match &self.reading {
            Reading::Seen(hits) => {
                write!(f, "{} in {span}", quantity(hits.count, &self.unit))?;
                if let Some(errors) = hits.errors {
                    write!(f, ", {}", quantity(errors, "error"))?;
                }
                write!(f, ", the last hit {}", self.last_hit().unwrap_or_default())
            }
            Reading::NoneReported => write!(f, "none reported in {span}"),
            Reading::Unknown(gap) => f.write_str(&gap.reason),
        }
    }
}

impl Caution {
    const SEEN: &str = "traffic:seen:";

    pub fn is_traffic_seen(&self) -> bool {
        self.id.starts_with(Self::SEEN)
    }

    pub(super) fn is_traffic_seen_of(&self, object: &Address) -> bool {
        self.id.strip_prefix(Self::SEEN) == Some(object.as_str())
    }

    /// Traffic that the plan cannot account for.
    pub fn traffic_seen(traffic: &Traffic, why: &str) -> Self {
        Self::new(format!("{}{}", Self::SEEN, traffic.of), format!("{why}: {traffic}"))
    }
}

fn quantity(count: u64, unit: &str) -> String {
    match count {
        ..1_000 => text::count(count as usize, unit),
        _ => text::count(2, unit).replacen('2', &magnitude(count), 1),
    }
}

/// `950`, `12k`, `1.2M`.
pub fn magnitude(count: u64) -> String {
    let scales = [(1e9, 'G'), (1e6, 'M'), (1e3, 'k')];
    match scales.into_iter().find(|(scale, _)| count as f64 >= *scale) {
        Some((scale, mark)) if (count as f64) < 10.0 * scale => {
            format!("{:.1}{mark}", count as f64 / scale)
        }
        Some((scale, mark)) => format!("{:.0}{mark}", count as f64 / scale),
        None => count.to_string(),
    }
}
