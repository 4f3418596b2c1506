//! Carries out plans, keeping a journal and a backup in a folder for each run.

mod backup;
mod files;
mod folder;
mod follower;
mod journal;
mod locks;
mod orphans;
pub mod pause;
mod plan_file;
mod referrers;
mod run;
mod schedule;
mod session;
mod soak;
mod step;
mod store;

pub use folder::Folder;
pub use follower::{Follower, Followers, RunNews};
pub use plan_file::{load_plan, plan_document, save_plan};
pub use referrers::recheck;
pub use run::{Listener, Operator, Run};
pub use store::RunStore;
