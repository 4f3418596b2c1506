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
}
