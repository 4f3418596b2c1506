//! The account's quotas and its limits on the rate of writes.

use std::time::{Duration, Instant};

use super::EdgeWorkers;
use crate::sandbox::Network;

pub(super) const IDS_PER_ACCOUNT: usize = 200;
pub(super) const VERSIONS_PER_ID: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct WriteLimits {
    /// On each network.
    pub activations_per_minute: usize,
    pub activations_per_day: usize,
    pub uploads_per_minute: usize,
    /// How long a minute lasts.
    pub minute: Duration,
}

/// The documented limits.
impl Default for WriteLimits {
    fn default() -> Self {
        Self {
            activations_per_minute: 20,
            activations_per_day: 500,
            uploads_per_minute: 20,
            minute: Duration::from_secs(60),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Write {
    Activation(Network),
    Upload,
}

pub(super) type Usage = Vec<(Write, Instant)>;

/// One limit, as the `X-RateLimit-NAME-*` headers report it.
pub(super) struct Meter {
    pub name: &'static str,
    pub limit: usize,
    pub remaining: usize,
    /// Until the oldest write leaves the window.
    pub reset: Duration,
}

impl EdgeWorkers {
    /// The limits that bear on a write; none unless they are enforced.
    pub(super) fn meters(&self, write: Write) -> Vec<Meter> {
        let Some(limits) = self.write_limits else {
            return Vec::new();
        };
        let meter = |name, limit: usize, window: Duration, counts: &dyn Fn(Write) -> bool| {
            let ages = self
                .usage
                .iter()
                .filter(|(earlier, _)| counts(*earlier))
                .map(|(_, time)| time.elapsed());
            let left: Vec<_> = ages.filter_map(|age| window.checked_sub(age)).collect();
            Meter {
                name,
                limit,
                remaining: limit.saturating_sub(left.len()),
                reset: left.first().copied().unwrap_or(window),
            }
        };
        let same = |earlier| earlier == write;
        match write {
            Write::Upload => {
                vec![meter("Version-Per-Minute", limits.uploads_per_minute, limits.minute, &same)]
            }
            Write::Activation(_) => vec![
                meter(
                    "Activation-Per-Network-Per-Minute",
                    limits.activations_per_minute,
                    limits.minute,
                    &same,
                ),
                meter(
                    "Activation-Per-Day",
                    limits.activations_per_day,
                    limits.minute * 24 * 60,
                    &|earlier| earlier != Write::Upload,
                ),
            ],
        }
    }
}
