//! A record's values: whether one is valid for its type, and when two mean the same.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::kinds::plain;

/// The most bytes in one string of a TXT record.
pub const STRING_LIMIT: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    V4,
    V6,
    /// A name, written with its final dot.
    Host,
    /// A name that must not have a final dot.
    BareHost,
    Number(u32),
    Word,
    /// The rest of the value, in hexadecimal.
    Hex,
    /// The rest of the value, as quoted strings.
    Text,
}

/// A type's fields and an example; `None` leaves the judgement to the vendor.
fn layout(kind: &str) -> Option<(&'static [Field], &'static str)> {
    use Field::*;
    const BYTE: Field = Number(255);
    const SHORT: Field = Number(65_535);
    Some(match kind {
        "A" => (&[V4], "192.0.2.1"),
        "AAAA" => (&[V6], "2001:db8::1"),
        "CNAME" | "NS" | "PTR" => (&[Host], "host.example.com"),
        "AKAMAICDN" => (&[BareHost], "www.example.com.edgekey.net"),
        "AKAMAITLC" => (&[Word, Host], "A host.example.com"),
        "MX" | "AFSDB" => (&[SHORT, Host], "10 mail.example.com"),
        "RP" => (&[Host, Host], "oncall.example.com info.example.com"),
        "SRV" => (&[SHORT, SHORT, SHORT, Host], "10 5 5060 sip.example.com"),
        "TXT" | "SPF" => (&[Text], "v=spf1 -all"),
        "CAA" => (&[BYTE, Word, Text], "0 issue \"ca.example.com\""),
        "DS" => (&[SHORT, BYTE, BYTE, Hex], "2371 13 2 1F98"),
        "SSHFP" => (&[BYTE, BYTE, Hex], "4 2 1F98"),
        "TLSA" => (&[BYTE, BYTE, BYTE, Hex], "3 1 1 1F98"),
        _ => return None,
    })
}

pub fn is_known(kind: &str) -> bool {
    layout(kind).is_some()
}

/// The value as the API wants it, or what is wrong with it.
pub fn checked(kind: &str, value: &str) -> Result<String, String> {
    let value = value.trim();
    if value.is_empty() || value.contains(char::is_control) {
        return Err(format!("a value of type {kind} must be one line that is not empty"));
    }
    let Some((fields, example)) = layout(kind) else { return Ok(value.into()) };
    let read = read(fields, value).map(|parts| parts.join(" "));
    read.map_err(|why| {
        format!("`{value}` is not valid for type {kind}: {why}; write it like `{example}`")
    })
}

/// Equal for two spellings of one value.
pub fn meaning(kind: &str, value: &str) -> Vec<String> {
    if let Some(parts) = layout(kind).and_then(|(fields, _)| read(fields, value.trim()).ok()) {
        return parts;
    }
    let word = |word: &str| match word.trim_end_matches('m').parse::<f64>() {
        Ok(number) if kind == "LOC" => number.to_string(),
        _ => word.trim_end_matches('.').trim_matches('"').to_owned(),
    };
    value.split_whitespace().map(word).collect()
}

fn read(fields: &[Field], mut rest: &str) -> Result<Vec<String>, &'static str> {
    let mut parts = Vec::new();
    for field in fields {
        let split = rest
            .split_once(char::is_whitespace)
            .filter(|_| !matches!(field, Field::Hex | Field::Text));
        let (part, after) = split.unwrap_or((rest, ""));
        rest = after.trim_start();
        parts.push(match field {
            _ if part.is_empty() => return Err("it has too few parts"),
            Field::V4 => {
                part.parse::<Ipv4Addr>().map_err(|_| "it is not an IPv4 address")?.to_string()
            }
            Field::V6 => {
                part.parse::<Ipv6Addr>().map_err(|_| "it is not an IPv6 address")?.to_string()
            }
            // A lone dot says that there is no such service.
            Field::Host if part == "." && fields.len() > 1 => part.into(),
            Field::Host => host(part)? + ".",
            Field::BareHost => host(part)?,
            Field::Number(limit) => {
                let number = part.parse::<u32>().ok().filter(|number| number <= limit);
                number.ok_or("a number is missing or too large")?.to_string()
            }
            Field::Word if part.chars().all(|c| c.is_ascii_alphanumeric()) => part.into(),
            Field::Word => return Err("its tag is not a plain word"),
            Field::Hex => hex(part)?,
            Field::Text => {
                strings(part)?.iter().map(|string| quoted(string)).collect::<Vec<_>>().join(" ")
            }
        });
    }
    if rest.is_empty() {
        Ok(parts)
    } else {
        Err("it has too many parts, and each value needs its own argument")
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let name = plain(text);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    if name.parse::<Ipv4Addr>().is_ok() {
        Err("it is an address, and a name is needed")
    } else if name.len() <= 253 && name.contains('.') && name.split('.').all(is_label) {
        Ok(name)
    } else {
        Err("it is not a full host name")
    }
}

fn hex(text: &str) -> Result<String, &'static str> {
    let digits: String = text.split_whitespace().collect();
    let is_hex = digits.len().is_multiple_of(2) && digits.chars().all(|c| c.is_ascii_hexdigit());
    is_hex.then(|| digits.to_uppercase()).ok_or("its digest is not hexadecimal")
}

/// Text that begins with a quote is in zone-file syntax. Any other is literal, and cut to size.
fn strings(text: &str) -> Result<Vec<Vec<u8>>, &'static str> {
    const UNCLOSED: &str = "a quote is not closed";
    if !text.starts_with('"') {
        return Ok(text.as_bytes().chunks(STRING_LIMIT).map(<[u8]>::to_vec).collect());
    }
    let (mut bytes, mut strings) = (text.bytes(), Vec::new());
    while let Some(opening) = bytes.find(|byte| !byte.is_ascii_whitespace()) {
        if opening != b'"' {
            return Err("there is text outside the quotes");
        }
        let mut string = Vec::new();
        loop {
            string.push(match bytes.next().ok_or(UNCLOSED)? {
                b'"' => break,
                b'\\' => match bytes.next().ok_or(UNCLOSED)? {
                    first @ b'0'..=b'9' => {
                        let digits: String = [first]
                            .into_iter()
                            .chain(bytes.by_ref().take(2))
                            .map(char::from)
                            .collect();
                        digits.parse().map_err(|_| "an escape is not three digits up to 255")?
                    }
                    escaped => escaped,
                },
                byte => byte,
            });
        }
        if string.len() > STRING_LIMIT {
            return Err("a quoted string is over 255 bytes; leave the quotes out to have it cut");
        }
        strings.push(string);
    }
    Ok(strings)
}

pub fn quoted(string: &[u8]) -> String {
    let spell = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).to_string(),
        other => format!("\\{other:03}"),
    };
    format!("\"{}\"", string.iter().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn values_are_spelled_as_the_api_wants_them() {
        for (kind, typed, sent) in [
            ("CNAME", "WWW.example.com.edgekey.net", "www.example.com.edgekey.net."),
            ("AKAMAICDN", "www.example.com.edgekey.net.", "www.example.com.edgekey.net"),
            ("MX", "0  .", "0 ."),
            ("TXT", r#"say "hi" \ é"#, r#""say \"hi\" \\ \195\169""#),
            ("CAA", "0 issue ca.example.com", "0 issue \"ca.example.com\""),
            ("HTTPS", "1 . alpn=h2", "1 . alpn=h2"),
        ] {
            assert_eq!(checked(kind, typed).as_deref(), Ok(sent));
        }
        assert_eq!(checked("TXT", &"a".repeat(256)), Ok(format!("\"{}\" \"a\"", "a".repeat(255))));
    }

    #[test]
    fn wrong_values_are_refused() {
        let long = format!("\"{}\"", "a".repeat(256));
        for (kind, value) in [
            ("A", "192.0.2.256"),
            ("A", "192.0.2.1 192.0.2.2"),
            ("AAAA", "192.0.2.1"),
            ("CNAME", "192.0.2.1"),
            ("CNAME", "https://example.com"),
            ("CNAME", "."),
            ("MX", "mail.example.com"),
            ("SRV", "1 1 70000 sip.example.com"),
            ("TXT", "\"open"),
            ("TXT", &long),
            ("DS", "1 13 2 xyz"),
            ("HTTPS", "a\nb"),
        ] {
            assert!(checked(kind, value).is_err(), "{kind} {value}");
        }
    }

    #[test]
    fn spelling_is_no_difference_and_the_case_of_text_is() {
        assert_eq!(meaning("AAAA", "2001:0DB8:0:0:0:0:0:1"), meaning("AAAA", "2001:db8::1"));
        assert_eq!(meaning("MX", "10 Mail.example.com."), meaning("MX", "10 mail.example.com"));
        assert_eq!(meaning("LOC", "52 22 23.000 N 1.00m"), meaning("LOC", "52 22 23 N 1m"));
        assert_ne!(meaning("TXT", "\"a\""), meaning("TXT", "\"A\""));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_checked_value_checks_to_itself(kind in "TXT|CAA|MX|DS", value in r#"(0 (1 )?)?[" \\a0-9é.]{0,12}"#) {
            if let Ok(sent) = checked(&kind, &value) {
                prop_assert_eq!(checked(&kind, &sent), Ok(sent));
            }
        }
    }
}
