//! The terminal console.
//!
//! [`State`] owns everything. [`update`] folds a [`Message`] into it and returns [`Effect`]s, which
//! a [`Session`] carries out away from the UI task. [`draw`] only reads.

mod background;
mod chrome;
mod effects;
mod focus;
pub mod keys;
mod message;
mod screen;
mod screens;
mod session;
mod state;
mod store;
mod terminal;
mod theme;
mod update;
mod view;
mod widgets;

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

pub use chrome::draw;
use crossterm::event::EventStream;
use futures::StreamExt;
use jiff::Timestamp;
pub use message::{Effect, Fetch, Message, Ticket};
pub use session::Session;
pub use state::State;
pub use store::{StartupInfo, VendorInfo};
use terminal::{Signals, Tty};
use tokio::time::{self, Instant, MissedTickBehavior};
pub use update::update;
pub use view::Destination;

use crate::{
    app::{App, Update},
    model::{Error, terminal::Lender, text},
};

/// The shortest time between frames after a key or a warm start, and after anything else.
const KEY_FRAME: Duration = Duration::from_millis(8);
const NEWS_FRAME: Duration = Duration::from_millis(60);
const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// A kind, `findings`, `runs` or an address.
    pub goto: Option<String>,
    pub demo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Quit,
    /// The first-start screen's offer was taken.
    Demo,
    Signal,
    /// A signal, which left a run to be resumed.
    Paused,
}

pub async fn run(app: Result<App, Error>, launch: Launch) -> anyhow::Result<Exit> {
    let mut session = Session::open(app.map(Arc::new), &launch, Timestamp::now())?;
    let mut signals = Signals::listen()?;
    let mut tty = Tty::take()?;
    let exit = show(&mut session, &mut tty, &mut signals).await;
    drop(tty);

    // After a hang-up there is nobody to tell, and the runs must pause all the same.
    let say = |line: &str| drop(writeln!(io::stderr(), "{}", text::clean(line)));
    if session.is_driving() {
        say("Pausing; a write that has been sent is waited for. Ctrl-C stops waiting.");
    }
    tokio::select! {
        () = session.close() => {}
        () = signals.next() => {}
    }
    session.farewell().iter().for_each(|line| say(line));
    let has_paused = !launch.demo && session.unfinished().next().is_some();
    exit.map(|exit| if exit == Exit::Signal && has_paused { Exit::Paused } else { exit })
}

async fn show(session: &mut Session, tty: &mut Tty, signals: &mut Signals) -> anyhow::Result<Exit> {
    let (mut events, mut lender) = (EventStream::new(), Lender::register());
    let mut ticks = time::interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    session.state.resize(tty.size()?);
    tty.show(&mut session.state)?;
    let (mut drawn, mut pace) = (Instant::now(), KEY_FRAME);
    loop {
        tty.check()?;
        tokio::select! {
            biased;
            () = signals.next() => return Ok(Exit::Signal),
            () = time::sleep_until(drawn + pace), if session.state.is_dirty() => {
                tty.show(&mut session.state)?;
                (drawn, pace) = (Instant::now(), NEWS_FRAME);
            }
            event = events.next() => {
                let Some(Ok(event)) = event else { return Ok(Exit::Signal) };
                session.send(Message::Input(event));
                pace = KEY_FRAME;
            }
            loan = lender.next() => {
                // Its thread would otherwise go on reading the keys.
                drop(events);
                let lend = async {
                    let lent = tty.lend(loan).await;
                    // The Ctrl-C that ended the other program may be reported just after its end.
                    time::sleep(KEY_FRAME).await;
                    lent
                };
                tokio::select! {
                    biased;
                    () = signals.next_but_interrupts() => return Ok(Exit::Signal),
                    lent = lend => lent?,
                }
                events = EventStream::new();
                session.state.resize(tty.size()?);
                tty.show(&mut session.state)?;
            }
            _ = ticks.tick() => session.tick(Timestamp::now()),
            message = session.next() => {
                if matches!(message, Ok(Message::Inventory(Update::Recalled(..)))) {
                    pace = KEY_FRAME;
                }
                session.send(message?);
            }
        }
        if let Some(text) = session.take_copied() {
            tty.copy(&text)?;
        }
        if let Some(exit) = session.exit() {
            return Ok(exit);
        }
    }
}
