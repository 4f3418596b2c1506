//! Keeps the requests to one API within its limits, and lets the most urgent go first.

use std::{
    num::NonZeroU32,
    time::{Duration, Instant},
};

use governor::{
    DefaultDirectRateLimiter, Quota, RateLimiter, middleware::StateInformationMiddleware,
};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::model::{Access, Timing};

const CONCURRENCY: usize = 16;

/// A token bucket that starts full.
pub struct RateLimit {
    bucket: DefaultDirectRateLimiter<StateInformationMiddleware>,
    quota: Quota,
    /// When a token was last taken, and how many that left.
    last: std::sync::Mutex<Option<(Instant, u32)>>,
}

impl RateLimit {
    pub fn per_minute(rate: u32, burst: u32, timing: Timing) -> Self {
        let period = (timing.seconds(60) / rate.max(1)).max(Duration::from_micros(1));
        let quota = Quota::with_period(period).unwrap_or(Quota::per_second(NonZeroU32::MAX));
        let quota = quota.allow_burst(NonZeroU32::new(burst).unwrap_or(NonZeroU32::MIN));
        Self { bucket: RateLimiter::direct(quota).with_middleware(), quota, last: <_>::default() }
    }

    pub async fn take(&self) {
        let left = self.bucket.until_ready().await.remaining_burst_capacity();
        if let Ok(mut last) = self.last.lock() {
            *last = Some((Instant::now(), left));
        }
    }

    /// `None` until the first is taken.
    fn left(&self) -> Option<u32> {
        let (at, left) = (*self.last.lock().ok()?)?;
        let refilled = at.elapsed().div_duration_f64(self.quota.replenish_interval()) as u32;
        Some(left.saturating_add(refilled).min(self.quota.burst_size().get()))
    }
}

pub struct Pacer {
    slots: Semaphore,
    /// A request passes the gates from its own onwards, first come first served. A run's request
    /// therefore queues behind one scan's at most, however many are waiting.
    background_gate: Mutex<()>,
    view_gate: Mutex<()>,
    /// For an API with a rate limit: every request takes a token.
    all: Option<RateLimit>,
    /// Whatever is not a run takes one of these too, which leaves the difference to runs.
    looking: Option<RateLimit>,
}

impl Default for Pacer {
    fn default() -> Self {
        Self {
            slots: Semaphore::new(CONCURRENCY),
            background_gate: Mutex::default(),
            view_gate: Mutex::default(),
            all: None,
            looking: None,
        }
    }
}

impl Pacer {
    pub fn with_budget(all: RateLimit, looking: RateLimit) -> Self {
        Self { all: Some(all), looking: Some(looking), ..Self::default() }
    }

    /// How many reads could go without waiting, once the budget has been drawn on.
    pub fn left(&self) -> Option<u32> {
        [&self.all, &self.looking].into_iter().flatten().filter_map(RateLimit::left).min()
    }

    /// The request may be under way for as long as it holds the permit.
    pub(super) async fn admit(&self, access: Access) -> Option<SemaphorePermit<'_>> {
        let _background = if access == Access::Background {
            Some(self.background_gate.lock().await)
        } else {
            None
        };
        let _view = if access <= Access::View { Some(self.view_gate.lock().await) } else { None };
        for limit in self.looking.iter().filter(|_| access != Access::Run).chain(&self.all) {
            limit.take().await;
        }
        self.slots.acquire().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt, future::join_all, stream::FuturesUnordered};

    use super::*;

    #[tokio::test]
    async fn a_scan_that_has_spent_its_budget_leaves_the_rest_to_runs() {
        let [all, looking] = [3, 2].map(|burst| RateLimit::per_minute(1, burst, Timing::default()));
        let pacer = Pacer::with_budget(all, looking);
        assert_eq!(pacer.left(), None);
        let arrivals = [
            Access::Background,
            Access::View,
            Access::Background,
            Access::View,
            Access::Run,
            Access::Run,
        ];
        let admitted = arrivals.map(|access| pacer.admit(access).now_or_never().is_some());
        assert_eq!(admitted, [true, true, false, false, true, false]);
        assert_eq!(pacer.left(), Some(0));
    }

    #[tokio::test]
    async fn a_run_and_the_open_view_overtake_a_scan() {
        let pacer = Pacer::default();
        let mut busy = join_all((0..CONCURRENCY).map(|_| pacer.admit(Access::Background))).await;
        let arrivals = [[Access::Background; 20].as_slice(), &[Access::View, Access::Run]].concat();
        let mut waiting = FuturesUnordered::new();
        for access in arrivals {
            waiting.push(pacer.admit(access).map(move |_permit| access));
            assert!(waiting.next().now_or_never().is_none());
        }
        busy.pop();
        let order: Vec<_> = waiting.take(3).collect().await;
        assert_eq!(order, [Access::Background, Access::Run, Access::View]);
    }
}
