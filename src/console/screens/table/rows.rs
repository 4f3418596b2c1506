//! A table's rows in the order shown. The cursor and the marks follow keys, never positions.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;

use ratatui::layout::{Position, Rect};

use super::{
    Listing,
    index::{self, Index},
};
use crate::console::{
    actions::Target,
    keys::Motion,
    widgets::{Scroll, words},
    world::World,
};
use crate::model::{Cell, text};

/// How many rows are measured for the widths of the columns.
const SAMPLE: usize = 1_000;
/// From this many rows on, a table is indexed in the background, and takes in new rows less often.
const VAST: usize = 20_000;
const VAST_RELOAD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sort {
    /// `None` keeps the listing's own order.
    pub column: Option<usize>,
    pub is_reversed: bool,
}

pub struct Rows<L: Listing> {
    items: Vec<L::Item>,
    /// Each item's cells in lower case; made when a filter first needs them.
    haystacks: Vec<String>,
    index: Option<index::Coming>,
    loaded_at: Timestamp,
    sorted: Vec<usize>,
    shown: Vec<usize>,
    /// The revision, sort and filter that those were made for.
    made_for: Option<(u64, Sort, String)>,
    pub widths: Vec<usize>,
    pub marks: BTreeMap<L::Key, Target>,
    pub hidden_marks: usize,
    pub cursor: usize,
    pub offset: usize,
    pub area: Rect,
    is_touched: bool,
}

impl<L: Listing> Rows<L> {
    pub fn new() -> Self {
        Self {
            items: Vec::new(),
            haystacks: Vec::new(),
            index: None,
            loaded_at: Timestamp::MIN,
            sorted: Vec::new(),
            shown: Vec::new(),
            made_for: None,
            widths: Vec::new(),
            marks: BTreeMap::new(),
            hidden_marks: 0,
            cursor: 0,
            offset: 0,
            area: Rect::ZERO,
            is_touched: false,
        }
    }

    pub fn total(&self) -> usize {
        self.items.len()
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn get(&self, at: usize) -> Option<&L::Item> {
        self.items.get(*self.shown.get(at)?)
    }

    pub fn current(&self) -> Option<&L::Item> {
        self.get(self.cursor)
    }

    fn iter(&self) -> impl Iterator<Item = &L::Item> {
        self.shown.iter().filter_map(|at| self.items.get(*at))
    }

    /// Redoes only what has changed since the last call.
    pub fn arrange(&mut self, listing: &L, world: &World, sort: Sort, filter: &str) {
        let is_streaming = self.items.len() >= VAST && listing.is_loading(world);
        let revision = match &self.made_for {
            Some((old, _, _)) if is_streaming && text::elapsed(self.loaded_at, world.now) < VAST_RELOAD => {
                *old
            }
            _ => listing.revision(world),
        };
        let filter = filter.to_lowercase();
        let old = self.made_for.replace((revision, sort, filter.clone()));
        let is_new = old.as_ref().is_none_or(|(old, _, _)| *old != revision);
        let is_resorted = old.as_ref().is_none_or(|(_, old, _)| *old != sort);
        let is_refiltered = old.as_ref().is_none_or(|(_, _, old)| *old != filter);
        if !(is_new || is_resorted || is_refiltered) {
            return self.reveal();
        }
        // While the first rows stream in, a cursor that nobody has moved stays on top.
        let follows = self.is_touched || !(is_resorted || is_refiltered || listing.is_loading(world));
        let mut followed = self.shown.get(self.cursor).copied().filter(|_| follows);
        if is_new {
            let key = self.current().filter(|_| follows).map(L::key);
            self.load(listing, world);
            followed = key.and_then(|key| self.items.iter().position(|item| L::key(item) == key));
        }
        if is_new || is_resorted {
            self.sort(listing, world, sort);
        }
        if is_new && L::SORTS_BY_CELLS && self.items.len() >= VAST && !listing.is_loading(world) {
            let cells = self.items.iter().flat_map(|item| self.cells(item, listing, world)).collect();
            self.index = Some(Index::begin(cells, self.widths.len(), world.now));
        }
        self.filter(listing, world, &filter);
        let same = followed.and_then(|followed| self.shown.iter().position(|at| *at == followed));
        self.cursor = same.unwrap_or(if is_refiltered || !follows { 0 } else { self.cursor });
        self.reveal();
    }

    fn load(&mut self, listing: &L, world: &World) {
        self.items = listing.items(world);
        self.haystacks.clear();
        (self.index, self.loaded_at) = (None, world.now);
        self.widths.resize(listing.headings(world).len(), 0);
        let sample = self.items.iter().step_by(self.items.len() / SAMPLE + 1);
        sample.for_each(|item| Self::widen(&mut self.widths, item, listing, world));
        if !self.marks.is_empty() {
            let marked = self.items.iter().filter(|item| self.marks.contains_key(&L::key(item)));
            self.marks = marked.filter_map(Self::mark_of).collect();
        }
    }

    fn cells(&self, item: &L::Item, listing: &L, world: &World) -> Vec<Cell> {
        (0..self.widths.len()).map(|column| listing.cell(item, column, world)).collect()
    }

    /// Makes room for the rows in sight, which the sample may have missed.
    pub fn measure_visible(&mut self, listing: &L, world: &World) {
        let visible = self.shown.iter().skip(self.offset).take(self.area.height.into());
        for item in visible.filter_map(|at| self.items.get(*at)) {
            Self::widen(&mut self.widths, item, listing, world);
        }
    }

    /// Columns only grow, so that they keep still while rows come and go.
    fn widen(widths: &mut [usize], item: &L::Item, listing: &L, world: &World) {
        for (column, width) in widths.iter_mut().enumerate() {
            *width = words::width(&words::cell(&listing.cell(item, column, world), world.now)).max(*width);
        }
    }

    fn sort(&mut self, listing: &L, world: &World, sort: Sort) {
        self.sorted = (0..self.items.len()).collect();
        if let Some(order) = sort.column.and_then(|column| self.index.as_ref()?.orders.get(column)) {
            self.sorted.clone_from(order);
        } else if let Some(column) = sort.column {
            let key = |at: &usize| Some(listing.sort_key(self.items.get(*at)?, column, world));
            self.sorted.sort_by_cached_key(key);
        }
        if sort.is_reversed {
            self.sorted.reverse();
        }
    }

    fn filter(&mut self, listing: &L, world: &World, filter: &str) {
        self.shown.clone_from(&self.sorted);
        self.hidden_marks = 0;
        if filter.is_empty() {
            return;
        }
        if self.index.is_none() && self.haystacks.is_empty() {
            let haystack = |item| index::haystack(&self.cells(item, listing, world), world.now);
            self.haystacks = self.items.iter().map(haystack).collect();
        }
        let haystacks = self.index.as_ref().map_or(&self.haystacks, |index| &index.haystacks);
        // In the order in which they lie in memory, which is several times quicker.
        let matches: Vec<_> = haystacks.iter().map(|text| text.contains(filter)).collect();
        self.shown.retain(|at| matches.get(*at) == Some(&true));
        if !self.marks.is_empty() {
            let visible = self.iter().filter(|item| self.marks.contains_key(&L::key(item))).count();
            self.hidden_marks = self.marks.len().saturating_sub(visible);
        }
    }

    fn mark_of(item: &L::Item) -> Option<(L::Key, Target)> {
        Some((L::key(item), L::target(item)?))
    }

    pub fn toggle_mark(&mut self) {
        if let Some((key, target)) = self.current().and_then(Self::mark_of)
            && self.marks.remove(&key).is_none()
        {
            self.marks.insert(key, target);
        }
        self.go(Motion::Down);
    }

    pub fn toggle_shown_marks(&mut self) {
        let shown: Vec<_> = self.iter().filter_map(Self::mark_of).collect();
        if shown.iter().all(|(key, _)| self.marks.contains_key(key)) {
            shown.iter().for_each(|(key, _)| drop(self.marks.remove(key)));
        } else {
            self.marks.extend(shown);
        }
    }

    fn reveal(&mut self) {
        let height = usize::from(self.area.height).max(1);
        self.cursor = self.cursor.min(self.len().saturating_sub(1));
        let offset = self.offset.clamp((self.cursor + 1).saturating_sub(height), self.cursor);
        self.offset = offset.min(self.len().saturating_sub(height));
    }
}

impl<L: Listing> Scroll for Rows<L> {
    fn go(&mut self, motion: Motion) {
        let page = usize::from(self.area.height);
        self.cursor = match motion {
            Motion::Up => self.cursor.saturating_sub(1),
            Motion::Down => self.cursor + 1,
            Motion::PageUp => self.cursor.saturating_sub(page),
            Motion::PageDown => self.cursor + page,
            Motion::Top => 0,
            Motion::Bottom => self.len(),
        };
        self.is_touched = true;
        self.reveal();
    }

    fn click(&mut self, at: Position) {
        let row = self.offset + usize::from(at.y.saturating_sub(self.area.y));
        if self.area.contains(at) && row < self.len() {
            (self.cursor, self.is_touched) = (row, true);
        }
    }
}
