//! The reads of the Global Traffic Management API, version 1.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Call;
use crate::sandbox::{Estate, Reply, message::Answer};

/// In every liveness test, so that a test can show that it is never kept.
pub const SECRET: &str = "sandbox-liveness-password";

#[derive(Clone, Default)]
pub struct Gtm {
    pub domains: BTreeMap<String, Domain>,
}

#[derive(Clone, Default)]
pub struct Domain {
    /// Its last change has not yet spread.
    pub is_pending: bool,
    pub properties: BTreeMap<String, Property>,
}

#[derive(Clone, Default)]
pub struct Property {
    pub backup: Option<String>,
    /// The public alias of the property, which is no target.
    pub cname: Option<String>,
    targets: Vec<Value>,
    static_sets: Vec<Value>,
}

impl Property {
    pub fn hands_out(&mut self, cname: &str, is_enabled: bool) -> &mut Self {
        self.target(Some(cname), &[], is_enabled)
    }

    pub fn servers(&mut self, servers: &[&str]) -> &mut Self {
        self.target(None, servers, true)
    }

    pub fn static_record(&mut self, kind: &str, rdata: &[&str]) -> &mut Self {
        self.static_sets.push(json!({"type": kind, "ttl": 300, "rdata": rdata}));
        self
    }

    fn target(&mut self, cname: Option<&str>, servers: &[&str], is_enabled: bool) -> &mut Self {
        self.targets.push(json!({
            "datacenterId": 3131 + self.targets.len(), "enabled": is_enabled, "weight": 1,
            "handoutCName": cname, "servers": servers, "name": null,
        }));
        self
    }

    fn render(&self, name: &str) -> Value {
        let liveness_test = json!({
            "name": "health", "testObject": "/health", "testObjectProtocol": "HTTPS",
            "testObjectPort": 443, "testInterval": 60, "testTimeout": 10, "hostHeader": null,
            "httpError3xx": true, "httpError4xx": true, "httpError5xx": true,
            "disableNonstandardPortWarning": false, "requestString": null, "responseString": null,
            "testObjectUsername": "probe", "testObjectPassword": SECRET,
            "sslClientCertificate": null, "sslClientPrivateKey": SECRET,
        });
        json!({
            "name": name, "type": "failover", "handoutMode": "normal", "ipv6": false,
            "scoreAggregationType": "worst", "dynamicTTL": 60, "staticTTL": 600,
            "failbackDelay": 0, "failoverDelay": 0, "mapName": null, "mxRecords": [],
            "cname": self.cname, "backupCName": self.backup, "backupIp": null,
            "trafficTargets": self.targets, "staticRRSets": self.static_sets,
            "livenessTests": [liveness_test],
        })
    }
}

impl Estate {
    /// The property that answers for `NAME.DOMAIN`, added if it is new. `@` is the apex.
    pub fn gtm_property(&mut self, name: &str, domain: &str) -> &mut Property {
        self.gtm
            .domains
            .entry(domain.into())
            .or_default()
            .properties
            .entry(name.into())
            .or_default()
    }
}

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    let domains = &estate.gtm.domains;
    let domain = |name: &str| domains.get(name).ok_or_else(not_found);
    let body = match (call.request.method.as_str(), call.path) {
        ("GET", ["domains"]) => {
            json!({"items": Value::from_iter(domains.keys().map(|name| json!({"name": name})))})
        }
        ("GET", ["domains", name, "properties"]) => {
            let items = domain(name)?.properties.iter().map(|(name, it)| it.render(name));
            json!({"items": Value::from_iter(items)})
        }
        ("GET", ["domains", name, "status", "current"]) => {
            let status = if domain(name)?.is_pending { "PENDING" } else { "COMPLETE" };
            json!({"propagationStatus": status, "passingValidation": true})
        }
        _ => return Err(not_found()),
    };
    Ok(Reply::of_json(200, &body))
}

fn not_found() -> Reply {
    let kind = "https://problems.luna.akamaiapis.net/config-gtm/v1/notFound";
    Reply::of_problem(404, &json!({"type": kind, "title": "Not Found", "status": 404}))
}
