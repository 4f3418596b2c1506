//! The few things that every screen is made of.

mod canvas;
mod columns;
mod field;
mod page;
mod phrase;
mod scroll_view;
pub mod words;

pub use canvas::{Canvas, Pane};
pub use columns::{Columns, Heading};
pub use field::Field;
pub use page::Page;
pub use phrase::Phrase;
use ratatui::layout::Position;
pub use scroll_view::ScrollView;

use super::keys::Motion;

pub trait Scroll {
    fn go(&mut self, motion: Motion);

    fn click(&mut self, at: Position);

    /// A table has a filter instead.
    fn find(&mut self, _needle: &str, _seek: Seek) -> Matches {
        Matches::default()
    }
}

/// Which match to go to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seek {
    Stay,
    /// The first from where the view is.
    Nearest,
    Next,
    Previous,
}

#[derive(Clone, Copy, Default)]
pub struct Matches {
    pub current: Option<usize>,
    pub total: usize,
}
