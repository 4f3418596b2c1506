//! What a rollback's plan read: the change that it takes back, and the versions to choose from.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Address, History, Network, Subject, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rollback {
    pub object: Subject,
    pub network: Network,
    /// What is live, and so is taken back.
    pub live: Option<Stint>,
    /// `None` until there is a version to go to.
    pub to: Option<String>,
    /// The other versions: those that were live there, latest first, and then the rest.
    pub others: Vec<Stint>,
    /// The hostnames whose visitors get the other version. `None` if they could not be read.
    pub hostnames: Option<BTreeSet<ServedName>>,
    /// The `Pragma` value with which the edge says what it serves, and the header that says so.
    pub debug_header: Option<(String, String)>,
    /// What the other version does not serve.
    #[serde(skip)]
    pub drops: Vec<ServedName>,
    /// What only the other version uses.
    #[serde(skip)]
    pub regains: Vec<Address>,
}

/// A hostname and its edge hostname, in lower case and without a final dot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ServedName {
    /// It may begin with `*.`.
    pub name: String,
    pub edge: Option<String>,
}

impl ServedName {
    /// Whether it is that name, or the wildcard over it.
    pub fn covers(&self, name: &str) -> bool {
        let parent = name.split_once('.').map(|(_, parent)| parent);
        self.name == name || self.name.strip_prefix("*.").is_some_and(|own| Some(own) == parent)
    }
}

/// A version, and the last time that it was live on a network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stint {
    pub version: String,
    pub was_live: bool,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub by: Option<String>,
    /// Who last edited the version, and need not have activated it.
    pub edited_by: Option<String>,
    pub note: Option<String>,
}

impl History {
    /// The last stint of each version that has been live there, latest first.
    pub fn stints(&self, network: Network) -> Vec<Stint> {
        let mut stints: Vec<Stint> = Vec::new();
        let mut until = None;
        for operation in self.on(network).filter(|it| it.phase.took_effect()) {
            let version = operation.version.to_string();
            if operation.activates() && stints.iter().all(|later| later.version != version) {
                stints.push(Stint {
                    version,
                    was_live: true,
                    since: operation.at,
                    until,
                    by: operation.by.clone(),
                    edited_by: None,
                    note: operation.note.clone().filter(|note| !note.is_empty()),
                });
            }
            until = operation.at;
        }
        stints
    }
}

impl Rollback {
    /// `version 3 on production, activated by ann at 2025-01-02 03:04 UTC (Faster queue)`.
    pub fn taken_back(&self) -> Option<String> {
        let Stint { version, since, by, edited_by, note, .. } = self.live.as_ref()?;
        let by = by.as_deref().unwrap_or("somebody whom the vendor does not name");
        let mut said = format!("version {version} on {}, activated by {by}", self.network);
        said.extend(since.map(|at| format!(" at {}", text::moment(at))));
        said.extend(edited_by.iter().map(|editor| format!(", edited by {editor}")));
        said.extend(note.iter().map(|note| format!(" ({note})")));
        Some(said)
    }

    pub fn affected(&self) -> String {
        match &self.hostnames {
            None => "unknown, since they could not be read".into(),
            Some(all) if all.is_empty() => "none that can be seen".into(),
            Some(all) => text::list(all.iter().map(|served| &served.name)),
        }
    }

    /// A command that shows which version the edge serves, unless its debug headers are stripped.
    pub fn curl(&self) -> Option<String> {
        let (pragma, header) = self.debug_header.as_ref()?;
        let mut hostnames = self.hostnames.iter().flatten();
        let ServedName { name, edge } = hostnames.find(|it| !it.name.starts_with('*'))?;
        let mut words = Vec::from(["curl", "-s", "-o", "/dev/null", "-D", "-"].map(String::from));
        if self.network == Network::Staging {
            let edge = edge.as_ref()?.strip_suffix(".net")?;
            words.extend(["--connect-to".into(), format!("::{edge}-staging.net:")]);
        }
        words.extend(["-H".into(), format!("Pragma: {pragma}"), format!("https://{name}/")]);
        let words: Vec<_> = words.iter().map(|word| text::shell_word(word)).collect();
        Some(format!("{} | grep -i {}", words.join(" "), text::shell_word(header)))
    }
}
