//! A token bucket that serves the most urgent request first, whichever process it is in.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use crate::model::{Access, Timing};

/// A request's place in the queue, from least to most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Background,
    Scan,
    /// One of many reads that a plan or a run makes of the whole estate.
    Sweep,
    View,
    Run,
    /// The checks before a write grow old while it waits.
    Write,
}

impl Priority {
    pub const COUNT: usize = Self::Write as usize + 1;
}

impl From<Access> for Priority {
    fn from(access: Access) -> Self {
        match access {
            Access::Background => Self::Background,
            Access::Scan => Self::Scan,
            Access::View => Self::View,
            Access::Run => Self::Run,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rate {
    /// How long one token takes to come back.
    pub(super) interval: Duration,
    /// How far ahead of that a caller may run.
    lead: Duration,
}

impl Rate {
    pub fn per_minute(tokens: u32, burst: u32, timing: Timing) -> Self {
        let interval = (timing.seconds(60) / tokens.max(1)).max(Duration::from_micros(1));
        Self { interval, lead: interval * burst.saturating_sub(1) }
    }

    /// No burst, and just enough lead that a timer which fires late costs no time.
    pub(super) fn evenly(interval: Duration) -> Self {
        Self { interval, lead: interval / 8 }
    }
}

/// It starts full.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bucket {
    full_at: Duration,
    /// For each priority, the time until which lower priorities may not take a token.
    claims: BTreeMap<Priority, Duration>,
}

impl Bucket {
    /// The error is how long to wait before trying again.
    pub fn take(&mut self, rate: Rate, priority: Priority, now: Duration) -> Result<(), Duration> {
        let claimed = self.claims.iter().filter(|(other, _)| **other > priority);
        let turn = claimed.map(|(_, until)| *until).fold(self.next(rate), Duration::max);
        if turn <= now {
            self.full_at = self.full_at.max(now).saturating_add(rate.interval);
        }
        // A caller that was served claims the next token too, since its reply usually leads to
        // another request.
        let wanted = turn.max(self.next(rate));
        if wanted > now {
            self.claims.insert(priority, wanted.saturating_add(rate.interval));
        }
        if turn <= now { Ok(()) } else { Err(turn - now) }
    }

    fn next(&self, rate: Rate) -> Duration {
        self.full_at.saturating_sub(rate.lead)
    }

    pub fn left(&self, rate: Rate, now: Duration) -> u32 {
        let spent = self.full_at.saturating_sub(now);
        (rate.lead + rate.interval).saturating_sub(spent).div_duration_f64(rate.interval) as u32
    }

    pub fn is_unused(&self, now: Duration) -> bool {
        self.full_at <= now && self.claims.values().all(|until| *until <= now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_gets_no_token_while_a_view_keeps_asking() {
        let rate = Rate::evenly(Duration::from_millis(200));
        let mut bucket = Bucket::default();
        let mut take =
            |priority, at| bucket.take(rate, priority, Duration::from_millis(at)).is_ok();
        assert!(take(Priority::Scan, 1000));
        assert!(!take(Priority::View, 1100));
        assert!(!take(Priority::Scan, 1200));
        assert!(take(Priority::View, 1200));
        assert!(!take(Priority::Scan, 1400));
        assert!(take(Priority::View, 1500));
        assert!(take(Priority::Scan, 1900));
    }

    #[test]
    fn a_burst_is_spent_at_once_and_comes_back_at_the_rate() {
        let rate = Rate::per_minute(60, 3, Timing::default());
        let now = Duration::from_secs(100);
        let mut bucket = Bucket::default();
        let taken = [(); 4].map(|()| bucket.take(rate, Priority::Scan, now));
        assert_eq!(taken, [Ok(()), Ok(()), Ok(()), Err(Duration::from_secs(1))]);
        let left = |after| bucket.left(rate, now + Duration::from_secs(after));
        assert_eq!([left(0), left(2), left(9)], [0, 2, 3]);
    }
}
