//! A client certificate that the sandbox accepts, in each form that F5 hands out.

use std::sync::Arc;

use p12_keystore::{
    Certificate, EncryptionAlgorithm, KeyStore, KeyStoreEntry, MacAlgorithm, PrivateKey,
    PrivateKeyChain,
};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::server::{WebPkiClientVerifier, danger::ClientCertVerifier};

#[derive(Clone, Copy, Debug)]
pub enum Encryption {
    Aes,
    TripleDes,
    Rc2,
}

/// An intermediate issues it, and the server knows only the root, so a client must send the chain.
pub struct ClientCertificate {
    root: rcgen::Certificate,
    chain: [rcgen::Certificate; 2],
    key: KeyPair,
}

impl ClientCertificate {
    pub(super) fn generate() -> anyhow::Result<Self> {
        let named = |name: &str, is_ca| {
            let mut params = CertificateParams::default();
            params.distinguished_name.push(DnType::CommonName, name);
            params.is_ca = is_ca;
            params
        };
        let ca = |name| named(name, IsCa::Ca(BasicConstraints::Unconstrained));
        let root = CertifiedIssuer::self_signed(ca("sandbox client root"), KeyPair::generate()?)?;
        let issuer =
            CertifiedIssuer::signed_by(ca("sandbox client issuer"), KeyPair::generate()?, &root)?;
        let (mut leaf, key) =
            (named("oncall@example.com", IsCa::ExplicitNoCa), KeyPair::generate()?);
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        let chain = [leaf.signed_by(&key, &issuer)?, issuer.as_ref().clone()];
        Ok(Self { root: root.as_ref().clone(), chain, key })
    }

    /// A client may show no certificate, and not a foreign one.
    pub(super) fn verifier(
        &self,
        provider: Arc<CryptoProvider>,
    ) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
        let mut roots = RootCertStore::empty();
        roots.add(self.root.der().clone())?;
        Ok(WebPkiClientVerifier::builder_with_provider(roots.into(), provider)
            .allow_unauthenticated()
            .build()?)
    }

    pub fn chain_pem(&self) -> String {
        self.chain.iter().map(rcgen::Certificate::pem).collect()
    }

    pub fn key_pem(&self) -> String {
        self.key.serialize_pem()
    }

    pub fn p12(&self, password: &str, encryption: Encryption) -> anyhow::Result<Vec<u8>> {
        let (cipher, mac) = match encryption {
            Encryption::Aes => {
                (EncryptionAlgorithm::PbeWithHmacSha256AndAes256, MacAlgorithm::HmacSha256)
            }
            Encryption::TripleDes => {
                (EncryptionAlgorithm::PbeWithShaAnd3KeyTripleDesCbc, MacAlgorithm::HmacSha1)
            }
            // The library's name says RC4; what it writes is RC2.
            Encryption::Rc2 => {
                (EncryptionAlgorithm::PbeWithShaAnd40BitRc4Cbc, MacAlgorithm::HmacSha1)
            }
        };
        let chain = self
            .chain
            .iter()
            .map(|it| Certificate::from_der(it.der()))
            .collect::<Result<Vec<_>, _>>()?;
        let entry =
            PrivateKeyChain::new("oncall", PrivateKey::from_der(&self.key.serialize_der())?, chain);
        let mut store = KeyStore::new();
        store.add_entry("oncall", KeyStoreEntry::PrivateKeyChain(entry));
        let writer = store.writer(password).encryption_algorithm(cipher).mac_algorithm(mac);
        Ok(writer.encryption_iterations(2048).mac_iterations(2048).write()?)
    }
}
