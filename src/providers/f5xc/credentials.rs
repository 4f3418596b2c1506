//! Finds the tenant and the proof of identity: the profile, then the environment, then `~/.vesconfig`.

use std::path::{Path, PathBuf};

use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

use super::certificate;
use crate::{
    config::{Environment, F5xcProfile, Settings, is_present, read_text},
    model::Error,
    transport::{ClientCertificate, Trust},
};

type Names = &'static [&'static str];

const URL: Names = &["VOLT_API_URL", "F5XC_API_URL", "F5XCProvider_URL"];
const TOKEN: Names = &["F5XC_API_TOKEN", "VOLTERRA_TOKEN", "F5XCProvider_API_TOKEN"];
const P12_FILE: Names =
    &["VOLT_API_P12_FILE", "F5XC_P12_FILE", "F5XC_P12_BUNDLE", "F5XCProvider_API_P12_FILE"];
const P12_CONTENT: Names = &["VES_P12_CONTENT"];
const PASSWORD: Names = &["VES_P12_PASSWORD", "F5XC_P12_PASSWORD"];
const CERT: Names = &["VOLT_API_CERT", "F5XC_CERT", "F5XCProvider_API_CERT"];
const KEY: Names = &["VOLT_API_KEY", "F5XC_KEY", "F5XCProvider_API_KEY"];
const CA_CERT: Names = &["VOLT_API_CA_CERT", "F5XC_CACERT", "F5XCProvider_API_CA_CERT"];
const NAMESPACE: Names = &["F5XC_NAMESPACE"];

/// Every variable that is read.
pub const VARIABLES: [Names; 9] =
    [URL, TOKEN, P12_FILE, P12_CONTENT, PASSWORD, CERT, KEY, CA_CERT, NAMESPACE];

pub struct Credentials {
    pub origin: Url,
    /// Without one, `trust` holds a client certificate.
    pub token: Option<SecretString>,
    pub trust: Trust,
    /// Where they came from.
    pub source: String,
    pub default_namespace: Option<String>,
}

/// What one place says. The address and the proof may come from different places.
#[derive(Default)]
struct Place {
    name: String,
    origin: Option<Url>,
    token: Option<SecretString>,
    p12: Option<PathBuf>,
    cert: Option<PathBuf>,
    key: Option<PathBuf>,
    p12_content: Option<SecretString>,
}

/// `None` if there are none and nothing asks for any.
pub fn find(settings: &Settings) -> Result<Option<Credentials>, Error> {
    try_find(settings).map_err(|why| Error::failed(format!("F5 XC: {why}")))
}

fn try_find(settings: &Settings) -> Result<Option<Credentials>, String> {
    let environment = &settings.environment;
    let profile = settings.profile.f5xc.clone().unwrap_or_default();
    let of_profile = Place::of_profile(&profile, environment)?;
    let of_variables = Place::of_variables(environment, of_profile.origin.is_none())?;
    let mut places = vec![of_profile, of_variables];
    let is_whole =
        places.iter().any(|place| place.origin.is_some()) && places.iter().any(Place::has_proof);
    if let Some(path) =
        environment.in_home(".vesconfig").filter(|path| !is_whole && is_present(path))
    {
        places.push(Place::of_vesconfig(&path, environment)?);
    }

    let origin = places.iter().find_map(|place| place.origin.clone());
    let (origin, place) = match (origin, places.into_iter().find(Place::has_proof)) {
        (Some(origin), Some(place)) => (origin, place),
        (None, None) if settings.profile.f5xc.is_none() => return Ok(None),
        (None, _) => return Err("there is no tenant URL; set F5XC_API_URL or VOLT_API_URL".into()),
        (Some(origin), None) => {
            return Err(format!(
                "there are no credentials for {}; set F5XC_API_TOKEN, or VOLT_API_P12_FILE and \
                 VES_P12_PASSWORD, or VOLT_API_CERT and VOLT_API_KEY",
                origin.authority()
            ));
        }
    };
    let (proof, client_certificate) = place.proof(environment)?;
    let ca_cert =
        profile.ca_cert.map(|path| environment.expand(&path)).or(path(environment, CA_CERT));
    let trust = Trust {
        roots_file: environment.path("SSL_CERT_FILE"),
        extra_roots: ca_cert.as_deref().map(certificate::read_all).transpose()?.unwrap_or_default(),
        client_certificate,
    };
    Ok(Some(Credentials {
        origin,
        token: place.token,
        trust,
        source: format!("{proof} from {}", place.name),
        default_namespace: variable(environment, NAMESPACE).map(Into::into),
    }))
}

fn variable(environment: &Environment, names: Names) -> Option<&str> {
    names.iter().find_map(|name| environment.get(name))
}

fn path(environment: &Environment, names: Names) -> Option<PathBuf> {
    names.iter().find_map(|name| environment.path(name))
}

impl Place {
    fn of_profile(profile: &F5xcProfile, environment: &Environment) -> Result<Self, String> {
        let expand = |path: &Option<PathBuf>| path.as_ref().map(|path| environment.expand(path));
        Ok(Self {
            name: "the profile".into(),
            origin: profile
                .url
                .as_ref()
                .map(|url| origin(url, "the profile's f5xc.url"))
                .transpose()?,
            p12: expand(&profile.p12),
            cert: expand(&profile.cert),
            key: expand(&profile.key),
            ..Self::default()
        })
    }

    fn of_variables(environment: &Environment, needs_url: bool) -> Result<Self, String> {
        let urls = URL
            .iter()
            .filter(|_| needs_url)
            .filter_map(|name| Some(origin(environment.get(name)?, name)));
        let mut origins = urls.collect::<Result<Vec<_>, _>>()?;
        origins.dedup();
        if origins.len() > 1 {
            let set = URL.iter().copied().filter(|name| environment.get(name).is_some());
            let set = set.collect::<Vec<_>>().join(" and ");
            return Err(format!("{set} name different tenants; unset one"));
        }
        let token = variable(environment, TOKEN);
        if token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err("the API token holds a space or an unusual character; copy it again".into());
        }
        Ok(Self {
            name: "the environment".into(),
            origin: origins.pop(),
            token: token.map(Into::into),
            p12: path(environment, P12_FILE),
            cert: path(environment, CERT),
            key: path(environment, KEY),
            p12_content: variable(environment, P12_CONTENT).map(Into::into),
        })
    }

    fn of_vesconfig(path: &Path, environment: &Environment) -> Result<Self, String> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "kebab-case")]
        struct File {
            server_urls: serde_json::Value,
            p12_bundle: Option<String>,
            cert: Option<String>,
            key: Option<String>,
        }
        let name = path.display().to_string();
        let text = read_text(path).map_err(|why| why.to_string())?;
        // The parser's own message quotes the line, where a secret may have been pasted.
        let file: Option<File> = serde_saphyr::from_str(&text).map_err(|why| {
            let line = why.location().map(|at| format!(", line {}", at.line())).unwrap_or_default();
            format!(
                "{name}{line}: this is not vesctl's YAML; it takes `server-urls` and `p12-bundle`"
            )
        })?;
        let file = file.unwrap_or_default();
        let url = file.server_urls.get(0).unwrap_or(&file.server_urls).as_str();
        let locate = |given: Option<String>| {
            let given = given.filter(|given| !given.trim().is_empty())?;
            Some(path.parent()?.join(environment.expand(Path::new(given.trim()))))
        };
        Ok(Self {
            origin: url.map(|url| origin(url, &format!("server-urls in {name}"))).transpose()?,
            p12: locate(file.p12_bundle),
            cert: locate(file.cert),
            key: locate(file.key),
            name,
            ..Self::default()
        })
    }

    fn has_proof(&self) -> bool {
        [&self.p12, &self.cert, &self.key].iter().any(|path| path.is_some())
            || self.token.is_some()
            || self.p12_content.is_some()
    }

    /// In words, and the client certificate unless it is a token.
    fn proof(
        &self,
        environment: &Environment,
    ) -> Result<(String, Option<ClientCertificate>), String> {
        let password = PASSWORD.iter().find_map(|name| environment.verbatim(name));
        let (words, certificate) = match self {
            Self { token: Some(_), .. } => return Ok(("the API token".into(), None)),
            Self { p12: Some(path), .. } => (
                format!("the P12 bundle {}", path.display()),
                certificate::from_p12_file(path, password),
            ),
            Self { cert: Some(cert), key: Some(key), .. } => {
                (format!("the certificate {}", cert.display()), certificate::from_pem(cert, key))
            }
            Self { p12_content: Some(content), .. } => (
                "the P12 bundle in VES_P12_CONTENT".into(),
                certificate::from_base64(content, password),
            ),
            _ => {
                return Err(format!(
                    "{} names only one of a certificate and its key; give both",
                    self.name
                ));
            }
        };
        let certificate = certificate.map_err(|why| format!("cannot use {words}: {why}"))?;
        Ok((words, Some(certificate)))
    }
}

/// The URL is written with and without a final `/api`.
fn origin(text: &str, place: &str) -> Result<Url, String> {
    let text = text.trim().trim_end_matches('/');
    let text = text.strip_suffix("/api").unwrap_or(text).trim_end_matches('/');
    match Url::parse(&if text.contains("://") { text.into() } else { format!("https://{text}") }) {
        Ok(url) if url.scheme() != "https" => Err(format!("{place} must begin with https://")),
        Ok(url) if url.as_str().trim_end_matches('/') == url.origin().ascii_serialization() => {
            Ok(url)
        }
        _ => Err(format!(
            "{place} is not a tenant's URL; write https://TENANT.console.ves.volterra.io"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_tenant_is_one_origin() {
        for end in ["", "/", "/api", "/api//", "/api \r"] {
            let found = origin(&format!("https://acme.example.com{end}"), "it").unwrap();
            assert_eq!(found.as_str(), "https://acme.example.com/");
        }
        for wrong in [
            "http://acme.example.com",
            "https://acme.example.com/web",
            "https://a:b@example.com",
            "a b",
        ] {
            assert!(origin(wrong, "it").is_err(), "{wrong}");
        }
    }
}
