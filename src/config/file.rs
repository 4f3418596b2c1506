//! `config.toml`. Errors name a line and never quote it, since a secret may have been pasted there.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use toml::Spanned;

use super::{
    Colour, ComplianceRecord, Protection, RequestLimit, Theme, protect::Pattern, read_text,
};
use crate::model::{Accepted, Catalog, Error, Finding, Gap, Glob, text};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    default_profile: Option<String>,
    theme: Theme,
    profiles: BTreeMap<String, Profile>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub read_only: bool,
    #[serde(alias = "color")]
    pub colour: Option<Colour>,
    protect: Vec<Spanned<String>>,
    accept: Vec<Spanned<String>>,
    #[serde(deserialize_with = "emails")]
    pub notify: Vec<String>,
    pub intended: Vec<Intended>,
    pub tfstate: Vec<PathBuf>,
    pub akamai: Option<AkamaiProfile>,
    pub gardener: Option<GardenerProfile>,
    pub f5xc: Option<F5xcProfile>,
}

fn emails<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<Vec<String>, D::Error> {
    let wrong =
        |_| serde::de::Error::custom("invalid type, expected addresses such as ops@example.com");
    Vec::<String>::deserialize(reader)?
        .iter()
        .map(|email| text::email(email).map_err(wrong))
        .collect()
}

/// A finding that the team knows about and wants.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intended {
    pub rule: String,
    pub address: String,
    pub reason: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AkamaiProfile {
    pub edgerc: Option<PathBuf>,
    pub section: Option<String>,
    pub account_key: Option<String>,
    pub request_limit: Option<RequestLimit>,
    pub compliance_record: Option<ComplianceRecord>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GardenerProfile {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// The only namespaces to list; without any, they are discovered.
    pub namespaces: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct F5xcProfile {
    pub url: Option<String>,
    pub p12: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub ca_cert: Option<PathBuf>,
}

impl Profile {
    /// The standing denials.
    pub fn accepted(&self) -> Accepted {
        Accepted(self.accept.iter().map(|pattern| pattern.get_ref().clone()).collect())
    }

    pub fn intends(&self, finding: &Finding) -> bool {
        self.intended.iter().any(|intended| {
            intended.rule == finding.rule
                && Glob::new(&intended.address).matches(finding.address.as_str())
        })
    }
}

#[derive(Default)]
pub(super) struct Chosen {
    pub name: Option<String>,
    pub profile: Profile,
    pub protection: Protection,
    pub theme: Theme,
}

pub(super) fn profiles(path: &Path) -> Option<BTreeMap<String, Profile>> {
    Some(toml::from_str::<File>(&read_text(path).ok()?).ok()?.profiles)
}

pub(super) fn load(
    path: Option<&Path>,
    wanted: Option<&str>,
    catalog: Catalog,
) -> Result<Chosen, Error> {
    let Some(path) = path else {
        return match wanted {
            None => Ok(Chosen::default()),
            Some(name) => Err(Error::failed(format!(
                "there is no config.toml to hold the profile `{name}`; name the file (--config)"
            ))),
        };
    };
    parse(&read_text(path)?, wanted, catalog)
        .map_err(|why| Error::failed(format!("{}: {why}", path.display())))
}

fn parse(source: &str, wanted: Option<&str>, catalog: Catalog) -> Result<Chosen, String> {
    let at = |span: Range<usize>, why: &str| {
        let line = source.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        format!("line {line}: {why}")
    };
    let mut file: File = toml::from_str(source).map_err(|error| {
        at(error.span().unwrap_or_default(), &without_quotation(error.message()))
    })?;

    // Every profile is checked, so that a mistake shows before the night it is needed.
    let mut protections = BTreeMap::new();
    for (name, profile) in &file.profiles {
        if let Some(wide) = profile.accept.iter().find(|id| !id.get_ref().starts_with(Gap::DENIED))
        {
            let why = "`accept` takes only ids that begin `gap:denied:`; pass others with --accept";
            return Err(at(wide.span(), why));
        }
        let rule = |rule: &Spanned<String>| {
            Pattern::new(rule.get_ref(), catalog).map_err(|why| at(rule.span(), &why))
        };
        protections.insert(
            name.clone(),
            Protection(profile.protect.iter().map(rule).collect::<Result<_, _>>()?),
        );
    }

    let theme = file.theme;
    let known = text::list(file.profiles.keys());
    let names: Vec<_> = file.profiles.keys().cloned().collect();
    // A profile is never passed over silently, because its protect rules would be too.
    let name = match (wanted.or(file.default_profile.as_deref()), names.as_slice()) {
        (Some(name), _) => name.to_owned(),
        (None, []) => return Ok(Chosen { theme, ..Chosen::default() }),
        (None, [only]) => only.clone(),
        (None, _) if file.profiles.contains_key("default") => "default".to_owned(),
        (None, _) => {
            return Err(format!(
                "choose a profile (--profile), or set `default_profile`; the profiles are {known}"
            ));
        }
    };
    match (file.profiles.remove(&name), protections.remove(&name)) {
        (Some(profile), Some(protection)) => {
            Ok(Chosen { name: Some(name), profile, protection, theme })
        }
        _ if known.is_empty() => Err(format!("it has no profiles; add a [profiles.{name}] table")),
        _ => Err(format!("it has no profile `{name}`; the profiles are {known}")),
    }
}

/// Keeps what the parser expected, and drops what it found.
fn without_quotation(message: &str) -> String {
    let cause = match message {
        _ if message.starts_with("missing field") => return format!("{message}; add it"),
        _ if message.starts_with("unknown field") => "unknown key",
        _ if message.starts_with("unknown variant") => "unknown value",
        _ if message.starts_with("duplicate") => "this key is set twice",
        _ if message.starts_with("invalid type") => "this value has the wrong type",
        _ => "this is not valid TOML",
    };
    match message.rsplit_once(", expected ") {
        Some((_, expected)) => format!("{cause}; expected {expected}"),
        None => format!("{cause}; correct or remove it"),
    }
}
