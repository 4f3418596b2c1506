//! Sharing a width among columns.

use ratatui::text::Span;

use super::words;

const GAP: usize = 2;
/// A column is squeezed to this before another is dropped for it.
const ENOUGH: usize = 24;

#[derive(Clone, Copy)]
pub struct Heading {
    pub title: &'static str,
    /// The highest is dropped first, and never 0.
    pub rank: u8,
    /// An identifier is cut in the middle, and prose at the end.
    pub is_identifier: bool,
}

impl Heading {
    pub const fn name(title: &'static str, rank: u8) -> Self {
        Self { title, rank, is_identifier: true }
    }

    pub const fn prose(title: &'static str, rank: u8) -> Self {
        Self { title, rank, is_identifier: false }
    }
}

#[derive(Default)]
pub struct Columns {
    /// The position, heading and width of each column that is shown.
    shown: Vec<(usize, Heading, usize)>,
    gap: usize,
}

impl Columns {
    /// Takes each column with the width that it would like.
    pub fn fit(wishes: impl IntoIterator<Item = (Heading, usize)>, max_width: usize) -> Self {
        let mut shown: Vec<_> =
            wishes.into_iter().enumerate().map(|(at, (it, wish))| (at, it, wish)).collect();
        let total = |shown: &[(usize, Heading, usize)], cap: usize| {
            shown
                .iter()
                .map(|(_, _, width)| cap.min(*width) + GAP)
                .sum::<usize>()
                .saturating_sub(GAP)
        };
        while total(&shown, ENOUGH) > max_width {
            let least = shown.iter().enumerate().max_by_key(|(_, (_, heading, _))| heading.rank);
            match least.filter(|(_, (_, heading, _))| heading.rank > 0) {
                Some((at, _)) => shown.remove(at),
                None => break,
            };
        }
        let cap = (1..=max_width).rev().find(|cap| total(&shown, *cap) <= max_width).unwrap_or(1);
        shown.iter_mut().for_each(|(_, _, width)| *width = cap.min(*width));
        let spare = max_width.saturating_sub(total(&shown, cap));
        Self { gap: GAP + (spare / shown.len().max(1)).min(2), shown }
    }

    pub fn row(&self, mut cell: impl FnMut(usize) -> Span<'static>) -> Vec<Span<'static>> {
        let spans = self.shown.iter().enumerate().map(|(place, (at, heading, width))| {
            let span = cell(*at);
            let cut = if heading.is_identifier { words::squeeze } else { words::clip };
            let gap = if place + 1 < self.shown.len() { self.gap } else { 0 };
            Span::styled(words::pad(&cut(&span.content, *width), width + gap), span.style)
        });
        spans.collect()
    }

    /// The column that lies this far from the left edge.
    pub fn at(&self, x: usize) -> Option<usize> {
        let mut right = 0;
        let found = self.shown.iter().find(|(_, _, width)| {
            right += width + self.gap;
            x < right
        });
        found.map(|(at, _, _)| *at)
    }
}
