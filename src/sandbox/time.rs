//! The vendor's clock, and how long its work takes.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// How far the server is ahead of this machine.
    pub offset: SignedDuration,
    serving: bool,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        self.ago(SignedDuration::ZERO)
    }

    pub(super) fn ago(&self, age: SignedDuration) -> Timestamp {
        let now = Timestamp::now();
        now.checked_add(self.offset.saturating_sub(age)).unwrap_or(now)
    }

    pub(super) fn begin_present(&mut self) {
        self.serving = true;
    }

    /// The time of an event that is added by hand after one at `previous`. Before the server
    /// starts such events are history, an hour apart, so that their order shows in whole seconds.
    pub(super) fn after(&self, previous: Option<Timestamp>) -> Timestamp {
        let now = self.now();
        match previous {
            _ if self.serving => now,
            Some(time) => {
                time.checked_add(SignedDuration::from_hours(1)).map_or(now, |next| next.min(now))
            }
            None => self.ago(SignedDuration::from_hours(30 * 24)),
        }
    }
}

/// RFC 3339 in whole seconds.
pub(super) fn stamp(time: Timestamp) -> String {
    format!("{time:.0}")
}

pub(super) const DEMO_PROPAGATION: Duration = Duration::from_secs(6);

/// How long the operations that start from now on will take.
#[derive(Clone, Copy, Debug)]
pub struct Propagation {
    pub time: Duration,
    pub(super) frozen: bool,
}

impl Default for Propagation {
    fn default() -> Self {
        Self { time: Duration::from_millis(20), frozen: false }
    }
}

impl Propagation {
    pub(super) fn pace(self) -> Pace {
        if self.frozen { Pace::Held } else { Pace::lasting(self.time) }
    }
}

/// How one operation in flight moves on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pace {
    Held,
    Timed { since: Instant, length: Duration },
}

impl Pace {
    pub fn lasting(length: Duration) -> Self {
        Self::Timed { since: Instant::now(), length }
    }

    /// How much is done, from 0 to 1; `None` while it is held.
    pub fn done(self) -> Option<f64> {
        match self {
            Self::Held => None,
            Self::Timed { since, length } if since.elapsed() >= length => Some(1.0),
            Self::Timed { since, length } => Some(since.elapsed().div_duration_f64(length)),
        }
    }

    pub fn is_over(self) -> bool {
        self.done().is_some_and(|done| done >= 1.0)
    }

    /// Holds, or lets a held operation go on, as `propagation` says.
    pub fn follow(&mut self, propagation: Propagation) {
        if propagation.frozen || matches!(self, Self::Held) {
            *self = propagation.pace();
        }
    }
}
