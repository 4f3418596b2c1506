//! One POST to a URL that is itself a secret, so that no message may quote it.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::{Trust, host::USER_AGENT, is_loopback, root_cause};

const PATIENCE: Duration = Duration::from_secs(5);

pub async fn post(url: &str, body: &Value, trust: &Trust) -> Result<(), String> {
    let url = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or("it is not an https:// or http:// URL")?;
    let mut client = reqwest::Client::builder()
        .tls_backend_preconfigured(trust.client_config()?)
        .redirect(reqwest::redirect::Policy::none())
        .timeout(PATIENCE)
        .user_agent(USER_AGENT);
    if is_loopback(&url) {
        client = client.no_proxy();
    }
    let cause = |error: reqwest::Error| root_cause(&error.without_url());
    let request = client.build().map_err(cause)?.post(url);
    let request = request.header("content-type", "application/json").body(body.to_string());
    match request.send().await.map_err(cause)?.status() {
        status if status.is_success() => Ok(()),
        status => Err(format!("it answered {status}")),
    }
}
