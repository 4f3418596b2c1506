//! Whom to trust, and who we are to them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, RootCertStore,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};

#[derive(Clone, Debug, Default)]
pub struct Trust {
    /// `SSL_CERT_FILE`, read here so that it works on every platform. It replaces the system's roots.
    pub roots_file: Option<PathBuf>,
    /// Trusted beside those.
    pub extra_roots: Vec<CertificateDer<'static>>,
    pub client_certificate: Option<ClientCertificate>,
}

/// A private key and its whole chain.
#[derive(Clone, Debug)]
pub struct ClientCertificate(Arc<CertifiedKey>);

impl ClientCertificate {
    /// The certificates may come in any order, as they do in bundles.
    pub fn new(
        mut chain: Vec<CertificateDer<'static>>,
        key: PrivateKeyDer<'static>,
    ) -> Result<Self, &'static str> {
        let key = provider().key_provider.load_private_key(key);
        let key = key.map_err(
            |_| "the private key is not RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519",
        )?;
        // Search the bytes for the public key, since a parser would refuse the X.509 version 1
        // certificates that servers still accept.
        let own = key.public_key().and_then(|public| {
            chain.iter().position(|certificate| {
                certificate.windows(public.len()).any(|part| part == &*public)
            })
        });
        let own = chain.remove(own.ok_or("no certificate belongs to the private key")?);
        chain.insert(0, own);
        Ok(Self(Arc::new(CertifiedKey::new(chain, key))))
    }
}

#[allow(deprecated, reason = "the post-quantum provider needs cmake to build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The certificates in the file that `SSL_CERT_FILE` names.
pub fn read_roots(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|why| {
        format!("cannot read SSL_CERT_FILE {} ({why}); correct it or unset it", path.display())
    })
}

impl Trust {
    pub(super) fn client_config(&self) -> Result<ClientConfig, String> {
        let builder = ClientConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions();
        let builder = builder.map_err(|why| why.to_string())?.with_root_certificates(self.roots()?);
        Ok(match self.client_certificate.clone() {
            Some(ClientCertificate(key)) => {
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key)))
            }
            None => builder.with_no_client_auth(),
        })
    }

    fn roots(&self) -> Result<RootCertStore, String> {
        let certificates = match &self.roots_file {
            None => rustls_native_certs::load_native_certs().certs,
            Some(path) => read_roots(path)?,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.into_iter().chain(self.extra_roots.clone()));
        if roots.is_empty() {
            return Err(
                "no root certificates were found; point SSL_CERT_FILE at a PEM file of them".into(),
            );
        }
        Ok(roots)
    }
}
