//! Everything that can keep a request to one host waiting.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::sync::SemaphorePermit;

use super::{Pace, Pacer, backlog::Meter, bucket::Priority, cool_down::CoolDown, pace::Banned};
use crate::model::{Pacing, Timing, text};

/// The longest spell of throttling, and the longest ban, that a read waits for, in real time.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(5 * 60);
const BAN_PATIENCE: Duration = Duration::from_secs(30 * 60);

/// How a vendor says "not now".
pub enum Throttle {
    For(Duration),
    Unspecified,
    /// It names no time, and a short pause usually does.
    BackOff,
    /// It has blocked this address, perhaps for a stated time.
    Ban(Option<Duration>),
}

/// Why a request was not carried out, and how long that will last.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    CoolDown(Duration),
    BackOff(Duration),
    Ban(Duration),
}

impl std::fmt::Display for Delay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (why, left) = match *self {
            Self::CoolDown(left) | Self::BackOff(left) => ("is throttling requests", left),
            Self::Ban(left) => ("has blocked this address for sending too fast", left),
        };
        write!(f, "the vendor {why}; try again in {}", text::countdown(left))
    }
}

/// Whether a request sits out a cool-down or a ban.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Patience {
    Waits,
    None,
}

#[derive(Default)]
pub(super) struct Queue {
    pub pace: Option<Pace>,
    pub meter: Meter,
    /// By endpoint. A vendor that throttles all of them together has one.
    cool_downs: Mutex<HashMap<String, Arc<CoolDown>>>,
}

impl Queue {
    fn cool_downs(&self) -> MutexGuard<'_, HashMap<String, Arc<CoolDown>>> {
        self.cool_downs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cool_down(&self, endpoint: &str) -> Arc<CoolDown> {
        self.cool_downs().entry(endpoint.into()).or_default().clone()
    }

    fn ban(&self) -> Option<Duration> {
        self.pace.as_ref()?.ban()
    }

    pub fn countdown(&self) -> Option<Duration> {
        let longest = self.cool_downs().values().filter_map(|it| it.countdown()).max();
        longest.max(self.ban())
    }

    pub fn pacing(&self) -> Pacing {
        Pacing {
            ban: self.ban(),
            is_slowed: self.pace.as_ref().is_some_and(Pace::is_slowed),
            backlog: self.meter.backlog(),
        }
    }

    /// Waits until the request may go. It may be under way for as long as it holds the permit.
    pub async fn admit<'a>(
        &self,
        pacer: &'a Pacer,
        endpoint: &str,
        priority: Priority,
        patience: Patience,
    ) -> Result<Option<SemaphorePermit<'a>>, Delay> {
        let cool_down = self.cool_down(endpoint);
        let waits = patience == Patience::Waits;
        loop {
            let patience = if waits { THROTTLE_PATIENCE } else { Duration::ZERO };
            cool_down.wait(patience).await.map_err(Delay::CoolDown)?;
            // Either pause may have begun while the request queued.
            let ban = match pacer.admit(priority, self.pace.as_ref()).await {
                Ok(permit) => match self.ban() {
                    None if cool_down.remaining().is_none() => return Ok(permit),
                    None => continue,
                    Some(left) => left,
                },
                Err(Banned(left)) => left,
            };
            if !waits || ban > BAN_PATIENCE {
                return Err(Delay::Ban(ban));
            }
            self.meter.interrupt();
            // Sleep in short stretches, since a timer does not count the time that a machine is
            // suspended.
            tokio::time::sleep(ban.min(Duration::from_secs(15))).await;
        }
    }

    /// Takes note of a reply, and gives the pause that it calls for.
    pub fn heed(
        &self,
        endpoint: &str,
        throttle: Option<Throttle>,
        timing: Timing,
    ) -> Result<(), Delay> {
        let cool_down = self.cool_down(endpoint);
        let length = match (throttle, &self.pace) {
            (None, _) => {
                cool_down.relent();
                return Ok(());
            }
            (Some(Throttle::BackOff), _) => return Err(Delay::BackOff(cool_down.back_off(timing))),
            (Some(Throttle::Ban(stated)), Some(pace)) => {
                let left = pace.begin_ban(stated);
                tracing::warn!(seconds = left.as_secs(), "banned");
                return Err(Delay::Ban(left));
            }
            (Some(Throttle::For(length) | Throttle::Ban(Some(length))), _) => {
                length.max(timing.seconds(1))
            }
            (Some(Throttle::Unspecified | Throttle::Ban(None)), _) => timing.cool_down(),
        };
        self.meter.interrupt();
        cool_down.begin(length);
        Err(Delay::CoolDown(length))
    }
}
