//! The words that every other module shares. Nothing here does I/O or knows a vendor.

mod address;
mod catalog;
mod comparison;
mod cost;
mod detail;
mod error;
mod estimate;
mod event;
mod export;
mod finding;
mod gap;
mod history;
mod impact;
mod kind;
mod network;
mod observation;
mod outline;
mod ownership;
mod pacing;
mod plan;
mod probe;
mod progress;
mod provider;
mod providers;
mod question;
mod reference;
mod request;
mod restore;
mod retirement;
mod rollback;
mod row;
mod search;
mod soak;
mod step;
mod step_context;
mod summary;
pub mod terminal;
pub mod text;
mod timeline;
mod timing;
mod trace;
mod traffic;
mod vendor;

pub use address::*;
pub use catalog::*;
pub use comparison::*;
pub use cost::*;
pub use detail::*;
pub use error::*;
pub use estimate::*;
pub use event::*;
pub use export::*;
pub use finding::*;
pub use gap::*;
pub use history::*;
pub use impact::*;
pub use kind::*;
pub use network::*;
pub use observation::*;
pub use outline::*;
pub use ownership::*;
pub use pacing::*;
pub use plan::*;
pub use probe::*;
pub use progress::*;
pub use provider::*;
pub use providers::*;
pub use question::*;
pub use reference::*;
pub use request::*;
pub use restore::*;
pub use retirement::*;
pub use rollback::*;
pub use row::*;
pub use search::*;
pub use soak::*;
pub use step::*;
pub use step_context::*;
pub use summary::*;
pub use timeline::*;
pub use timing::*;
pub use trace::*;
pub use traffic::*;
pub use vendor::*;

/// A mutex's value, even after a panic in another holder.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The number that every saved file and every JSON document carries.
pub const FORMAT: u32 = 1;
