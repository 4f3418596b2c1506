//! What a plan does not speak for: other states, forgotten resources, and values that are unknown
//! until apply.

use super::{
    replacements::{ANYTHING, assert_still_wanted, balancer, estate, in_shop},
    *,
};

const DENY: &str = "service-policy/shop/deny";

fn raw_state(lineage: &str, resources: &[Resource]) -> String {
    let resource = |(address, attributes): &Resource| {
        let (r#type, name) = address.split_once('.').unwrap();
        json!({ "mode": "managed", "type": r#type, "name": name, "instances": [{ "attributes": attributes }] })
    };
    let resources: Vec<_> = resources.iter().map(resource).collect();
    json!({ "version": 4, "lineage": lineage, "resources": resources }).to_string()
}

fn forget(resource: Resource) -> Value {
    change(&["forget"], resource, Value::Null)
}

fn with_unknown(mut change: Value, unknown: Value) -> Value {
    change["change"]["after_unknown"] = unknown;
    change
}

fn zone() -> Resource {
    ("akamai_dns_zone.main", json!({ "zone": "example.com" }))
}

fn policy() -> Resource {
    ("volterra_service_policy.deny", in_shop("deny"))
}

fn web() -> Resource {
    ("volterra_http_loadbalancer.web", balancer(&["deny"]))
}

fn site() -> Resource {
    let hostnames = json!([{ "cname_from": "www.example.com" }]);
    ("akamai_property.www", json!({ "id": "prp_7", "name": "www", "hostnames": hostnames }))
}

/// An object, and a resource that cannot be without it.
fn needed() -> [(&'static str, Resource, Resource); 3] {
    [
        ("property/prp_7", site(), property_activation("PRODUCTION", 1)),
        ("edgeworker/42", edgeworker(), edgeworker_activation("PRODUCTION", "1")),
        ("zone/example.com", zone(), record("akamai_dns_record.www", "A", "192.0.2.1")),
    ]
}

/// A policy on a load balancer, and an EdgeWorker in a live property.
fn held_estate() -> Rig {
    Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Production, "1");
        estate.property(7, "www").version(&[42]).live(Production);
        estate.f5xc.add("service_policy", "shop/deny", json!({ "deny_list": {} }));
        estate.f5xc.add_load_balancer("http", "shop/web", &["deny"]);
    })
}

/// An object, and a resource that keeps its holder as it is.
fn held() -> [(Resource, Resource); 3] {
    [
        (policy(), web()),
        (edgeworker(), site()),
        (edgeworker(), property_activation("PRODUCTION", 1)),
    ]
}

#[track_caller]
fn assert_left_alone(rig: &Rig, changes: &[Value], why: &str) {
    rig.write("plan.json", plan(changes).to_string());
    rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0).says("Left to you").says(why);
    rig.assert_untouched();
}

#[test]
fn an_object_is_wanted_while_another_state_has_its_activation_or_a_member() {
    let mut rig = estate();
    rig.profile("tfstate = ['theirs.json']");
    for (address, object, dependent) in needed() {
        rig.write("theirs.json", raw_state("theirs", &[dependent]));
        let evidence = assert_still_wanted(&rig, &plan(&[destroy(object)]), address);
        assert!(evidence.contains("theirs.json needs it"), "{evidence}");
    }
}

#[test]
fn an_object_is_wanted_while_its_activation_or_a_member_is_forgotten() {
    let rig = estate();
    for (address, object, dependent) in needed() {
        let changes = plan(&[destroy(object), forget(dependent)]);
        assert!(assert_still_wanted(&rig, &changes, address).contains("is forgotten"));
    }
}

#[test]
fn only_one_lineage_is_the_plans_own() {
    let mut rig = estate();
    rig.profile("tfstate = ['states']");
    let destroying = plan(&[destroy(shoot())]);
    rig.write("states/a.json", raw_state("ours", &[shoot()]));
    rig.write("states/b.json", raw_state("ours", &[shoot()]));
    assert_eq!(hazards(&rig, &destroying), ["unconfirmed-shoot shoot/garden-shop/old"]);
    for other in [raw_state("theirs", &[shoot()]), state(&[shoot()])] {
        rig.write("states/b.json", other);
        let evidence = assert_still_wanted(&rig, &destroying, "shoot/garden-shop/old");
        assert!(evidence.contains("a.json") && evidence.contains("b.json"), "{evidence}");
    }

    // What the plan's own state alone has goes, although that state is older than the plan.
    let activation = edgeworker_activation("PRODUCTION", "1");
    rig.write("states/a.json", raw_state("ours", &[shoot(), edgeworker(), activation]));
    assert_eq!(
        hazards(&rig, &plan(&[destroy(shoot()), destroy(edgeworker())])),
        ["still-wanted shoot/garden-shop/old", "still-active edgeworker/42"]
    );
}

#[test]
fn prepare_edits_no_holder_that_is_forgotten_or_in_another_state() {
    let mut rig = held_estate();
    for (object, holder) in held() {
        assert_left_alone(&rig, &[destroy(object), forget(holder)], "is forgotten");
    }
    rig.profile("tfstate = ['theirs.json']");
    for (object, holder) in held() {
        rig.write("theirs.json", raw_state("theirs", &[holder]));
        assert_left_alone(&rig, &[destroy(object)], "theirs.json keeps using it");
    }
}

#[test]
fn unknown_hostnames_may_be_those_of_what_is_deleted() {
    let rig = estate();
    let next = |hostnames| {
        create(("akamai_property.next", json!({ "name": "next", "hostnames": hostnames })))
    };
    let gap = "gap:failed:terraform:akamai_property.next";
    for successor in [
        with_unknown(next(Value::Null), json!({ "hostnames": true })),
        with_unknown(next(json!([{}])), json!({ "hostnames": [{ "cname_from": true }] })),
    ] {
        assert_left_alone(&rig, &[destroy(site()), successor.clone()], "take its hostnames over");
        let whole = [destroy(site()), destroy(property_activation("PRODUCTION", 1)), successor];
        rig.write("plan.json", plan(&whole).to_string());
        rig.run(CHECK).exits(5).says(gap).says("Cannot tell which hostnames");
    }
    let computed = json!({ "id": true, "hostnames": [{ "edge_hostname_id": true }] });
    let stranger = with_unknown(next(json!([{ "cname_from": "blog.example.com" }])), computed);
    assert_eq!(hazards(&rig, &plan(&[destroy(site()), stranger])), ["still-active property/prp_7"]);
    rig.run(CHECK).never_says(gap);
}

#[test]
fn an_unknown_reference_may_be_to_what_is_deleted() {
    let rig = held_estate();
    let listing = |policies| json!({ "active_service_policies": [{ "policies": policies }] });
    let update = |after, unknown| with_unknown(change(&["update"], web(), after), unknown);
    for (object, holder) in [
        (policy(), update(balancer(&[""]), listing(json!([{ "name": true }])))),
        (policy(), update(in_shop("web"), json!({ "active_service_policies": true }))),
        (
            edgeworker(),
            with_unknown(change(&["update"], site(), site().1), json!({ "rules": true })),
        ),
    ] {
        let gap = format!("gap:failed:terraform:{}", holder["address"].as_str().unwrap());
        assert_left_alone(&rig, &[destroy(object), holder], "may keep using it");
        rig.run(CHECK).exits(6).says(&gap);
    }
    let letting_go = update(balancer(&[]), json!({ "id": true }));
    let found = hazards(&rig, &plan(&[destroy(policy()), letting_go]));
    assert_eq!(found, [format!("still-referenced {DENY}")]);
    rig.run("check plan.json").says("unmoor prepare").never_says("until apply");
}

#[test]
fn the_cure_of_a_count_shift_frees_the_address_first() {
    let www = record("akamai_dns_record.r[1]", "A", "192.0.2.1");
    let mut first = record("akamai_dns_record.r[0]", "A", "192.0.2.1");
    first.1["name"] = "old.example.com".into();
    let shift = plan(&[change(&["delete", "create"], first, www.1.clone()), destroy(www)]);
    let evidence = assert_still_wanted(&estate(), &shift, &format!("{WWW}/A"));
    let [free, fill] = [
        "state mv 'akamai_dns_record.r[0]' 'akamai_dns_record.old_",
        "state mv 'akamai_dns_record.r[1]' 'akamai_dns_record.r[0]'",
    ]
    .map(|command| evidence.find(command).expect(&evidence));
    assert!(free < fill, "{evidence}");
}

#[test]
fn a_holder_that_cannot_be_edited_is_one_blocker() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1");
        estate.include(9, "common").version(&[42]).live(Staging).live(Production);
    });
    rig.write("plan.json", plan(&[destroy(edgeworker())]).to_string());
    let ran = rig.run(&format!("{PREPARE} {ANYTHING}"));
    ran.exits(3);
    assert_eq!(ran.stdout.matches("is used by").count(), 1, "{ran}");
    rig.assert_untouched();
}

#[test]
fn the_users_of_a_wanted_zone_are_not_searched_for() {
    let rig = estate();
    rig.sandbox.inject(Fault::on("GET", "/papi/*").status(403).always());
    rig.sandbox.inject(Fault::on("GET", "*/zones").status(403).always());
    let replacing = plan(&[change(&["delete", "create"], zone(), zone().1)]);
    assert_eq!(hazards(&rig, &replacing), ["still-wanted zone/example.com"]);
    rig.run(CHECK).never_says("gap:");
}
