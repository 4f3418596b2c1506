//! Something that is wrong, with the evidence for it.

use std::fmt;

use serde::Serialize;

use super::{Address, Gap, Verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub address: Address,
    pub name: String,
    pub severity: Severity,
    /// The first line is the summary.
    pub evidence: Vec<String>,
    /// Only where removal is the cure.
    pub remedy: Option<Remedy>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remedy {
    pub action: Verb,
    pub address: Address,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Findings {
    /// Most severe first.
    pub findings: Vec<Finding>,
    /// What may be withholding further findings.
    pub gaps: Vec<Gap>,
    /// How many the profile marks as intended.
    pub hidden: usize,
}
