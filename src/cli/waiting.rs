//! Says why a command is taking long: a scan, a cool-down or a ban.

use std::{
    convert::Infallible,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};

use super::Text;
use crate::{
    app::App,
    model::{terminal::Lender, text},
};

const TICK: Duration = Duration::from_millis(250);
/// How often a pause is announced again where there is no live line.
const REMINDER: Duration = Duration::from_secs(60);

/// The live line on standard error. All other output erases it first.
static LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);
/// Set once a run draws live lines of its own.
static IS_RETIRED: AtomicBool = AtomicBool::new(false);

fn line() -> MutexGuard<'static, Option<ProgressBar>> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn erase() {
    if let Some(line) = line().take() {
        line.finish_and_clear();
    }
}

pub fn retire() {
    IS_RETIRED.store(true, Ordering::Relaxed);
    erase();
}

/// Says whether anybody can see it.
fn show(news: String) -> bool {
    if IS_RETIRED.load(Ordering::Relaxed) {
        return false;
    }
    let mut line = line();
    let line = line.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}");
        ProgressBar::new_spinner().with_style(style.unwrap_or(ProgressStyle::default_spinner()))
    });
    line.set_message(news);
    line.tick();
    !line.is_hidden()
}

pub async fn announce(app: &App) -> Infallible {
    let mut lender = Lender::register();
    let mut quiet_until = Instant::now();
    loop {
        match pause(app) {
            Some((news, left)) => {
                if !show(news.clone()) && Instant::now() >= quiet_until {
                    Text::of(news).warn();
                    quiet_until = Instant::now() + left.min(REMINDER);
                }
            }
            None => match app.pacing().iter().find_map(|(vendor, it)| it.describe(vendor)) {
                Some(news) => _ = show(news),
                None => erase(),
            },
        }
        // A login may prompt.
        if let Ok(loan) = tokio::time::timeout(app.timing().of(TICK), lender.next()).await {
            erase();
            loan.grant().await;
        }
    }
}

/// A ban or a cool-down in words, and the time left of it.
fn pause(app: &App) -> Option<(String, Duration)> {
    let ban = app.pacing().into_iter().find_map(|(vendor, it)| it.describe(vendor).zip(it.ban));
    ban.or_else(|| {
        let (vendor, left) = app.cool_downs().pop()?;
        let shown = text::countdown(left);
        Some((format!("{vendor} is throttling requests; cooling down for {shown}"), left))
    })
}
