//! Two versions of one object, file by file.

use super::{Network, text};

/// One file of one version, made fit for a screen by its provider.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionFile {
    pub name: String,
    pub content: FileText,
    /// Of the file as it is, so that a change shows even where its text may not. Never displayed.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileText {
    /// With any secret in it masked.
    Text(String),
    /// Why it is not shown: `it is not text`.
    Withheld(&'static str),
}

impl VersionFile {
    pub fn new(name: impl Into<String>, original: &[u8], content: FileText) -> Self {
        Self { name: name.into(), content, digest: text::sha256(original) }
    }

    /// A document that holds no secret, one member a line.
    pub fn json(name: impl Into<String>, document: &serde_json::Value) -> Self {
        let text = format!("{document:#}\n");
        Self::new(name, text.as_bytes(), FileText::Text(text.clone()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// Every version that could be compared, oldest first.
    pub versions: Vec<Edition>,
    pub old: Edition,
    pub new: Edition,
    /// Only the files that differ.
    pub changes: Vec<FileChange>,
    pub unchanged: usize,
}

/// A version, and where it is live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edition {
    pub version: String,
    pub live_on: Vec<Network>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub name: String,
    /// What happened to it, and why no lines follow if none do.
    pub summary: String,
    /// The runs of changed lines, each with some context.
    pub hunks: Vec<Vec<ChangedLine>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedLine {
    /// Its number in the old version; an added line has none.
    pub old: Option<usize>,
    /// Its number in the new version; a removed line has none.
    pub new: Option<usize>,
    pub text: String,
}
