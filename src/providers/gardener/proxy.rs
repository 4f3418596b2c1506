//! Chooses the proxy as kubectl does, which `kube` does not quite do.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::{config::Environment, transport::is_loopback};

const SOCKS_PORT: u16 = 1080;

/// `own` is the cluster's `proxy-url`, from which `NO_PROXY` exempts nothing.
pub fn choose(
    own: Option<&str>,
    server: &Url,
    environment: &Environment,
) -> Result<Option<Url>, String> {
    if let Some(own) = own.filter(|own| !own.is_empty()) {
        return parse(own, "proxy-url").map(Some);
    }
    let variable = |name: &str| environment.get(name).or(environment.get(&name.to_lowercase()));
    let mut exemptions = variable("NO_PROXY").unwrap_or_default().split(',');
    if is_loopback(server) || exemptions.any(|entry| exempts(&entry.trim().to_lowercase(), server))
    {
        return Ok(None);
    }
    variable("HTTPS_PROXY").map(|proxy| parse(proxy, "HTTPS_PROXY")).transpose()
}

/// The error does not quote it, since it may hold a password.
fn parse(text: &str, place: &str) -> Result<Url, String> {
    let text = if text.contains("://") { text.into() } else { format!("http://{text}") };
    let is_usable = |url: &Url| {
        url.has_host() && ["http", "https", "socks5", "socks5h"].contains(&url.scheme())
    };
    let mut url = Url::parse(&text).ok().filter(is_usable).ok_or_else(|| {
        format!("{place} is not an http://, https:// or socks5:// URL; correct it")
    })?;
    if url.port_or_known_default().is_none() {
        let _ = url.set_port(Some(SOCKS_PORT));
    }
    Ok(url)
}

/// An entry is `*`, a network, or an address or a domain with an optional port.
fn exempts(entry: &str, server: &Url) -> bool {
    let address = match server.host() {
        Some(Host::Ipv4(address)) => Some(IpAddr::V4(address)),
        Some(Host::Ipv6(address)) => Some(IpAddr::V6(address)),
        _ => None,
    };
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let (host, port) = match entry.rsplit_once(':') {
        Some((host, port)) if entry.parse::<IpAddr>().is_err() => (host, Some(port)),
        _ => (entry, None),
    };
    if port.is_some_and(|port| port.parse().ok() != server.port_or_known_default()) {
        return false;
    }
    let Some(name) = server.domain() else {
        return host.trim_matches(['[', ']']).parse().ok() == address;
    };
    match host.strip_prefix("*.").or(host.strip_prefix('.')) {
        Some(parent) => name.ends_with(&format!(".{parent}")),
        None => !host.is_empty() && (name == host || name.ends_with(&format!(".{host}"))),
    }
}
