//! What a search looks through, and when a term matches.

use std::{
    net::{IpAddr, SocketAddr},
    sync::LazyLock,
};

use ipnet::IpNet;
use regex::Regex;

use super::{Cell, Error, Export, Found, Gap, Provider, Row, Scope, Subject};

/// Whatever looks like an IPv4 or IPv6 address, with or without a prefix length.
static ADDRESSES: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u)
        (?: \b \d{1,3} (?: \.\d{1,3} ){3} \b
          | (?: \b [[:xdigit:]]{1,4} | : ) (?: : [[:xdigit:]]{0,4} ){1,7}
        ) (?: / \d{1,3} \b )?",
    )
});

/// One word of a search or a filter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// It matches an address or a network that overlaps it, and never a part of one's digits.
    Network(IpNet),
    /// In lower case.
    Text(String),
}

fn network(word: &str) -> Option<IpNet> {
    word.parse().or_else(|_| word.parse::<IpAddr>().map(IpNet::from)).ok()
}

impl Term {
    pub fn new(word: &str) -> Self {
        // A name is pasted with its final dot as often as without.
        let name = word.strip_suffix('.').filter(|it| it.contains('.'));
        let word = name.filter(|it| it.ends_with(char::is_alphabetic)).unwrap_or(word);
        let without_port = || word.parse::<SocketAddr>().ok().map(|it| it.ip().into());
        let network = network(word).or_else(without_port);
        network.map_or_else(|| Self::Text(word.to_lowercase()), Self::Network)
    }

    /// Refuses a query with a mistyped network, which would otherwise seem to match nothing.
    pub fn check(query: &str) -> Result<(), Error> {
        let is_mistyped = |word: &&str| {
            word.split_once('/').is_some_and(|(address, length)| {
                address.parse::<IpAddr>().is_ok() && length.parse::<u32>().is_ok()
            }) && network(word).is_none()
        };
        query.split_whitespace().find(is_mistyped).map_or(Ok(()), |word| {
            Err(Error::usage(format!(
                "{word} is not a network; a prefix is at most /32, or /128 for IPv6"
            )))
        })
    }

    /// As `matches`, but text must be all of `text`.
    pub fn equals(&self, text: &str) -> bool {
        match self {
            Self::Text(needle) => text == needle,
            Self::Network(_) => self.matches(text),
        }
    }

    /// As `matches`, but not from the middle of a word, and not a part of a number: `active` is
    /// not found in `inactive`, nor `60` in `3600`, nor `4.0` in `1.4.0`.
    pub fn matches_word(&self, text: &str) -> bool {
        let Self::Text(needle) = self else { return self.matches(text) };
        let is_digit = |it: char| it.is_ascii_digit();
        text.match_indices(needle).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + needle.len()..]);
            let splits_word =
                needle.starts_with(char::is_alphabetic) && before.ends_with(char::is_alphabetic);
            let splits_number = needle.starts_with(is_digit)
                && before.trim_end_matches('.').ends_with(is_digit)
                || needle.ends_with(is_digit) && after.starts_with(is_digit);
            !splits_word && !splits_number
        })
    }

    /// `text` is in lower case.
    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Text(needle) => text.contains(needle),
            Self::Network(wanted) => {
                let words = ADDRESSES.iter().flat_map(|regex| regex.find_iter(text));
                // What follows the slash may be a URL's path.
                let mut found = words.filter_map(|word| {
                    network(word.as_str()).or_else(|| network(word.as_str().split('/').next()?))
                });
                found.any(|found| wanted.contains(&found) || found.contains(wanted))
            }
        }
    }
}

/// A piece of text in an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub object: Subject,
    /// Such as `name`, or `version 3, rule 2`.
    pub place: String,
    pub text: String,
}

impl Passage {
    pub fn new(object: &Subject, place: impl Into<String>, text: impl Into<String>) -> Self {
        Self { object: object.clone(), place: place.into(), text: text.into() }
    }

    pub fn export<'a>(passages: impl IntoIterator<Item = &'a Self>) -> Export {
        let mut export = Export::new(["address", "name", "where", "text"]);
        for Self { object, place, text } in passages {
            let cells = [object.address.as_str(), &object.name, place, text];
            export.rows.push(cells.map(Cell::text).into());
        }
        export
    }
}

/// All that a search looks through.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub passages: Vec<Passage>,
    pub gaps: Vec<Gap>,
}

impl Corpus {
    /// The names and the data that a scan gives.
    pub async fn of_scan<P: Provider + ?Sized>(provider: &P, scope: &Scope) -> Self {
        let (sender, scanned) = std::sync::mpsc::channel();
        provider.scan(scope, &|found| drop(sender.send(found))).await;
        let mut corpus = Self::default();
        for found in scanned.try_iter() {
            match found {
                Found::Rows(rows) => corpus.add_rows(&rows),
                // What is unknown about a listed object's state hides no name.
                Found::Gap(gap) if gap.about.is_some() => {}
                Found::Gap(gap) => corpus.gaps.push(gap),
            }
        }
        corpus
    }

    fn add_rows(&mut self, rows: &[Row]) {
        for row in rows {
            let object = row.subject();
            self.add_name(&object);
            for contents in row.contents().iter() {
                let place = format!("{} data", contents.r#type);
                let values = contents.values.iter();
                self.passages.extend(values.map(|value| Passage::new(&object, &place, value)));
            }
        }
    }

    pub fn add_name(&mut self, object: &Subject) {
        self.passages.push(Passage::new(object, "name", &object.name));
    }

    /// The passages in which every word of the query is found.
    pub fn search(&self, query: &str) -> Vec<&Passage> {
        let terms: Vec<_> = query.split_whitespace().map(Term::new).collect();
        let is_match = |passage: &&Passage| {
            let text = passage.text.to_lowercase();
            terms.iter().all(|term| term.matches(&text))
        };
        let mut found: Vec<_> = self.passages.iter().filter(is_match).collect();
        found.sort_by_key(|passage| &passage.object.address);
        // A scan may send a row twice.
        let mut seen = std::collections::HashSet::new();
        found.retain(|it| seen.insert((&it.object.address, &it.place, &it.text)));
        found
    }
}
