//! A bundle's files, made fit for a screen. Bundles carry EdgeKV tokens, and sometimes other keys.

use std::{
    io::{self, Read},
    sync::LazyLock,
};

use regex::Regex;

use super::bundle;
use crate::model::{FileText, VersionFile};

const SECRET_FILES: [&str; 6] = ["edgekv_tokens", "secret", "credential", ".env", ".pem", ".key"];

/// A bundler copies the tokens into the code, so they are looked for everywhere.
static SECRETS: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x)
        eyJ[\w+/=-]{8,} (?: \.[\w+/=-]* )*
        | -----BEGIN[A-Z\ ]*PRIVATE\ KEY----- (?s:.*?) (?: -----END[A-Z\ ]*----- | \z )
        | (?<lead> (?i: bearer | basic ) \ ) [\w+/=.~-]{12,}
        | (?<name> (?i: token | secret | passw | credential | key | reference ) \w* ["']? \s* [:=] \s* ["'`] ) [^"'`\n]{8,}
        | (?<entry> namespace- [^{}]* \{ [^{}]*? value ["']? \s* : \s* ["'`] ) [^"'`\n]+
        "#,
    )
});

pub fn of(archive: &[u8]) -> io::Result<Vec<VersionFile>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(bundle::unpacked(archive)).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let name = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.push(VersionFile::new(&name, &bytes, content(&name, &bytes)));
        }
    }
    Ok(files)
}

fn content(name: &str, bytes: &[u8]) -> FileText {
    let name = name.to_lowercase();
    let is_secret = SECRET_FILES.iter().any(|mark| name.contains(mark));
    match (str::from_utf8(bytes), &*SECRETS) {
        (Ok(text), Ok(secrets)) if !is_secret => {
            FileText::Text(secrets.replace_all(text, "${lead}${name}${entry}[masked]").into_owned())
        }
        (Err(_), _) => FileText::Withheld("it is not text"),
        _ => FileText::Withheld("it holds secrets"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_masked_wherever_a_bundler_puts_them() {
        for (code, shown) in [
            ("f('eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln')", "f('[masked]')"),
            (
                r#"{"namespace-a":{name:"n",value:"opaque"}}"#,
                r#"{"namespace-a":{name:"n",value:"[masked]"}}"#,
            ),
            (r#""reference" : "0a1b2c3d-4e5f""#, r#""reference" : "[masked]""#),
            ("const API_KEY = `0123456789`;", "const API_KEY = `[masked]`;"),
            ("'Bearer 0123456789abcdef'", "'Bearer [masked]'"),
            ("-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----;", "[masked];"),
            ("respond(200, { value: 'plain enough' })", "respond(200, { value: 'plain enough' })"),
        ] {
            assert_eq!(content("main.js", code.as_bytes()), FileText::Text(shown.into()));
        }
        assert_eq!(content("lib/EdgeKV_tokens.js", b"x"), FileText::Withheld("it holds secrets"));
        assert_eq!(content("logo.png", b"\xff"), FileText::Withheld("it is not text"));
    }
}
