//! Finding and reading the kubeconfig. Errors never quote it, since it holds credentials.

use std::path::{Path, PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, Config, Kubeconfig, KubeconfigError};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use url::{Position, Url};

use super::proxy;
use crate::{
    config::{Environment, GardenerProfile, Settings, check_length, is_present, read_text},
    model::text,
    transport::read_roots,
};

pub struct Source {
    /// The first definition of a name wins.
    files: Vec<PathBuf>,
    context: Option<String>,
}

/// One context of a kubeconfig.
pub struct Cluster {
    pub config: Config,
    pub server: Url,
    pub namespace: Option<String>,
    /// The files and the context, in words.
    pub source: String,
}

impl Source {
    pub fn find(settings: &Settings, profile: &GardenerProfile) -> Option<Self> {
        let Settings { flags, environment, .. } = settings;
        let named = flags.kubeconfig.as_ref().or(profile.kubeconfig.as_ref());
        let files = match (named, environment.get("KUBECONFIG")) {
            (Some(file), _) => vec![environment.expand(file)],
            (None, Some(list)) => {
                let listed: Vec<_> =
                    std::env::split_paths(list).map(|file| environment.expand(&file)).collect();
                // As kubectl does, pass over missing files; but say so if none is left.
                let present: Vec<_> =
                    listed.iter().filter(|file| is_present(file)).cloned().collect();
                if present.is_empty() { listed } else { present }
            }
            (None, None) => {
                vec![environment.in_home(".kube/config").filter(|file| is_present(file))?]
            }
        };
        Some(Self { files, context: flags.context.clone().or(profile.context.clone()) })
    }

    pub fn load(&self, environment: &Environment) -> Result<Cluster, String> {
        let files = text::list(self.files.iter().map(|file| file.display()));
        let mut merged = Kubeconfig::default();
        for file in &self.files {
            merged = merged
                .merge(read(file)?)
                .map_err(|why| format!("{files}: {why}; name only one"))?;
        }
        let name =
            self.context.clone().or(merged.current_context.clone()).filter(|name| !name.is_empty());
        let Some(chosen) =
            merged.contexts.iter().find(|context| Some(&context.name) == name.as_ref())
        else {
            let lacking = name.map_or("current context".into(), |name| format!("context `{name}`"));
            return Err(
                match text::list(merged.contexts.iter().map(|context| &context.name)).as_str() {
                    "" => format!("{files} has no contexts; use the garden cluster's kubeconfig"),
                    known => {
                        format!(
                            "{files} has no {lacking}; choose a context (--context) from {known}"
                        )
                    }
                },
            );
        };
        let (name, context) = (chosen.name.clone(), chosen.context.clone().unwrap_or_default());
        let mut source = format!("{files}, context {name}");
        let cluster = merged.clusters.iter().find(|named| named.name == context.cluster);
        let cluster = cluster.and_then(|named| named.cluster.as_ref()).ok_or_else(|| {
            format!("{source}: there is no cluster `{}`; correct it", context.cluster)
        })?;
        let server = cluster.server.as_deref().and_then(|url| Url::parse(url).ok());
        let server = server.filter(|url| url.scheme() == "https");
        let server =
            server.ok_or_else(|| format!("{source}: the server must be an https:// URL"))?;
        let proxy = proxy::choose(cluster.proxy_url.as_deref(), &server, environment)
            .map_err(|why| format!("{source}: {why}"))?;
        let user =
            merged.auth_infos.iter().find(|named| Some(&named.name) == context.user.as_ref());
        let user = user.and_then(|named| named.auth_info.clone()).unwrap_or_default();
        let mut config = configure(cluster, user, &server, proxy.as_ref())
            .map_err(|why| format!("{source}: {why}; correct it"))?;
        if let Some(proxy) = &proxy {
            source += &format!(", through {}", &proxy[Position::BeforeHost..Position::AfterPort]);
        }
        if let (None, Some(roots)) = (&config.root_cert, environment.path("SSL_CERT_FILE")) {
            config.root_cert = Some(read_roots(&roots)?.iter().map(|root| root.to_vec()).collect());
        }
        Ok(Cluster {
            config,
            server,
            namespace: context.namespace.filter(|it| !it.is_empty()),
            source,
        })
    }
}

/// `kube` can do this too, but it then reads the proxy variables, and refuses some that kubectl takes.
fn configure(
    cluster: &kube::config::Cluster,
    mut user: AuthInfo,
    server: &Url,
    proxy: Option<&Url>,
) -> Result<Config, String> {
    let uri = |url: &Url| url.as_str().parse().map_err(|_| "a URL has an unusual character");
    if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some(cluster.try_into().map_err(|why: KubeconfigError| why.to_string())?);
    }
    // Read here, since `kube` does not say which file it misses.
    if let (None, Some(file)) = (&user.client_certificate_data, &user.client_certificate) {
        let pem = read_pem(file, "client certificate")?;
        user.client_certificate_data = Some(BASE64_STANDARD.encode(pem));
    }
    if let (None, Some(file)) = (&user.client_key_data, &user.client_key) {
        user.client_key_data = Some(BASE64_STANDARD.encode(read_pem(file, "client key")?).into());
    }
    let mut config = Config::new(uri(server)?);
    config.auth_info = user;
    config.proxy_url = proxy.map(uri).transpose()?;
    config.root_cert = authority(cluster)?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.disable_compression = cluster.disable_compression.unwrap_or(false);
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    config.connect_timeout = Some(std::time::Duration::from_secs(10));
    // Its retry resends writes.
    config.default_retry = false;
    Ok(config)
}

fn read_pem(file: &str, what: &str) -> Result<Vec<u8>, String> {
    read_text(Path::new(file)).map(String::into_bytes).map_err(|why| format!("its {what}: {why}"))
}

fn authority(cluster: &kube::config::Cluster) -> Result<Option<Vec<Vec<u8>>>, String> {
    let data = cluster.certificate_authority_data.as_deref().filter(|data| !data.is_empty());
    let file = cluster.certificate_authority.as_deref().filter(|file| !file.is_empty());
    let pem = match (data, file) {
        (Some(data), _) => BASE64_STANDARD
            .decode(data.split_whitespace().collect::<String>())
            .map_err(|_| "certificate-authority-data is not base64")?,
        (None, Some(file)) => read_pem(file, "certificate authority")?,
        (None, None) => return Ok(None),
    };
    let roots = CertificateDer::pem_slice_iter(&pem).map(|root| root.map(|root| root.to_vec()));
    let roots = roots.collect::<Result<_, _>>();
    roots.map(Some).map_err(|_| "the certificate authority is not PEM".into())
}

fn read(file: &Path) -> Result<Kubeconfig, String> {
    let path = file.display();
    check_length(file, file.metadata().map_or(0, |about| about.len()))
        .map_err(|why| why.to_string())?;
    Kubeconfig::read_from(file).map_err(|error| match error {
        KubeconfigError::ReadConfig(why, _) => {
            format!("cannot read the kubeconfig {path}: {why}; check the path and its permissions")
        }
        KubeconfigError::Parse(why) => {
            let line =
                why.location().map(|at| format!(" (line {})", at.line())).unwrap_or_default();
            format!("{path} is not a valid kubeconfig{line}; correct it, or download it again")
        }
        other => format!("{path}: {other}; correct it"),
    })
}
