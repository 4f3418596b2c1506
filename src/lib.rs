//! The inside of the `unmoor` command.
//!
//! This library is internal and may change in any release. The public interface is the command
//! line, described in `docs/reference.md`.

pub mod sandbox;
