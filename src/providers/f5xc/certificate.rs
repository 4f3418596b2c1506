//! Reads a client certificate and its key from a PKCS#12 bundle or from two PEM files.

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use p12_keystore::{Pkcs12Archive, error::Error as BundleError};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer, pem::PemObject};
use secrecy::{ExposeSecret, SecretString};

use crate::{config::read_text, transport::ClientCertificate};

pub fn from_p12_file(path: &Path, password: Option<&str>) -> Result<ClientCertificate, String> {
    from_p12(
        &std::fs::read(path).map_err(|why| format!("{why}; check the path and its permissions"))?,
        password,
    )
}

pub fn from_base64(
    content: &SecretString,
    password: Option<&str>,
) -> Result<ClientCertificate, String> {
    let bundle =
        BASE64_STANDARD.decode(content.expose_secret().split_whitespace().collect::<String>());
    from_p12(
        &bundle.map_err(|_| "it is not base64; set it to the output of `base64 BUNDLE.p12`")?,
        password,
    )
}

fn from_p12(bundle: &[u8], password: Option<&str>) -> Result<ClientCertificate, String> {
    let password = password.ok_or("it needs its password; set VES_P12_PASSWORD")?;
    let archive = Pkcs12Archive::from_pkcs12(bundle, password).map_err(|why| match why {
        BundleError::MacError(_) | BundleError::UnpadError => {
            "the password is wrong; check VES_P12_PASSWORD"
        }
        BundleError::UnsupportedEncryptionScheme | BundleError::UnsupportedMacAlgorithm => {
            "its encryption is not AES, 3DES or RC2-40; export it again with `openssl pkcs12`"
        }
        _ => "it is not a whole PKCS#12 file; download it again",
    })?;
    let key = archive.keys.first().ok_or("it holds no private key; download it again")?;
    let chain = archive.certs.iter().map(|bag| bag.cert.as_der().to_vec().into()).collect();
    pair(chain, PrivatePkcs8KeyDer::from(key.key.as_der().to_vec()).into())
}

pub fn from_pem(cert: &Path, key: &Path) -> Result<ClientCertificate, String> {
    let text = read_text(key).map_err(|why| why.to_string())?;
    let parsed = PrivateKeyDer::from_pem_slice(text.as_bytes()).map_err(|_| {
        format!("{} holds no unencrypted PEM private key; `openssl pkey` writes one", key.display())
    })?;
    pair(read_all(cert)?, parsed)
}

/// Every certificate in a PEM file, which must have one.
pub fn read_all(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let text = read_text(path).map_err(|why| why.to_string())?;
    let all: Option<Vec<_>> =
        CertificateDer::pem_slice_iter(text.as_bytes()).map(Result::ok).collect();
    all.filter(|all| !all.is_empty())
        .ok_or_else(|| format!("{} holds no PEM certificate; check the path", path.display()))
}

fn pair(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> Result<ClientCertificate, String> {
    ClientCertificate::new(chain, key)
        .map_err(|why| format!("{why}; create the API certificate again"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A throwaway RSA key with a version 1 certificate, exported by OpenSSL 3 with and without `-legacy`.
    const BY_OPENSSL: [&[u8]; 2] = [
        include_bytes!("../../../tests/fixtures/openssl-legacy.p12"),
        include_bytes!("../../../tests/fixtures/openssl-aes.p12"),
    ];

    #[test]
    fn bundles_that_openssl_wrote_open_with_their_password_only() {
        for bundle in BY_OPENSSL {
            from_p12(bundle, Some("pässword 1")).unwrap();
            assert!(from_p12(bundle, Some("other")).unwrap_err().contains("password is wrong"));
            assert!(
                from_p12(&bundle[..500], Some("pässword 1")).unwrap_err().contains("not a whole")
            );
        }
    }
}
