//! The sandbox with the demo estate, and the environment that leads an ordinary client to it.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use super::Environment;
use crate::{
    model::{Error, text},
    providers::f5xc,
    sandbox::{Estate, Sandbox},
};

/// The demo's operations take seconds, so its polls and retries are this much quicker.
const TIME_SCALE: f64 = 0.25;
/// Whatever would lead a shell past the sandbox, to real credentials.
const UNSET: [&str; 7] = [
    "AKAMAI_HOST",
    "AKAMAI_CLIENT_TOKEN",
    "AKAMAI_CLIENT_SECRET",
    "AKAMAI_ACCESS_TOKEN",
    "AKAMAI_EDGERC_ACCOUNT_KEY",
    "AKAMAI_REQUEST_LIMIT",
    "UNMOOR_PROFILE",
];

/// Dropping it stops the sandbox.
pub struct DemoEnv {
    sandbox: Sandbox,
    dir: PathBuf,
    variables: Vec<(String, String)>,
}

impl DemoEnv {
    pub fn set(dir: &Path) -> Result<Self, Error> {
        Self::start(dir, TIME_SCALE, |_| {})
    }

    /// In real time, unless `UNMOOR_TIME_SCALE` speeds up both the vendors and their clients.
    pub fn harsh(dir: &Path) -> Result<Self, Error> {
        let scale = Environment::of_process().timing()?.seconds(1).as_secs_f64();
        Self::start(dir, scale, |estate| estate.make_harsh(scale))
    }

    fn start(dir: &Path, scale: f64, arrange: impl FnOnce(&mut Estate)) -> Result<Self, Error> {
        Self::try_start(dir, scale, arrange).map_err(|why| {
            Error::failed(format!("cannot start the sandbox in {}: {why:#}", dir.display()))
        })
    }

    fn try_start(
        dir: &Path,
        scale: f64,
        arrange: impl FnOnce(&mut Estate),
    ) -> anyhow::Result<Self> {
        let dir = std::path::absolute(dir)?;
        let mut estate = Estate::demo()?;
        arrange(&mut estate);
        let sandbox = Sandbox::start(estate)?;
        let mut variables = sandbox.environment(&dir)?;
        let config = dir.join("sandbox.toml");
        std::fs::write(&config, include_str!("../../assets/config.toml"))?;
        std::fs::write(
            dir.join("sandbox.tfstate"),
            include_str!("../../assets/terraform.tfstate"),
        )?;
        variables.extend([
            ("UNMOOR_CONFIG".into(), config.display().to_string()),
            ("UNMOOR_STATE_DIR".into(), dir.join("state").display().to_string()),
            ("UNMOOR_TIME_SCALE".into(), scale.to_string()),
        ]);
        Ok(Self { sandbox, dir, variables })
    }

    pub fn host(&self) -> String {
        self.sandbox.host()
    }

    /// Of the real environment it has only the theme.
    pub fn environment(&self) -> Environment {
        let theme = Environment::of_process().get("UNMOOR_THEME").unwrap_or_default().to_owned();
        let own = [("USER".into(), "you".into()), ("UNMOOR_THEME".into(), theme)];
        Environment::isolated(self.variables.iter().cloned().chain(own))
    }

    /// Writes `env` for a shell to source. It appears whole, so a script may wait for it.
    pub fn write_script(&self) -> Result<PathBuf, Error> {
        let path = self.dir.join("env");
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            writeln!(file, "unset {}", UNSET.join(" "))?;
            writeln!(file, "unset {}", f5xc::VARIABLES.concat().join(" "))?;
            for (name, value) in &self.variables {
                writeln!(file, "export {name}={}", text::shell_word(value))?;
            }
            file.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        write().map_err(|why| Error::failed(format!("cannot write {}: {why}", path.display())))?;
        Ok(path)
    }
}
