//! The few things that every screen is made of.

mod canvas;
mod columns;
mod field;
mod page;
mod phrase;
mod sheet;
pub mod words;

pub use canvas::{Canvas, Room};
pub use columns::{Columns, Heading};
pub use field::Field;
pub use page::Page;
pub use phrase::Phrase;
use ratatui::layout::Position;
pub use sheet::Sheet;

use super::keys::Motion;

pub trait Scroll {
    fn go(&mut self, motion: Motion);

    fn click(&mut self, at: Position);
}
