//! Keeps the requests to one API within its limits, and lets the most urgent go first.

use std::{
    sync::{
        PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use super::{
    Pace, Rate,
    bucket::{Bucket, Priority},
    pace::Banned,
};
use crate::model::{Timing, text};

const CONCURRENCY: usize = 16;

/// A limit on one sort of write, kept by this process alone.
pub struct RateLimit {
    rate: Rate,
    bucket: std::sync::Mutex<Bucket>,
    since: Instant,
}

impl RateLimit {
    pub fn per_minute(rate: u32, burst: u32, timing: Timing) -> Self {
        let rate = Rate::per_minute(rate, burst, timing);
        Self { rate, bucket: <_>::default(), since: Instant::now() }
    }

    pub async fn take(&self) {
        while let Err(wait) = self.try_take() {
            tokio::time::sleep(wait).await;
        }
    }

    fn try_take(&self) -> Result<(), Duration> {
        let mut bucket = self.bucket.lock().unwrap_or_else(PoisonError::into_inner);
        bucket.take(self.rate, Priority::Write, self.since.elapsed())
    }
}

/// A part of an API's budget, shared with other processes through the [`Pace`].
struct Allowance {
    name: String,
    rate: Rate,
    /// Requests up to this priority draw on it.
    up_to: Priority,
}

pub struct Pacer {
    slots: Semaphore,
    /// One request of each priority waits for a slot and for the pace, so an urgent one never
    /// queues behind many others.
    gates: [Mutex<()>; Priority::COUNT],
    budget: Vec<Allowance>,
    was_used: AtomicBool,
}

impl Default for Pacer {
    fn default() -> Self {
        Self {
            slots: Semaphore::new(CONCURRENCY),
            gates: <_>::default(),
            budget: Vec::new(),
            was_used: AtomicBool::new(false),
        }
    }
}

impl Pacer {
    /// Every request draws on `all`, and a scan's on `scans` too, which leaves the difference to
    /// look-ups and runs. Processes that give the same `name` share the budget.
    pub fn with_budget(name: &str, all: Rate, scans: Rate) -> Self {
        let name = text::sha256(name.as_bytes());
        let budget = vec![
            Allowance { name: format!("{name} scans"), rate: scans, up_to: Priority::Scan },
            Allowance { name, rate: all, up_to: Priority::Write },
        ];
        Self { budget, ..Self::default() }
    }

    pub(super) fn has_budget(&self) -> bool {
        !self.budget.is_empty()
    }

    /// How many requests a scan could send without waiting, once this process has sent any.
    pub(super) fn left(&self, pace: &Pace) -> Option<u32> {
        let budget = self.budget.iter().filter(|_| self.was_used.load(Ordering::Relaxed));
        budget.map(|allowance| pace.left(&allowance.name, allowance.rate)).min()
    }

    /// The request may be under way for as long as it holds the permit.
    pub(super) async fn admit(
        &self,
        priority: Priority,
        pace: Option<&Pace>,
    ) -> Result<Option<SemaphorePermit<'_>>, Banned> {
        let _gate = self.gates[priority as usize].lock().await;
        let Some(pace) = pace else { return Ok(self.slots.acquire().await.ok()) };
        self.was_used.store(true, Ordering::Relaxed);
        for allowance in self.budget.iter().filter(|allowance| priority <= allowance.up_to) {
            pace.spend(&allowance.name, allowance.rate, priority).await?;
        }
        // The pace comes last, or slots that come free together would let a burst through.
        let permit = self.slots.acquire().await.ok();
        pace.admit(priority).await?;
        Ok(permit)
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt, future::join_all, stream::FuturesUnordered};

    use super::{Priority::*, *};

    #[tokio::test]
    async fn a_scan_that_has_spent_its_budget_leaves_the_rest_to_look_ups_and_runs() {
        let [all, scans] = [4, 2].map(|burst| Rate::per_minute(1, burst, Timing::default()));
        let pace = Pace::new(Vec::new(), None, Timing::default());
        let pacer = Pacer::with_budget("api", all, scans);
        assert_eq!(pacer.left(&pace), None);
        let admitted = [Background, Scan, Scan, View, Run, Run]
            .map(|priority| pacer.admit(priority, Some(&pace)).now_or_never().is_some());
        assert_eq!(admitted, [true, true, false, true, true, false]);
        assert_eq!(pacer.left(&pace), Some(0));
    }

    #[tokio::test]
    async fn a_run_and_the_open_view_overtake_a_scan() {
        let pacer = Pacer::default();
        let mut busy = join_all((0..CONCURRENCY).map(|_| pacer.admit(Scan, None))).await;
        let mut waiting = FuturesUnordered::new();
        for priority in [[Scan; 20].as_slice(), &[Run, View]].concat() {
            waiting.push(pacer.admit(priority, None).map(move |_permit| priority));
            assert!(waiting.next().now_or_never().is_none());
        }
        busy.pop();
        let order: Vec<_> = waiting.take(3).collect().await;
        assert_eq!(order, [Scan, Run, View]);
    }
}
