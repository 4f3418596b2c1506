//! `/` on a screen of text.

use ratatui::{layout::Rect, text::Span};

use super::{
    keys::{Command, Offer},
    theme,
    widgets::{Canvas, Field, Matches, Scroll, Seek},
};

#[derive(Default)]
pub struct Find {
    pub field: Field,
    pub is_typing: bool,
    matches: Matches,
}

impl Find {
    pub fn is_active(&self) -> bool {
        self.is_typing || !self.needle().is_empty()
    }

    pub fn needle(&self) -> &str {
        self.field.value().trim()
    }

    pub fn offers(&self) -> Vec<Offer> {
        match (self.is_typing, self.is_active()) {
            (true, _) => vec![Command::Open.called("keep"), Command::Back.called("clear")],
            (false, true) => vec![
                Command::NextMatch.offer(),
                Command::PreviousMatch.offer(),
                Command::Back.called("clear"),
            ],
            (false, false) => Vec::new(),
        }
    }

    pub fn handle(&mut self, command: Command, body: &mut dyn Scroll) {
        match command {
            Command::Filter => *self = Self { is_typing: true, ..Self::default() },
            Command::Open => self.is_typing = false,
            Command::NextMatch => self.seek(body, Seek::Next),
            Command::PreviousMatch => self.seek(body, Seek::Previous),
            _ => *self = Self::default(),
        }
    }

    pub fn seek(&mut self, body: &mut dyn Scroll, seek: Seek) {
        self.matches = body.find(self.needle(), seek);
    }

    pub fn draw(&self, canvas: &mut Canvas, row: Rect) {
        let tally = match self.matches {
            _ if self.needle().is_empty() => Span::default(),
            Matches { total: 0, .. } => Span::styled(" no match", theme::WARN),
            Matches { current: Some(at), total } => format!(" {} of {total}", at + 1).into(),
            Matches { current: None, total } => format!(" {total} found").into(),
        };
        let row = canvas.right(row, tally);
        if self.is_typing {
            self.field.draw(canvas, row, "/");
        } else {
            canvas.line(row, Span::styled(format!("/{}", self.needle()), theme::STRONG));
        }
    }
}
