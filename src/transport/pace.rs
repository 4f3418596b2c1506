//! One limit for all of a vendor's APIs and all of a user's processes, and the vendor's ban.

use std::{path::PathBuf, time::Duration};

use tokio::sync::Mutex;

use super::{
    bucket::{Priority, Rate},
    ledger::{Entries, Ledger},
};
use crate::model::Timing;

const BUCKET: &str = "pace";
/// How long a ban lasts where the vendor names no time, and how long it is remembered.
const BAN: Duration = Duration::from_secs(10 * 60);
const BAN_MEMORY: Duration = Duration::from_secs(24 * 60 * 60);
const HALVING_LIMIT: u32 = 3;
/// What a ban halves where there was no limit.
const FALLBACK_LIMIT: f64 = 5.0;

/// The time left of a ban.
pub(super) struct Banned(pub Duration);

pub struct Pace {
    ledger: Ledger,
    /// Requests a second.
    limit: Option<f64>,
    timing: Timing,
    /// One request of each priority asks the ledger, and the rest queue behind it.
    gates: [Mutex<()>; Priority::COUNT],
}

impl Pace {
    /// It is shared through the first of `files` that can be written.
    pub fn new(files: Vec<PathBuf>, limit: Option<f64>, timing: Timing) -> Self {
        Self { ledger: Ledger::new(files), limit, timing, gates: <_>::default() }
    }

    fn rate(&self, entries: &Entries, now: Duration) -> Option<Rate> {
        let limit = match halvings(entries, now) {
            0 => self.limit?,
            times => self.limit.unwrap_or(FALLBACK_LIMIT) / f64::from(1 << times),
        };
        Some(Rate::evenly(self.timing.seconds(1).div_f64(limit)))
    }

    /// Waits until a request may go.
    pub(super) async fn admit(&self, priority: Priority) -> Result<(), Banned> {
        let _gate = self.gates[priority as usize].lock().await;
        if self.limit.is_none() && !self.is_slowed() {
            return Ok(());
        }
        self.take(BUCKET, priority, |entries, now| self.rate(entries, now)).await
    }

    /// Waits for a token of a budget.
    pub(super) async fn spend(
        &self,
        budget: &str,
        rate: Rate,
        priority: Priority,
    ) -> Result<(), Banned> {
        self.take(budget, priority, |_, _| Some(rate)).await
    }

    async fn take(
        &self,
        bucket: &str,
        priority: Priority,
        rate: impl Fn(&Entries, Duration) -> Option<Rate>,
    ) -> Result<(), Banned> {
        let attempt = |entries: &mut Entries, now| {
            if let Some(left) = ban(entries, now) {
                return Err(Banned(left));
            }
            let Some(rate) = rate(entries, now) else { return Ok(None) };
            entries.buckets.retain(|_, bucket| !bucket.is_unused(now));
            let taken = entries.buckets.entry(bucket.into()).or_default().take(rate, priority, now);
            // The jitter lets processes of one priority take turns.
            Ok(taken.err().map(|wait| wait + rate.interval.mul_f64(fastrand::f64() / 16.0)))
        };
        while let Some(wait) = self.ledger.update(attempt)? {
            tokio::time::sleep(wait).await;
        }
        Ok(())
    }

    pub(super) fn left(&self, budget: &str, rate: Rate) -> u32 {
        self.ledger.read(|entries, now| {
            entries.buckets.get(budget).cloned().unwrap_or_default().left(rate, now)
        })
    }

    /// Silences every process, and gives the time left.
    pub(super) fn begin_ban(&self, stated: Option<Duration>) -> Duration {
        let length =
            stated.unwrap_or(self.timing.of(BAN)).clamp(self.timing.seconds(1), BAN_MEMORY);
        self.ledger.update(|entries, now| {
            // Every request that was in flight brings news of the same ban.
            if ban(entries, now).is_none() {
                entries.halvings = (halvings(entries, now) + 1).min(HALVING_LIMIT);
            }
            entries.banned_until = entries.banned_until.max(now.saturating_add(length));
            entries.slowed_until = entries.banned_until.saturating_add(self.timing.of(BAN_MEMORY));
            entries.banned_until - now
        })
    }

    pub(super) fn ban(&self) -> Option<Duration> {
        self.ledger.read(ban)
    }

    pub(super) fn is_slowed(&self) -> bool {
        self.ledger.read(halvings) > 0
    }
}

fn ban(entries: &Entries, now: Duration) -> Option<Duration> {
    entries.banned_until.checked_sub(now).filter(|left| !left.is_zero())
}

fn halvings(entries: &Entries, now: Duration) -> u32 {
    if entries.slowed_until > now { entries.halvings.min(HALVING_LIMIT) } else { 0 }
}
