//! The typed confirmation that stands before every change.

use ratatui::layout::{Margin, Rect};

use super::{Canvas, Field, words};
use crate::console::theme;

pub struct Phrase {
    wanted: String,
    pub field: Field,
}

impl Phrase {
    pub fn new(wanted: String) -> Self {
        Self { wanted, field: Field::typed_only() }
    }

    pub fn is_typed(&self) -> bool {
        self.field.value() == self.wanted
    }

    pub fn reminder(&self) -> String {
        format!("Type {} first; nothing has been changed", self.wanted)
    }

    /// The phrase is never shortened, so a long one takes several rows.
    fn prompt(&self, area: Rect) -> Vec<String> {
        words::wrap(
            &format!("To confirm, type: {}", self.wanted),
            area.width.saturating_sub(4).into(),
        )
    }

    /// The rows that it takes at the foot of the area, with a blank one above.
    pub fn height(&self, area: Rect) -> usize {
        self.prompt(area).len() + 2
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let mut rows = area.inner(Margin::new(2, 0)).rows().skip(1);
        for (line, row) in self.prompt(area).into_iter().zip(rows.by_ref()) {
            canvas.line(row, ratatui::text::Span::styled(line, theme::STRONG));
        }
        if let Some(row) = rows.next() {
            self.field.draw(canvas, row, if self.is_typed() { "✓ " } else { "> " });
        }
    }
}
