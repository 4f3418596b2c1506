//! Finding and reading the kubeconfig. Errors never quote it, since it holds credentials.

use std::path::{Path, PathBuf};

use kube::config::{Config, Kubeconfig, KubeconfigError};
use url::Url;

use crate::{
    config::{Environment, GardenerProfile, Settings, check_length, is_present},
    model::text,
    transport::{is_loopback, read_roots},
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
                        format!("{files} has no {lacking}; pass --context with one of {known}")
                    }
                },
            );
        };
        let (name, context) = (chosen.name.clone(), chosen.context.clone().unwrap_or_default());
        let source = format!("{files}, context {name}");
        let mut clusters = merged.clusters.iter().filter(|named| named.name == context.cluster);
        let has_own_proxy =
            clusters.any(|named| named.cluster.iter().any(|it| it.proxy_url.is_some()));

        merged.current_context = Some(name);
        let mut config =
            Config::try_from(merged).map_err(|why| format!("{source}: {why}; correct it"))?;
        let server =
            Url::parse(&config.cluster_url.to_string()).ok().filter(|url| url.scheme() == "https");
        let server =
            server.ok_or_else(|| format!("{source}: the server must be an https:// URL"))?;
        // Its retry resends writes.
        config.default_retry = false;
        config.connect_timeout = Some(std::time::Duration::from_secs(10));
        if !has_own_proxy && is_loopback(&server) {
            config.proxy_url = None;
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
