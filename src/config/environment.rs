//! The variables and directories of the process, as a value that a demo or a test can replace.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use directories::{BaseDirs, ProjectDirs};

use crate::model::{Error, Timing};

#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    home: Option<PathBuf>,
    project: Option<ProjectDirs>,
    is_isolated: bool,
}

impl Environment {
    pub fn of_process() -> Self {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self {
            variables: std::env::vars_os()
                .map(|(name, value)| (lossy(name), lossy(value)))
                .collect(),
            home: BaseDirs::new().map(|dirs| dirs.home_dir().to_owned()),
            project: ProjectDirs::from("", "", "unmoor"),
            is_isolated: false,
        }
    }

    /// Only these variables, and no home directory to find credentials or runs in.
    pub fn isolated(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { variables: variables.into_iter().collect(), is_isolated: true, ..Self::default() }
    }

    pub fn with_home(self, home: PathBuf) -> Self {
        Self { home: Some(home), ..self }
    }

    /// Whether a child process would get another environment than this.
    pub fn is_isolated(&self) -> bool {
        self.is_isolated
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// For a password, whose spaces count.
    pub fn verbatim(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.expand(Path::new(path)))
    }

    pub fn in_home(&self, name: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(name))
    }

    /// Resolves a leading `~`.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }

    pub fn user(&self) -> &str {
        ["USER", "LOGNAME", "USERNAME"]
            .iter()
            .find_map(|name| self.get(name))
            .unwrap_or("an unnamed user")
    }

    pub fn timing(&self) -> Result<Timing, Error> {
        let Some(scale) = self.get("UNMOOR_TIME_SCALE") else { return Ok(Timing::default()) };
        scale.parse().ok().and_then(Timing::scaled).ok_or_else(|| {
            Error::usage("UNMOOR_TIME_SCALE must be above 0 and at most 1; unset it for real time")
        })
    }

    pub(super) fn config_dir(&self) -> Option<&Path> {
        self.project.as_ref().map(ProjectDirs::config_dir)
    }

    pub(super) fn state_dir(&self) -> Option<PathBuf> {
        self.project
            .as_ref()
            .map(|dirs| dirs.state_dir().unwrap_or(dirs.data_local_dir()).to_owned())
    }
}
