//! What surrounds every screen: the header, the navigation, the status row and the hints.

mod footer;
mod header;
mod navigation;

pub use navigation::links;
use ratatui::{
    Frame,
    layout::{self, Constraint, Rect, Size},
};

use super::{
    State,
    widgets::{Canvas, Pane, words},
};

const SMALLEST: Size = Size::new(60, 18);
const WIDE: Size = Size::new(140, 30);
const SIDEBAR: u16 = 26;

pub struct Layout {
    pub is_too_small: bool,
    header: Rect,
    crumbs: Rect,
    /// All that lies between the navigation row and the status row.
    pub body: Pane,
    sidebar: Pane,
    pub main: Pane,
    status: Rect,
    hints: Rect,
}

impl Layout {
    pub fn of(size: Size, has_sidebar: bool) -> Self {
        use Constraint::{Fill, Length};
        let area = Rect::new(0, 0, size.width, size.height);
        let is_wide = area.width >= WIDE.width && area.height >= WIDE.height;
        let rows = [Length(if is_wide { 3 } else { 1 }), Length(1), Fill(1), Length(1), Length(1)];
        let [header, crumbs, body, status, hints] = area.layout(&layout::Layout::vertical(rows));
        let columns = [Length(if is_wide && has_sidebar { SIDEBAR } else { 0 }), Fill(1)];
        let [sidebar, main] = body.layout(&layout::Layout::horizontal(columns));
        let [body, sidebar, main] = [body, sidebar, main].map(|area| Pane { area, is_wide });
        let is_too_small = area.width < SMALLEST.width || area.height < SMALLEST.height;
        Self { is_too_small, header, crumbs, body, sidebar, main, status, hints }
    }
}

/// Call [`State::prepare_frame`] first.
pub fn draw(state: &State, frame: &mut Frame) {
    let area = frame.area();
    let (canvas, layout) = (&mut Canvas(frame), &state.layout);
    if layout.is_too_small {
        return too_small(state, canvas, area);
    }
    header::draw(state, canvas);
    navigation::draw(state, canvas);
    if let Some(screen) = state.stack.get(state.base()) {
        screen.draw(&state.store, canvas, layout.main);
    }
    if let Some(popup) = state.stack.last().filter(|screen| screen.is_popup()) {
        canvas.fade(layout.body.area);
        popup.draw(&state.store, canvas, layout.body);
    }
    canvas.highlight(layout.main.area, state.find.needle());
    footer::draw(state, canvas);
}

fn too_small(state: &State, canvas: &mut Canvas, area: Rect) {
    let leaving = if state.store.runs.is_driving() { "pauses the runs and quits" } else { "quits" };
    let message = format!(
        "This terminal is {}x{}, and unmoor needs {}x{}. Keys are off until it grows; Ctrl-C {leaving}.",
        area.width, area.height, SMALLEST.width, SMALLEST.height
    );
    for (row, line) in area.rows().zip(words::wrap(&message, area.width.into())) {
        canvas.line(row, line);
    }
}
