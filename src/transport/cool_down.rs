//! The pause that requests keep after the vendor has throttled one.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::model::Timing;

/// A cap on any pause. No vendor means a longer one, and the cap prevents overflow.
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct CoolDown(Mutex<Option<ThrottledPeriod>>);

/// Throttling with no good reply since.
#[derive(Clone, Copy)]
struct ThrottledPeriod {
    since: Instant,
    until: Instant,
    /// The last pause, where it is one of a doubling series.
    backoff: Option<Duration>,
}

impl CoolDown {
    fn spell(&self) -> MutexGuard<'_, Option<ThrottledPeriod>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, length: Duration) {
        let now = Instant::now();
        let mut spell = self.spell();
        let spell = spell.get_or_insert(ThrottledPeriod { since: now, until: now, backoff: None });
        spell.until = spell.until.max(now + length.min(LONGEST));
        spell.backoff = None;
    }

    /// Pauses twice as long as last time, and gives the time left.
    pub fn back_off(&self, timing: Timing) -> Duration {
        let now = Instant::now();
        let mut spell = self.spell();
        let spell = spell.get_or_insert(ThrottledPeriod { since: now, until: now, backoff: None });
        // Requests that were in flight together count once.
        if spell.until <= now {
            let pause = spell.backoff.map_or(FIRST_BACKOFF, |last| LONGEST_BACKOFF.min(last * 2));
            spell.backoff = Some(pause);
            spell.until = now + timing.of(pause).mul_f64(1.0 + fastrand::f64() / 5.0);
        }
        spell.until - now
    }

    /// Notes a reply that was not throttled.
    pub fn relent(&self) {
        self.spell().take_if(|spell| spell.until <= Instant::now());
    }

    pub fn remaining(&self) -> Option<Duration> {
        self.spell().and_then(|spell| spell.until.checked_duration_since(Instant::now()))
    }

    /// As [`Self::remaining`], without a back-off, which is too short to be worth a countdown.
    pub fn countdown(&self) -> Option<Duration> {
        let is_backing_off = self.spell().is_some_and(|spell| spell.backoff.is_some());
        self.remaining().filter(|_| !is_backing_off)
    }

    /// Waits it out, unless the whole spell would outlast `patience`; the error is the time left.
    pub async fn wait(&self, patience: Duration) -> Result<(), Duration> {
        while let Some(remaining) = self.remaining() {
            if self.spell().is_some_and(|spell| spell.until - spell.since > patience) {
                return Err(remaining);
            }
            tokio::time::sleep(remaining).await;
        }
        Ok(())
    }
}
