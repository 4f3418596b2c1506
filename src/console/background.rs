//! Runs work on large tables in another thread, so that it does not delay key presses.

use std::{
    sync::mpsc::{self, Receiver, TryRecvError},
    thread,
    time::Instant,
};

/// From this many rows on, work goes to another thread.
pub const VAST: usize = 2_500;
/// After one result, the next waits this many times as long as that one took.
const REST: u32 = 3;

/// Makes one result at a time.
pub struct Background<T> {
    coming: Option<Receiver<(T, Instant)>>,
    rests_until: Instant,
}

impl<T: Send + 'static> Background<T> {
    pub fn new() -> Self {
        Self { coming: None, rests_until: Instant::now() }
    }

    pub fn is_busy(&self) -> bool {
        self.coming.is_some()
    }

    /// So that rows which never stop changing do not take a whole core.
    pub fn is_resting(&self) -> bool {
        Instant::now() < self.rests_until
    }

    pub fn begin(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        let (sender, coming) = mpsc::channel();
        self.coming = Some(coming);
        run(move || {
            let began = Instant::now();
            let result = work();
            sender.send((result, Instant::now() + began.elapsed() * REST)).ok();
        });
    }

    pub fn take(&mut self) -> Option<T> {
        let made = self.coming.as_ref()?.try_recv();
        self.coming.take_if(|_| !matches!(made, Err(TryRecvError::Empty)));
        let (result, rests_until) = made.ok()?;
        self.rests_until = rests_until;
        Some(result)
    }
}

/// Even freeing that many rows takes a while.
pub fn discard(rows: impl Send + 'static) {
    run(|| drop(rows));
}

/// Runs the work on a new thread, or on this one if none can be spawned.
fn run(work: impl FnOnce() + Send + 'static) {
    let (sender, receiver) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
    let give_way_and_work = move || {
        // Lower the priority, so that input stays responsive. Only on Linux does `nice` affect just
        // this thread.
        #[cfg(target_os = "linux")]
        rustix::process::nice(19).ok();
        receiver.recv().map(|work| work())
    };
    thread::Builder::new().spawn(give_way_and_work).ok();
    sender.send(Box::new(work)).unwrap_or_else(|unsent| unsent.0());
}
