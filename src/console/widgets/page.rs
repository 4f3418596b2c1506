//! Text laid out for one width, in which some parts can be picked.

use std::{fmt::Display, ops::Range};

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{Columns, Heading, words};
use crate::console::theme;

/// The cursor's gutter on the left and the scrollbar's on the right.
pub(super) const MARGIN: u16 = 2;
const LABEL: usize = 14;

pub struct Page<T = ()> {
    pub width: usize,
    pub(super) lines: Vec<Line<'static>>,
    pub(super) picks: Vec<(Range<usize>, T)>,
    /// Each text before it was wrapped or cut, with its rows, for `/` to look through.
    pub(super) texts: Vec<(Range<usize>, String)>,
}

impl<T> Page<T> {
    pub fn new(area: Rect) -> Self {
        Self {
            width: area.width.saturating_sub(2 * MARGIN).into(),
            lines: Vec::new(),
            picks: Vec::new(),
            texts: Vec::new(),
        }
    }

    pub fn height(&self) -> usize {
        self.lines.len()
    }

    /// One row, cut if it is too long.
    pub fn line(&mut self, line: impl Into<Line<'static>>) {
        let line = line.into();
        self.add(line.to_string(), [line]);
    }

    fn add(&mut self, text: String, lines: impl IntoIterator<Item = Line<'static>>) {
        let start = self.lines.len();
        self.lines.extend(lines);
        self.texts.push((start..self.lines.len(), text));
    }

    /// Moves what does not fit in `rows` to a page of its own, on which nothing is picked. A
    /// paragraph moves whole, unless that would leave half of the rows empty.
    pub fn split_off(&mut self, rows: usize) -> Self {
        let is_break = |at: &usize| self.lines.get(*at).is_none_or(|line| line.spans.is_empty());
        let at = (rows / 2..=rows).rev().find(is_break).unwrap_or(rows);
        let rest = self.lines.split_off(at.min(self.lines.len()));
        let lines = rest.into_iter().skip_while(|line| line.spans.is_empty()).collect();
        Self { width: self.width, lines, picks: Vec::new(), texts: Vec::new() }
    }

    pub fn blank(&mut self) {
        if self.lines.last().is_some_and(|line| !line.spans.is_empty()) {
            self.lines.push(Line::default());
        }
    }

    /// Drops a blank row at the end.
    pub fn trim(&mut self) {
        self.lines.pop_if(|line| line.spans.is_empty());
    }

    pub fn heading(&mut self, text: impl Display) {
        self.blank();
        self.text(text, theme::TITLE);
    }

    /// Wrapped, so that nothing is lost.
    pub fn text(&mut self, text: impl Display, style: Style) {
        self.item("", text, style);
    }

    /// Wrapped text that hangs beside a symbol or a label.
    pub fn item(&mut self, lead: impl Into<Line<'static>>, text: impl Display, style: Style) {
        let mut lead = lead.into().spans;
        // The trunk of a tree goes on down the side of a branch that wraps.
        let below = |c| if matches!(c, '│' | '├') { '│' } else { ' ' };
        let hanging: String =
            lead.iter().flat_map(|span| span.content.chars()).map(below).collect();
        let indent = words::width(&hanging);
        let text = text.to_string();
        let whole = lead.iter().map(|span| &*span.content).collect::<String>() + &text;
        let line = |part| {
            let mut spans =
                std::mem::replace(&mut lead, vec![Span::styled(hanging.clone(), theme::QUIET)]);
            spans.push(Span::styled(part, style));
            Line::from(spans)
        };
        let parts = words::wrap(&text, self.width.saturating_sub(indent));
        self.add(whole, parts.into_iter().map(line));
    }

    pub fn field(&mut self, label: &str, value: impl Display, style: Style) {
        self.item(
            Span::styled(words::pad(&format!("{label} "), LABEL), theme::QUIET),
            value,
            style,
        );
    }

    pub fn checkbox(&mut self, is_ticked: bool, text: impl Display) {
        let (lead, style) = if is_ticked { ("[x] ", theme::GOOD) } else { ("[ ] ", theme::WARN) };
        self.item(Span::styled(lead, style), text, theme::PLAIN);
    }

    /// Whatever `write` adds becomes one stop for the cursor.
    pub fn pick(&mut self, value: T, write: impl FnOnce(&mut Self)) {
        let start = self.lines.len();
        write(self);
        self.picks.push((start..self.lines.len(), value));
    }

    /// Aligned rows, each of which may be a pick. Without titles there is no heading row.
    pub fn table(&mut self, headings: &[Heading], rows: Vec<(Option<T>, Vec<Span<'static>>)>) {
        let wishes = headings.iter().enumerate().map(|(at, heading)| {
            let cells = rows
                .iter()
                .filter_map(|(_, cells)| cells.get(at))
                .map(|it| words::width(&it.content));
            (*heading, cells.fold(heading.title.len(), usize::max))
        });
        let columns = Columns::fit(wishes, self.width);
        if headings.iter().any(|heading| !heading.title.is_empty()) {
            let title =
                |at: usize| headings.get(at).map(|it| it.title.to_uppercase()).unwrap_or_default();
            self.line(columns.row(|at| Span::styled(title(at), theme::QUIET)));
        }
        for (value, cells) in rows {
            let row = columns.row(|at| cells.get(at).cloned().unwrap_or_default());
            let text = cells.iter().map(|cell| &*cell.content).collect::<Vec<_>>().join(" ");
            match value {
                Some(value) => self.pick(value, |page| page.add(text, [row.into()])),
                None => self.add(text, [row.into()]),
            }
        }
    }
}
