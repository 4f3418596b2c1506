#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod caller;
mod harness;
mod sandbox;
mod spec;
