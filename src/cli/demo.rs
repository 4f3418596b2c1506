//! `demo` and `sandbox`.

use std::path::Path;

use super::{Exit, Format, Text, args::Operation, signals};
use crate::{
    app::{App, DemoEnv, Flags},
    console::Launch,
    model::{Error, text},
};

pub async fn run(
    flags: Flags,
    goto: Option<String>,
    operation: Option<Operation>,
    format: Format,
) -> Result<Exit, Error> {
    let harmless = Flags {
        read_only: flags.read_only,
        tfstate: flags.tfstate.clone(),
        log_file: flags.log_file.clone(),
        ..Flags::default()
    };
    if flags != harmless {
        Text::of(
            "The demo has its own credentials, configuration and runs; the flags for those are ignored.",
        )
        .warn();
    }
    let dir = tempfile::Builder::new().prefix("unmoor-demo-").tempdir();
    let dir = dir.map_err(|why| {
        Error::failed(format!("cannot make a folder for the demo: {why}; check TMPDIR"))
    })?;
    let demo_env = DemoEnv::set(dir.path())?;
    let environment = demo_env.environment();
    match (goto, operation) {
        (goto, None) => {
            let launch = Launch { goto, demo: true, flags: harmless, environment };
            Ok(super::open_console(launch).await?.unwrap_or(Exit::Done))
        }
        (None, Some(operation)) => {
            let app = App::open(harmless, environment)?;
            let exit = super::operate(&app, operation, format).await?;
            if matches!(exit, Exit::Unfinished | Exit::NeedsPerson) {
                Text::of("This run ends with the demo. To try resuming one, use `unmoor sandbox`.")
                    .warn();
            }
            Ok(exit)
        }
        (Some(goto), Some(_)) => {
            Err(Error::usage(format!("`{goto}` cannot come before a command")))
        }
    }
}

pub async fn serve(dir: &Path, harsh: bool) -> Result<Exit, Error> {
    let stop = signals::interrupt()?;
    let demo_env = if harsh { DemoEnv::harsh(dir)? } else { DemoEnv::set(dir)? };
    let script = demo_env.write_script()?;
    let mut text = Text::of(format_args!(
        "The sandbox is serving https://{}. In another shell:",
        demo_env.host()
    ));
    text.line(format_args!("  . {}", text::shell_word(&script.to_string_lossy())));
    text.print()?;
    stop.cancelled().await;
    // It would point a shell at a port that anybody may take next.
    std::fs::remove_file(script).ok();
    Ok(Exit::Done)
}
