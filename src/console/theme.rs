//! Styles, in the terminal's own colours. Red is for harm alone.

use jiff::Timestamp;
use ratatui::{
    buffer::Buffer,
    style::{Color, Modifier, Style},
    text::Span,
};

use crate::app::Colour;
use crate::model::{DAY, Progress, RunState, Severity, Tone, Undo, text};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const QUIET: Style = Style::new().add_modifier(Modifier::DIM);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const TITLE: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const WARN: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const MARKED: Style = Style::new().fg(Color::Magenta).add_modifier(Modifier::BOLD);
pub const RECENT: Style = WARN.add_modifier(Modifier::BOLD);
pub const PRODUCTION: Style = BAD.add_modifier(Modifier::BOLD);
pub const SELECTED: Style =
    Style::new().fg(Color::Reset).add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM);
pub const FOUND: Style = WARN.add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM);

pub fn badge(text: &str, style: Style) -> Span<'static> {
    Span::styled(format!(" {text} "), style.add_modifier(Modifier::REVERSED | Modifier::BOLD))
}

/// What is under a day old stands out.
pub fn age(at: Option<Timestamp>, now: Timestamp) -> Style {
    if at.is_some_and(|at| text::elapsed(at, now) < DAY) { RECENT } else { QUIET }
}

pub fn tone(tone: Tone) -> Style {
    match tone {
        Tone::Quiet => QUIET,
        Tone::Good => GOOD,
        Tone::Busy => ACCENT,
        Tone::Doubtful => WARN,
        Tone::Bad => BAD,
    }
}

pub fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Info => ACCENT,
        Severity::Warning => WARN,
        Severity::Critical => PRODUCTION,
    }
}

pub fn undo(undo: Undo) -> Style {
    match undo {
        Undo::Reversible => GOOD,
        Undo::Recreatable => WARN,
        Undo::Permanent => PRODUCTION,
    }
}

/// The symbol, the words and the style of a run's state.
pub fn run_state(state: RunState) -> (&'static str, &'static str, Style) {
    match state {
        RunState::Running => ("●", "running", ACCENT),
        RunState::Paused => ("‖", "paused", WARN),
        RunState::NeedsPerson => ("✗", "needs a person", BAD),
        RunState::Done => ("✓", "done", GOOD),
        RunState::Abandoned => ("–", "abandoned", QUIET),
    }
}

/// As [`run_state`], except that a run which only waits for its date says when that is.
pub fn run_standing(run: &Progress, now: jiff::Timestamp) -> (&'static str, String, Style) {
    let (symbol, state, style) = run_state(run.state);
    match run.soak().filter(|_| run.state == RunState::Paused && run.only_soaks()) {
        Some(soak) => (symbol, soak.describe(now), if soak.is_due(now) { WARN } else { ACCENT }),
        None => (symbol, state.into(), style),
    }
}

pub fn remove_colour(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.set_fg(Color::Reset).set_bg(Color::Reset);
    }
}

/// For a light background, on which most terminals' own yellow, cyan and green can hardly be read.
pub fn darken(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.fg = match cell.fg {
            Color::Yellow => Color::Indexed(130),
            Color::Cyan => Color::Indexed(25),
            Color::Green => Color::Indexed(28),
            Color::Magenta => Color::Indexed(90),
            other => other,
        };
    }
}

/// A profile's band. Both colours are fixed, so that it reads the same on any background.
pub fn band(colour: Colour) -> Style {
    const WHITE: u8 = 231;
    const BLACK: u8 = 16;
    let (background, text) = match colour {
        Colour::Red => (124, WHITE),
        Colour::Yellow => (220, BLACK),
        Colour::Green => (22, WHITE),
        Colour::Cyan => (23, WHITE),
        Colour::Blue => (25, WHITE),
        Colour::Magenta => (90, WHITE),
    };
    Style::new()
        .bg(Color::Indexed(background))
        .fg(Color::Indexed(text))
        .remove_modifier(Modifier::DIM)
}
