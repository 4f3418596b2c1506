//! One file for each screen or popup.

mod compare;
mod describe;
mod details;
mod gaps;
mod goto;
mod help;
mod menu;
mod overview;
mod quit;
mod raw;
mod reader;
mod run_pane;
mod run_text;
mod setup;
mod steer;
mod table;
mod tree;
mod wizard;

pub use compare::Compare;
pub use details::Details;
pub use gaps::gaps;
pub use goto::GoTo;
pub use help::Help;
pub use menu::Menu;
pub use overview::Overview;
pub use quit::Quit;
pub use raw::Raw;
pub use run_pane::RunPane;
pub use setup::Setup;
pub use steer::Steer;
pub use table::{Findings, Objects, Runs, Table};
pub use tree::Tree;
pub use wizard::{Goal, Wizard};
