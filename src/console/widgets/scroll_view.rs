//! A page in a viewport. The cursor follows the value that it is on, never the row.

use std::ops::Range;

use ratatui::{
    layout::{Margin, Position, Rect},
    text::Span,
};

use super::{Canvas, Matches, Page, Scroll, Seek, page::MARGIN};
use crate::{
    console::{keys::Motion, theme},
    model::Term,
};

/// The rows left above a match that had to be scrolled to.
const CONTEXT: usize = 2;

pub struct ScrollView<T = ()> {
    page: Page<T>,
    area: Rect,
    offset: usize,
    cursor: usize,
    /// The first row of the match that `/` is on.
    found: Option<usize>,
    /// Whether the operator has moved in it.
    pub is_touched: bool,
}

impl<T> Default for ScrollView<T> {
    fn default() -> Self {
        Self {
            page: Page::new(Rect::ZERO),
            area: Rect::ZERO,
            offset: 0,
            cursor: 0,
            found: None,
            is_touched: false,
        }
    }
}

impl<T: PartialEq> ScrollView<T> {
    pub fn of(area: Rect, page: Page<T>) -> Self {
        Self { page, area, ..Self::default() }
    }

    pub fn set(&mut self, area: Rect, page: Page<T>) {
        let old = std::mem::replace(&mut self.page, page);
        let same = old.picks.get(self.cursor).and_then(|(_, value)| self.position(value));
        self.cursor = same.unwrap_or(self.cursor).min(self.page.picks.len().saturating_sub(1));
        self.area = area;
        self.offset = self.offset.min(self.last_offset());
    }

    /// As [`Self::set`], but the cursor stays on the first pick until the operator moves it.
    pub fn set_from_the_top(&mut self, area: Rect, page: Page<T>) {
        if self.is_touched {
            self.set(area, page);
        } else {
            *self = Self::of(area, page);
        }
    }

    fn position(&self, wanted: &T) -> Option<usize> {
        self.page.picks.iter().position(|(_, value)| value == wanted)
    }

    pub fn select(&mut self, wanted: &T) {
        self.position(wanted).into_iter().for_each(|at| self.select_at(at));
    }

    pub fn select_last(&mut self) {
        self.select_at(self.page.picks.len().saturating_sub(1));
    }

    /// Puts the cursor on the first pick that passes the test.
    pub fn select_first(&mut self, test: impl Fn(&T) -> bool) {
        let found = self.page.picks.iter().position(|(_, value)| test(value));
        found.into_iter().for_each(|at| self.select_at(at));
    }
}

impl<T> ScrollView<T> {
    /// What the cursor is on, unless that has scrolled out of sight.
    pub fn picked(&self) -> Option<&T> {
        self.page
            .picks
            .get(self.cursor)
            .filter(|(lines, _)| self.shows(lines))
            .map(|(_, value)| value)
    }

    pub fn picks_in_sight(&self) -> impl Iterator<Item = &T> {
        self.page.picks.iter().filter(|(lines, _)| self.shows(lines)).map(|(_, value)| value)
    }

    /// How many rows are below the viewport.
    pub fn rows_below(&self) -> usize {
        self.last_offset().saturating_sub(self.offset)
    }

    fn height(&self) -> usize {
        self.area.height.into()
    }

    fn last_offset(&self) -> usize {
        self.page.height().saturating_sub(self.height())
    }

    fn shows(&self, lines: &Range<usize>) -> bool {
        lines.end > self.offset && lines.start < self.offset + self.height()
    }

    fn select_at(&mut self, at: usize) {
        if let Some((lines, _)) = self.page.picks.get(at) {
            self.cursor = at;
            self.offset = self.offset.max(lines.end.saturating_sub(self.height())).min(lines.start);
        }
    }

    fn reveal(&mut self, lines: &Range<usize>) {
        if lines.start < self.offset || lines.end > self.offset + self.height() {
            self.offset = lines.start.saturating_sub(CONTEXT).min(self.last_offset());
        }
        let pick = self.page.picks.iter().position(|(own, _)| own.contains(&lines.start));
        self.cursor = pick.unwrap_or(self.cursor);
        self.is_touched = true;
    }

    /// To the next pick if that is at hand, and otherwise a row onward, so that no text is skipped.
    fn step(&mut self, is_down: bool) {
        let next = if is_down { self.cursor.checked_add(1) } else { self.cursor.checked_sub(1) };
        let near = self.offset.saturating_sub(1)..self.offset + self.height() + 1;
        let is_near =
            |(lines, _): &(Range<usize>, T)| lines.start < near.end && lines.end > near.start;
        match next.filter(|at| self.page.picks.get(*at).is_some_and(is_near)) {
            Some(at) => self.select_at(at),
            None if is_down => self.offset = (self.offset + 1).min(self.last_offset()),
            None => self.offset = self.offset.saturating_sub(1),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let picked =
            self.page.picks.get(self.cursor).map(|(lines, _)| lines.clone()).unwrap_or_default();
        let lines = self.page.lines.iter().enumerate().skip(self.offset);
        for (row, (at, line)) in self.area.rows().zip(lines) {
            canvas.line(row.inner(Margin::new(MARGIN, 0)), line.clone());
            if self.found == Some(at) {
                canvas.line(row, Span::styled("»", theme::RECENT));
            }
            if picked.contains(&at) {
                canvas.line(row, Span::raw(if at == picked.start { "›" } else { "" }));
                canvas.style(Rect { width: row.width.saturating_sub(1), ..row }, theme::SELECTED);
            }
        }
        canvas.scrollbar(self.area, self.offset, self.page.height());
    }
}

impl<T> Scroll for ScrollView<T> {
    fn go(&mut self, motion: Motion) {
        self.is_touched = true;
        match motion {
            Motion::Up | Motion::Down => self.step(motion == Motion::Down),
            Motion::PageUp | Motion::PageDown => {
                (1..self.height()).for_each(|_| self.step(motion == Motion::PageDown));
            }
            Motion::Top => (self.cursor, self.offset) = (0, 0),
            Motion::Bottom => {
                (self.cursor, self.offset) =
                    (self.page.picks.len().saturating_sub(1), self.last_offset());
            }
        }
    }

    fn find(&mut self, needle: &str, seek: Seek) -> Matches {
        if needle.is_empty() {
            self.found = None;
            return Matches::default();
        }
        let term = Term::new(needle);
        let texts = self.page.texts.iter().filter(|(_, text)| term.matches(&text.to_lowercase()));
        let all: Vec<_> = texts.map(|(lines, _)| lines.clone()).collect();
        let here = self.found.unwrap_or(self.offset);
        let current = match seek {
            Seek::Stay => all.iter().position(|lines| Some(lines.start) == self.found),
            Seek::Nearest => all.iter().position(|lines| lines.start >= here).or(Some(0)),
            Seek::Next => all.iter().position(|lines| lines.start > here).or(Some(0)),
            Seek::Previous => {
                all.iter().rposition(|lines| lines.start < here).or(all.len().checked_sub(1))
            }
        };
        if seek != Seek::Stay {
            let lines = current.and_then(|at| all.get(at));
            self.found = lines.map(|lines| lines.start);
            lines.inspect(|lines| self.reveal(lines));
        }
        Matches { current, total: all.len() }
    }

    fn click(&mut self, at: Position) {
        let line = self.offset + usize::from(at.y.saturating_sub(self.area.y));
        let found = self.page.picks.iter().position(|(lines, _)| lines.contains(&line));
        if let Some(found) = found.filter(|_| self.area.contains(at)) {
            self.is_touched = true;
            self.select_at(found);
        }
    }
}
