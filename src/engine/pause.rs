//! Asks the process that drives a run to pause it.
//!
//! The request is a file in the run's folder, and counts only while its author holds a lock on it.
//! So no request outlives its author to pause a later resume.

use std::time::{Duration, Instant};

use super::{Folder, Follower, files};
use crate::model::{Error, Progress, RunState};

const POLL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(30);

/// Waits until the run has stopped.
pub async fn request(folder: Folder, by: &str) -> Result<Progress, Error> {
    let path = folder.pause_request();
    let (mut follower, _) = Follower::open(folder)?;
    if follower.progress().state != RunState::Running {
        return Ok(follower.into_progress());
    }
    let lock = || {
        let file = files::open_appending(&path)?;
        std::fs::write(&path, by)?;
        file.lock_shared().map(|()| file)
    };
    let _request = lock().map_err(|why| files::cannot_write(&path, &why))?;
    let began = Instant::now();
    while follower.progress().state == RunState::Running {
        if began.elapsed() > PATIENCE {
            return Err(Error::failed(format!(
                "run {} has not paused; its process may be suspended. Pause it where it was started",
                follower.progress().id
            )));
        }
        tokio::time::sleep(POLL).await;
        follower.poll()?;
    }
    Ok(follower.into_progress())
}

/// Waits for a request, and says whose it is.
pub(super) async fn requested(folder: &Folder) -> String {
    let path = folder.pause_request();
    let is_held =
        |file: std::fs::File| matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
    while !std::fs::File::open(&path).is_ok_and(is_held) {
        tokio::time::sleep(POLL).await;
    }
    std::fs::read_to_string(&path).unwrap_or_else(|_| "somebody".into())
}
