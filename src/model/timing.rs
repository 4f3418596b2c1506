//! The one value that every poll, backoff and pacer takes its times from.

use std::time::Duration;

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

    /// The pause before the next poll: a tenth of the wait so far, within 1 to 15 s.
    pub fn poll_after(self, waited: Duration) -> Duration {
        (waited / 10).clamp(self.seconds(1), self.seconds(15))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polls_slow_down_as_the_wait_grows() {
        let poll = |waited| Timing::default().poll_after(Duration::from_secs(waited)).as_secs();
        assert_eq!([poll(0), poll(50), poll(3_600)], [1, 5, 15]);
    }
}
