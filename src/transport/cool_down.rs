//! The pause that every request to a vendor keeps after it has throttled one.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// No vendor means more than this, and it keeps the arithmetic safe.
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
pub struct CoolDown(Mutex<Option<Spell>>);

/// Throttling with no good reply since.
#[derive(Clone, Copy)]
struct Spell {
    since: Instant,
    until: Instant,
}

impl CoolDown {
    fn spell(&self) -> MutexGuard<'_, Option<Spell>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, length: Duration) {
        let now = Instant::now();
        let mut spell = self.spell();
        let spell = spell.get_or_insert(Spell { since: now, until: now });
        spell.until = spell.until.max(now + length.min(LONGEST));
    }

    /// Notes a reply that was not throttled.
    pub fn relent(&self) {
        self.spell().take_if(|spell| spell.until <= Instant::now());
    }

    pub fn remaining(&self) -> Option<Duration> {
        self.spell().and_then(|spell| spell.until.checked_duration_since(Instant::now()))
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
