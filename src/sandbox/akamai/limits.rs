//! How fast the gateway lets a caller send.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Bans a caller that sends more than `most` requests `within` some time. Akamai publishes
/// neither figure, nor how long the ban lasts.
#[derive(Clone, Debug)]
pub struct Firewall {
    pub most: usize,
    pub within: Duration,
    pub ban: Duration,
    recent: VecDeque<Instant>,
    banned_until: Option<Instant>,
}

impl Firewall {
    pub fn new(most: usize, within: Duration, ban: Duration) -> Self {
        Self { most, within, ban, recent: VecDeque::new(), banned_until: None }
    }

    pub(super) fn allows(&mut self, arrived: Instant) -> bool {
        if self.banned_until.is_some_and(|until| arrived < until) {
            return false;
        }
        self.recent.retain(|earlier| arrived.duration_since(*earlier) < self.within);
        self.recent.push_back(arrived);
        if self.recent.len() > self.most {
            self.banned_until = Some(arrived + self.ban);
        }
        self.recent.len() <= self.most
    }
}

/// A token bucket that starts full.
#[derive(Clone, Debug)]
pub struct Budget {
    size: f64,
    /// How long one token takes to come back.
    refill: Duration,
    tokens: f64,
    counted: Instant,
}

impl Budget {
    pub fn new(size: u32, refill: Duration) -> Self {
        Self { size: size.into(), refill, tokens: size.into(), counted: Instant::now() }
    }

    /// The error is the time until there is a token.
    pub(super) fn spend(&mut self) -> Result<(), Duration> {
        let now = Instant::now();
        let refilled = (now - self.counted).div_duration_f64(self.refill);
        self.tokens = (self.tokens + refilled).min(self.size);
        self.counted = now;
        if self.tokens < 1.0 {
            return Err(self.refill.mul_f64(1.0 - self.tokens));
        }
        self.tokens -= 1.0;
        Ok(())
    }
}
