//! `check` and `prepare`.

use super::*;
use crate::edgeworkers::{DEACTIVATED, exists};

fn old_a() -> Resource {
    record("akamai_dns_record.a[\"www\"]", "A", "192.0.2.1")
}

fn new_cname() -> Resource {
    record("akamai_dns_record.cname", "CNAME", "origin.example.net")
}

#[test]
fn a_race_at_one_name_is_seen_without_credentials() {
    let mut rig = Rig::with(|_| {});
    rig.variables.retain(|(name, _)| ["HOME", "UNMOOR_STATE_DIR"].contains(&name.as_str()));
    let race = [format!("cname-race {WWW}/A")];
    assert_eq!(hazards(&rig, &plan(&[destroy(old_a()), create(new_cname())])), race);
    rig.run(CHECK).says("akamai_dns_record.cname").says("akamai_dns_record.a[");
    rig.run("check plan.json").exits(6).says("unmoor prepare plan.json");
    assert_eq!(
        hazards(&rig, &plan(&[create(old_a()), destroy(new_cname())])),
        [format!("cname-race {WWW}/CNAME")]
    );
    assert_eq!(
        hazards(&rig, &plan(&[change(&["create", "delete"], old_a(), new_cname().1)])),
        race
    );

    let mut ordered = plan(&[destroy(old_a()), create(new_cname())]);
    let block =
        json!({ "address": "akamai_dns_record.cname", "depends_on": ["akamai_dns_record.a"] });
    ordered["configuration"] = json!({ "root_module": { "resources": [block] } });
    for harmless in [
        ordered,
        plan(&[change(&["delete", "create"], old_a(), new_cname().1)]),
        plan(&[change(&["forget"], old_a(), Value::Null), create(new_cname())]),
        plan(&[destroy(old_a()), create(record("akamai_dns_record.v6", "AAAA", "2001:db8::1"))]),
        plan(&[destroy(("aws_instance.web", json!({ "id": "42" })))]),
    ] {
        assert_eq!(hazards(&rig, &harmless), [""; 0]);
    }

    let unknown =
        ("akamai_dns_record.later", json!({ "zone": "example.com", "recordtype": "CNAME" }));
    rig.write("plan.json", plan(&[destroy(old_a()), create(unknown)]).to_string());
    rig.run(CHECK).exits(5).says("unknown until apply");
    rig.write("plan.json", plan(&[destroy(edgeworker())]).to_string());
    rig.run(CHECK).exits(5).says("no credentials");
}

#[test]
fn prepare_swaps_in_one_change_and_says_what_the_state_needs() {
    let rig = Rig::with(|estate| {
        _ = estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1"])
    });
    rig.write("plan.json", plan(&[destroy(old_a()), create(new_cname())]).to_string());
    let ran = rig.run(PREPARE);
    ran.exits(0)
        .says("terraform import 'akamai_dns_record.cname' 'example.com#www.example.com#CNAME'");
    assert_eq!(ran.stdout.matches(r#"terraform state rm 'akamai_dns_record.a["www"]'"#).count(), 1);
    assert_eq!(rig.writes().iter().filter(|write| write.ends_with("/submit")).count(), 1);
    let has = |kind| {
        rig.sandbox.edit(|estate| estate.zone("example.com").get("www.example.com", kind).is_some())
    };
    assert_eq!([has("A"), has("CNAME")], [false, true]);
}

#[test]
fn still_active_is_cleared_by_deactivating_only_what_terraform_would_not() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1")
    });
    let forgetful = plan(&[destroy(edgeworker()), destroy(edgeworker_activation("STAGING", "1"))]);
    assert_eq!(hazards(&rig, &forgetful), ["still-active edgeworker/42"]);
    assert_withheld(&rig, CHECK, "*/42/activations");

    rig.run(PREPARE)
        .exits(0)
        .says("terraform plan")
        .says("unmoor check")
        .never_says("&& terraform apply");
    assert_eq!(rig.writes(), [DEACTIVATED]);
    assert_eq!(rig.sandbox.writes()[0].json()["network"], "PRODUCTION");
    assert!(exists(&rig, 42));
    assert_eq!(hazards(&rig, &forgetful), [""; 0]);

    rig.sandbox.edit(|estate| _ = estate.edgeworker(42).unwrap().activating(Staging, "2"));
    assert_eq!(hazards(&rig, &forgetful), ["still-active edgeworker/42"]);
}

#[test]
fn still_referenced_is_not_cured_by_updating_the_holder() {
    let rig = Rig::with(|estate| {
        estate.f5xc.add("service_policy", "shop/geo", json!({ "allow_list": {} }));
        estate.f5xc.add("service_policy", "shop/rest", json!({ "allow_all_requests": {} }));
        estate.f5xc.add_load_balancer("http", "shop/web", &["geo", "rest"]);
    });
    let policy =
        || destroy(("volterra_service_policy.geo", json!({ "namespace": "shop", "name": "geo" })));
    let holder =
        || ("volterra_http_loadbalancer.web", json!({ "namespace": "shop", "name": "web" }));
    assert_eq!(hazards(&rig, &plan(&[policy(), destroy(holder())])), [""; 0]);
    let updating = plan(&[policy(), change(&["update"], holder(), holder().1)]);
    assert_eq!(hazards(&rig, &updating), ["still-referenced service-policy/shop/geo"]);
    assert_withheld(&rig, CHECK, "*/service_policys/geo");

    rig.run(&format!("{PREPARE} --accept 'traffic:*'")).exits(0);
    assert_eq!(rig.writes(), ["PUT /api/config/namespaces/shop/http_loadbalancers/web"]);
    assert_eq!(hazards(&rig, &updating), [""; 0]);
}

#[test]
fn prepare_detaches_before_it_deactivates_and_deletes_nothing() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1");
        estate.property(7, "www").version(&[42]).live(Staging);
    });
    let destroying = plan(&[destroy(edgeworker())]);
    assert_eq!(
        hazards(&rig, &destroying),
        ["still-referenced edgeworker/42", "still-active edgeworker/42"]
    );
    rig.run(PREPARE).exits(0);
    assert_eq!(rig.writes().last().unwrap(), DEACTIVATED);
    assert!(exists(&rig, 42));
    assert_eq!(hazards(&rig, &destroying), [""; 0]);
}

#[test]
fn a_holder_that_terraform_deletes_too_leaves_the_network_first() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1");
        estate.property(7, "www").version(&[42]).live(Staging);
    });
    let everything = plan(&[
        destroy(edgeworker()),
        destroy(property(1)),
        destroy(property_activation("STAGING", 1)),
    ]);
    assert_eq!(hazards(&rig, &everything), ["still-active edgeworker/42"]);
    rig.run(PREPARE).exits(0).says("terraform state rm 'akamai_property_activation.www'");
    assert_eq!(rig.writes().last().unwrap(), DEACTIVATED);
}

#[test]
fn an_unconfirmed_shoot_is_confirmed_and_not_deleted() {
    let mut rig = Rig::with(|estate| add_shoot(estate, "false"));
    rig.profile("gardener = {}");
    let destroying = plan(&[destroy(shoot())]);
    assert_eq!(hazards(&rig, &destroying), ["unconfirmed-shoot shoot/garden-shop/old"]);
    assert_withheld(&rig, CHECK, "*/shoots/old");
    rig.run(PREPARE).exits(0).never_says("Make the same change");
    assert_eq!(hazards(&rig, &destroying), [""; 0]);
    let shoot =
        rig.sandbox.edit(|estate| estate.garden.get("garden-shop", "old").cloned()).unwrap();
    assert!(shoot["metadata"]["deletionTimestamp"].is_null());
}

#[test]
fn replacing_a_production_activation_in_either_order_deactivates_it() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1")
    });
    let activation = |network| edgeworker_activation(network, "1");
    let mut deposed = destroy(activation("PRODUCTION"));
    deposed["deposed"] = json!("0a1b2c3d");
    for changes in [
        vec![change(&["delete", "create"], activation("PRODUCTION"), activation("PRODUCTION").1)],
        vec![change(&["create", "delete"], activation("PRODUCTION"), activation("PRODUCTION").1)],
        vec![change(&["no-op"], activation("PRODUCTION"), activation("PRODUCTION").1), deposed],
    ] {
        assert_eq!(
            hazards(&rig, &plan(&changes)),
            ["deactivates-production activation/edgeworker/42/production"]
        );
    }
    rig.run(PREPARE).exits(0).says("Left to you").never_says("targets, in");
    // The plan alone shows this one, so a gap goes beside it and does not withhold it.
    rig.sandbox.inject(Fault::on("GET", "*/ids/42").status(403));
    rig.run(CHECK).exits(6).says("gap:denied:edgeworker/42");

    assert_eq!(hazards(&rig, &plan(&[destroy(activation("STAGING"))])), [""; 0]);
    let whole =
        [destroy(edgeworker()), destroy(activation("STAGING")), destroy(activation("PRODUCTION"))];
    assert_eq!(hazards(&rig, &plan(&whole)), [""; 0]);
    rig.assert_untouched();
}

#[test]
fn destroying_a_property_activation_that_is_already_off() {
    let rig = Rig::with(|estate| _ = estate.property(7, "www").version(&[]).live(Staging));
    let destroying = plan(&[destroy(property_activation("s", 1))]);
    assert_eq!(hazards(&rig, &destroying), [""; 0]);

    rig.write("state.json", state(&[property(1), property_activation("STAGING", 1)]));
    let command = "terraform state rm 'akamai_property_activation.www'";
    let ran = rig.run(
        "deactivate property/prp_7 --network staging --yes --notify ops@example.com --tfstate state.json",
    );
    ran.exits(0).says(command).never_says("rm 'akamai_property.www'");
    assert_eq!(hazards(&rig, &destroying), ["already-inactive activation/property/prp_7/staging"]);
    rig.run(CHECK).says(command);
    assert_withheld(&rig, CHECK, "*/properties/prp_7*");
}
