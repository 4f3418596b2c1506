#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod caller;
mod command_line;
mod connecting;
mod edgeworkers;
mod harness;
mod runs;
mod sandbox;
mod spec;
