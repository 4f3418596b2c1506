//! How many requests a second a vendor is sent.

use std::str::FromStr;

use serde::Deserialize;

const EXPECTED: &str = "invalid type, expected requests a second, from 0.1 up, or 0 for no limit";

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct RequestLimit(f64);

impl RequestLimit {
    /// `None` for no limit.
    pub fn per_second(self) -> Option<f64> {
        (self.0 > 0.0).then_some(self.0)
    }
}

impl Default for RequestLimit {
    fn default() -> Self {
        Self(5.0)
    }
}

impl TryFrom<f64> for RequestLimit {
    type Error = &'static str;

    fn try_from(limit: f64) -> Result<Self, Self::Error> {
        let is_usable = limit == 0.0 || limit.is_finite() && limit >= 0.1;
        if is_usable { Ok(Self(limit)) } else { Err(EXPECTED) }
    }
}

impl FromStr for RequestLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let limit = text.parse::<f64>().ok().and_then(|limit| limit.try_into().ok());
        limit.ok_or("give requests a second, from 0.1 up, or 0 for no limit")
    }
}
