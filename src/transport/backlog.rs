//! Counts the reads that wait for a host, to tell how long a scan will take.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::model::Backlog;

/// How many of the latest reads the speed is taken from.
const SAMPLE: usize = 50;
/// A scan shorter than this is not shown, and an idle period longer than this ends one.
const BRIEF: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Meter(Mutex<Work>);

#[derive(Default)]
struct Work {
    left: usize,
    done: usize,
    began: Option<Instant>,
    /// When the latest reads ended, oldest first.
    ends: VecDeque<Instant>,
}

/// Its read counts as waiting until this is dropped.
pub struct Counted<'a>(&'a Meter);

/// Reads that are not queued yet count as waiting until this is dropped.
pub struct Announced<'a> {
    meter: &'a Meter,
    reads: usize,
}

impl Meter {
    fn work(&self) -> MutexGuard<'_, Work> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self) -> Counted<'_> {
        self.add(1);
        Counted(self)
    }

    pub fn announce(&self, reads: usize) -> Announced<'_> {
        self.add(reads);
        Announced { meter: self, reads }
    }

    fn add(&self, reads: usize) {
        let mut work = self.work();
        if work.left == 0 && work.ends.back().is_none_or(|last| last.elapsed() > BRIEF) {
            *work = Work { began: Some(Instant::now()), ..Work::default() };
        }
        work.left += reads;
    }

    /// Forgets the speed, which a pause would distort.
    pub fn interrupt(&self) {
        self.work().ends.clear();
    }

    pub fn backlog(&self) -> Option<Backlog> {
        let work = self.work();
        if work.left == 0 || work.began?.elapsed() < BRIEF {
            return None;
        }
        let each = work.ends.front()?.elapsed().div_f64(work.ends.len() as f64);
        Some(Backlog { done: work.done, left: work.left, time: each.mul_f64(work.left as f64) })
    }
}

impl Drop for Announced<'_> {
    fn drop(&mut self) {
        self.meter.work().left -= self.reads;
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        let mut work = self.0.work();
        work.left -= 1;
        work.done += 1;
        work.ends.push_back(Instant::now());
        if work.ends.len() > SAMPLE {
            work.ends.pop_front();
        }
    }
}
