//! The only way onto the screen. All text is cleaned here, so none can reach the terminal raw.

use ratatui::{
    Frame,
    layout::{Constraint, Margin, Position, Rect},
    style::{Color, Modifier, Style},
    text::{Line, Span},
    widgets::{Block, BorderType, Borders, Clear, Scrollbar, ScrollbarOrientation, ScrollbarState},
};

use super::words;
use crate::console::theme;

/// A part of the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pane {
    pub area: Rect,
    /// Whether the terminal has space for frames and side panes.
    pub is_wide: bool,
}

impl Pane {
    /// What is left inside a pane's frame, or on a small terminal under its title.
    pub fn inside(self) -> Rect {
        self.block().inner(self.area)
    }

    fn block(self) -> Block<'static> {
        let borders = if self.is_wide { Borders::ALL } else { Borders::TOP };
        Block::new().borders(borders).border_type(BorderType::Rounded)
    }

    /// The main pane and, on a wide terminal, one beside it.
    pub fn with_side(self) -> (Self, Option<Self>) {
        if !self.is_wide {
            return (self, None);
        }
        let side = Constraint::Length((self.area.width / 13 * 5 + 2).min(70));
        let [main, side] =
            self.area.layout(&ratatui::layout::Layout::horizontal([Constraint::Fill(1), side]));
        (Self { area: main, ..self }, Some(Self { area: side, ..self }))
    }

    /// The top `rows` rows, and the rest.
    pub fn split(self, rows: usize) -> (Self, Self) {
        let height = u16::try_from(rows).unwrap_or(u16::MAX).min(self.area.height);
        let rest = Rect { y: self.area.y + height, height: self.area.height - height, ..self.area };
        (Self { area: Rect { height, ..self.area }, ..self }, Self { area: rest, ..self })
    }

    /// A framed popup in the middle, with room for `rows` rows if the budget allows.
    pub fn popup(self, rows: usize) -> Self {
        let (width, height) = if self.is_wide { (100, 32) } else { (76, 20) };
        let height = u16::try_from(rows.saturating_add(2)).unwrap_or(u16::MAX).min(height);
        Self {
            area: self.area.centered(Constraint::Length(width), Constraint::Length(height)),
            is_wide: true,
        }
    }
}

pub struct Canvas<'a, 'b>(pub &'a mut Frame<'b>);

impl Canvas<'_, '_> {
    /// Writes on the first row of the area, ending in an ellipsis if need be. Returns the width.
    pub fn line<'t>(&mut self, area: Rect, line: impl Into<Line<'t>>) -> u16 {
        let (area, line) = (area.intersection(self.0.area()), line.into());
        let mut x = area.x;
        for span in line.spans.iter().filter(|_| !area.is_empty()) {
            let pane = usize::from(area.right() - x);
            let text = words::clip(&span.content, pane);
            x = self
                .0
                .buffer_mut()
                .set_stringn(x, area.y, text, pane, line.style.patch(span.style))
                .0;
        }
        x - area.x
    }

    /// Writes at the right end of the row, and returns what is left of it.
    pub fn right<'t>(&mut self, area: Rect, line: impl Into<Line<'t>>) -> Rect {
        let line = line.into();
        let width: usize = line.spans.iter().map(|span| words::width(&span.content)).sum();
        let width = u16::try_from(width).unwrap_or(u16::MAX).min(area.width);
        self.line(Rect { x: area.right() - width, width, ..area }, line);
        Rect { width: area.width - width, ..area }
    }

    /// A frame with a title on the left and notes on the right. Returns the rest of the title row.
    pub fn pane(&mut self, pane: Pane, title: Vec<Span>, notes: Vec<Span>) -> Rect {
        self.frame(pane, theme::QUIET, title, notes)
    }

    /// A frame that hides what is under it.
    pub fn popup(&mut self, pane: Pane, border: Style, title: &str, notes: Vec<Span>) {
        self.0.render_widget(Clear, pane.area.outer(Margin::new(2, 0)).intersection(self.0.area()));
        self.frame(
            pane,
            border,
            vec![Span::styled(title, border.add_modifier(Modifier::BOLD))],
            notes,
        );
    }

    fn frame(&mut self, pane: Pane, border: Style, title: Vec<Span>, notes: Vec<Span>) -> Rect {
        self.0.render_widget(
            pane.block().border_style(border),
            pane.area.intersection(self.0.area()),
        );
        let spaced = |spans: Vec<Span<'_>>| {
            let spans =
                spans.into_iter().map(|span| Span::styled(span.content.into_owned(), span.style));
            Line::from_iter([" ".into()].into_iter().chain(spans).chain([" ".into()]))
                .style(Style::reset())
        };
        let mut row =
            Rect { height: pane.area.height.min(1), ..pane.area }.inner(Margin::new(1, 0));
        if !notes.is_empty() {
            row = self.right(row, spaced(notes));
        }
        let used = self.line(row, spaced(title));
        Rect { x: row.x + used, width: row.width - used, ..row }
    }

    /// Marks each place on the screen where the text stands, in either case.
    pub fn highlight(&mut self, area: Rect, needle: &str) {
        let needle: Vec<_> = needle.to_lowercase().chars().map(String::from).collect();
        for row in area.intersection(self.0.area()).rows().filter(|_| !needle.is_empty()) {
            let buffer = self.0.buffer_mut();
            let cells = row.positions().filter_map(|at| buffer.cell(at));
            let symbols: Vec<_> = cells.map(|cell| cell.symbol().to_lowercase()).collect();
            for (window, x) in symbols.windows(needle.len()).zip(row.x..) {
                if window == needle {
                    let width = u16::try_from(needle.len()).unwrap_or_default();
                    buffer.set_style(Rect { x, width, ..row }, theme::FOUND);
                }
            }
        }
    }

    pub fn fade(&mut self, area: Rect) {
        self.style(area, Style::new().fg(Color::Reset).remove_modifier(Modifier::all()));
        self.style(area, theme::QUIET);
    }

    pub fn style(&mut self, area: Rect, style: Style) {
        self.0.buffer_mut().set_style(area, style);
    }

    pub fn cursor(&mut self, at: Position) {
        self.0.set_cursor_position(at);
    }

    /// In the area's last column, if there is more than it shows.
    pub fn scrollbar(&mut self, area: Rect, offset: usize, total: usize) {
        let (area, height) = (area.intersection(self.0.area()), usize::from(area.height));
        if total > height && !area.is_empty() {
            let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight)
                .begin_symbol(None)
                .end_symbol(None);
            let bar = bar.track_symbol(Some("│")).track_style(theme::QUIET).thumb_symbol("┃");
            let mut state = ScrollbarState::new(total - height + 1).position(offset);
            self.0.render_stateful_widget(bar.thumb_style(theme::ACCENT), area, &mut state);
        }
    }
}
