//! Finds the credentials to use: a flag beats the profile, then the environment, then `~/.edgerc`.

use std::path::{Path, PathBuf};

use secrecy::SecretString;
use url::Url;

use super::edgerc::{self, Section};
use crate::{
    config::{Environment, RequestLimit, Settings, is_present, read_text},
    model::{Error, text},
};

const REQUIRED: [&str; 4] = ["host", "client_token", "client_secret", "access_token"];
const OPTIONAL: [&str; 2] = ["max_body", "account_key"];
/// How much of a POST's body the gateway hashes.
pub const MAX_BODY: usize = 131_072;

pub struct Credentials {
    pub origin: Url,
    pub client_token: SecretString,
    pub client_secret: SecretString,
    pub access_token: SecretString,
    pub max_body: usize,
    pub headers_to_sign: Vec<String>,
    pub account_key: Option<String>,
    pub request_limit: RequestLimit,
    /// Where they came from.
    pub source: String,
}

pub fn named_section(settings: &Settings) -> Option<&str> {
    let of_profile = settings.profile.akamai.as_ref().and_then(|it| it.section.as_deref());
    let of_environment = settings.environment.get("AKAMAI_EDGERC_SECTION");
    settings.flags.section.as_deref().or(of_profile).or(of_environment)
}

/// The `.edgerc` that is named, or else the default one if it exists.
pub fn file(settings: &Settings) -> Option<PathBuf> {
    let Settings { flags, environment, profile, .. } = settings;
    let of_profile = profile.akamai.as_ref().and_then(|it| it.edgerc.as_ref());
    (flags.edgerc.as_ref().or(of_profile).map(|path| environment.expand(path)))
        .or_else(|| environment.path("AKAMAI_EDGERC"))
        .or_else(|| environment.path("EDGERC"))
        .or_else(|| environment.in_home(".edgerc").filter(|path| is_present(path)))
}

/// `None` if there are none and nothing asks for any.
pub fn find(settings: &Settings) -> Result<Option<Credentials>, Error> {
    let Settings { flags, environment, .. } = settings;
    let profile = settings.profile.akamai.clone().unwrap_or_default();
    let named_section = named_section(settings);
    let section = named_section.unwrap_or("default");
    let prefix = if section == "default" {
        "AKAMAI_".into()
    } else {
        format!("AKAMAI_{}_", section.to_uppercase())
    };
    let variables = from_variables(environment, &prefix);
    let missing: Vec<_> =
        missing(&variables).map(|key| format!("{prefix}{}", key.to_uppercase())).collect();

    let mut credentials = match flags.edgerc.as_ref().or(profile.edgerc.as_ref()) {
        Some(path) => from_file(&environment.expand(path), section)?,
        None if missing.is_empty() => {
            Credentials::new(variables, format!("the {prefix}* variables"))?
        }
        None => {
            let is_partial = missing.len() < REQUIRED.len();
            let is_expected = named_section.is_some() || settings.profile.akamai.is_some();
            match file(settings) {
                Some(path) if is_partial => {
                    let found = from_file(&path, section)?;
                    let source = format!(
                        "{} (the {prefix}* variables lack {})",
                        found.source,
                        text::list(&missing)
                    );
                    Credentials { source, ..found }
                }
                Some(path) => from_file(&path, section)?,
                None if is_partial || is_expected => {
                    return Err(Error::failed(format!(
                        "there is no ~/.edgerc with a section [{section}]; name the file (--edgerc), or set {}",
                        text::list(&missing)
                    )));
                }
                None => return Ok(None),
            }
        }
    };
    let named_key = (flags.account_key.as_deref().or(profile.account_key.as_deref()))
        .or(environment.get("AKAMAI_EDGERC_ACCOUNT_KEY"));
    match named_key.map(str::trim) {
        // An unset shell variable must not send a delete to the credentials' home account.
        Some("") => {
            return Err(Error::usage("the account key is empty; give one, or leave it out"));
        }
        Some(key) => credentials.account_key = Some(key.into()),
        None => {}
    }
    if let Some(limit) = profile.request_limit {
        credentials.request_limit = limit;
    } else if let Some(limit) = environment.get("AKAMAI_REQUEST_LIMIT") {
        credentials.request_limit =
            limit.parse().map_err(|why| Error::usage(format!("AKAMAI_REQUEST_LIMIT: {why}")))?;
    }
    Ok(Some(credentials))
}

fn from_variables(environment: &Environment, prefix: &str) -> Section {
    let value = |key: &str| environment.get(&format!("{prefix}{}", key.to_uppercase()));
    REQUIRED
        .iter()
        .chain(&OPTIONAL)
        .filter_map(|key| Some(((*key).into(), value(key)?.into())))
        .collect()
}

fn from_file(path: &Path, section: &str) -> Result<Credentials, Error> {
    let values = edgerc::section(&read_text(path)?, section);
    let values = values.map_err(|why| Error::failed(format!("{}: {why}", path.display())))?;
    Credentials::new(values, format!("section [{section}] of {}", path.display()))
}

fn missing(values: &Section) -> impl Iterator<Item = &'static str> {
    REQUIRED.into_iter().filter(|key| values.get(*key).is_none_or(String::is_empty))
}

impl Credentials {
    pub fn new(mut values: Section, source: String) -> Result<Self, Error> {
        let wrong = |why: &str| Error::failed(format!("{source}: {why}"));
        let missing = text::list(missing(&values));
        if !missing.is_empty() {
            return Err(wrong(&format!(
                "there is no value for {missing}; copy it from the API client's credentials"
            )));
        }
        if let Some(key) = REQUIRED
            .iter()
            .find(|key| values.get(**key).is_some_and(|v| !v.bytes().all(|b| b.is_ascii_graphic())))
        {
            return Err(wrong(&format!(
                "{key} holds a space or an unusual character; copy it again"
            )));
        }
        let mut take = |key: &str| values.remove(key).filter(|value| !value.is_empty());
        let max_body = take("max_body").map_or(Ok(MAX_BODY), |number| number.parse());
        let limit = take("request_limit").map_or(Ok(<_>::default()), |limit| limit.parse());
        let headers = take("headers_to_sign").unwrap_or_default();
        Ok(Self {
            origin: origin(&take("host").unwrap_or_default()).map_err(wrong)?,
            client_token: take("client_token").unwrap_or_default().into(),
            client_secret: take("client_secret").unwrap_or_default().into(),
            access_token: take("access_token").unwrap_or_default().into(),
            max_body: max_body
                .map_err(|_| wrong("max_body is not a whole number; remove it to use 131072"))?,
            headers_to_sign: headers.split(',').map(|name| name.trim().to_lowercase()).collect(),
            account_key: take("account_key"),
            request_limit: limit.map_err(|why| wrong(&format!("request_limit: {why}")))?,
            source,
        })
    }
}

fn origin(host: &str) -> Result<Url, &'static str> {
    let with_scheme =
        if host.contains("://") { host.to_owned() } else { format!("https://{host}") };
    match Url::parse(with_scheme.trim_end_matches('/')) {
        Ok(url) if url.scheme() != "https" => {
            Err("host must be reached over HTTPS; remove its scheme")
        }
        Ok(url) if url.as_str().trim_end_matches('/') == url.origin().ascii_serialization() => {
            Ok(url)
        }
        _ => Err("host is not a host name; it looks like akab-….luna.akamaiapis.net"),
    }
}
