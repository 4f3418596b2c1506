//! Resource types beyond the common ones, and those that nothing here can judge.

use unmoor::sandbox::akamai::properties::Referent;

use super::*;

#[test]
fn an_include_is_checked_for_its_networks_and_its_users() {
    let rig = Rig::with(|estate| {
        estate.include(9, "common").version(&[]).live(Production);
        estate.property(7, "www").version(&[]).using(Referent::Include(9)).live(Production);
    });
    let include = destroy(("akamai_property_include.common", json!({ "id": "inc_9" })));
    assert_eq!(
        hazards(&rig, &plan(&[include])),
        ["still-referenced include/inc_9", "still-active include/inc_9"]
    );
    rig.run(PREPARE).exits(0).says("cannot be deactivated from here");
    let activation = json!({ "include_id": "inc_9", "network": "PRODUCTION", "version": 1 });
    assert_eq!(
        hazards(&rig, &plan(&[destroy(("akamai_property_include_activation.common", activation))])),
        ["deactivates-production activation/include/inc_9/production"]
    );
    rig.assert_untouched();
}

#[test]
fn destroying_a_hostname_bucket_takes_hostnames_off_and_not_the_property() {
    let rig = Rig::with(|estate| {
        _ = estate.property(7, "www").version(&[]).live(Staging).live(Production)
    });
    let bucket = |address, network: &str| {
        (
            address,
            json!({ "property_id": "prp_7", "network": network, "hostnames": { "www.example.com": {} } }),
        )
    };
    let old = |network| destroy(bucket("akamai_property_hostname_bucket.old", network));
    assert_eq!(hazards(&rig, &plan(&[old("STAGING")])), [""; 0]);
    assert_eq!(
        hazards(&rig, &plan(&[old("PRODUCTION")])),
        ["deactivates-production property/prp_7"]
    );
    rig.run(PREPARE).exits(0).says("the hostnames of www");
    let renamed = create(bucket("akamai_property_hostname_bucket.new", "STAGING"));
    assert_eq!(hazards(&rig, &plan(&[old("STAGING"), renamed])), ["still-wanted property/prp_7"]);
    rig.assert_untouched();
}

#[test]
fn the_newer_f5_providers_are_checked_without_a_promise_that_the_apply_fails() {
    let rig = Rig::with(|estate| {
        estate.f5xc.add("service_policy", "shop/deny", json!({ "deny_list": {} }));
        estate.f5xc.add_load_balancer("http", "shop/web", &["deny"]);
    });
    let deny = json!({ "namespace": "shop", "name": "deny" });
    for address in ["f5xc_service_policy.deny", "xcsh_service_policy.deny"] {
        let found = hazards(&rig, &plan(&[destroy((address, deny.clone()))]));
        assert_eq!(found, ["still-referenced service-policy/shop/deny"]);
        rig.run(CHECK).says("do not count on the apply failing").never_says("will be refused");
    }
    let list = json!({ "active_service_policies": { "policies": [deny] } });
    let web =
        |member: &str, value: &Value| json!({ "namespace": "shop", "name": "web", member: value });
    for holder in [
        ("f5xc_http_loadbalancer.web", web("service_policy_choice", &list)),
        (
            "xcsh_http_loadbalancer.web",
            web("active_service_policies", &list["active_service_policies"]),
        ),
        (
            "f5xc_http_loadbalancer_service_policy_attachments.web",
            json!({ "namespace": "shop", "http_loadbalancer_name": "web", "service_policies": ["deny"] }),
        ),
    ] {
        let keeping = change(&["update"], holder.clone(), holder.1);
        rig.write(
            "plan.json",
            plan(&[destroy(("f5xc_service_policy.deny", deny.clone())), keeping]).to_string(),
        );
        rig.run(PREPARE).exits(0).says(&format!("{} keeps using it", holder.0));
    }
    rig.assert_untouched();
}

#[test]
fn a_shoot_in_a_kubectl_manifest_is_checked_unless_it_is_only_applied() {
    let mut rig = Rig::with(|estate| add_shoot(estate, "false"));
    rig.profile("gardener = {}");
    let destroying = |kind: &str, apply_only: bool| {
        let attributes = json!({ "api_version": "core.gardener.cloud/v1beta1", "kind": kind,
            "namespace": "garden-shop", "name": "old", "apply_only": apply_only });
        hazards(&rig, &plan(&[destroy(("kubectl_manifest.old", attributes))]))
    };
    assert_eq!(destroying("Shoot", false), ["unconfirmed-shoot shoot/garden-shop/old"]);
    assert_eq!(destroying("Shoot", true), [""; 0]);
    assert_eq!(destroying("SecretBinding", false), [""; 0]);
}

#[test]
fn other_resources_of_the_vendors_get_one_line_and_change_no_exit_code() {
    let rig = Rig::with(|_| {});
    let changes = [
        destroy(("akamai_gtm_property.geo", json!({}))),
        change(&["delete", "create"], ("f5xc_origin_pool.web", json!({})), json!({})),
        change(&["update"], ("akamai_cp_code.www", json!({})), json!({})),
        destroy(("aws_instance.web", json!({}))),
    ];
    assert_eq!(hazards(&rig, &plan(&changes)), [""; 0]);
    let unchecked = ["akamai_gtm_property.geo", "f5xc_origin_pool.web"];
    assert_eq!(rig.run(CHECK).json()["unchecked"], json!(unchecked));
    for command in ["check plan.json", PREPARE] {
        rig.run(command).exits(0).says(&format!("was not checked: {}\n", unchecked.join(", ")));
    }
}

#[test]
fn under_dual_approval_the_hazard_stays_for_whoever_confirmed() {
    let mut rig = Rig::with(|estate| {
        add_shoot(estate, "false");
        estate.garden.projects.values_mut().for_each(|project| project.dual_approval = true);
    });
    rig.profile("gardener = {}");
    let destroying = plan(&[destroy(shoot())]);
    rig.write("plan.json", destroying.to_string());
    rig.run(PREPARE).exits(0).says("needs a second person");
    let confirmation = rig.writes();
    rig.sandbox.edit(|estate| estate.garden.hides_projects = true);
    assert_eq!(hazards(&rig, &destroying), ["unconfirmed-shoot shoot/garden-shop/old"]);
    rig.run(PREPARE).exits(0).says("needs a second person");
    rig.run("check plan.json --context colleague").exits(0);
    assert_eq!((confirmation.len(), rig.writes()), (1, confirmation));
}
