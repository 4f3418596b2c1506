//! The EdgeGrid signature.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::Method;
use jiff::Timestamp;
use ring::{digest, hmac};
use secrecy::ExposeSecret;
use url::Position;

use super::credentials::Credentials;

/// The `Authorization` header for exactly this request.
pub fn authorization(
    credentials: &Credentials,
    request: &reqwest::Request,
    at: Timestamp,
    nonce: &str,
) -> String {
    let timestamp = at.strftime("%Y%m%dT%H:%M:%S+0000").to_string();
    let prefix = format!(
        "EG1-HMAC-SHA256 client_token={};access_token={};timestamp={timestamp};nonce={nonce};",
        credentials.client_token.expose_secret(),
        credentials.access_token.expose_secret(),
    );
    let url = request.url();
    let data = [
        request.method().as_str(),
        url.scheme(),
        url.authority(),
        &url[Position::BeforePath..Position::AfterQuery],
        &signed_headers(credentials, request),
        &content_hash(request, credentials.max_body),
        &prefix,
    ]
    .join("\t");
    // Both keys look like base64 and are used as text.
    let key = sign(credentials.client_secret.expose_secret(), &timestamp);
    format!("{prefix}signature={}", sign(&key, &data))
}

fn sign(key: &str, message: &str) -> String {
    BASE64_STANDARD
        .encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), message.as_bytes()))
}

fn signed_headers(credentials: &Credentials, request: &reqwest::Request) -> String {
    let canonical = |name: &String| {
        let words: Vec<_> =
            request.headers().get(name)?.to_str().ok()?.split_whitespace().collect();
        Some(format!("{name}:{}", words.join(" ")))
    };
    credentials.headers_to_sign.iter().filter_map(canonical).collect::<Vec<_>>().join("\t")
}

/// Only a POST's body is hashed, and only its beginning.
fn content_hash(request: &reqwest::Request, max_body: usize) -> String {
    match request.body().and_then(reqwest::Body::as_bytes) {
        Some(body) if request.method() == Method::POST && !body.is_empty() => BASE64_STANDARD
            .encode(digest::digest(&digest::SHA256, body.get(..max_body).unwrap_or(body))),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn body(described: &Value) -> Vec<u8> {
        let Some(hex) = described["repeat_hex"].as_str() else {
            return described["utf8"].as_str().unwrap_or_default().into();
        };
        let bytes =
            (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        bytes.cycle().take(described["length"].as_u64().unwrap() as usize).collect()
    }

    #[test]
    fn signatures_match_those_of_akamais_libraries() {
        let file: Value =
            serde_json::from_str(include_str!("../../../tests/fixtures/edgegrid-vectors.json"))
                .unwrap();
        let values = serde_json::from_value(file["credentials"].clone()).unwrap();
        let credentials = Credentials::new(values, "the vectors".into()).unwrap();
        let vectors = file["vectors"].as_array().unwrap();
        assert_eq!(vectors.len(), 15);
        for vector in vectors {
            let field = |name: &str| vector[name].as_str().unwrap();
            let url = credentials.origin.join(field("path_and_query")).unwrap();
            let mut request = reqwest::Request::new(field("method").parse().unwrap(), url);
            *request.body_mut() = Some(body(&vector["body"]).into());
            let at = Timestamp::strptime("%Y%m%dT%H:%M:%S%z", field("timestamp")).unwrap();
            let signed = authorization(&credentials, &request, at, field("nonce"));
            assert_eq!(signed, field("authorization"), "{}", field("name"));
        }
    }
}
