//! Flags, the profile and the environment, settled into one value.

mod appearance;
mod compliance;
mod environment;
mod file;
mod flags;
mod protect;
mod reading;
mod request_limit;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub use appearance::{Colour, Panes, Theme};
use clap::ValueEnum;
pub use compliance::ComplianceRecord;
pub use environment::Environment;
pub use file::{F5xcProfile, GardenerProfile, Profile};
pub use flags::Flags;
pub use protect::Protection;
pub use reading::{check_length, is_present, read_text};
pub use request_limit::RequestLimit;

use crate::model::{Catalog, Error, Timing};

/// A flag beats the profile, which beats the environment, which beats a default file.
pub struct Settings {
    pub flags: Flags,
    pub environment: Environment,
    pub config_file: Option<PathBuf>,
    pub profile_name: Option<String>,
    pub profile: Profile,
    pub protection: Protection,
    pub state_dir: PathBuf,
    pub timing: Timing,
    pub theme: Theme,
}

fn config_file(flags: &Flags, environment: &Environment) -> Option<PathBuf> {
    let named_file = flags.config.clone().or_else(|| environment.path("UNMOOR_CONFIG"));
    let default_file = environment.config_dir().map(|dir| dir.join("config.toml"));
    named_file.or(default_file.filter(|path| is_present(path)))
}

impl Settings {
    pub fn load(flags: Flags, environment: Environment, catalog: Catalog) -> Result<Self, Error> {
        let config_file = config_file(&flags, &environment);
        let wanted = flags.profile.as_deref().or(environment.get("UNMOOR_PROFILE"));
        let chosen = file::load(config_file.as_deref(), wanted, catalog)?;

        let state_dir = (flags.state_dir.clone())
            .or_else(|| environment.path("UNMOOR_STATE_DIR"))
            .or_else(|| environment.state_dir())
            .ok_or_else(|| {
                Error::usage(
                    "there is no home directory for runs; set UNMOOR_STATE_DIR (--state-dir)",
                )
            })?;
        let timing = environment.timing()?;
        let theme = match environment.get("UNMOOR_THEME") {
            Some(name) => Theme::from_str(name, true)
                .map_err(|_| Error::usage("UNMOOR_THEME must be dark, light or auto"))?,
            None => chosen.theme,
        };
        Ok(Self {
            flags,
            environment,
            config_file,
            profile_name: chosen.name,
            profile: chosen.profile,
            protection: chosen.protection,
            state_dir,
            timing,
            theme,
        })
    }

    /// Every profile. None if the file is wrong, or is a pipe and so cannot be read again.
    pub fn profiles(flags: &Flags, environment: &Environment) -> BTreeMap<String, Profile> {
        let file = config_file(flags, environment).filter(|file| file.is_file());
        file.and_then(|file| file::profiles(&file)).unwrap_or_default()
    }

    /// The Terraform states. A relative path in a profile starts from the file that it is in.
    pub fn states(&self) -> Vec<PathBuf> {
        if !self.flags.tfstate.is_empty() || self.flags.ignores_states {
            return self.flags.tfstate.clone();
        }
        let base = self.config_file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        self.profile.tfstate.iter().map(|path| base.join(self.environment.expand(path))).collect()
    }

    /// Where a user's processes share a pace, best first. It is not beside the runs unless there
    /// is no home, since two processes may keep those in different places.
    pub fn pace_files(&self, name: &str) -> Vec<PathBuf> {
        let dirs = self.environment.state_dir().into_iter().chain([self.state_dir.clone()]);
        dirs.map(|dir| dir.join("pace").join(name)).collect()
    }

    pub fn is_read_only(&self) -> bool {
        self.flags.read_only || self.profile.read_only
    }
}
