//! The global flags, and how to spell them again for another command.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::text;

/// The flags that every command takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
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
    /// Append a line for each request and each step [env: UNMOOR_LOG_FILE]
    #[arg(long, global = true, value_name = "FILE")]
    pub log_file: Option<PathBuf>,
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
    /// Set after a switch to an account that the profile's Terraform states do not describe.
    #[arg(skip)]
    pub ignores_states: bool,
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
            ("log-file", path(&self.log_file)),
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
