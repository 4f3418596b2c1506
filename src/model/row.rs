//! The compact form of an object that scans stream and tables show.

use std::{borrow::Cow, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Address, Live, Network, PerNetwork, Presence, Replacement, Subject, text};

/// How a state should strike the eye. Front ends pair it with a word or a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tone {
    Quiet,
    Good,
    Busy,
    Doubtful,
    Bad,
}

/// What a row tells the rules, beyond its label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sign {
    /// Its latest operation failed, and none has followed.
    Failed(Box<str>),
    /// An operation is under way, and has shown no progress since then.
    Busy { what: Box<str>, since: Timestamp },
    /// Its deletion is confirmed and has not begun.
    Armed(Box<str>),
    /// It is being deleted.
    Leaving,
    /// Its name stands for another, in lower case and without a final dot.
    Alias(Box<str>),
    /// What a `replace` of it would overwrite.
    Holds(Box<Replacement>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub label: Cow<'static, str>,
    pub tone: Tone,
    is_fixed: bool,
    /// Not saved: no rule reads a saved row, and a vendor's error text may quote anything.
    #[serde(skip)]
    signs: Box<[Sign]>,
}

impl State {
    pub fn new(label: impl Into<Cow<'static, str>>, tone: Tone) -> Self {
        Self { label: label.into(), tone, is_fixed: false, signs: Box::default() }
    }

    pub fn with(self, signs: impl IntoIterator<Item = Sign>) -> Self {
        Self { signs: signs.into_iter().collect(), ..self }
    }

    /// The state of an object that the vendor made and maintains.
    pub fn fixed(label: &'static str) -> Self {
        Self { is_fixed: true, ..Self::new(label, Tone::Quiet) }
    }

    /// One word for an object's presence on the given networks.
    pub fn of<'a>(presences: impl IntoIterator<Item = &'a Presence>) -> Self {
        let presences: Vec<_> = presences.into_iter().collect();
        let any = |live: Live| presences.iter().any(|presence| presence.live == live);
        if let Some(flight) = presences.iter().rev().find_map(|presence| presence.flight.as_ref()) {
            Self::new(
                flight.direction.map_or_else(|| "pending".to_owned(), |way| way.to_string()),
                Tone::Busy,
            )
        } else if presences.iter().any(|presence| presence.release().is_some()) {
            Self::new("active", Tone::Good)
        } else if any(Live::Unknown) {
            Self::new("unknown", Tone::Doubtful)
        } else if any(Live::NotAsked) {
            Self::new("reading", Tone::Quiet)
        } else {
            Self::new("inactive", Tone::Quiet)
        }
    }
}

/// A value that knows how to sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cell {
    Empty,
    Number(i64),
    Time(Timestamp),
    Text(Box<str>),
}

impl Cell {
    pub fn text(text: impl fmt::Display) -> Self {
        Self::Text(text.to_string().into())
    }

    pub fn maybe(text: Option<impl fmt::Display>) -> Self {
        text.map_or(Self::Empty, Self::text)
    }

    pub fn time(at: Option<Timestamp>) -> Self {
        at.map_or(Self::Empty, Self::Time)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("-"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Time(at) => f.write_str(&text::moment(*at)),
            Self::Text(text) => f.write_str(text),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub address: Address,
    pub name: Box<str>,
    pub state: State,
    /// Only for kinds with networks.
    pub networks: Option<Box<PerNetwork<Presence>>>,
    /// The values of the kind's own columns.
    pub cells: Box<[Cell]>,
}

impl Row {
    pub fn subject(&self) -> Subject {
        Subject::new(self.address.clone(), &*self.name)
    }

    /// `None` for a kind that takes no `replace`, and for a row saved by an earlier session.
    pub fn contents(&self) -> Option<&Replacement> {
        self.signs().iter().find_map(|sign| match sign {
            Sign::Holds(contents) => Some(&**contents),
            _ => None,
        })
    }

    /// Whether it is built in or generated, so that no change is offered and no rule fires on it.
    pub fn is_fixed(&self) -> bool {
        self.state.is_fixed
    }

    /// Whether a scan has listed it and not yet read its networks.
    pub fn is_partial(&self) -> bool {
        self.presences().any(|(_, presence)| presence.live == Live::NotAsked)
    }

    pub fn signs(&self) -> &[Sign] {
        &self.state.signs
    }

    pub fn presence(&self, network: Network) -> Option<&Presence> {
        self.networks.as_ref().map(|networks| &networks[network])
    }

    pub fn presences(&self) -> impl Iterator<Item = (Network, &Presence)> {
        self.networks.iter().flat_map(|networks| networks.iter())
    }
}
