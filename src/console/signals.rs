//! The signals that end the console.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::Exit;

pub struct Signals {
    terminate: Signal,
    hangup: Signal,
    interrupt: Signal,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    pub async fn next(&mut self) -> Exit {
        tokio::select! {
            _ = self.terminate.recv() => Exit::Signal,
            _ = self.interrupt.recv() => Exit::Signal,
            _ = self.hangup.recv() => Exit::HangUp,
        }
    }

    /// As [`Self::next`], while Ctrl-C is meant for another program.
    pub async fn next_but_interrupts(&mut self) -> Exit {
        loop {
            tokio::select! {
                _ = self.terminate.recv() => return Exit::Signal,
                _ = self.hangup.recv() => return Exit::HangUp,
                _ = self.interrupt.recv() => {}
            }
        }
    }

    /// One lost connection sends several hang-ups, and none asks for anything to stop.
    pub async fn next_but_hangups(&mut self) {
        while self.next().await == Exit::HangUp {}
    }
}
