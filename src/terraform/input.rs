//! Opens a file or standard input, and says what it is. Bad input is never "no resources".

use std::{
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::error::Category;

use super::{Mapped, document::Document};
use crate::model::Error;

const LIMIT: u64 = 1 << 30;
const TOO_LARGE: &str = "it is over the limit of 1 GiB";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    State,
    Plan,
}

impl Layout {
    fn how_to_get(self) -> &'static str {
        match self {
            Self::State => "Get a state with `terraform state pull > state.json` (or `tofu`)",
            Self::Plan => {
                "Get a plan with `terraform plan -out=tfplan && terraform show -json tfplan > plan.json` (or `tofu`)"
            }
        }
    }
}

/// Why an input cannot be used.
pub struct Unusable(String);

impl Unusable {
    pub fn explain(&self, path: &Path, wanted: Layout) -> Error {
        Error::failed(format!("cannot use {}: {}. {}", name(path), self.0, wanted.how_to_get()))
    }
}

impl<S: Into<String>> From<S> for Unusable {
    fn from(cause: S) -> Self {
        Self(cause.into())
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn read<M: Mapped>(path: &Path, wanted: Layout) -> Result<Document<M>, Unusable> {
    let document = if is_stdin(path) {
        if io::stdin().is_terminal() {
            return Err("nothing is piped in".into());
        }
        parse(io::stdin().lock())?
    } else {
        let file = File::open(path).map_err(|why| why.to_string())?;
        if file.metadata().is_ok_and(|about| about.len() > LIMIT) {
            return Err(TOO_LARGE.into());
        }
        parse(file)?
    };
    match (layout(&document)?, wanted) {
        (Some(found), _) if found == wanted => Ok(document),
        (Some(Layout::State), _) => Err("it is a state, not a plan".into()),
        (Some(Layout::Plan), _) => {
            Err("it is a plan, not a state; `unmoor check` reads plans".into())
        }
        (None, _) => Err("it is JSON, but neither a Terraform state nor a plan".into()),
    }
}

fn parse<M: Mapped>(source: impl Read) -> Result<Document<M>, Unusable> {
    let mut limited = source.take(LIMIT + 1);
    let parsed = parse_text(&mut limited);
    if limited.limit() == 0 { Err(TOO_LARGE.into()) } else { parsed }
}

/// UTF-8, from UTF-8 or from the UTF-16 that PowerShell writes.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn parse_text<M: Mapped>(source: impl Read) -> Result<Document<M>, Unusable> {
    let mut text = BufReader::with_capacity(1 << 16, decoded(source));
    let mut head = Vec::new();
    text.by_ref().take(4096).read_to_end(&mut head).map_err(|why| why.to_string())?;
    match head.trim_ascii_start() {
        [] if text.fill_buf().is_ok_and(<[u8]>::is_empty) => return Err("it is empty".into()),
        [b'P', b'K', 3, 4, ..] => {
            return Err(
                "it is a binary plan, which `terraform show -json FILE` turns into JSON".into()
            );
        }
        [] | [b'{', ..] => {}
        _ => return Err("it is not a JSON object".into()),
    }
    let mut reader =
        serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, head.chain(text)));
    let document = Document::deserialize(&mut reader).map_err(|error| malformed(&error))?;
    if document.log_level.is_some() {
        return Err("it is the log stream of `plan -json`, which is no plan document".into());
    }
    reader.end().map_err(|error| format!("something follows its JSON at line {}", error.line()))?;
    Ok(document)
}

/// Never the parser's own words, which may quote a value.
fn malformed(error: &serde_json::Error) -> String {
    let place = format!("line {}, column {}", error.line(), error.column());
    match error.classify() {
        Category::Eof => format!("it is truncated at {place}"),
        Category::Syntax => format!("it is not valid JSON, or nests over 128 levels, at {place}"),
        Category::Data => format!("it is not laid out as Terraform does it, at {place}"),
        Category::Io => format!("reading it failed at {place}"),
    }
}

fn layout<M: Mapped>(document: &Document<M>) -> Result<Option<Layout>, Unusable> {
    let version = document.version.as_ref().and_then(serde_json::Value::as_u64);
    let format = document.format_version.as_deref();
    Err(match (version, format) {
        _ if document.encrypted_data.is_some() => {
            "it is encrypted; with the key configured, `tofu state pull` and `tofu show -json` print it plainly"
        }
        (Some(3), _) if document.backend.is_some() => "it holds only backend settings, and no resources",
        (Some(4), _) if document.resources.is_some() => return Ok(Some(Layout::State)),
        (Some(4), _) => "it is a state without its `resources`",
        (Some(..4), _) => "it is a state from before Terraform 0.12",
        (Some(_), _) if document.resources.is_some() => "its state version is newer than 4; upgrade unmoor",
        (_, Some(format)) if !["0", "1"].contains(&format.split('.').next().unwrap_or_default()) => {
            "its format_version is newer than 1; upgrade unmoor"
        }
        (_, Some(_)) if document.planned_values.is_some() || document.resource_changes.is_some() => {
            return Ok(Some(Layout::Plan));
        }
        (_, Some(_)) => return Ok(Some(Layout::State)),
        (_, None) => return Ok(None),
    }
    .into())
}
