//! Keeps the requests to one API within its limits, and lets the most urgent go first.

use std::{num::NonZeroU32, time::Duration};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::model::{Access, Timing};

const CONCURRENCY: usize = 16;

/// A token bucket that starts full.
pub struct RateLimit(DefaultDirectRateLimiter);

impl RateLimit {
    pub fn per_minute(rate: u32, burst: u32, timing: Timing) -> Self {
        let period = (timing.seconds(60) / rate.max(1)).max(Duration::from_micros(1));
        let quota = Quota::with_period(period).unwrap_or(Quota::per_second(NonZeroU32::MAX));
        Self(RateLimiter::direct(quota.allow_burst(NonZeroU32::new(burst).unwrap_or(NonZeroU32::MIN))))
    }

    pub async fn take(&self) {
        self.0.until_ready().await;
    }
}

pub struct Pacer {
    slots: Semaphore,
    /// A request passes the gates from its own onwards, first come first served. A run's request
    /// therefore queues behind one scan's at most, however many are waiting.
    background_gate: Mutex<()>,
    view_gate: Mutex<()>,
}

impl Default for Pacer {
    fn default() -> Self {
        Self {
            slots: Semaphore::new(CONCURRENCY),
            background_gate: Mutex::default(),
            view_gate: Mutex::default(),
        }
    }
}

impl Pacer {
    /// The request may be under way for as long as it holds the permit.
    pub(super) async fn admit(&self, access: Access) -> Option<SemaphorePermit<'_>> {
        let _background =
            if access == Access::Background { Some(self.background_gate.lock().await) } else { None };
        let _view = if access <= Access::View { Some(self.view_gate.lock().await) } else { None };
        self.slots.acquire().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt, future::join_all, stream::FuturesUnordered};

    use super::*;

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
