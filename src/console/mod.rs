//! The terminal console.
//!
//! [`State`] owns everything. [`update`] folds a [`Message`] into it and returns [`Effect`]s, which
//! a [`Session`] carries out away from the UI task. [`draw`] only reads.

mod background;
mod background_colour;
mod chrome;
mod effects;
mod find;
mod focus;
pub mod keys;
mod message;
mod runner;
mod screen;
mod screens;
mod session;
mod signals;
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
use signals::Signals;
pub use state::State;
pub use store::{StartupInfo, VendorInfo};
use terminal::Tty;
use tokio::time::{self, Instant, MissedTickBehavior};
pub use update::update;
pub use view::Destination;

use crate::{
    app::{App, Environment, Flags, Update},
    model::{Error, terminal::Lender, text},
};

/// The shortest time between frames after a key or a warm start, and after anything else.
const KEY_FRAME: Duration = Duration::from_millis(8);
const NEWS_FRAME: Duration = Duration::from_millis(60);
const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Default)]
pub struct Launch {
    /// A kind, `findings`, `runs` or an address.
    pub goto: Option<String>,
    pub demo: bool,
    /// What the first account was opened with, and others are.
    pub flags: Flags,
    pub environment: Environment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Any run is paused.
    Quit,
    LeaveRunning,
    /// The first-start screen's offer was taken.
    Demo,
    Signal,
    /// The connection was lost. Any run goes on.
    HangUp,
    /// A signal or a hang-up, before a run was over.
    Unfinished,
}

pub async fn run(app: Result<App, Error>, launch: Launch) -> anyhow::Result<Exit> {
    let mut session = Session::open(app.map(Arc::new), &launch, Timestamp::now())?;
    let mut signals = Signals::listen()?;
    let mut tty = Tty::take(session.state.store.startup.theme)?;
    let exit = match show(&mut session, &mut tty, &mut signals).await {
        // A write to the terminal may fail before the signal comes.
        Err(why) if why.is::<io::Error>() => Ok(Exit::HangUp),
        exit => exit,
    };
    drop(tty);

    if matches!(exit, Ok(Exit::HangUp)) {
        crate::model::terminal::lose();
    }
    if matches!(exit, Ok(Exit::HangUp | Exit::LeaveRunning)) && !launch.demo {
        let warn = |error| say(&format!("{error}\nIt goes on here instead; Ctrl-C pauses it."));
        tokio::select! {
            () = session.hand_off(warn) => {}
            () = signals.next_but_hangups() => {}
        }
    }
    if session.is_driving() {
        say("Pausing; a write that has been sent is waited for. Ctrl-C stops waiting.");
    }
    tokio::select! {
        () = session.close() => {}
        () = signals.next_but_hangups() => {}
    }
    say(&session.farewell().join("\n"));
    let is_unfinished = !launch.demo && session.unfinished().next().is_some();
    exit.map(|exit| match exit {
        Exit::Signal | Exit::HangUp if is_unfinished => Exit::Unfinished,
        exit => exit,
    })
}

/// After a hang-up there is nobody to tell, and that is no error.
fn say(lines: &str) {
    for line in lines.lines() {
        writeln!(io::stderr(), "{}", text::clean(line)).ok();
    }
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
            exit = signals.next() => return Ok(exit),
            () = time::sleep_until(drawn + pace), if session.state.is_dirty() => {
                tty.show(&mut session.state)?;
                (drawn, pace) = (Instant::now(), NEWS_FRAME);
            }
            event = events.next() => {
                let Some(Ok(event)) = event else { return Ok(Exit::HangUp) };
                match tty.take_reply(&event) {
                    true => session.state.is_dirty = true,
                    false => session.send(Message::Input(event)),
                }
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
                    exit = signals.next_but_interrupts() => return Ok(exit),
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
