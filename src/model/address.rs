//! The one string that names an object on screen, in arguments, in JSON and in protect rules.

use std::{borrow::Cow, fmt, str::FromStr, sync::Arc};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::{Error, Network, text};

/// The prefix of an object's presence on one network, such as `activation/edgeworker/42/staging`.
pub const ACTIVATION: &str = "activation";

/// `prefix/segment/...`. Slashes, percent signs and unprintable characters inside a segment are
/// percent-encoded, so an address is always safe to print.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(Arc<str>);

impl Address {
    pub fn new<S: AsRef<str>>(prefix: &str, segments: impl IntoIterator<Item = S>) -> Self {
        let mut address = encode(prefix);
        for segment in segments {
            address.push('/');
            address.push_str(&encode(segment.as_ref()));
        }
        Self(address.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn prefix(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    /// The decoded segments after the prefix.
    pub fn segments(&self) -> Vec<String> {
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        self.0.split('/').skip(1).map(decode).collect()
    }

    /// The address of this object's activation on a network.
    pub fn on(&self, network: Network) -> Self {
        Self(format!("{ACTIVATION}/{self}/{network}").into())
    }

    /// The object and the network, if this is an activation's address.
    pub fn as_activation(&self) -> Option<(Self, Network)> {
        let rest = self.0.strip_prefix(ACTIVATION)?.strip_prefix('/')?;
        let (object, network) = rest.rsplit_once('/')?;
        Some((Self(object.into()), network.parse().ok()?))
    }

    /// The object behind an activation's address; any other address is its own object.
    pub fn object(&self) -> Self {
        self.as_activation().map_or_else(|| self.clone(), |(object, _)| object)
    }

    /// The address as one word of a shell command.
    pub fn quoted(&self) -> Cow<'_, str> {
        text::shell_word(&self.0)
    }
}

/// An all-digit segment is always an id, so that a script which names a deleted id never hits an
/// object that has those digits as its name.
pub fn as_id(segment: &str) -> Option<u64> {
    segment.parse().ok().filter(|_| segment.bytes().all(|byte| byte.is_ascii_digit()))
}

fn encode(segment: &str) -> String {
    let mut encoded = String::with_capacity(segment.len());
    for c in segment.chars() {
        if c == '/' || c == '%' || text::is_unprintable(c) {
            encoded.extend(utf8_percent_encode(c.encode_utf8(&mut [0; 4]), NON_ALPHANUMERIC));
        } else {
            encoded.push(c);
        }
    }
    encoded
}

fn decode(segment: &str) -> Result<Cow<'_, str>, &'static str> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if segment.is_empty() {
        Err("it has an empty part; remove the stray `/`")
    } else if !segment.split('%').skip(1).all(is_escape) {
        Err("a `%` must begin an escape; write a literal one as `%25`")
    } else {
        let decoded = percent_decode_str(segment).decode_utf8();
        decoded.map_err(|_| "its `%` escapes are not UTF-8; write a literal `%` as `%25`")
    }
}

impl FromStr for Address {
    type Err = Error;

    /// Checks the syntax only; [`super::Catalog::parse`] also checks the kind's grammar.
    fn from_str(input: &str) -> Result<Self, Error> {
        let wrong = |why| Error::usage(format!("`{input}` is not an address: {why}"));
        let parts: Result<Vec<_>, _> = input.split('/').map(decode).collect();
        match parts.map_err(wrong)?.as_slice() {
            [prefix, segments @ ..] if !segments.is_empty() => Ok(Self::new(prefix, segments)),
            _ => {
                Err(wrong("write the kind, a `/`, and the id or name, as `unmoor list` prints it"))
            }
        }
    }
}

impl TryFrom<String> for Address {
    type Error = Error;

    fn try_from(input: String) -> Result<Self, Error> {
        input.parse()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// An object together with the name that people know it by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub address: Address,
    pub name: String,
}

impl Subject {
    pub fn new(address: Address, name: impl Into<String>) -> Self {
        Self { address, name: name.into() }
    }

    /// The address by id and, if it differs, by name. A protect rule may use either.
    pub fn spellings(&self) -> Vec<Address> {
        let mut segments = self.address.segments();
        let id = segments.pop();
        if self.name.is_empty() || id.as_ref() == Some(&self.name) {
            return vec![self.address.clone()];
        }
        segments.push(self.name.clone());
        vec![self.address.clone(), Address::new(self.address.prefix(), segments)]
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() || self.address.segments().contains(&self.name) {
            write!(f, "{}", self.address)
        } else {
            write!(f, "{} ({})", self.name, self.address)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_segments_survive_printing(segments in prop::collection::vec("(?s).{1,12}", 1..4)) {
            let address = Address::new("thing", &segments);
            prop_assert!(!address.as_str().chars().any(text::is_unprintable));
            prop_assert_eq!(address.as_str().parse::<Address>().unwrap().segments(), segments);
        }
    }

    #[test]
    fn an_activation_wraps_its_object() {
        let object = Address::new("cloudlet", ["shared", "12"]);
        let activation = object.on(Network::Production);
        assert_eq!(activation.as_str(), "activation/cloudlet/shared/12/production");
        assert_eq!(activation.as_activation(), Some((object.clone(), Network::Production)));
        assert_eq!(object.as_activation(), None);
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for input in ["", "42", "thing/", "/42", "thing//1", "thing/5%", "thing/%zz", "thing/%ff"] {
            assert!(input.parse::<Address>().is_err(), "{input}");
        }
    }
}
