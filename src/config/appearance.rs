//! How the console looks, and what it remembers of that.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The terminal's background.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// Ask the terminal.
    #[default]
    Auto,
    Dark,
    Light,
}

/// Of a profile's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    Red,
    Yellow,
    Green,
    Cyan,
    Blue,
    Magenta,
}

/// Which panes a wide console shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Panes {
    pub hides_sidebar: bool,
    pub hides_detail: bool,
}

impl Panes {
    fn file(state_dir: &Path) -> PathBuf {
        state_dir.join("console.json")
    }

    /// A missing or damaged file gives the default, since one key sets it again.
    pub fn load(state_dir: &Path) -> Self {
        let text = super::read_text(&Self::file(state_dir)).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub fn save(self, state_dir: &Path) -> std::io::Result<()> {
        use std::os::unix::fs::DirBuilderExt;
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(state_dir)?;
        std::fs::write(Self::file(state_dir), serde_json::to_vec(&self)?)
    }
}
