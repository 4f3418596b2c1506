#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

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
mod soaking;
mod spec;
mod terraform;
mod traffic;
