//! The one table. A [`Listing`] says what its rows are.

mod filter;
mod findings;
mod index;
mod matches;
mod objects;
mod rows;
mod runs;

use super::ExportDialog;
use std::collections::HashSet;

pub use findings::Findings;
pub use matches::Matches;
pub use objects::Objects;
use ratatui::{
    layout::{Position, Rect},
    style::Style,
    text::Span,
};
use rows::{Rows, Sort};
pub use runs::Runs;

use crate::{
    console::{
        Fetch,
        focus::{Focus, Selection, Target},
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        view::View,
        widgets::{Canvas, Columns, Field, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Address, Cell, Export},
};

/// For the cursor, a mark and the sign of a stale row.
const GUTTER: u16 = 3;
/// From this width on, every column fits beside the detail. Below it the detail goes underneath.
const SIDE_BY_SIDE: u16 = 200;
/// The rows of the detail on a small screen, with its title.
const SMALL_DETAIL: usize = 5;

pub trait Listing: 'static {
    type Item: Send;
    type Key: Ord;

    /// The column that it is first sorted by; `None` keeps the order of [`Self::items`].
    const SORT: Option<usize>;

    fn title(&self) -> &'static str;

    /// What it is narrowed to.
    fn subtitle(&self, _store: &Store) -> Option<String> {
        None
    }

    fn view(&self) -> Option<View>;

    fn needs(&self) -> Option<Fetch>;

    /// What would complete an item that is in sight.
    fn lacks(&self, _item: &Self::Item) -> Option<Fetch> {
        None
    }

    fn headings(&self, store: &Store) -> Vec<Heading>;

    /// Changes whenever the items may have.
    fn revision(&self, store: &Store) -> u64;

    fn items(&self, store: &Store) -> Vec<Self::Item>;

    fn key(item: &Self::Item) -> Self::Key;

    fn cell(&self, item: &Self::Item, column: usize, store: &Store) -> Cell;

    /// Only if it is vast, and so to be indexed on another thread.
    fn detach(&self, _store: &Store) -> Option<index::Detached<Self::Item>> {
        None
    }

    fn sort_key(&self, item: &Self::Item, column: usize, store: &Store) -> Cell {
        words::sort_key(self.cell(item, column, store))
    }

    fn style(&self, item: &Self::Item, column: usize, store: &Store) -> Style;

    /// What actions apply to. Only rows that have one can be marked.
    fn target(item: &Self::Item) -> Option<Target>;

    fn focus(item: &Self::Item) -> Option<Focus> {
        Self::target(item).map(Focus::on)
    }

    fn is_loading(&self, store: &Store) -> bool;

    /// Whether more changes are to be expected at any moment.
    fn is_changing(&self, store: &Store) -> bool {
        self.is_loading(store)
    }

    fn is_stale(&self, _item: &Self::Item, _store: &Store) -> bool {
        false
    }

    /// A filter's matches in this column come first.
    const NAME: usize = 0;

    /// Whether its cells are cut so short that even a small screen needs the detail.
    const NEEDS_PREVIEW: bool = false;

    /// Where the hint for the export key stands among the others.
    const EXPORT_RANK: u8 = 15;

    /// The object or activation whose traffic a row shows.
    fn traffic(_item: &Self::Item) -> Option<Address> {
        None
    }

    fn export(&self, items: &[&Self::Item], store: &Store) -> Export {
        let headings = self.headings(store);
        let mut export = Export::new(headings.iter().map(|heading| heading.title));
        for item in items {
            export.rows.push((0..headings.len()).map(|at| self.cell(item, at, store)).collect());
        }
        export
    }

    /// For the right end of the title.
    fn notes(&self, store: &Store) -> Vec<Span<'static>>;

    /// Says why there are no rows.
    fn explain_emptiness(&self, store: &Store, page: &mut Page);

    /// The side pane, from what is already known.
    fn preview(&self, item: &Self::Item, store: &Store, page: &mut Page);
}

pub struct Table<L: Listing> {
    listing: L,
    rows: Rows<L>,
    sort: Sort,
    filter: Field,
    is_filtering: bool,
    columns: Columns,
    /// The revision of the store's marks, and the number of rows, when they were last taken over.
    marks_from: Option<(u64, usize)>,
}

impl<L: Listing> Table<L> {
    pub fn new(listing: L) -> Self {
        let sort = Sort { column: L::SORT, is_reversed: false };
        let (filter, columns) = (Field::default(), Columns::default());
        Self {
            listing,
            rows: Rows::new(),
            sort,
            filter,
            is_filtering: false,
            columns,
            marks_from: None,
        }
    }

    /// What the store files its marks under.
    fn name(&self) -> String {
        format!("{} {:?}", self.listing.title(), self.listing.needs())
    }

    /// Its own marks and those of other tables, and how many of them all are out of sight.
    fn marked(&self, store: &Store) -> (Vec<Target>, usize) {
        let mut marked: Vec<_> = self.rows.marks.values().cloned().collect();
        if self.listing.view() != Some(View::Runs) {
            let mut seen: HashSet<_> =
                self.rows.marks.values().map(|it| &it.subject.address).collect();
            let name = self.name();
            let others = store.marks.outside(&name).filter(|it| seen.insert(&it.subject.address));
            marked.extend(others.cloned());
        }
        let hidden = self.rows.hidden_marks + marked.len() - self.rows.marks.len();
        (marked, hidden)
    }

    fn share_marks(&mut self, store: &mut Store) {
        store.marks.set(self.name(), self.rows.marks.values().cloned().collect());
        self.marks_from = Some((store.marks.revision, self.rows.total()));
    }

    /// The rows, and where there is room the detail.
    fn panes(store: &Store, pane: Pane) -> (Pane, Option<Pane>) {
        let height = usize::from(pane.area.height);
        let (rows, detail) = match pane.is_wide {
            true if store.startup.panes.hides_detail => return (pane, None),
            true if pane.area.width >= SIDE_BY_SIDE => return pane.with_side(),
            true => pane.split(height * 2 / 3),
            false if L::NEEDS_PREVIEW => pane.split(height.saturating_sub(SMALL_DETAIL)),
            false => return (pane, None),
        };
        (rows, Some(detail))
    }

    /// A wide pane has two columns of text.
    fn draw_detail(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.pane(pane, vec![Span::styled("Detail", theme::TITLE)], Vec::new());
        let area = pane.inside();
        let has_two = area.width > SIDE_BY_SIDE / 2 && !L::NEEDS_PREVIEW;
        let left = Rect { width: if has_two { area.width / 2 } else { area.width }, ..area };
        let mut page = Page::new(left);
        if let Some(item) = self.rows.current() {
            self.listing.preview(item, store, &mut page);
        }
        if has_two {
            let right = Rect { x: left.right(), ..left };
            ScrollView::of(right, page.split_off(area.height.into())).draw(canvas);
        }
        ScrollView::of(left, page).draw(canvas);
    }

    fn is_filtered(&self) -> bool {
        !self.filter.value().is_empty()
    }

    fn title(&self, store: &Store) -> Vec<Span<'static>> {
        let mut title = vec![Span::styled(self.listing.title(), theme::TITLE)];
        title.extend(
            self.listing.subtitle(store).map(|it| Span::styled(format!(" of {it}"), theme::TITLE)),
        );
        title.push(match self.is_filtered() {
            true => format!(" [{} of {}]", self.rows.len(), self.rows.total()).into(),
            false => format!(" [{}]", self.rows.total()).into(),
        });
        let (marked, hidden) = self.marked(store);
        if !marked.is_empty() {
            let marks = marks(marked.len(), hidden);
            title.push(Span::styled(format!(" {marks}"), theme::MARKED));
        }
        if self.is_filtered() && !self.is_filtering {
            title.push(Span::styled(format!(" /{}", self.filter.value()), theme::STRONG));
        }
        title
    }

    fn draw_rows(&self, store: &Store, canvas: &mut Canvas) {
        let cells = |row: Rect| Rect {
            x: row.x + GUTTER,
            width: row.width.saturating_sub(GUTTER + 1),
            ..row
        };
        let (area, headings) = (self.rows.area, self.listing.headings(store));
        let heading = |column: usize| {
            let title = headings.get(column).map(|it| it.title.to_uppercase()).unwrap_or_default();
            match (self.sort.column == Some(column), self.sort.is_reversed) {
                (true, false) => Span::styled(title + "↑", theme::TITLE),
                (true, true) => Span::styled(title + "↓", theme::TITLE),
                (false, _) => Span::styled(title, theme::STRONG),
            }
        };
        canvas.line(cells(Rect { y: area.y.saturating_sub(1), ..area }), self.columns.row(heading));

        for (row, at) in area.rows().zip(self.rows.offset..) {
            let Some(item) = self.rows.get(at) else { break };
            let is_marked = self.rows.marks.contains_key(&L::key(item));
            let is_stale = self.listing.is_stale(item, store);
            let signs = [(at == self.rows.cursor, '›'), (is_marked, '*'), (is_stale, '~')];
            canvas
                .line(row, String::from_iter(signs.map(|(is, sign)| if is { sign } else { ' ' })));
            let cell = |column| {
                let text = words::cell(&self.listing.cell(item, column, store), store.now);
                Span::styled(
                    text,
                    if is_stale { theme::QUIET } else { self.listing.style(item, column, store) },
                )
            };
            canvas.line(cells(row), self.columns.row(cell));
            let row = Rect { width: row.width.saturating_sub(1), ..row };
            for (is, style) in
                [(at == self.rows.cursor, theme::SELECTED), (is_marked, theme::MARKED)]
            {
                canvas.style(row, if is { style } else { theme::PLAIN });
            }
        }
        canvas.scrollbar(area, self.rows.offset, self.rows.len());
    }
}

/// `10 marked, 8 hidden`.
pub fn marks(marked: usize, hidden: usize) -> String {
    if hidden == 0 {
        format!("{marked} marked")
    } else {
        format!("{marked} marked, {hidden} hidden")
    }
}

impl<L: Listing> Screen for Table<L> {
    fn crumb(&self) -> String {
        self.listing.title().into()
    }

    fn view(&self) -> Option<View> {
        self.listing.view()
    }

    fn needs(&self) -> Option<Fetch> {
        self.listing.needs()
    }

    fn traffic(&self, _: &Store) -> Vec<Address> {
        self.rows.in_sight().filter_map(L::traffic).collect()
    }

    fn needs_for_rows(&self) -> Vec<Fetch> {
        self.rows.in_sight().filter_map(|item| self.listing.lacks(item)).collect()
    }

    fn focus(&self, store: &Store) -> Option<Focus> {
        let (marked, hidden) = self.marked(store);
        if marked.is_empty() {
            return self.rows.current().and_then(L::focus);
        }
        let current = self.rows.current().and_then(L::target);
        Some(Focus::Objects(Selection { current, marked, hidden, network: None }))
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        if self.is_filtering {
            return vec![Command::Open.called("keep the filter"), Command::Back.called("clear it")];
        }
        let mut offers: Vec<_> =
            [Command::Filter, Command::Sort, Command::Reverse].map(Offer::from).into();
        if self.rows.current().and_then(L::target).is_some() {
            // A filter is how one gathers rows to act on together.
            let is_next = self.is_filtered() && self.rows.marks.is_empty();
            offers.extend([
                Command::Mark.offer(),
                Command::MarkAll.called("mark all").ranked(3).hinted_if(is_next),
            ]);
        }
        if self.rows.len() > 0 || !self.rows.marks.is_empty() {
            offers.push(Command::Export.offer().ranked(L::EXPORT_RANK));
        }
        if self.is_filtered() {
            offers.push(Command::Back.called("clear filter"));
        } else if !self.rows.marks.is_empty()
            || self.view().is_some() && !self.marked(store).0.is_empty()
        {
            offers.push(Command::Back.called("unmark"));
        }
        offers
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Filter => self.is_filtering = true,
            Command::Open => self.is_filtering = false,
            Command::Back if self.is_filtering || self.is_filtered() => {
                self.is_filtering = false;
                self.filter.clear();
            }
            Command::Back => cx.store.marks.clear(),
            Command::Sort => {
                let next = self.sort.column.map_or(0, |column| column + 1);
                let column = if next < self.listing.headings(cx.store).len() {
                    Some(next)
                } else {
                    L::SORT.and(Some(0))
                };
                self.sort = Sort { column, is_reversed: false };
            }
            Command::Reverse => self.sort.is_reversed ^= true,
            Command::Export => {
                let table = self.listing.export(&self.rows.chosen(), cx.store);
                cx.open(ExportDialog::new(self.listing.title(), table, cx.store));
            }
            Command::Mark => self.rows.toggle_mark(),
            Command::MarkAll => self.rows.toggle_shown_marks(),
            _ => {}
        }
        if matches!(command, Command::Mark | Command::MarkAll) {
            self.share_marks(cx.store);
        }
    }

    fn is_typing(&self) -> bool {
        self.is_filtering
    }

    fn field(&mut self) -> Option<&mut Field> {
        Some(&mut self.filter)
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.rows
    }

    fn click(&mut self, at: Position) {
        let x =
            at.x.checked_sub(self.rows.area.x + GUTTER)
                .filter(|_| at.y.saturating_add(1) == self.rows.area.y);
        match x.and_then(|x| self.columns.at(x.into())) {
            None => self.rows.click(at),
            column if column == self.sort.column => self.sort.is_reversed ^= true,
            column => self.sort = Sort { column, is_reversed: false },
        }
    }

    fn is_behind(&self) -> bool {
        self.rows.is_behind()
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let inside = Self::panes(store, pane).0.inside();
        self.rows.area =
            Rect { y: inside.y + 1, height: inside.height.saturating_sub(1), ..inside };
        self.rows.arrange(&self.listing, store, self.sort, self.filter.value());
        let marks_from = Some((store.marks.revision, self.rows.total()));
        if std::mem::replace(&mut self.marks_from, marks_from) != marks_from {
            self.rows.set_marks(store.marks.of(&self.name()));
        }
        self.rows.measure_visible(&self.listing, store);
        let columns = self.listing.headings(store).into_iter().zip(&self.rows.widths).enumerate();
        let wishes = columns.map(|(column, (heading, width))| {
            let is_sorted = self.sort.column == Some(column);
            let rank = if is_sorted || self.rows.matched_columns.contains(&column) {
                0
            } else {
                heading.rank
            };
            (
                Heading { rank, ..heading },
                (heading.title.len() + usize::from(is_sorted)).max(*width),
            )
        });
        self.columns = Columns::fit(wishes, inside.width.saturating_sub(GUTTER + 2).into());
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let (main, side) = Self::panes(store, pane);
        let rest = canvas.pane(main, self.title(store), self.listing.notes(store));
        if self.is_filtering {
            self.filter.draw(canvas, rest, "/");
        }
        if self.rows.len() > 0 {
            self.draw_rows(store, canvas);
        } else {
            let mut page = Page::new(self.rows.area);
            match self.rows.total() {
                0 => self.listing.explain_emptiness(store, &mut page),
                _ => page.text(
                    format!("Nothing matches; {} clears the filter.", keys::name(Command::Back)),
                    theme::PLAIN,
                ),
            }
            ScrollView::of(self.rows.area, page).draw(canvas);
        }
        if let Some(side) = side {
            self.draw_detail(store, canvas, side);
        }
    }
}
