//! Whom to trust.

use std::{path::PathBuf, sync::Arc};

use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};

#[derive(Clone, Debug, Default)]
pub struct Trust {
    /// `SSL_CERT_FILE`, read here so that it works on every platform. It replaces the system's roots.
    pub roots_file: Option<PathBuf>,
}

impl Trust {
    pub(super) fn client_config(&self) -> Result<ClientConfig, String> {
        #[allow(deprecated, reason = "the post-quantum provider needs cmake to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        Ok(builder
            .map_err(|why| why.to_string())?
            .with_root_certificates(self.roots()?)
            .with_no_client_auth())
    }

    fn roots(&self) -> Result<RootCertStore, String> {
        let certificates = match &self.roots_file {
            None => rustls_native_certs::load_native_certs().certs,
            Some(path) => CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|why| {
                format!("cannot read SSL_CERT_FILE {} ({why}); correct it or unset it", path.display())
            })?,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        if roots.is_empty() {
            return Err("no root certificates were found; point SSL_CERT_FILE at a PEM file of them".into());
        }
        Ok(roots)
    }
}
