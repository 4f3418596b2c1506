//! Reads Terraform's and OpenTofu's states and plans, and words what to run afterwards. It never
//! writes to a state.

mod document;
mod fate;
mod folder;
pub mod hand_over;
mod input;
mod mapping;
mod ordering;
mod others;
mod plan;
mod state;
mod stream;

pub use fate::{Deletion, Fate};
pub use input::is_stdin;
pub use mapping::*;
pub use others::OtherStates;
pub use plan::{Cause, Effect, Planned, PlannedChange, Side, Unknown, read_plan};
pub use state::read_states;
