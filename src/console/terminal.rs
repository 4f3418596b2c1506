//! Borrowing the terminal, and giving it back whatever happens.

use std::{
    io::{self, BufWriter, IsTerminal, Stdout, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, ensure};
use crossterm::{
    clipboard::CopyToClipboard,
    cursor,
    event::{
        DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event,
    },
    execute,
    style::Print,
    terminal::{
        Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, SetTitle, disable_raw_mode,
        enable_raw_mode,
    },
};
use ratatui::{Terminal, backend::CrosstermBackend, layout::Size};

use super::{
    State,
    background_colour::{self, Heard, Listener},
    draw, theme,
};
use crate::{
    app::Theme,
    model::{terminal::Loan, text},
};

const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal in raw mode, until this is dropped or any thread panics.
pub struct Tty {
    /// Never dropped, because ratatui would then print to a terminal that may have hung up.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_colour: bool,
    theme: Theme,
    background_colour: Listener,
    title: String,
}

impl Tty {
    pub fn take(theme: Theme) -> anyhow::Result<Self> {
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

        let tty = Self {
            terminal: std::mem::ManuallyDrop::new(terminal),
            has_colour,
            theme,
            background_colour: Listener::default(),
            title: String::new(),
        };
        seize()?;
        if has_colour && theme == Theme::Auto {
            execute!(io::stdout(), Print(background_colour::QUERY))?;
        }
        Ok(tty)
    }

    /// Whether the event is a part of the terminal's reply about its background, and no key.
    pub fn take_reply(&mut self, event: &Event) -> bool {
        match self.background_colour.hear(event) {
            Heard::Key => return false,
            Heard::Reply(Some(theme)) if self.theme == Theme::Auto => self.theme = theme,
            Heard::Reply(_) | Heard::PartOfReply => {}
        }
        true
    }

    /// Leaves the screen to another program until that gives it back.
    pub async fn lend(&mut self, loan: Loan) -> anyhow::Result<()> {
        restore();
        writeln!(io::stderr(), "{} The console comes back afterwards.", text::clean(&loan.reason))?;
        loan.grant().await;
        // Forgets the last frame, so that the next is drawn whole.
        self.terminal.swap_buffers();
        self.title.clear();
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
                } else if self.theme == Theme::Light {
                    theme::darken(frame.buffer_mut());
                }
            })?;
            let title = text::clean(&state.store.title()).into_owned();
            if title != self.title {
                execute!(io::stdout(), SetTitle(&title))?;
                self.title = title;
            }
            if std::mem::take(&mut state.store.must_ring) {
                execute!(io::stdout(), Print('\x07'))?;
            }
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
        Print(SAVE_TITLE),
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
            Print(RESTORE_TITLE),
            cursor::Show
        );
        let _ = disable_raw_mode();
    }
}
