//! F5 XC, through the real binary.

mod browsing;
mod console;
mod credentials;
mod deleting;
mod faults;
mod restoring;

use serde_json::{Value, json};
use unmoor::sandbox::f5xc::{POLICY, Tenant};

use crate::harness::{Ran, Rig, each};

const HTTP: &str = "http_loadbalancer";
const OLD: &str = "service-policy/shop/old";
const GO: &str = "--yes --allow-production";
const SECRET: &str = "string:///UExBTlRFRC1TRUNSRVQ=";

fn allow_some() -> Value {
    json!({"allow_list": {"country_list": ["COUNTRY_NO"], "default_action_next_policy": {}}})
}

/// `shop/old` is on two load balancers and in its namespace's list, which a third inherits.
fn shop(arrange: impl FnOnce(&mut Tenant)) -> Rig {
    Rig::with(|estate| {
        let tenant = &mut estate.f5xc;
        tenant.add_built_ins();
        tenant.add(POLICY, "shop/old", allow_some()).metadata["labels"] = json!({"team": "web"});
        tenant.add(POLICY, "shop/open", json!({"allow_all_requests": {}}));
        tenant.add(
            POLICY,
            "shared/block",
            json!({"deny_list": {"default_action_next_policy": {}}}),
        );
        let web =
            tenant.add_load_balancer("http", "shop/web", &["shared/block", "old", "shop/open"]);
        web.metadata["annotations"] = json!({"owner": "web"});
        web.spec["future_setting"] = json!({"z": 1, "a": [3, 2]});
        web.spec["https"]["tls_parameters"]["tls_certificates"] =
            json!([{"private_key": {"clear_secret_info": {"url": SECRET}}}]);
        tenant.add_load_balancer("tcp", "shop/db", &["shop/old", "ves-io-shared/ves-io-allow-all"]);
        tenant.add_load_balancer("cdn", "shop/images", &[]);
        tenant.set_active("shop", &["shared/block", "old", "open"]);
        arrange(tenant);
    })
}

fn tenant<T>(rig: &Rig, look: impl FnOnce(&mut Tenant) -> T) -> T {
    rig.sandbox.edit(|estate| look(&mut estate.f5xc))
}

fn spec(rig: &Rig, kind: &str, path: &str) -> Value {
    tenant(rig, |tenant| tenant.get(kind, path).unwrap().spec.clone())
}

fn list(rig: &Rig, kind: &str, path: &str) -> String {
    each(&spec(rig, kind, path)["active_service_policies"]["policies"], "name").join(" ")
}

fn active(rig: &Rig) -> String {
    each(&json!(tenant(rig, |tenant| tenant.namespaces["shop"].clone())), "name").join(" ")
}

fn exists(rig: &Rig, path: &str) -> bool {
    tenant(rig, |tenant| tenant.get(POLICY, path).is_some())
}

fn delete_old(rig: &Rig, flags: &str) -> Ran {
    rig.run(&format!("delete {OLD} --detach {GO} {flags}"))
}

/// The writes so far in sorted order, since edits run side by side.
fn writes(rig: &Rig) -> Vec<String> {
    let mut writes: Vec<_> =
        rig.writes().iter().map(|it| it.replace("/api/config/namespaces/", "")).collect();
    writes.sort();
    writes
}

const CASE_D: [&str; 4] = [
    "DELETE shop/service_policys/old",
    "POST shop/active_service_policies",
    "PUT shop/http_loadbalancers/web",
    "PUT shop/tcp_loadbalancers/db",
];

#[test]
#[cfg(check_specs)]
fn every_call_of_a_delete_and_its_restore_is_as_f5_describes_it() {
    let rig =
        Rig::on(unmoor::sandbox::Sandbox::start(unmoor::sandbox::Estate::demo().unwrap()).unwrap());
    rig.sandbox.edit(|estate| estate.propagation.time = std::time::Duration::ZERO);
    let targets = "service-policy/storefront/block-scrapers service-policy/shared/office-only service-policy/checkout/allow-customers";
    rig.run(&format!("delete {targets} --detach --when-empty none --accept 'traffic:*' {GO}"))
        .exits(0);
    rig.run(&format!("restore {} {GO}", rig.last_run().0)).exits(0);
    let mut checked = std::collections::HashSet::new();
    let mut calls = rig.sandbox.requests();
    // The descriptions of the traffic reports are not loaded.
    calls.retain(|seen| !seen.path.starts_with("/api/data/"));
    for seen in calls.iter().filter(|seen| checked.insert(seen.to_string())) {
        let spec = crate::spec::f5xc::SPECS.iter().find(|spec| spec.covers(seen));
        let spec = spec.unwrap_or_else(|| panic!("no description has {seen}"));
        spec.check_request(seen).and_then(|()| spec.check_reply(seen)).unwrap();
    }
    assert!(checked.len() > 50);
}
