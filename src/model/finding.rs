//! Something that is wrong, with the evidence for it.

use std::fmt;

use serde::Serialize;

use super::{Address, Gap, Traffic, Verb};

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
    /// When it went live and who put it there, if it is an activation.
    pub since: Option<jiff::Timestamp>,
    pub by: Option<String>,
    pub group: Option<String>,
    /// `None` until it has been asked for.
    pub traffic: Option<Traffic>,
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
    /// The gaps in kinds that need a grant of their own. They change no exit code.
    #[serde(skip)]
    pub optional_gaps: Vec<Gap>,
    /// How many the profile marks as intended.
    pub hidden: usize,
}

impl Findings {
    /// With each object's findings together, in the place of its most severe one.
    pub fn by_object(&self) -> Vec<&Finding> {
        let mut places = std::collections::HashMap::new();
        for (place, finding) in self.findings.iter().enumerate() {
            places.entry(finding.address.object()).or_insert(place);
        }
        let mut findings = Vec::from_iter(&self.findings);
        findings.sort_by_cached_key(|finding| places.get(&finding.address.object()).copied());
        findings
    }
}
