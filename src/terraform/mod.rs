//! Reads Terraform's and OpenTofu's states and plans, and words what to run afterwards. It never
//! writes to a state.

mod document;
pub mod hand_over;
mod input;
mod ordering;
mod plan;
mod state;

pub use input::is_stdin;

pub use plan::{Planned, PlannedChange, read_plan};
pub use state::read_states;
