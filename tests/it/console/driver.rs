//! The real loop of messages and effects, against a sandbox.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::layout::Size;
use unmoor::{
    app::Flags,
    console::{Launch, Message, Session},
};

use super::{SMALL, keys, render};
use crate::harness::Rig;

const PATIENCE: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(20);

pub struct Driver {
    pub session: Session,
    pub size: Size,
    /// How far the console's clock is ahead.
    pub skipped: Duration,
}

impl Driver {
    pub async fn open(rig: &Rig, goto: &str) -> Self {
        Self::with(rig, Flags::default(), goto).await
    }

    pub async fn with(rig: &Rig, flags: Flags, goto: &str) -> Self {
        let mut driver = Self::starting(rig, flags, goto);
        driver.settle().await;
        driver
    }

    /// Before its first scans.
    pub fn starting(rig: &Rig, flags: Flags, goto: &str) -> Self {
        let app = rig.app(flags.clone());
        let environment = app.environment().clone();
        let launch = Launch { goto: Some(goto.into()), demo: false, flags, environment };
        let mut session = Session::open(Ok(Arc::new(app)), &launch, Timestamp::now()).unwrap();
        session.export_dir = rig.path("");
        Self { session, size: SMALL, skipped: Duration::ZERO }
    }

    pub fn screen(&mut self) -> String {
        render(&mut self.session.state, self.size)
    }

    pub fn press(&mut self, line: &str) -> &mut Self {
        keys(line).into_iter().for_each(|key| self.session.send(key));
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.session.send(Message::Input(Event::Paste(text.into())));
        self
    }

    #[track_caller]
    pub fn shows(&mut self, words: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(words), "no `{words}` in:\n{screen}");
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, words: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(words), "`{words}` in:\n{screen}");
        self
    }

    pub async fn until(&mut self, what: &str, is_done: impl Fn(&mut Self) -> bool) -> &mut Self {
        let began = Instant::now();
        loop {
            self.session.tick(Timestamp::now() + self.skipped);
            if is_done(self) {
                return self;
            }
            assert!(began.elapsed() < PATIENCE, "waited in vain for {what}:\n{}", self.screen());
            let mut wait = TICK;
            while let Ok(message) = tokio::time::timeout(wait, self.session.next()).await {
                self.session.send(message.unwrap());
                wait = Duration::ZERO;
            }
        }
    }

    pub async fn sees(&mut self, words: &str) -> &mut Self {
        self.until(words, |driver| driver.screen().contains(words)).await
    }

    /// Waits until no read, plan or run is under way.
    pub async fn settle(&mut self) -> &mut Self {
        self.until("quiet", |it| !it.screen().contains("Planning") && it.session.state.is_idle())
            .await
    }

    /// From a clear plan's Impact to its run.
    pub async fn confirm(&mut self, phrase: &str) -> &mut Self {
        self.sees("Enter go on")
            .await
            .press("Enter Enter")
            .shows("[Confirm]")
            .press(phrase)
            .press("Enter")
    }
}
