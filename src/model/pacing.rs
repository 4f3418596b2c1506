//! Why requests to a vendor are waiting.

use std::{fmt, time::Duration};

use super::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pacing {
    /// How much longer the vendor blocks this address.
    pub ban: Option<Duration>,
    /// Whether a recent ban has lowered the pace.
    pub is_slowed: bool,
    pub backlog: Option<Backlog>,
}

impl Pacing {
    /// One line for a person, if there is a ban or a long scan.
    pub fn describe(&self, vendor: &str) -> Option<String> {
        if let Some(left) = self.ban {
            let left = text::countdown(left);
            return Some(format!(
                "{vendor} blocked this address for sending too fast; at half pace in {left}"
            ));
        }
        let slowed = if self.is_slowed { " (slowed by a ban)" } else { "" };
        Some(format!("Reading {vendor}: {}{slowed}", self.backlog?))
    }
}

/// The reads of a scan. Their replies may call for more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backlog {
    pub done: usize,
    pub left: usize,
    /// How long those that are left will take, at the recent speed.
    pub time: Duration,
}

impl fmt::Display for Backlog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { done, left, time } = *self;
        write!(f, "{done} done, {left}+ left, about {}", text::countdown(time))
    }
}
