//! One line of text entry.

use crossterm::event::{Event, KeyEvent};
use ratatui::{
    layout::{Position, Rect},
    text::Span,
};
use tui_input::{Input, InputRequest, backend::crossterm::to_input_request};
use unicode_width::UnicodeWidthChar;

use super::Canvas;
use crate::{console::theme, model::text};

const LONGEST_PASTE: usize = 1_000;

#[derive(Default)]
pub struct Field {
    input: Input,
    must_be_typed: bool,
}

impl Field {
    pub fn with(value: &str) -> Self {
        Self { input: value.into(), must_be_typed: false }
    }

    /// For a confirmation, which a paste never counts towards.
    pub fn typed_only() -> Self {
        Self { input: Input::default(), must_be_typed: true }
    }

    pub fn value(&self) -> &str {
        self.input.value()
    }

    pub fn clear(&mut self) {
        self.input.reset();
    }

    pub fn press(&mut self, key: KeyEvent) {
        match to_input_request(&Event::Key(key)) {
            Some(InputRequest::InsertChar(c)) if text::is_unprintable(c) => {}
            Some(request) => drop(self.input.handle(request)),
            None => {}
        }
    }

    /// Whether it was taken.
    pub fn paste(&mut self, pasted: &str) -> bool {
        let chars = pasted.trim().chars().map(|c| if text::is_unprintable(c) { ' ' } else { c });
        for c in chars.take(if self.must_be_typed { 0 } else { LONGEST_PASTE }) {
            self.input.handle(InputRequest::InsertChar(c));
        }
        !self.must_be_typed
    }

    pub fn draw(&self, canvas: &mut Canvas, row: Rect, prompt: &str) {
        let used = canvas.line(row, Span::styled(prompt, theme::TITLE));
        let row = Rect { x: row.x + used, width: row.width.saturating_sub(used), ..row };
        let scroll = self.input.visual_scroll(usize::from(row.width.saturating_sub(2)));
        let mut passed = 0;
        let shown = self.value().chars().skip_while(|c| {
            passed += c.width().unwrap_or_default();
            passed <= scroll
        });
        let shown = shown.chain([' ']).collect::<String>();
        canvas.line(row, Span::styled(shown, ratatui::style::Style::reset().patch(theme::STRONG)));
        let column =
            u16::try_from(self.input.visual_cursor().saturating_sub(scroll)).unwrap_or_default();
        canvas.cursor(Position::new(row.x.saturating_add(column), row.y));
    }
}
