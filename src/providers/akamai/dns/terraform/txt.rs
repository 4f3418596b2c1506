//! How Akamai's Terraform provider, since 5.5.0, turns a TXT `target` entry into what it sends.

use crate::providers::akamai::dns::rdata::{STRING_LIMIT, quoted};

pub struct Sent {
    strings: Vec<Vec<u8>>,
    /// Whether text was dropped after a semicolon.
    pub is_truncated: bool,
}

impl Sent {
    pub fn rdata(&self) -> String {
        self.strings.iter().map(|string| quoted(string)).collect::<Vec<_>>().join(" ")
    }
}

/// The entry is read as zone-file text, or failing that as one string. `None` if the provider
/// would refuse it.
pub fn convert(entry: &str) -> Option<Sent> {
    parse(entry).or_else(|| parse(&format!("\"{entry}\"")))
}

fn parse(text: &str) -> Option<Sent> {
    let mut sent = Sent { strings: Vec::new(), is_truncated: false };
    let mut bytes = text.bytes();
    let mut string = Vec::new();
    let mut is_quoted = false;
    let mut parentheses = 0_usize;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => string.push(unescape(&mut bytes)?),
            b'"' => {
                if is_quoted || !string.is_empty() {
                    sent.strings.push(std::mem::take(&mut string));
                }
                is_quoted = !is_quoted;
            }
            _ if is_quoted => string.push(byte),
            b';' => {
                sent.is_truncated = bytes.any(|rest| rest != b' ');
                break;
            }
            b' ' | b'(' | b')' => {
                if !string.is_empty() {
                    sent.strings.push(std::mem::take(&mut string));
                }
                match byte {
                    b'(' => parentheses += 1,
                    b')' => parentheses = parentheses.checked_sub(1)?,
                    _ => {}
                }
            }
            _ => string.push(byte),
        }
    }
    if !string.is_empty() {
        sent.strings.push(string);
    }
    let fits = sent.strings.iter().all(|string| string.len() <= STRING_LIMIT);
    (fits && !is_quoted && parentheses == 0 && !sent.strings.is_empty()).then_some(sent)
}

/// What follows a backslash: three decimal digits for a byte, or any other character for itself.
fn unescape(bytes: &mut impl Iterator<Item = u8>) -> Option<u8> {
    let first = bytes.next()?;
    if !first.is_ascii_digit() {
        return Some(first);
    }
    str::from_utf8(&[first, bytes.next()?, bytes.next()?]).ok()?.parse().ok()
}
