#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod background;
mod caller;
mod changes;
mod cloudlets;
mod command_line;
mod conformance;
mod connecting;
mod console;
mod dns;
mod doctor;
mod edgeworkers;
mod exporting;
mod f5xc;
mod gardener;
mod harness;
mod manual;
mod pacing;
mod proof;
mod properties;
#[cfg(unix)]
mod pty;
mod report;
mod request_log;
mod requests;
mod retiring;
mod runs;
mod sandbox;
mod search;
mod soaking;
#[cfg(check_specs)]
mod spec;
mod terraform;
mod traffic;
mod webhook;
