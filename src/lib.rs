//! The inside of the `unmoor` command.
//!
//! This library is internal and may change in any release. The public interface is the command
//! line, described in `docs/reference.md`.

pub mod app;
mod cache;
pub mod cli;
mod config;
pub mod console;
pub mod engine;
pub mod findings;
mod inventory;
mod lifecycle;
pub mod model;
mod planner;
pub mod providers;
pub mod sandbox;
pub mod terraform;
mod transport;
