//! A bare EdgeGrid client, so that the sandbox is tested without the product's.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ring::{digest, hmac};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use unmoor::sandbox::{Credentials, Reply, Sandbox};

pub struct Caller {
    pub credentials: Credentials,
    /// Otherwise an empty body goes without a length.
    pub states_length: bool,
    host: String,
    http: reqwest::Client,
}

impl Caller {
    pub fn new(sandbox: &Sandbox) -> Self {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(sandbox.ca_pem().as_bytes()).unwrap()).unwrap();
        #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = rustls::ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let http = reqwest::Client::builder()
            .use_preconfigured_tls(tls)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none());
        Self {
            credentials: sandbox.credentials(),
            states_length: true,
            host: sandbox.host(),
            http: http.build().unwrap(),
        }
    }

    /// Paths are relative to the EdgeWorkers API here and below.
    pub async fn get(&self, path: &str) -> Reply {
        self.call("GET", path, "", Vec::new()).await.unwrap()
    }

    pub async fn delete(&self, path: &str) -> Reply {
        self.call("DELETE", path, "", Vec::new()).await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.call("POST", path, "application/json", body.to_string().into()).await.unwrap()
    }

    pub async fn upload(&self, path: &str, tarball: &[u8]) -> Reply {
        self.call("POST", path, "application/gzip", tarball.into()).await.unwrap()
    }

    pub async fn call(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: Vec<u8>,
    ) -> reqwest::Result<Reply> {
        self.send(method, &format!("/edgeworkers/v1{path}"), content_type, body).await
    }

    /// Takes a whole request target.
    pub async fn send(
        &self,
        method: &str,
        target: &str,
        content_type: &str,
        body: Vec<u8>,
    ) -> reqwest::Result<Reply> {
        let mut request =
            self.http.request(method.parse().unwrap(), format!("https://{}{target}", self.host));
        if self.states_length && method != "GET" {
            request = request.header("Content-Length", body.len());
        }
        let response = request
            .header("Authorization", self.authorization(method, target, &body))
            .header("Content-Type", content_type)
            .body(body)
            .send()
            .await?;
        let headers = response
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
        Ok(Reply {
            status: response.status().as_u16(),
            headers: headers.collect(),
            body: response.bytes().await?,
        })
    }

    fn authorization(&self, method: &str, target: &str, body: &[u8]) -> String {
        let Credentials { client_token, access_token, client_secret } = &self.credentials;
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H:%M:%S+0000").to_string();
        let nonce = uuid::Uuid::new_v4();
        let prefix = format!(
            "EG1-HMAC-SHA256 client_token={client_token};access_token={access_token};timestamp={time};nonce={nonce};"
        );
        let hash = if method == "POST" && !body.is_empty() {
            BASE64.encode(digest::digest(&digest::SHA256, body))
        } else {
            String::new()
        };
        let data = format!("{method}\thttps\t{}\t{target}\t\t{hash}\t{prefix}", self.host);
        let key = [time, data].iter().fold(client_secret.clone(), |key, text| {
            BASE64.encode(hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()),
                text.as_bytes(),
            ))
        });
        format!("{prefix}signature={key}")
    }
}
