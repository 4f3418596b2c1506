//! A table's rows in the order shown. The cursor and the marks follow keys, never positions.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    mem::replace,
};

use ratatui::layout::{Position, Rect};

use super::{
    Listing,
    filter::Filter,
    index::{Haystacks, Index},
};
use crate::console::{
    background::{self, Background, VAST},
    focus::Target,
    keys::Motion,
    store::Store,
    widgets::{Scroll, words},
};

/// How many rows are measured for the widths of the columns.
const SAMPLE: usize = 300;

enum News<T> {
    Plain(Vec<T>),
    /// A vast table's first items, so that it never looks empty.
    Unsorted(Vec<T>),
    Indexed(Index<T>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sort {
    /// `None` keeps the listing's own order.
    pub column: Option<usize>,
    pub is_reversed: bool,
}

pub struct Rows<L: Listing> {
    items: Vec<L::Item>,
    /// Unless an index brings them, made when a filter first needs them.
    haystacks: Option<Haystacks>,
    /// Empty unless the table is vast.
    orders: Vec<Option<Vec<usize>>>,
    indexer: Background<Index<L::Item>>,
    /// Of the items, or of those being indexed.
    revision: Option<u64>,
    is_outdated: bool,
    /// Whether the current order is a placeholder until the next index arrives.
    is_provisional: bool,
    sorted: Vec<usize>,
    shown: Vec<usize>,
    /// The sort and filter that those were made for.
    made_for: Option<(Sort, String)>,
    pub widths: Vec<usize>,
    /// The columns in which the filter has matched.
    pub matched_columns: BTreeSet<usize>,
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
            haystacks: None,
            orders: Vec::new(),
            indexer: Background::new(),
            revision: None,
            is_outdated: false,
            is_provisional: false,
            sorted: Vec::new(),
            shown: Vec::new(),
            made_for: None,
            widths: Vec::new(),
            matched_columns: BTreeSet::new(),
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

    /// The marked rows, hidden or not, or else those shown.
    pub fn chosen(&self) -> Vec<&L::Item> {
        if self.marks.is_empty() {
            return self.iter().collect();
        }
        let all = self.sorted.iter().filter_map(|at| self.items.get(*at));
        all.filter(|item| self.marks.contains_key(&L::key(item))).collect()
    }

    /// Whether an index is still to come.
    pub fn is_behind(&self) -> bool {
        self.indexer.is_busy() || self.is_outdated
    }

    /// Redoes only what has changed since the last call.
    pub fn arrange(&mut self, listing: &L, store: &Store, sort: Sort, filter: &str) {
        let filter = filter.to_lowercase();
        let old = self.made_for.replace((sort, filter.clone()));
        let is_resorted = old.as_ref().is_none_or(|(old, _)| *old != sort);
        let is_refiltered = old.as_ref().is_none_or(|(_, old)| *old != filter);
        let news = self.news(listing, store, sort);
        if !(news.is_some() || is_resorted || is_refiltered) {
            return self.reveal();
        }
        // While the first rows stream in, a cursor that nobody has moved stays on top.
        let is_unsettled =
            is_resorted || is_refiltered || self.is_provisional || listing.is_loading(store);
        let follows = self.is_touched || !is_unsettled;
        let mut followed = self.shown.get(self.cursor).copied().filter(|_| follows);
        let is_new = news.is_some();
        if let Some(news) = news {
            let key = self.current().filter(|_| follows).map(L::key);
            self.load(news, listing, store);
            followed = key.and_then(|key| self.items.iter().position(|item| L::key(item) == key));
        }
        if is_new || is_resorted {
            self.sort(listing, store, sort);
        }
        self.is_provisional = self.is_behind() && (is_unsettled || !self.has_order(sort));
        self.filter(listing, store, &filter);
        let same = followed.and_then(|followed| self.shown.iter().position(|at| *at == followed));
        self.cursor = same.unwrap_or(if is_refiltered || !follows { 0 } else { self.cursor });
        self.reveal();
    }

    /// The items to show from now on, if they have changed. A vast table's come when they are indexed.
    fn news(&mut self, listing: &L, store: &Store, sort: Sort) -> Option<News<L::Item>> {
        let revision = Some(listing.revision(store));
        if let Some(index) = self.indexer.take() {
            self.is_outdated = true;
            return Some(News::Indexed(index));
        }
        let lacks_order = !self.orders.is_empty() && !self.has_order(sort);
        let lacks_orders = self.orders.iter().any(Option::is_none) && !listing.is_changing(store);
        self.is_outdated = self.revision != revision || lacks_order || lacks_orders;
        let may_wait = self.indexer.is_resting() && !lacks_order && listing.is_changing(store);
        if !self.is_outdated || self.indexer.is_busy() || may_wait {
            return None;
        }
        (self.revision, self.is_outdated) = (revision, false);
        let Some(detached) = listing.detach(store) else {
            return Some(News::Plain(listing.items(store)));
        };
        // Build the current sort order first and alone, since each other order takes as long again.
        let wants_all = lacks_orders && !lacks_order;
        let wanted =
            (0..listing.headings(store).len()).map(|it| wants_all || sort.column == Some(it));
        let (wanted, now) = (Vec::from_iter(wanted), store.now);
        self.indexer.begin(move || Index::of(detached, &wanted, now));
        self.items.is_empty().then(|| News::Unsorted(listing.items(store)))
    }

    fn has_order(&self, sort: Sort) -> bool {
        sort.column.and_then(|column| self.orders.get(column)).is_none_or(Option::is_some)
    }

    fn load(&mut self, news: News<L::Item>, listing: &L, store: &Store) {
        let columns = listing.headings(store).len();
        let (items, orders, haystacks) = match news {
            News::Plain(items) => (items, Vec::new(), None),
            News::Unsorted(items) => (items, vec![None; columns], None),
            News::Indexed(index) => (index.items, index.orders, Some(index.haystacks)),
        };
        let old = (replace(&mut self.items, items), replace(&mut self.haystacks, haystacks));
        if old.0.len() >= VAST {
            background::discard(old);
        }
        self.orders = orders;
        self.sorted = (0..self.items.len()).collect();
        self.widths.resize(columns, 0);
        let sample = self.items.iter().step_by(self.items.len() / SAMPLE + 1);
        sample.for_each(|item| Self::widen(&mut self.widths, item, listing, store));
        if !self.marks.is_empty() {
            let marked = self.items.iter().filter(|item| self.marks.contains_key(&L::key(item)));
            self.marks = marked.filter_map(Self::mark_of).collect();
        }
    }

    pub fn in_sight(&self) -> impl Iterator<Item = &L::Item> {
        let visible = self.shown.iter().skip(self.offset).take(self.area.height.into());
        visible.filter_map(|at| self.items.get(*at))
    }

    /// Makes room for the rows in sight, which the sample may have missed.
    pub fn measure_visible(&mut self, listing: &L, store: &Store) {
        let visible = self.shown.iter().skip(self.offset).take(self.area.height.into());
        for item in visible.filter_map(|at| self.items.get(*at)) {
            Self::widen(&mut self.widths, item, listing, store);
        }
    }

    /// Columns only grow, so that they keep still while rows come and go.
    fn widen(widths: &mut [usize], item: &L::Item, listing: &L, store: &Store) {
        for (column, width) in widths.iter_mut().enumerate() {
            *width = words::width(&words::cell(&listing.cell(item, column, store), store.now))
                .max(*width);
        }
    }

    fn sort(&mut self, listing: &L, store: &Store, sort: Sort) {
        match sort.column.map(|column| (column, self.orders.get(column))) {
            Some((_, Some(Some(order)))) => self.sorted.clone_from(order),
            // An index will bring it.
            Some((_, Some(None))) => return,
            Some((column, None)) => {
                self.sorted = (0..self.items.len()).collect();
                let key = |at: &usize| Some(listing.sort_key(self.items.get(*at)?, column, store));
                self.sorted.sort_by_cached_key(key);
            }
            None => self.sorted = (0..self.items.len()).collect(),
        }
        if sort.is_reversed {
            self.sorted.reverse();
        }
    }

    fn filter(&mut self, listing: &L, store: &Store, filter: &str) {
        self.shown.clone_from(&self.sorted);
        self.hidden_marks = 0;
        self.matched_columns.clear();
        if filter.is_empty() {
            return;
        }
        let cell = |item: &L::Item, column| listing.cell(item, column, store);
        let make = || Haystacks::of(&self.items, self.widths.len(), cell, store.now);
        let filter = Filter::parse(filter, &listing.headings(store), L::NAME);
        let filtered = filter.apply(&self.sorted, self.haystacks.get_or_insert_with(make));
        self.shown = filtered.rows;
        self.matched_columns = filtered.columns;
        if !self.marks.is_empty() {
            let visible = self.iter().filter(|item| self.marks.contains_key(&L::key(item))).count();
            self.hidden_marks = self.marks.len().saturating_sub(visible);
        }
    }

    fn mark_of(item: &L::Item) -> Option<(L::Key, Target)> {
        Some((L::key(item), L::target(item)?))
    }

    pub fn set_marks(&mut self, marked: &[Target]) {
        let marked: HashSet<_> =
            marked.iter().map(|it| (&it.subject.address, it.remedy.is_some())).collect();
        let items = self.items.iter().filter(|_| !marked.is_empty()).filter_map(Self::mark_of);
        self.marks = items
            .filter(|(_, it)| marked.contains(&(&it.subject.address, it.remedy.is_some())))
            .collect();
        let visible =
            self.iter().filter(|it| !self.marks.is_empty() && self.marks.contains_key(&L::key(it)));
        self.hidden_marks = self.marks.len().saturating_sub(visible.count());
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
