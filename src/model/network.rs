//! What is live on each network, and what is on its way there or off it.

use std::{fmt, ops::Index, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Error;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    Staging,
    Production,
}

impl Network {
    pub const BOTH: [Self; 2] = [Self::Staging, Self::Production];

    pub fn name(self) -> &'static str {
        match self {
            Self::Staging => "staging",
            Self::Production => "production",
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::BOTH.into_iter().find(|n| n.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::usage(format!("`{name}` is not `staging` or `production`")))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PerNetwork<T> {
    pub staging: T,
    pub production: T,
}

impl<T> PerNetwork<T> {
    pub fn from_fn(mut value: impl FnMut(Network) -> T) -> Self {
        Self { staging: value(Network::Staging), production: value(Network::Production) }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Network, &T)> {
        Network::BOTH.into_iter().map(|network| (network, &self[network]))
    }
}

impl<T> Index<Network> for PerNetwork<T> {
    type Output = T;

    fn index(&self, network: Network) -> &T {
        match network {
            Network::Staging => &self.staging,
            Network::Production => &self.production,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Live {
    /// A scan that is under way has not come to it yet.
    #[default]
    NotAsked,
    /// It could not be read; a gap says why.
    Unknown,
    Inactive,
    Active(Release),
}

/// The version that a network serves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Release {
    pub version: String,
    pub by: Option<String>,
    pub since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Activating,
    Deactivating,
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Activating => "activating",
            Self::Deactivating => "deactivating",
        })
    }
}

/// An operation that the vendor has taken and not finished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flight {
    /// `None` where the vendor does not say.
    pub direction: Option<Direction>,
    pub version: String,
    /// The vendor's own word.
    pub status: String,
    pub by: Option<String>,
    pub since: Option<Timestamp>,
}

impl fmt::Display for Flight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.direction {
            Some(direction) => write!(f, "{direction} {} ({})", self.version, self.status),
            None => write!(f, "activating or removing {} ({})", self.version, self.status),
        }
    }
}

/// An object on one network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Presence {
    pub live: Live,
    pub flight: Option<Flight>,
}

impl Presence {
    pub fn release(&self) -> Option<&Release> {
        match &self.live {
            Live::Active(release) => Some(release),
            _ => None,
        }
    }

    pub fn is_live_or_in_flight(&self) -> bool {
        self.release().is_some() || self.flight.is_some()
    }
}

/// The short form for a table: `2`, `2 → 3`, `2 → off`, `2 → ?`, `-` or `unknown`.
impl fmt::Display for Presence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.live {
            Live::NotAsked => "…",
            Live::Unknown => "unknown",
            Live::Inactive => "-",
            Live::Active(release) => &release.version,
        })?;
        let Some(flight) = &self.flight else { return Ok(()) };
        match flight.direction {
            Some(Direction::Activating) => write!(f, " → {}", flight.version),
            Some(Direction::Deactivating) => f.write_str(" → off"),
            None => f.write_str(" → ?"),
        }
    }
}
