//! `.edgerc`, in every dialect that Akamai's libraries accept between them.
//!
//! No INI crate covers that union, and their errors quote the line, which here holds a secret.

use std::collections::BTreeMap;

use crate::model::text;

pub type Section = BTreeMap<String, String>;

/// The keys of one section, in lower case and with `_` for `-`. The last of a repeated key wins.
pub fn section(source: &str, wanted: &str) -> Result<Section, String> {
    let (mut names, mut current, mut values) = (Vec::new(), None, Section::new());
    let source = source.replace("\r\n", "\n");
    for (line, number) in source.split(['\r', '\n']).map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(header) = line.strip_prefix('[') {
            // Passing over a broken header would hand its keys to the section before it.
            let (name, _) = header
                .split_once(']')
                .ok_or(format!("line {number} lacks its closing `]`; add it"))?;
            current = Some(name.trim());
            names.extend(current.filter(|name| !names.contains(name)));
        } else if current == Some(wanted) {
            let (key, value) = line
                .split_once(['=', ':'])
                .ok_or(format!("line {number} is not `key = value`; correct or remove it"))?;
            values
                .insert(key.trim().to_lowercase().replace('-', "_"), bare(value.trim()).to_owned());
        }
    }
    match names.as_slice() {
        _ if names.contains(&wanted) => Ok(values),
        [] => Err(format!("it has no sections; put [{wanted}] on a line above the credentials")),
        _ => Err(format!(
            "it has no section [{wanted}]; choose one of {} (--section)",
            text::list(names)
        )),
    }
}

pub fn names(source: &str) -> Vec<String> {
    let mut names = Vec::new();
    for header in source.split(['\r', '\n']).filter_map(|line| line.trim().strip_prefix('[')) {
        let name = header.split_once(']').map(|(name, _)| name.trim().to_owned());
        names.extend(name.filter(|name| !names.contains(name)));
    }
    names
}

/// A value without its quotes or its trailing comment.
fn bare(value: &str) -> &str {
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
    let quoted =
        quotes.iter().find_map(|(open, close)| value.strip_prefix(*open)?.split_once(*close));
    quoted.or_else(|| value.split_once([';', '#'])).map_or(value, |(inside, _)| inside).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dialect_gives_the_same_values() {
        let lines = [
            "client_secret = c2Vj+/==",
            "client_secret=\"c2Vj+/==\"",
            "client_secret = 'c2Vj+/==' ; rotated",
            "client_secret = c2Vj+/== ; rotated",
            "client_secret = c2Vj+/== # rotated",
            "  client-secret: c2Vj+/==\r",
            "; old Mac\rclient_secret = c2Vj+/==",
            "client_secret = old\n; a note\n# another\nclient_secret = c2Vj+/==",
        ];
        for line in lines {
            let found = section(
                &format!("[other]\nnonsense\n[ prod ] ; live\n{line}\n[last]\na = b"),
                "prod",
            );
            assert_eq!(found, Ok([("client_secret".into(), "c2Vj+/==".into())].into()), "{line}");
        }
    }

    #[test]
    fn a_value_keeps_its_colons() {
        assert_eq!(
            section("[a]\naccount_key = 1-AB:1-CD", "a").unwrap()["account_key"],
            "1-AB:1-CD"
        );
    }

    #[test]
    fn errors_name_the_line_and_do_not_quote_it() {
        assert_eq!(
            section("[a]\nhunter2", "a").unwrap_err(),
            "line 2 is not `key = value`; correct or remove it"
        );
        assert_eq!(
            section("[a]\n[b\nhost = x", "a").unwrap_err(),
            "line 2 lacks its closing `]`; add it"
        );
    }
}
