//! The words that every other module shares. Nothing here does I/O or knows a vendor.

mod address;
mod catalog;
mod comparison;
mod detail;
mod error;
mod event;
mod finding;
mod gap;
mod kind;
mod network;
mod observation;
mod ownership;
mod pacing;
mod plan;
mod probe;
mod progress;
mod provider;
mod reference;
mod request;
mod restore;
mod row;
mod step;
mod step_context;
pub mod terminal;
pub mod text;
mod timing;
mod trace;

pub use address::*;
pub use catalog::*;
pub use comparison::*;
pub use detail::*;
pub use error::*;
pub use event::*;
pub use finding::*;
pub use gap::*;
pub use kind::*;
pub use network::*;
pub use observation::*;
pub use ownership::*;
pub use pacing::*;
pub use plan::*;
pub use probe::*;
pub use progress::*;
pub use provider::*;
pub use reference::*;
pub use request::*;
pub use restore::*;
pub use row::*;
pub use step::*;
pub use step_context::*;
pub use timing::*;
pub use trace::*;

/// The number that every saved file and every JSON document carries.
pub const FORMAT: u32 = 1;
