//! The safety policy, written once. A provider describes its vendor's API, and this layer decides
//! what is backed up, what has drifted, whose a write is, and when something is gone or off.
//!
//! [`absence`], [`creation`] and [`digest`] are rules for any provider. One that implements
//! [`Resource`] also gets its plans and steps from [`plain`], and with [`Activatable`] its networks
//! and restores from here.

pub mod absence;
mod activatable;
mod backup;
pub mod creation;
mod deletion;
mod fingerprint;
mod network;
mod object_plan;
pub mod plain;
mod plan;
mod precondition;
mod prune;
mod recreation;
mod resource;
mod restore;
mod reversal;
mod rollback;
mod run;
mod step_view;
mod task;

pub use activatable::*;
pub use fingerprint::{Digests, Fingerprint, digest};
pub use network::waiting_for;
pub use object_plan::ObjectPlan;
pub use plan::expand;
pub use precondition::Precondition;
pub use prune::Survey;
pub use resource::*;
pub use restore::restore;
pub use reversal::{Likeness, Reversal};
pub use run::{act, observe, repeats};
pub use step_view::StepView;
pub use task::{Job, Made, NOT_ACTIVE, Submission, Task, Wanted};
