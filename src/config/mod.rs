//! Flags, the profile and the environment, settled into one value.

mod environment;
mod file;
mod protect;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

pub use environment::Environment;
pub use file::{AkamaiProfile, F5xcProfile, GardenerProfile, Profile};
pub use protect::Protection;

use crate::model::{Catalog, Error, Timing, text};

const TEXT_LIMIT_MIB: u64 = 128;

/// The flags that every command takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Flags {
    /// Refuse every change
    #[arg(long, global = true)]
    pub read_only: bool,
    /// The profile in config.toml to use
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// The configuration file
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where runs and their backups are kept
    #[arg(long, global = true, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
    /// A Terraform state, a folder of them, or - for standard input; repeatable
    #[arg(long, global = true, value_name = "PATH")]
    pub tfstate: Vec<PathBuf>,
    /// Akamai's credentials file [default: ~/.edgerc]
    #[arg(long, global = true, value_name = "FILE")]
    pub edgerc: Option<PathBuf>,
    /// The section of that file [default: default]
    #[arg(long, global = true, value_name = "NAME")]
    pub section: Option<String>,
    /// Akamai's account switch key
    #[arg(long, global = true, value_name = "KEY")]
    pub account_key: Option<String>,
    /// The garden cluster's kubeconfig [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The context in it [default: its current context]
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
}

impl Flags {
    /// A command to paste that reaches the same runs and accounts, from any folder.
    pub fn command(&self, verb: &str, argument: &str) -> String {
        let path = |path: &Option<PathBuf>| {
            let path = path.as_ref()?;
            Some(std::path::absolute(path).as_ref().unwrap_or(path).to_string_lossy().into_owned())
        };
        let flags = [
            ("profile", self.profile.clone()),
            ("config", path(&self.config)),
            ("state-dir", path(&self.state_dir)),
            ("edgerc", path(&self.edgerc)),
            ("section", self.section.clone()),
            ("account-key", self.account_key.clone()),
            ("kubeconfig", path(&self.kubeconfig)),
            ("context", self.context.clone()),
        ];
        let given = flags
            .into_iter()
            .chain(
                self.tfstate
                    .iter()
                    .filter(|it| *it != Path::new("-"))
                    .map(|it| ("tfstate", path(&Some(it.clone())))),
            )
            .filter_map(|(flag, value)| Some(format!(" --{flag} {}", text::shell_word(&value?))));
        format!("unmoor {verb} {}{}", text::shell_word(argument), given.collect::<String>())
    }
}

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
}

impl Settings {
    pub fn load(flags: Flags, environment: Environment, catalog: Catalog) -> Result<Self, Error> {
        let named_file = flags.config.clone().or_else(|| environment.path("UNMOOR_CONFIG"));
        let default_file = environment.config_dir().map(|dir| dir.join("config.toml"));
        let config_file = named_file.or(default_file.filter(|path| is_present(path)));
        let wanted = flags.profile.as_deref().or(environment.get("UNMOOR_PROFILE"));
        let chosen = file::load(config_file.as_deref(), wanted, catalog)?;

        let state_dir = (flags.state_dir.clone())
            .or_else(|| environment.path("UNMOOR_STATE_DIR"))
            .or_else(|| environment.state_dir())
            .ok_or_else(|| Error::usage("there is no home directory for runs; pass --state-dir"))?;
        let timing = match environment.get("UNMOOR_TIME_SCALE") {
            None => Timing::default(),
            Some(scale) => scale.parse().ok().and_then(Timing::scaled).ok_or_else(|| {
                Error::usage("UNMOOR_TIME_SCALE must be above 0 and at most 1; unset it for real time")
            })?,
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
        })
    }

    /// The Terraform states. A relative path in a profile starts from the file that it is in.
    pub fn states(&self) -> Vec<PathBuf> {
        if !self.flags.tfstate.is_empty() {
            return self.flags.tfstate.clone();
        }
        let base = self.config_file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        self.profile.tfstate.iter().map(|path| base.join(self.environment.expand(path))).collect()
    }

    pub fn is_read_only(&self) -> bool {
        self.flags.read_only || self.profile.read_only
    }
}

/// A dangling link or an unreadable file counts, so that it is reported and not passed over.
pub fn is_present(path: &Path) -> bool {
    !path.symlink_metadata().is_err_and(|why| why.kind() == std::io::ErrorKind::NotFound)
}

/// A text file as people save it: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take((TEXT_LIMIT_MIB << 20) + 1).read_to_end(&mut bytes));
    let length = read.map_err(|why| {
        Error::failed(format!("cannot read {}: {why}; check the path and its permissions", path.display()))
    })?;
    check_length(path, length as u64)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn check_length(path: &Path, length: u64) -> Result<(), Error> {
    if length > TEXT_LIMIT_MIB << 20 {
        let path = path.display();
        return Err(Error::failed(format!(
            "{path} is over the limit of {TEXT_LIMIT_MIB} MiB; check the path"
        )));
    }
    Ok(())
}
