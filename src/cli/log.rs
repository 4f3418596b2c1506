//! `--log-file`: a line for each request and each step.

use std::{fs::File, os::unix::fs::OpenOptionsExt, sync::Arc};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::{
    app::{Environment, Flags},
    model::Error,
};

pub fn start(flags: &Flags) -> Result<(), Error> {
    let path = flags.log_file.clone().or_else(|| Environment::of_process().path("UNMOOR_LOG_FILE"));
    let Some(path) = &path else { return Ok(()) };
    let file = File::options().append(true).create(true).mode(0o600).open(path).map_err(|why| {
        Error::failed(format!("cannot write the log {}: {why}; name another file", path.display()))
    })?;
    // A full disk must not scribble over the console.
    let lines = fmt::layer().with_writer(Arc::new(file)).with_target(false);
    let lines = lines.log_internal_errors(false);
    // Libraries trace headers and bodies, which hold secrets.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    let subscriber = tracing_subscriber::registry().with(lines).with(ours);
    tracing::subscriber::set_global_default(subscriber)
        .map_err(|why| Error::failed(format!("cannot start the log: {why}")))
}
