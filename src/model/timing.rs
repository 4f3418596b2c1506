//! The one value that every poll, backoff and pacer takes its times from.

use std::time::{Duration, Instant, SystemTime};

/// Real time by default; the demo and the tests run faster. Times that a vendor or the operator
/// states are never scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    scale: f64,
}

impl Default for Timing {
    fn default() -> Self {
        Self { scale: 1.0 }
    }
}

impl Timing {
    /// A scale above 0 and at most 1.
    pub fn scaled(scale: f64) -> Option<Self> {
        (scale > 0.0 && scale <= 1.0).then_some(Self { scale })
    }

    pub fn of(self, real: Duration) -> Duration {
        real.mul_f64(self.scale)
    }

    pub fn seconds(self, real: u64) -> Duration {
        self.of(Duration::from_secs(real))
    }

    /// The pause before the next poll: a tenth of the wait so far, within 2 to 15 s.
    pub fn poll_after(self, waited: Duration) -> Duration {
        (waited / 10).clamp(self.seconds(2), self.seconds(15))
    }

    /// How old the direct look-ups of an object's users may be when it is removed.
    /// The requests themselves take no less time at a smaller scale, hence the floor.
    pub fn look_up_lifetime(self) -> Duration {
        self.seconds(15).max(Duration::from_millis(500))
    }

    /// How long a finished sweep may be reused: as long as it took, but capped so that it is at
    /// most a minute old when the look-ups that follow it expire.
    pub fn sweep_lifetime(self, took: Duration) -> Duration {
        took.min(self.seconds(45))
    }

    /// How long to look for the effect of an unanswered write before sending it again.
    pub fn settle(self) -> Duration {
        self.seconds(10)
    }

    /// How long a failing read is retried before it becomes a gap.
    pub fn read_patience(self) -> Duration {
        self.seconds(15)
    }

    /// The pause after throttling, where the vendor names none.
    pub fn cool_down(self) -> Duration {
        self.seconds(60)
    }
}

/// A point in time whose age counts a suspend, which a monotonic clock does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    monotonic: Instant,
    wall: SystemTime,
}

impl Moment {
    pub fn now() -> Self {
        Self { monotonic: Instant::now(), wall: SystemTime::now() }
    }

    /// By whichever clock has moved further, so that setting one back makes nothing younger.
    pub fn age(self) -> Duration {
        self.monotonic.elapsed().max(self.wall.elapsed().unwrap_or_default())
    }
}

/// When a sweep of the estate began and ended.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub began: Moment,
    ended: Moment,
}

impl Period {
    pub fn since(began: Moment) -> Self {
        Self { began, ended: Moment::now() }
    }

    /// As [`Self::is_recent`], however quick it was.
    pub fn is_within_limit(self, timing: Timing) -> bool {
        self.ended.age() < timing.sweep_lifetime(Duration::MAX)
    }

    /// Whether what it read may stand in for a new sweep.
    pub fn is_recent(self, timing: Timing) -> bool {
        self.ended.age() < timing.sweep_lifetime(self.ended.monotonic - self.began.monotonic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_spent_suspended_counts_towards_an_age() {
        let hour = Duration::from_secs(3_600);
        let asleep = Moment { wall: SystemTime::now() - hour, ..Moment::now() };
        assert!(asleep.age() >= hour);
    }

    #[test]
    fn a_sweep_lasts_as_long_as_it_took_and_a_minute_at_most() {
        let timing = Timing::default();
        let lasts = |took| timing.sweep_lifetime(Duration::from_secs(took));
        assert_eq!(lasts(20), Duration::from_secs(20));
        assert_eq!(lasts(600) + timing.look_up_lifetime(), Duration::from_secs(60));
    }

    #[test]
    fn polls_slow_down_as_the_wait_grows() {
        let poll = |waited| Timing::default().poll_after(Duration::from_secs(waited)).as_secs();
        assert_eq!([poll(0), poll(50), poll(3_600)], [2, 5, 15]);
    }
}
