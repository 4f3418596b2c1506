//! Borrowing the terminal, and giving it back whatever happens.

use std::{
    io::{self, BufWriter, IsTerminal, Stdout, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, ensure};
use crossterm::{
    clipboard::CopyToClipboard,
    cursor,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture},
    execute,
    terminal::{
        Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode,
        enable_raw_mode,
    },
};
use ratatui::{Terminal, backend::CrosstermBackend, layout::Size};

use super::{State, draw, theme};
use crate::model::{terminal::Loan, text};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal in raw mode, until this is dropped or any thread panics.
pub struct Tty {
    /// Never dropped, because ratatui would then print to a terminal that may have hung up.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_colour: bool,
}

impl Tty {
    pub fn take() -> anyhow::Result<Self> {
        ensure!(
            io::stdin().is_terminal() && io::stdout().is_terminal(),
            "the console needs a terminal; `unmoor --help` lists the commands that do not"
        );
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?;
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        // Left to itself, crossterm turns each colour into a reset that also undoes bold and reverse.
        crossterm::style::force_color_output(true);
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));

        let tty = Self { terminal: std::mem::ManuallyDrop::new(terminal), has_colour };
        seize()?;
        Ok(tty)
    }

    /// Leaves the screen to another program until that gives it back.
    pub async fn lend(&mut self, loan: Loan) -> anyhow::Result<()> {
        restore();
        writeln!(io::stderr(), "{} The console comes back afterwards.", text::clean(&loan.reason))?;
        loan.grant().await;
        // Forgets the last frame, so that the next is drawn whole.
        self.terminal.swap_buffers();
        seize()
    }

    /// Fails once a panic has given the terminal back, since nobody can see what a key would do.
    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(
            IS_TAKEN.load(Ordering::SeqCst),
            "unmoor has a bug; `unmoor runs` shows where each run stands"
        );
        Ok(())
    }

    pub fn size(&self) -> io::Result<Size> {
        self.terminal.size()
    }

    pub fn show(&mut self, state: &mut State) -> io::Result<()> {
        state.prepare_frame();
        // A panic on another thread has given the terminal back, and its report must stay legible.
        if IS_TAKEN.load(Ordering::SeqCst) {
            self.terminal.draw(|frame| {
                draw(state, frame);
                if !self.has_colour {
                    theme::remove_colour(frame.buffer_mut());
                }
            })?;
        }
        Ok(())
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        restore();
    }
}

fn seize() -> anyhow::Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    enable_raw_mode().context("cannot put the terminal in raw mode")?;
    let blank = Clear(ClearType::All);
    Ok(execute!(
        io::stdout(),
        EnterAlternateScreen,
        blank,
        EnableBracketedPaste,
        EnableMouseCapture
    )?)
}

fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = disable_raw_mode();
    }
}

/// Every signal that asks the process to end.
#[cfg(unix)]
pub struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::terminate(), SignalKind::hangup(), SignalKind::interrupt()];
        let [terminate, hangup, interrupt] = kinds.map(signal);
        Ok(Self([terminate?, hangup?, interrupt?]))
    }

    pub async fn next(&mut self) {
        futures::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }

    /// As [`Self::next`], while Ctrl-C is meant for another program.
    pub async fn next_but_interrupts(&mut self) {
        let [terminate, hangup, interrupt] = &mut self.0;
        loop {
            tokio::select! {
                _ = terminate.recv() => return,
                _ = hangup.recv() => return,
                _ = interrupt.recv() => {}
            }
        }
    }
}

#[cfg(not(unix))]
pub struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    pub async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }

    pub async fn next_but_interrupts(&mut self) {
        while tokio::signal::ctrl_c().await.is_ok() {}
    }
}
