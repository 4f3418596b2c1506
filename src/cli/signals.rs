//! The signals that end a command's work.

use std::process::Command;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::model::Error;

/// Cancelled by Ctrl-C, by SIGTERM, and when the connection is lost, unless `nohup` says otherwise.
pub fn interrupt() -> Result<CancellationToken, Error> {
    let token = CancellationToken::new();
    let hangup = (!is_hangup_ignored()).then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup) {
        let mut signals = signal(kind)
            .map_err(|why| Error::failed(format!("cannot listen for signals: {why}")))?;
        let token = token.clone();
        tokio::spawn(async move {
            signals.recv().await;
            token.cancel();
        });
    }
    Ok(token)
}

/// Safe Rust cannot read a signal's disposition. But a child inherits an ignored signal, so a
/// shell that sends itself one survives only then.
fn is_hangup_ignored() -> bool {
    let shell = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
    shell.is_ok_and(|shell| shell.status.success())
}
