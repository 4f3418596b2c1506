//! The API's replies. Liveness tests hold passwords and keys, so they have no member here.

use serde::Deserialize;

use super::{GtmProperty, Role, Target, plain};

#[derive(Deserialize)]
pub struct Items<T> {
    pub items: Vec<T>,
}

#[derive(Deserialize)]
pub struct Domain {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub propagation_status: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Property {
    name: String,
    traffic_targets: Option<Vec<TrafficTarget>>,
    backup_c_name: Option<String>,
    backup_ip: Option<String>,
    #[serde(rename = "staticRRSets")]
    static_sets: Option<Vec<StaticSet>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TrafficTarget {
    enabled: Option<bool>,
    handout_c_name: Option<String>,
    servers: Option<Vec<Option<String>>>,
}

#[derive(Deserialize)]
struct StaticSet {
    rdata: Option<Vec<Option<String>>>,
}

impl Property {
    pub fn in_domain(&self, domain: &str) -> GtmProperty {
        let mut targets = Vec::new();
        let mut add = |host: &str, role| {
            let target = Target { host: plain(host), role };
            if !target.host.is_empty() && !targets.contains(&target) {
                targets.push(target);
            }
        };
        for target in self.traffic_targets.iter().flatten() {
            let role = if target.enabled == Some(false) { Role::Disabled } else { Role::Enabled };
            for host in target.servers.iter().flatten().flatten().chain(&target.handout_c_name) {
                add(host, role);
            }
        }
        for host in self.backup_c_name.iter().chain(&self.backup_ip) {
            add(host, Role::Backup);
        }
        for set in self.static_sets.iter().flatten() {
            // Where a host stands in a value depends on the record's type.
            let words = set.rdata.iter().flatten().flatten().flat_map(|it| it.split_whitespace());
            for host in words.filter(|word| word.contains('.') && !word.contains(['"', '='])) {
                add(host, Role::Static);
            }
        }
        let hostname = match self.name.as_str() {
            "@" => domain.to_owned(),
            name => plain(&format!("{name}.{domain}")),
        };
        GtmProperty { hostname, domain: domain.into(), targets }
    }
}
