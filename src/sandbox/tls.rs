//! A throwaway certificate authority, and a certificate from it for the loopback address.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::ClientCertificate;

pub struct Identity {
    pub client: ClientCertificate,
    pub ca_pem: String,
    pub config: ServerConfig,
}

impl Identity {
    /// OpenSSL's strict mode, Python's default, wants the key usages and identifiers set here.
    pub fn generate() -> anyhow::Result<Self> {
        let mut ca = CertificateParams::default();
        ca.distinguished_name.push(DnType::CommonName, "unmoor sandbox CA");
        ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        ca.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let ca = CertifiedIssuer::self_signed(ca, new_key()?)?;

        let mut leaf = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
        leaf.distinguished_name.push(DnType::CommonName, "unmoor sandbox");
        leaf.is_ca = IsCa::ExplicitNoCa;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let leaf = leaf.signed_by(&key, &ca)?;

        #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let client = ClientCertificate::generate()?;
        let config = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(client.verifier(provider)?)
            .with_single_cert(
                vec![leaf.der().clone()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            )?;
        Ok(Self { client, ca_pem: ca.pem(), config })
    }
}

/// P-256, since larger curves are slow enough in an unoptimised build to dominate the tests.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}
