//! Opens a file or standard input, and says what it is. Bad input is never "no resources".

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::error::Category;

use super::{
    Mapping,
    document::Document,
    stream::{Malformed, Place, Stream},
};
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

pub fn read(path: &Path, wanted: Layout, mapping: &Mapping) -> Result<Document, Unusable> {
    let document = if is_stdin(path) {
        if io::stdin().is_terminal() {
            return Err("nothing is piped in".into());
        }
        parse(io::stdin().lock(), mapping)?
    } else {
        let file = File::open(path).map_err(|why| why.to_string())?;
        if path.is_dir() {
            return Err("it is a folder".into());
        }
        if file.metadata().is_ok_and(|about| about.len() > LIMIT) {
            return Err(TOO_LARGE.into());
        }
        parse(file, mapping)?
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

fn parse(source: impl Read, mapping: &Mapping) -> Result<Document, Unusable> {
    let mut limited = source.take(LIMIT + 1);
    let parsed = parse_text(&mut decoded(&mut limited), mapping);
    if limited.limit() == 0 { Err(TOO_LARGE.into()) } else { parsed }
}

/// UTF-8, from UTF-8 or from the UTF-16 that PowerShell writes.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn parse_text(text: &mut dyn Read, mapping: &Mapping) -> Result<Document, Unusable> {
    let mut json = Stream::new(text);
    match json.peek().map_err(malformed)? {
        [] => return Err("it is empty".into()),
        [b'P', b'K', 3, 4, ..] => {
            return Err(
                "it is a binary plan, which `terraform show -json FILE` turns into JSON".into()
            );
        }
        [b'{', ..] => {}
        _ => return Err("it is not a JSON object".into()),
    }
    let document = Document::read(&mut json, mapping).map_err(malformed)?;
    if document.is_log {
        return Err("it is the log stream of `plan -json`, which is no plan document".into());
    }
    if !json.peek().map_err(malformed)?.is_empty() {
        return Err(format!("something follows its JSON at line {}", json.place().line).into());
    }
    Ok(document)
}

fn malformed(Malformed { category, place: Place { line, column } }: Malformed) -> String {
    let place = format!("line {line}, column {column}");
    match category {
        Category::Eof => format!("it is truncated at {place}"),
        Category::Syntax => format!("it is not valid JSON, or nests over 128 levels, at {place}"),
        Category::Data => format!("it is not laid out as Terraform does it, at {place}"),
        Category::Io => format!("reading it failed at {place}"),
    }
}

fn layout(document: &Document) -> Result<Option<Layout>, Unusable> {
    let format = document.format_version.as_deref();
    Err(match (document.version, format) {
        _ if document.is_encrypted => {
            "it is encrypted; with the key configured, `tofu state pull` and `tofu show -json` print it plainly"
        }
        (Some(3), _) if document.has_backend => "it holds only backend settings, and no resources",
        (Some(4), _) if document.has_resources => return Ok(Some(Layout::State)),
        (Some(4), _) => "it is a state without its `resources`",
        (Some(..4), _) => "it is a state from before Terraform 0.12",
        (Some(_), _) if document.has_resources => "its state version is newer than 4; upgrade unmoor",
        (_, Some(format)) if !["0", "1"].contains(&format.split('.').next().unwrap_or_default()) => {
            "its format_version is newer than 1; upgrade unmoor"
        }
        (_, Some(_)) if document.is_plan => {
            return Ok(Some(Layout::Plan));
        }
        (_, Some(_)) => return Ok(Some(Layout::State)),
        (_, None) => return Ok(None),
    }
    .into())
}
